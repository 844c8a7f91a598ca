"""The table of systems: the section of params.yaml that each stands in, which is also the folder that it is in."""

from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from nmt.base import params
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.console.errors import NmtError

TRAINED = ("models", "students")
DECODED = (*TRAINED, "ensembles")
SECTIONS = (*DECODED, "outside")


class OutsideSettings(Settings):
    path: str
    reverse: bool = False
    baseline: str | None = Field(default=None, exclude=True)  # the report's alone

    def direction(self, written: Languages) -> Languages:
        """That in which it translated a set."""
        return written.reversed() if self.reverse else written


def systems(sections: tuple[str, ...] = SECTIONS) -> dict[str, str]:
    """Each system's section. The names come from params.yaml, as a removed system's files stay on disk."""
    return {name: section for section in sections for name in params.section(section)}


def section_of(name: str, sections: tuple[str, ...] = DECODED) -> str:
    if name not in (known := systems(sections)):
        raise NmtError(f"params.yaml has no {name} in {' or '.join(sections)}; it has: {', '.join(known)}.")
    return known[name]


def folder_of(name: str) -> Path:
    return Path(section_of(name), name)


def split_member(member: str, seeds_of: Callable[[str], list[int]]) -> tuple[str, int]:
    """The model and the seed that `base/seed-2` names. `base` alone is its first seed."""
    name, slash, _ = member.partition("/")
    runs = {f"{name}/seed-{seed}": seed for seed in seeds_of(name)}
    if slash and member not in runs:
        raise NmtError(f"{member} is not one of the seeds of {name}: {', '.join(runs)}. Its key `seeds` lists them.")
    return name, runs.get(member, next(iter(runs.values())))
