"""Plans: the one record of what made an output.

A plan holds a job's settings, the checksums of the files that it reads, and the checksums of its code. Equal plans give
equal results, so a plan decides three things:

- whether work is done already, as store.py keeps finished jobs under their plan's `key`;
- whether an output may still be used, which `require_current` tells;
- what the report says of how the output was made.

A stage makes its plan, writes its output, and then writes the plan beside it: `models/lstm` has
`models/lstm.plan.json`. The plan is outside the folder, so a model that is shared does not name the user's files.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import Field
from pydantic_core import to_jsonable_python

from nmt.base import params
from nmt.base.checksums import code_checksum, content_checksum
from nmt.base.files import checksum_of_text
from nmt.base.records import Record
from nmt.console.errors import NmtError

SUFFIX = ".plan.json"


class Plan(Record):
    """All that decides the result of one job."""

    settings: dict[str, Any]  # in full
    reads: dict[str, str]  # the checksum of each file or folder
    code: dict[str, str] = Field(default_factory=dict)  # the same, for the parts of the code that do the work
    params: dict[str, Any] = Field(default_factory=dict)  # by dotted key, the settings as params.yaml and -S gave them
    # These two are filled in when the plan is written beside its output.
    command: str = ""  # the stage that makes the output, such as `train lstm`
    wrote: dict[str, str] = Field(default_factory=dict)  # the checksum of each file or folder of the output

    @classmethod
    def of(cls, settings: dict[str, Any], reads: Iterable[Path] = (), code: Iterable[str] = ()) -> Self:
        """Makes the plan of a job from its inputs as they are now."""
        return cls(
            settings=to_jsonable_python(settings),
            reads=_checksums(reads),
            code={part: code_checksum(part) for part in code},
        )

    @classmethod
    def beside(cls, output: Path) -> Self:
        """Returns the plan that an output was made by."""
        return cls.read(plan_file(output))

    @property
    def key(self) -> str:
        """A hash that is equal for jobs with equal results. It leaves out the paths, which hold the entries' names."""
        return checksum_of_text(json.dumps([self.settings, list(self.reads.values()), self.code]))[:24]

    def with_settings(self, **settings: object) -> Self:
        """Returns a copy with these settings added."""
        return self.model_copy(update={"settings": self.settings | to_jsonable_python(settings)})

    def from_keys(self, *keys: str) -> Self:
        """Returns a copy that notes the keys of params.yaml that its settings came from, for the report to show."""
        return self.model_copy(update={"params": to_jsonable_python(params.values(*keys))})

    def write_beside(self, output: Path, *further: Path, command: str) -> None:
        """Records that `nmt COMMAND` has made an output, and any `further` files or folders, by this plan."""
        self.model_copy(update={"command": command, "wrote": _checksums([output, *further])}).write(plan_file(output))

    def is_done(self, output: Path) -> bool:
        """Tells whether an output was made by an equal plan, and is still as it was written."""
        try:
            made = Plan.beside(output)
        except NmtError:
            return False
        return made.key == self.key and output.as_posix() in made.wrote and made.damage() is None

    def damage(self) -> str | None:
        """Says which part of the output is no longer as it was written, or returns None if all of it is."""
        for name, checksum in self.wrote.items():
            if not Path(name).exists():
                return f"{name} is missing"
            if content_checksum(Path(name)) != checksum:
                return f"{name} was changed, or was not written to the end"
        return None

    def changed_input(self) -> str | None:
        """Says which file has changed since the job read it, or returns None if none has.

        A missing file is no change: a colleague may have the results without the private files that they came from.
        """
        for name, checksum in self.reads.items():
            if Path(name).exists() and content_checksum(Path(name)) != checksum:
                return f"its input {name} has changed"
        return None

    def changed_code(self) -> str | None:
        """Says which part of the code has changed since the job ran, or returns None if none has."""
        for part, checksum in self.code.items():
            if code_checksum(part) != checksum:
                return f"its code in {part} has changed"
        return None

    def require_current_inputs(self) -> None:
        """Stops if something that the job would read is out of date."""
        require_current_inputs([self])


def plan_file(output: Path) -> Path:
    """Returns the file beside an output that holds its plan."""
    return output.with_name(output.name + SUFFIX)


def plans_in(*folders: Path) -> dict[Path, Plan]:
    """Returns the plan of each output that lies directly in one of these folders. A damaged one is left out."""
    plans = {}
    for file in sorted(file for folder in folders for file in folder.glob(f"*{SUFFIX}")):
        with suppress(NmtError):
            plans[file.with_name(file.name.removesuffix(SUFFIX))] = Plan.read(file)
    return plans


def require_current_inputs(jobs: Iterable[Plan]) -> None:
    """Stops if something that these jobs would read was made from files that have changed since.

    So a stage that is run by hand refuses a model with an old vocabulary, or the batches of other tokens.
    """
    for output, plan in _with_ancestors(Path(name) for job in jobs for name in job.reads).items():
        if reason := plan.changed_input():
            raise out_of_date(output, reason, plan.command)


def require_current(outputs: dict[Path, str]) -> None:
    """Stops unless these outputs, and all that they were made from, are what their stages would make of today's files.

    `outputs` gives the command that makes each. The error names the earliest stage that must run again.
    """
    plans = _with_ancestors(outputs)
    for output, plan in plans.items():
        if reason := plan.damage() or plan.changed_input() or plan.changed_code():
            raise out_of_date(output, reason, plan.command)
    for output, command in outputs.items():
        if output not in plans:
            reason = "no plan beside it says what made it" if output.exists() else "it is missing"
            raise out_of_date(output, reason, command)


def _with_ancestors(paths: Iterable[Path]) -> dict[Path, Plan]:
    """Returns the plans of the outputs that hold these paths, and of all that those were made from, earliest first.

    The user's own files have no plan, and neither has a model of an earlier release.
    """
    plans: dict[Path, Plan] = {}
    visited: set[Path] = set()

    def visit(path: Path) -> None:
        if path.is_absolute() or ".." in path.parts:  # its plan would be of another experiment's files
            return
        output = next((place for place in (path, *path.parents) if place.name and plan_file(place).exists()), None)
        if output and output not in visited:
            visited.add(output)
            plan = Plan.beside(output)
            if not plan.wrote or output.as_posix() in plan.wrote:  # otherwise both were copied here from elsewhere
                for name in plan.reads:
                    visit(Path(name))
                plans[output] = plan

    for path in paths:
        visit(path)
    return plans


def out_of_date(output: Path, reason: str, command: str) -> NmtError:
    """Returns the error for an output that `nmt COMMAND` must make again."""
    return NmtError(f"{output} is out of date: {reason}. Run `nmt {command}`, or `dvc repro` for all that is left.")


def _checksums(paths: Iterable[Path]) -> dict[str, str]:
    checksums = {}
    for path in paths:
        if not path.exists():
            raise NmtError(f"{path} is missing; `dvc repro` makes it.")
        checksums[path.as_posix()] = content_checksum(path)
    return checksums


def files_below(path: Path) -> list[Path]:
    """Returns the files in a folder, at any depth. If `path` is a file, it returns just that."""
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]


def run_files(folder: Path) -> list[Path]:
    """Returns the files of a model's folder, without hidden ones and without the folders of its further seeds."""
    if not folder.is_dir():
        raise NmtError(f"The model folder {folder} is missing.")
    return sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
