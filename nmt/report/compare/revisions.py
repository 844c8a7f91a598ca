"""Reads the report, parameters and translations that a git revision, a DVC experiment or the workspace holds."""

import io
import json
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from dvc.api import DVCFileSystem
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.experiments.utils import exp_refs
from dvc.scm import Git, resolve_rev
from dvc_data.index.index import DataIndexError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from scmrepo.exceptions import SCMError

from nmt.base import layout
from nmt.base.files import decode, split_lines
from nmt.base.records import SystemRecord
from nmt.base.text import Languages, squeeze
from nmt.console.errors import NmtError
from nmt.pipeline.systems import SECTIONS
from nmt.report.compare import old_releases
from nmt.report.flat_settings import flatten
from nmt.report.records import RunRecord, metric_key

WORKSPACE = "workspace"


class Unavailable(NmtError):
    """Raised for a file that a revision lacks, or whose content is not on this machine."""


@dataclass(eq=False)
class Revision:
    """One state of the experiment folder. Its report and parameters come from git, and its texts from DVC's cache."""

    name: str
    repo: Repo
    commit: str | None  # None for the workspace
    _set_texts: dict[str, list[list[str]]] = field(default_factory=dict)

    @cached_property
    def has_report(self) -> bool:
        return self._from_git(layout.REPORTS / "run.json") is not None

    @cached_property
    def run(self) -> RunRecord:
        return self._parse("run.json", old_releases.parse_run, self._from_git(layout.REPORTS / "run.json") or b"")

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """The reported scores of each system. It is empty if there is no report."""
        if not self.has_report:
            return {}
        content = self._from_git(layout.REPORTS / "metrics.json") or b""
        return self._parse("metrics.json", partial(old_releases.parse_metrics, run=self.run), content)

    @cached_property
    def params(self) -> dict[str, Any]:
        """The parameters by dotted key: those of the report if there is one, as params.yaml may have changed since."""
        return flatten(self.run.params) if self.has_report else self._params_file

    @cached_property
    def edited_since_report(self) -> list[str]:
        """The dotted keys in which params.yaml differs from the settings that the report's results were made with."""
        now, then = self._params_file, self.params
        return [key for key in then | now if now and now.get(key) != then.get(key)]

    def has_dropped(self, system: str, set_name: str) -> bool:
        """Says whether params.yaml no longer asks for a translation that the report scored, which is then removed."""
        corpus = set_name.removesuffix("-val").removesuffix("-test")
        entries = (*(f"{section}.{system}." for section in SECTIONS), f"tests.{set_name}.", f"data.{corpus}.")
        gone = tuple(entry for entry in entries if not any(key.startswith(entry) for key in self._params_file))
        return any(key.startswith(gone) or key.endswith(f".{system}.seeds") for key in self.edited_since_report)

    def systems(self, set_name: str) -> list[str]:
        """Returns the systems that have scores on a set."""
        return [name for name, scores in self.metrics.items() if metric_key(set_name, "bleu") in scores]

    def record(self, system: str) -> SystemRecord:
        """Returns a system's record, or a blank one if the report has none."""
        return self.run.systems.get(system) or SystemRecord(kind="", languages=self.run.languages)

    def direction(self, system: str, set_name: str) -> Languages:
        """Returns the direction in which a system translated a set."""
        written = self.run.sets[set_name].languages
        return written.among(self.record(system).directions) or written

    def reported(self, system: str, set_name: str, metric: str) -> float | None:
        """Returns a score as the report has it: the mean of the system's seeds."""
        return self.metrics[system].get(metric_key(set_name, metric))

    def seeds(self, system: str, set_name: str) -> int:
        """Returns how many seeds a system's scores on a set are the mean of."""
        if old_releases.scored_first_seed_only(self.run, set_name):
            return 1
        return len(self.record(system).seeds) or 1

    def set_text(self, set_name: str) -> list[list[str]]:
        """Returns the lines of a set's source, and then those of each reference."""
        if set_name not in self._set_texts:
            self._set_texts[set_name] = [self._lines(Path(path)) for path in self.run.sets[set_name].files]
        return self._set_texts[set_name]

    def sentence_scores(self, metric: str, system: str, set_name: str) -> list[list[float]]:
        """Returns, for each seed, the score of each line by one of the user's own metrics."""
        return self._json(layout.sentence_scores(metric, system, set_name))

    def outputs(self, system: str, set_name: str) -> list[list[str]]:
        """Returns the lines that each of a system's seeds gave for a set."""
        runs = layout.runs_of(system, self.record(system).seeds)[: self.seeds(system, set_name)]
        if len(runs) > 1 and (file := old_releases.further_seeds_file(self.run, system, set_name)):
            return [self._lines(layout.translation(system, set_name)), *self._json(file).values()]
        return [self._lines(layout.translation(run, set_name)) for run in runs]

    def _lines(self, path: Path) -> list[str]:
        text = decode(io.BytesIO(self._from_dvc(path)), str(path))
        return [squeeze(line) for line in split_lines(text, str(path))]

    def _json(self, path: Path) -> Any:
        return self._parse(str(path), json.loads, self._from_dvc(path))

    def _from_git(self, path: Path) -> bytes | None:
        """Returns the content of a file that git tracks, or None if this revision lacks it."""
        path = self.repo.root_dir / path
        try:
            if self.commit is None:
                return path.read_bytes()
            return self._git_files.cat_file(path.relative_to(self.repo.scm.root_dir).as_posix())
        except FileNotFoundError:
            return None

    def _from_dvc(self, path: Path) -> bytes:
        """Returns the content of a file that DVC tracks, or raises `Unavailable`."""
        try:
            if self.commit is None:
                return (self.repo.root_dir / path).read_bytes()
            return self._dvc_files.cat_file(f"/{path.as_posix()}")
        except (DvcException, DataIndexError, SCMError, OSError):
            raise Unavailable(self.name) from None

    def _parse(self, file_name: str, parse: Callable[[bytes], Any], content: bytes) -> Any:
        try:
            return parse(content)
        except (ValueError, KeyError, TypeError, YAMLError):
            raise NmtError(
                f"Cannot read {file_name} in {self.name}: it is damaged, or not one that nmt wrote."
            ) from None

    @cached_property
    def _params_file(self) -> dict[str, Any]:
        content = self._from_git(Path("params.yaml")) or b"{}"
        return flatten(self._parse("params.yaml", YAML(typ="safe", pure=True).load, content) or {})

    @cached_property
    def _git_files(self) -> Any:
        return self.repo.scm.get_fs(self.commit)

    @cached_property
    def _dvc_files(self) -> DVCFileSystem:
        return DVCFileSystem(self.repo.root_dir, rev=self.commit)


