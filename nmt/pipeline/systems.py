"""Finding systems by name.

A system is anything that translates and is scored: an entry of `models`, `students`, `ensembles` or `outside` in
params.yaml. Those of the first three are stored in a folder with the name of their section, such as models/lstm.
"""

from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from nmt.base import layout, params
from nmt.base.records import SystemRecord
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.console.errors import NmtError

TRAINED = ("models", "students")
DECODED = (*TRAINED, "ensembles")
SECTIONS = (*DECODED, "outside")
RECORD_SUFFIX = ".system.json"


class OutsideSettings(Settings):
    """One entry of `outside`: translations that were made elsewhere."""

    path: str
    reverse: bool = False
    baseline: str | None = Field(default=None, exclude=True)  # only the report reads it

    def direction(self, written: Languages) -> Languages:
        """Returns the direction in which the system translated a set that is `written` in this one."""
        return written.reversed() if self.reverse else written


def systems(sections: tuple[str, ...] = SECTIONS) -> dict[str, str]:
    """Returns the section of each system, by name.

    The names come from params.yaml and not from the folders, as a removed system's files stay on disk.
    """
    return {name: section for section in sections for name in params.section(section)}


def section_of(name: str, sections: tuple[str, ...] = DECODED) -> str:
    """Returns the section of params.yaml that holds a system, and stops if none does."""
    known = systems(sections)
    if name not in known:
        raise NmtError(f"params.yaml has no {name} in {' or '.join(sections)}; it has: {', '.join(known)}.")
    return known[name]


def folder_of(name: str) -> Path:
    """Returns the folder of a model, student or ensemble."""
    return Path(section_of(name), name)


def record_file(name: str) -> Path:
    """Returns the file with a system's record.

    One stage makes all ensembles, and one takes in all outside systems. DVC wants a stage's outputs named in advance,
    so their records lie in the folder that the stage has to itself.
    """
    for section, folder in (("ensembles", layout.ENSEMBLES), ("outside", layout.TRANSLATIONS)):
        if name in params.section(section):
            return folder / f"{name}{RECORD_SUFFIX}"
    return layout.system_record(name)


def record_of(name: str) -> SystemRecord:
    """Returns what was recorded of a system when it was made."""
    return SystemRecord.read(record_file(name))


def run_label(run: str) -> str:
    """Words the name of a run for the user: `lstm/seed-2` is "lstm, seed 2"."""
    return run.replace("/seed-", ", seed ")


def split_member(member: str, seeds_of: Callable[[str], list[int]]) -> tuple[str, int]:
    """Returns the model and the seed that an ensemble's member names, such as `base/seed-2`.

    `base` alone stands for its first seed.
    """
    name, slash, _ = member.partition("/")
    runs = {f"{name}/seed-{seed}": seed for seed in seeds_of(name)}
    if slash and member not in runs:
        raise NmtError(f"{member} is not one of the seeds of {name}: {', '.join(runs)}. Its key `seeds` lists them.")
    return name, runs.get(member, next(iter(runs.values())))
