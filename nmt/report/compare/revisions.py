"""What a git revision, a DVC experiment or the workspace recorded of its run."""

import io
import json
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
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
from nmt.report.records import Run, metric_key, parse_run

WORKSPACE = "workspace"


class Unavailable(NmtError):
    """A file that a revision lacks, or whose content is not on this machine."""


@dataclass(eq=False)
class Revision:
    name: str
    repo: Repo
    commit: str | None  # None for the workspace
    _texts: dict[str, list[list[str]]] = field(default_factory=dict)

    @cached_property
    def has_report(self) -> bool:
        return self._tracked(layout.REPORTS / "run.json") is not None

    @cached_property
    def run(self) -> Run:
        return self._parsed("run.json", parse_run, self._tracked(layout.REPORTS / "run.json") or b"")

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        content = self._tracked(layout.REPORTS / "metrics.json") if self.has_report else None
        return self._parsed("metrics.json", json.loads, content or b"{}")

    @cached_property
    def params(self) -> dict[str, Any]:
        """By dotted key. The report's own record comes first, since params.yaml may have been edited after the run."""
        if self.has_report:
            return flatten(self.run.params)
        content = self._tracked(Path("params.yaml")) or b"{}"
        return flatten(self._parsed("params.yaml", YAML(typ="safe", pure=True).load, content) or {})

    def systems(self, set_name: str) -> list[str]:
        """Those that have scores on the set."""
        return [name for name, each in self.metrics.items() if metric_key(set_name, "bleu") in each]

    def record(self, system: str) -> SystemRecord:
        """The first release recorded no ensembles."""
        return self.run.systems.get(system) or SystemRecord(kind="", languages=self.run.languages)

    def direction(self, system: str, set_name: str) -> Languages:
        """That in which it translated the set."""
        written = self.run.sets[set_name].languages
        return written.among(self.record(system).directions) or written

    def reported(self, system: str, set_name: str, metric: str) -> float | None:
        """With several seeds, their mean, which the first two releases kept apart from the first seed's score."""
        scores, key = self.metrics[system], metric_key(set_name, metric)
        first_seed_only = self.run.code is None and self.seeds(system, set_name) > 1
        return scores.get(f"{key}_mean", None if first_seed_only else scores.get(key))

    def seeds(self, system: str, set_name: str) -> int:
        """How many its scores are the mean of."""
        if self.run.code is None and set_name != "test":  # the first release scored only its first seed there
            return 1
        return len(self.record(system).seeds) or 1

    def held_out(self, set_name: str) -> list[list[str]]:
        """The set's sources, then each of its references."""
        if set_name not in self._texts:
            self._texts[set_name] = [self._lines(Path(path)) for path in self.run.sets[set_name].files]
        return self._texts[set_name]

    def sentence_scores(self, metric: str, system: str, set_name: str) -> list[list[float]]:
        """By a further metric, for each seed."""
        path = layout.sentence_scores(metric, system, set_name)
        return self._parsed(str(path), json.loads, self._cached(path))

    def outputs(self, system: str, set_name: str) -> list[list[str]]:
        """The lines of each seed."""
        first = self._lines(layout.translation(system, set_name))
        if self.seeds(system, set_name) == 1:
            return [first]
        if self.run.code:
            path = layout.further_seeds(system, set_name)
            return [first, *self._parsed(str(path), json.loads, self._cached(path)).values()]
        seeds = self.run.systems[system].seeds[1:]  # the first release gave each a folder
        return [first, *(self._lines(layout.translation(f"{system}/seed-{seed}", set_name)) for seed in seeds)]

    def _lines(self, path: Path) -> list[str]:
        return list(map(squeeze, split_lines(decode(io.BytesIO(self._cached(path)), str(path)), str(path))))

    def _tracked(self, path: Path) -> bytes | None:
        """A file that git holds."""
        path = self.repo.root_dir / path
        try:
            if self.commit is None:
                return path.read_bytes()
            return self._git_files.cat_file(path.relative_to(self.repo.scm.root_dir).as_posix())
        except FileNotFoundError:
            return None

    def _cached(self, path: Path) -> bytes:
        """A file that DVC holds."""
        try:
            if self.commit is None:
                return (self.repo.root_dir / path).read_bytes()
            return self._dvc_files.cat_file(f"/{path.as_posix()}")
        except (DvcException, DataIndexError, SCMError, OSError):
            raise Unavailable(self.name) from None

    def _parsed(self, name: str, parse: Any, content: bytes) -> Any:
        try:
            return parse(content)
        except (ValueError, KeyError, TypeError, YAMLError):
            raise NmtError(f"Cannot read {name} in {self.name}: it is damaged, or not one that nmt wrote.") from None

    @cached_property
    def _git_files(self) -> Any:
        return self.repo.scm.get_fs(self.commit)

    @cached_property
    def _dvc_files(self) -> DVCFileSystem:
        return DVCFileSystem(self.repo.root_dir, rev=self.commit)


class History:
    """The revisions of the experiment folder that we are in."""

    def __init__(self) -> None:
        try:
            self.repo = Repo()
            tracked = isinstance(self.repo.scm, Git)
        except (DvcException, SCMError):
            tracked = False
        if not tracked:
            raise NmtError("Run this in an experiment folder that is a git repository; `nmt init DIR` makes one.")

    def revision(self, name: str) -> Revision:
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
        """All that have a report: HEAD, the experiments of every commit, and the workspace unless it is one of them."""
        scm = self.repo.scm
        found = [] if scm.no_commits else [self.revision("HEAD")]
        found += [Revision(ref.name, self.repo, scm.get_ref(str(ref))) for ref in sorted(exp_refs(scm), key=str)]
        workspace = self.revision(WORKSPACE)
        if not any((each.params, each.metrics) == (workspace.params, workspace.metrics) for each in found):
            found.append(workspace)
        return [each for each in found if each.has_report]


def same_set(one: Revision, other: Revision, set_name: str) -> bool:
    """Whether two reports scored the same sentences under this name."""
    checksums = [each.run.sets[set_name].checksum for each in (one, other)]
    same_corpus = set_name in layout.HELD_OUT and one.run.corpus_checksum == other.run.corpus_checksum
    if same_corpus or (None not in checksums and checksums[0] == checksums[1]):
        return True
    try:
        words = [[list(map(_words, side)) for side in each.held_out(set_name)] for each in (one, other)]
    except Unavailable:
        return None in checksums and same_set(one, other, "test")
    return words[0] == words[1]


def _words(line: str) -> list[str]:
    """Releases differ in no-break spaces and in the form of accents, and neither changes a score."""
    return unicodedata.normalize("NFC", line).split()


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
