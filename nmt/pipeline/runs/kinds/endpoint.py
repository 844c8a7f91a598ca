"""The plan of a language model behind a server: an entry with `endpoint`.

Nothing is trained. Making it writes a folder with its settings, and with the pairs that its prompts may show.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmt.backends.endpoint.consent import remember
from nmt.backends.endpoint.settings import DESCRIPTION, EndpointRecord, EndpointSettings, require_client
from nmt.base import params, store
from nmt.base.files import write_json, write_lines
from nmt.base.held_out import index_of
from nmt.base.processes import Processes
from nmt.base.records import LANGUAGE_MODEL, SystemRecord, TrainingLog
from nmt.base.sets import all_sets, training_text
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.models.config import ENDPOINT_FILE, checksums
from nmt.pipeline.runs.plan import Entry, ModelPlan
from nmt.pipeline.runs.seeds import FinishedRun

ALLOWED_COMMON_KEYS = {"data", "reverse", "baseline"}  # the others are about training


@dataclass(frozen=True)
class EndpointPlan(ModelPlan):
    """Writes the folder that stands for a language model."""

    architecture: EndpointSettings

    description = DESCRIPTION
    has_weights = False

    @classmethod
    def read_architecture(cls, entry: Entry) -> EndpointSettings:
        if "endpoint" not in entry.own_keys:  # it is of this kind because its `init` is
            raise NmtError(
                f"{entry.key}.init: {entry.init} is behind an endpoint, so it has no weights. "
                "It can teach, in synthetic."
            )
        if not entry.key.startswith("models."):
            raise NmtError(f"{entry.key}: {DESCRIPTION} learns nothing, so it belongs in models")
        if of_training := entry.common_keys.keys() - ALLOWED_COMMON_KEYS:
            raise NmtError(f"{entry.key}.{min(of_training)}: {DESCRIPTION} is not trained")
        return validate(EndpointSettings, entry.own_keys, entry.key)

    @classmethod
    def training_keys(cls, entry: Entry, shared: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        return shared | {"epochs": 0, "processes": 1}

    def check(self) -> None:
        require_client()
        variable = self.architecture.key_variable
        if variable and not self.architecture.key():
            warnings.warn(f"{self.key}: {variable} is not set, so only kept replies can be used.", stacklevel=2)

    def origin(self, seed: int, vocab_size: int) -> str:
        return self.architecture.identity

    def make_run(self, seed: int, processes: Processes) -> None:
        with store.keeping(self.run_plan(seed)) as result:
            self._write(FinishedRun(result))

    def prepare(self) -> None:
        remember(self.architecture)

    def start_checksum(self) -> str:
        return "" if self.architecture.public else self.architecture.identity

    def further_inputs(self) -> list[Path]:
        """Returns the files that its examples come from, and those whose sentences are kept out of them."""
        if not self._example_sets():
            return []
        examples = [path for name in self._example_sets() for path in training_text(name).paths("train")]
        return examples + [path for held_out in all_sets() for path in held_out.text.all_paths(held_out.split)]

    def settings(self) -> dict[str, Any]:
        return self.architecture.model_dump() | {"reverse": self.reverse, "data": self.data}

    def _write(self, run: FinishedRun) -> None:
        """Writes the files that a trained model's run would leave, as DVC expects them of every model."""
        record = EndpointRecord(settings=self.architecture, directions=self.sets.directions, sha256={})
        if self.architecture.examples:
            for direction in record.directions:
                write_lines(run.model / record.examples_file(direction), self._examples(direction))
        record = record.model_copy(update={"sha256": checksums(run.model.glob("*"))})
        write_json(run.model / ENDPOINT_FILE, record.model_dump(mode="json"))
        write_lines(run.snapshots / "index.txt", [])  # DVC warns of an empty folder
        SystemRecord.of(LANGUAGE_MODEL, record.directions, settings=self.settings()).write(run.record)
        TrainingLog(hardware="", seconds=0, padding=0, points=[]).write(run.log)

    def _example_sets(self) -> list[str]:
        """Returns the sets that its examples come from. An entry of `tests` in its `data` only gives it a direction."""
        return [name for name in self.data if self.architecture.examples and name not in params.section("tests")]

    def _examples(self, direction: Languages) -> Iterator[str]:
        """Yields the training pairs that a prompt may show, as lines with a tab between source and target.

        Cleaning leaves the sentences of an entry of `tests` in the training pairs, so they are taken out here.
        """
        held_out = index_of(all_sets(), by_sentence=True)
        for name in self._example_sets():
            if self.sets.training[name] == direction:
                for pair in training_text(name).read_as(direction).pairs("train"):
                    if not held_out.is_leaked_by(pair, direction):
                        yield "\t".join(pair)