class History:
    """Finds the revisions of the experiment folder that the command runs in."""

    def __init__(self) -> None:
        try:
            self.repo = Repo()
            has_git = isinstance(self.repo.scm, Git)
        except (DvcException, SCMError):
            has_git = False
        if not has_git:
            raise NmtError("Run this in an experiment folder that is a git repository; `nmt init DIR` makes one.")

    def revision(self, name: str) -> Revision:
        """Returns the git revision or DVC experiment of that name, or the workspace."""
        try:
            return Revision(name, self.repo, None if name == WORKSPACE else resolve_rev(self.repo.scm, name))
        except (DvcException, SCMError, ValueError):
            if Path(name).exists():
                raise NmtError(
                    f"{name} is a {'folder' if Path(name).is_dir() else 'file'}, not a revision or an experiment. "
                    "`nmt bleu` scores a file, and `outside` in params.yaml ranks one among the systems."
                ) from None
            raise NmtError(
                f"Cannot read {name}: no git revision or DVC experiment has that name. "
                "`nmt compare` alone lists the experiments."
            ) from None

    def experiments(self) -> list[Revision]:
        """Returns HEAD, the experiments of every commit, and the workspace if it differs, where they have a report."""
        scm = self.repo.scm
        found = [] if scm.no_commits else [self.revision("HEAD")]
        found += [Revision(ref.name, self.repo, scm.get_ref(str(ref))) for ref in sorted(exp_refs(scm), key=str)]
        workspace = self.revision(WORKSPACE)
        if not any((other.params, other.metrics) == (workspace.params, workspace.metrics) for other in found):
            found.append(workspace)
        return [revision for revision in found if revision.has_report]


def same_set(one: Revision, other: Revision, set_name: str) -> bool:
    """Says whether two reports have the same sentences under a set's name."""
    if set_name in layout.HELD_OUT and one.run.corpus_checksum == other.run.corpus_checksum:
        return True
    checksum, other_checksum = one.run.sets[set_name].checksum, other.run.sets[set_name].checksum
    both_recorded = checksum is not None and other_checksum is not None
    if both_recorded and checksum == other_checksum:
        return True
    try:
        return _words(one.set_text(set_name)) == _words(other.set_text(set_name))
    except Unavailable:
        # With neither a checksum nor the text, the test set is the best evidence of whether the corpus changed.
        return not both_recorded and same_set(one, other, "test")


def _words(files: list[list[str]]) -> list[list[list[str]]]:
    """Splits each line into words, dropping what changes no score: the kind of a space, and the form of an accent."""
    return [[unicodedata.normalize("NFC", line).split() for line in lines] for lines in files]
