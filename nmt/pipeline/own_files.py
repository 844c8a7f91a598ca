"""The user's files that params.yaml names, wherever they lie."""

import filecmp
import subprocess
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.files import remove
from nmt.base.plans import Plan, files_below
from nmt.base.resume import lasting_folder
from nmt.console.errors import NmtError
from nmt.data.corpus.settings import TestSetSettings
from nmt.pipeline.corpora import own_path, read_corpus, read_data_entry
from nmt.pipeline.memories import memory_files
from nmt.pipeline.metrics import metric_files, read_metrics
from nmt.pipeline.synthetic import read_synthetic
from nmt.pipeline.systems import TRAINED, OutsideSettings, systems


def named_files() -> dict[str, Path]:
    """By key, each file or folder that must be there before the pipeline starts."""
    named = {"corpus.path": own_path(read_corpus()), "decode.glossary": params.section("decode").get("glossary")}
    named |= {f"data.{name}.path": own_path(read_data_entry(name)) for name in params.section("data")}
    for section, kind in (("tests", TestSetSettings), ("outside", OutsideSettings)):
        for name in params.section(section):
            named[f"{section}.{name}.path"] = params.read(f"{section}.{name}", kind).path
    for name in params.section("synthetic"):
        settings = read_synthetic(name)
        named[f"synthetic.{name}.text"] = None if settings.names_a_set else settings.text
        named[f"synthetic.{name}.glossary"] = settings.glossary
    for name, section in systems(TRAINED).items():
        entry = params.read(key := f"{section}.{name}", dict[str, Any])
        init, hub = (Path(str(entry.get(each) or "")) for each in ("init", "hub"))
        if init.parts and not (section == "students" and init.parent == layout.MODELS):
            named[f"{key}.init"] = init
        if hub.parts and (lasting_folder() / hub.expanduser()).is_dir():  # otherwise it is a name on the Hub
            named[f"{key}.hub"] = hub.expanduser()
    named |= memory_files()
    for name, metric in read_metrics().items():
        named |= {f"metrics.{name}.{key}": path for key, path in metric_files(metric).items()}
    return {key: Path(str(path)) for key, path in named.items() if path}


def check_files() -> None:
    for key, path in named_files().items():
        if missed := _left_behind(path):
            raise NmtError(
                f"{key}: a queued or temporary run sees only what git or DVC tracks, and would miss {missed} as it "
                f"is now. Run `dvc add {path}` (after `git rm -r --cached {path}` if git tracks part of it) and "
                f"`git add {path}.dvc`, then start it again with no target."
            )
        if not path.exists():
            raise NmtError(f"{key}: there is no {path}")


def plan_files() -> bool:
    """Write the checksums of those that their plan does not have as a dep, and say whether there are any."""
    pretrained = Path(params.read("pretrained_path", str))
    deps = {"decode": layout.GLOSSARY} | dict.fromkeys((*TRAINED, "metrics"), pretrained)
    paths = [
        path
        for key, path in named_files().items()
        if not ((dep := deps.get(key.partition(".")[0])) and path.is_relative_to(dep))
    ]
    if paths:
        Plan.of({}, paths).write(layout.OWN_PLANS / "files.json")
    else:
        remove(layout.OWN_PLANS / "files.json")
    return bool(paths)


def _left_behind(path: Path) -> Path | None:
    """A file of the experiment folder that this copy of it lacks. What git tracks is as it was when it was queued."""
    original = lasting_folder()
    if original.samefile(".") or path.is_absolute() or not (original / path).exists():
        return None
    tracked = subprocess.run(["git", "ls-files", "-z"], capture_output=True, encoding="utf-8").stdout.split("\0")
    files = {each.relative_to(original) for each in files_below(original / path)} - set(map(Path, tracked))
    for file in sorted(files):
        read = not file.name.startswith((".", "README")) and file.suffix not in (".dvc", ".pyc")
        if read and not (file.exists() and filecmp.cmp(file, original / file, shallow=False)):
            return file
    return None
