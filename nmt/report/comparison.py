"""Comparing the reports of DVC experiments or git revisions."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import dvc.api
from dvc.exceptions import DvcException
from scmrepo.exceptions import SCMError
from tabulate import tabulate

from nmt.base import layout
from nmt.base.errors import NmtError
from nmt.base.files import decode, split_lines
from nmt.base.text import Languages
from nmt.scoring.significance import compare


@dataclass(frozen=True)
class Revision:
    name: str

    def lines(self, path: str) -> list[str]:
        try:
            content = dvc.api.read(path, rev=None if self.name == "workspace" else self.name, mode="rb")
        except (DvcException, SCMError, OSError) as error:
            raise NmtError(
                f"Cannot read {path} in {self.name}: {error}. "
                "If it is in a DVC remote, `dvc fetch --all-commits` brings it."
            ) from None
        return list(split_lines(decode(io.BytesIO(content), path), path))

    def report(self, name: str) -> Any:
        return json.loads("".join(self.lines((layout.REPORTS / name).as_posix())))

    def outputs(self, system: str) -> list[str]:
        return self.lines((layout.TRANSLATIONS / system / "test.txt").as_posix())


def compare_revisions(names: list[str]) -> str:
    """For each revision after the first: the parameters that differ, then each shared system's change in BLEU."""
    base, *others = map(Revision, names)
    return "\n\n".join(table for other in others for table in _tables(base, other))


def _tables(base: Revision, other: Revision) -> Iterator[str]:
    # The report's own record of the parameters, since params.yaml may have been edited after the run.
    runs, scores = ([each.report(name) for each in (base, other)] for name in ("run.json", "metrics.json"))
    if runs[0]["test_checksum"] != runs[1]["test_checksum"]:
        raise NmtError(
            f"{base.name} and {other.name} were scored on different test sets, so their scores cannot be compared."
        )
    languages = Languages(**runs[0]["languages"])
    references = base.lines((layout.CLEAN / f"test.{languages.target}").as_posix())

    before, after = (dict(_flatten(run["params"])) for run in runs)
    changed = [
        (key, before.get(key, "-"), after.get(key, "-")) for key in before | after if before.get(key) != after.get(key)
    ]
    yield (
        tabulate(changed, ["Parameter", base.name, other.name], disable_numparse=True)
        if changed
        else f"{base.name} and {other.name} have the same parameters."
    )

    rows = []
    for system in scores[0] | scores[1]:
        bleus = [f"{each[system]['bleu']:.2f}" if system in each else "-" for each in scores]
        change = (
            ""
            if "-" in bleus
            else compare(base.outputs(system), {system: other.outputs(system)}, references, languages)[system]
        )
        rows.append((system, *bleus, str(change)))
    yield tabulate(rows, ["Test BLEU", base.name, other.name, "Difference"], disable_numparse=True)


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value if isinstance(value, str) else json.dumps(value)
