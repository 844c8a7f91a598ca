"""Watching the user's own files that params.yaml names, wherever they lie.

A dependency in dvc.yaml cannot be optional, so it cannot name these files. Their checksums go into one plan instead,
which the other plans depend on.
"""

import filecmp
import subprocess
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.files import remove
from nmt.base.layout import lasting_folder
from nmt.base.plans import Plan, files_below
from nmt.console.errors import NmtError
from nmt.data.corpus.settings import TestSetSettings
from nmt.pipeline.corpora import own_path, read_corpus, read_data_entry
from nmt.pipeline.memories import memory_files
from nmt.pipeline.metrics import metric_files, read_metrics
from nmt.pipeline.outside import NOTE
from nmt.pipeline.synthetic import read_synthetic
from nmt.pipeline.systems import TRAINED, OutsideSettings, systems


def named_files() -> dict[str, Path]:
    """Returns each file or folder that must exist before the pipeline starts, by its key in params.yaml."""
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
        key = f"{section}.{name}"
        entry = params.read(key, dict[str, Any])
        init, hub = Path(str(entry.get("init") or "")), Path(str(entry.get("hub") or ""))
        made_by_pipeline = section == "students" and init.parent == layout.MODELS
        if init.parts and not made_by_pipeline:
            named[f"{key}.init"] = init
        if hub.parts and (lasting_folder() / hub.expanduser()).is_dir():  # otherwise it is a name on the Hub
            named[f"{key}.hub"] = hub.expanduser()
    named |= memory_files()
    for name, metric in read_metrics().items():
        named |= {f"metrics.{name}.{key}": path for key, path in metric_files(metric).items()}
    return {key: Path(str(path)) for key, path in named.items() if path}


def check_files() -> None:
    """Stops if a file that params.yaml names is missing, or would not reach a queued run."""
    for key, path in named_files().items():
        if missed := _missing_from_queued_copy(path):
            raise NmtError(
                f"{key}: a queued or temporary run sees only what git or DVC tracks, and would miss {missed} as it "
                f"is now. Run `dvc add {path}` (after `git rm -r --cached {path}` if git tracks part of it) and "
                f"`git add {path}.dvc`, then start it again with no target."
            )
        if not path.exists():
            raise NmtError(f"{key}: there is no {path}")


def plan_files() -> bool:
    """Writes the checksums of the named files that dvc.yaml does not watch, and tells whether there are any."""
    pretrained = Path(params.read("pretrained_path", str))
    # dvc.yaml already gives the plans of these sections a dependency on this file or folder.
    declared = {"decode": layout.GLOSSARY} | dict.fromkeys((*TRAINED, "metrics"), pretrained)
    paths = []
    for key, path in named_files().items():
        section = key.partition(".")[0]
        if not (section in declared and path.is_relative_to(declared[section])):
            paths.append(path)
    if params.section("outside") and NOTE.exists():  # it decides which rows their lines belong to
        paths.append(NOTE)
    if paths:
        Plan.of({}, paths).write(layout.OWN_PLANS / "files.json")
    else:
        remove(layout.OWN_PLANS / "files.json")
    return bool(paths)


def _missing_from_queued_copy(path: Path) -> Path | None:
    """Returns a file below `path` that a queued run's copy of the experiment lacks, or has in an older state.

    Files that git tracks do not count: they are rightly as they were when the run was queued.
    """
    original = lasting_folder()
    if original.samefile(".") or path.is_absolute() or not (original / path).exists():
        return None
    tracked = subprocess.run(["git", "ls-files", "-z"], capture_output=True, encoding="utf-8").stdout.split("\0")
    files = {file.relative_to(original) for file in files_below(original / path)} - set(map(Path, tracked))
    for file in sorted(files):
        is_input = not file.name.startswith((".", "README")) and file.suffix not in (".dvc", ".pyc")
        if is_input and not (file.exists() and filecmp.cmp(file, original / file, shallow=False)):
            return file
    return None
