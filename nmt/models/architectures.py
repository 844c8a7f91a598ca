"""The user's own architectures: one file each, in the folder beside the `nmt` package that is running."""

import ast
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, resolve_name
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nmt.console.errors import NmtError

if TYPE_CHECKING:
    from nmt.models.settings import Architecture

T = TypeVar("T")
PACKAGE = "architectures"
FOLDER = Path(__file__).parents[2] / PACKAGE


def user_files() -> dict[str, Path]:
    """By `arch`. A name is only ever looked up here, so one from a model folder can lead nowhere else."""
    return {path.stem: path for path in sorted(FOLDER.glob("[!_.]*.py"))}


def class_in(path: Path, base: type[T]) -> type[T]:
    """The one subclass of `base` that the file defines."""
    if "." in path.stem:
        raise NmtError(f"{path}: Python cannot import a name with a dot in it. Rename the file.")
    if getattr(sys.modules.get(PACKAGE), "__path__", None) != [str(FOLDER)]:
        # The import path might lead to another folder of that name, such as one in the working directory.
        for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
            del sys.modules[name]
        sys.modules[PACKAGE] = module_from_spec(ModuleSpec(PACKAGE, None, is_package=True))
        sys.modules[PACKAGE].__path__.append(str(FOLDER))
    invalidate_caches()
    with located(path):
        module = import_module(f"{PACKAGE}.{path.stem}")
    classes = {each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__}
    found = [each for each in classes if issubclass(each, base) and classes.isdisjoint(type.__subclasses__(each))]
    if len(found) != 1:
        names = " and ".join(sorted(each.__name__ for each in found)) or "none"
        raise NmtError(f"{path} must define one subclass of {base.__module__}.{base.__name__}, but has {names}.")
    return found[0]


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Turn an exception into a message with the last line of the user's that it passed, or else with `path`."""
    try:
        yield
    except NmtError:
        raise
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, SyntaxError):
            places, cause = [*places, (str(error.filename), error.lineno)], error.msg
        own = [f"{file}, line {line}" for file, line in places if Path(file).is_relative_to(FOLDER)]
        raise NmtError(f"{own[-1] if own else path}: {type(error).__name__}: {cause}") from None


def source_of(architecture: "Architecture") -> Path:
    """The file that defines its network."""
    return user_files().get(architecture.arch, Path(__file__).with_name(f"{architecture.arch}.py"))


def source_files(architecture: "Architecture") -> list[Path]:
    """Its own file, then those of the folder that it imports, directly or not. A built-in one has none."""
    files = [path for name, path in user_files().items() if name == architecture.arch]
    for path in files:  # grows on the way
        with located(path):
            files += sorted(set(_imported(path)) - set(files))
    return files


def _imported(path: Path) -> Iterator[Path]:
    package = ".".join([PACKAGE, *path.parent.relative_to(FOLDER).parts])
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        for first, *parts in (name.split(".") for name in names):
            for stem in (FOLDER.joinpath(*parts[: end + 1]) for end in range(len(parts)) if first == PACKAGE):
                yield from filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py"))
