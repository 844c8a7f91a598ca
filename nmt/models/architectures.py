"""Finding and importing the user's own architectures.

Each is one file in the folder `architectures/`, which lies beside the `nmt` package that is running.
"""

import ast
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, resolve_name
from pathlib import Path
from typing import TypeVar

from nmt.console.errors import NmtError

T = TypeVar("T")
PACKAGE = "architectures"
FOLDER = Path(__file__).parents[2] / PACKAGE


def user_files() -> dict[str, Path]:
    """Returns the file of each of the user's architectures, by its name in the setting `arch`.

    A name is only ever looked up here, so one from a stranger's model folder cannot lead to any other file.
    """
    return {path.stem: path for path in sorted(FOLDER.glob("[!_.]*.py"))}


def class_in(path: Path, base: type[T]) -> type[T]:
    """Imports the file, and returns the subclass of `base` that it defines. It must define exactly one."""
    if "." in path.stem:
        raise NmtError(f"{path}: Python cannot import a name with a dot in it. Rename the file.")
    _register_package()
    invalidate_caches()
    with located(path):
        module = import_module(f"{PACKAGE}.{path.stem}")
    classes = {value for value in vars(module).values() if isinstance(value, type)}
    defined = {kind for kind in classes if kind.__module__ == module.__name__}  # and not merely imported
    # A class from which the file derives another is only a step on the way.
    found = [kind for kind in defined if issubclass(kind, base) and defined.isdisjoint(type.__subclasses__(kind))]
    if len(found) != 1:
        names = " and ".join(sorted(kind.__name__ for kind in found)) or "none"
        raise NmtError(f"{path} must define one subclass of {base.__module__}.{base.__name__}, but has {names}.")
    return found[0]


def _register_package() -> None:
    """Makes `import architectures` mean `FOLDER`, and not another folder of that name on the import path."""
    if getattr(sys.modules.get(PACKAGE), "__path__", None) == [str(FOLDER)]:
        return
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    sys.modules[PACKAGE] = module_from_spec(ModuleSpec(PACKAGE, None, is_package=True))
    sys.modules[PACKAGE].__path__.append(str(FOLDER))


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Turns an exception into a message that names the last line of the user's code that ran, or else `path`."""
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


def source_of(arch: str) -> Path:
    """Returns the file that defines the network of the architecture with this name."""
    return user_files().get(arch, Path(__file__).with_name(f"{arch}.py"))


def source_files(arch: str) -> list[Path]:
    """Returns the user's files that make up an architecture: its own, and those that it imports, directly or not.

    A built-in architecture has none.
    """
    files = [path for name, path in user_files().items() if name == arch]
    for path in files:  # the list grows during the loop, so imports of imports are followed too
        with located(path):
            files += sorted(set(_imported(path)) - set(files))
    return files


def _imported(path: Path) -> Iterator[Path]:
    """Yields the files of `FOLDER` that the file's import statements reach, without running it."""
    package = ".".join([PACKAGE, *path.parent.relative_to(FOLDER).parts])
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            first, *parts = name.split(".")
            if first != PACKAGE:
                continue
            for depth in range(1, len(parts) + 1):  # importing a.b.c also runs a and a.b
                stem = FOLDER.joinpath(*parts[:depth])
                yield from filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py"))
