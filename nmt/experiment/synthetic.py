"""One entry of `synthetic` in params.yaml: which models translate which text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from nmt.base import layout, params
from nmt.base.files import read_lines, stable_hash
from nmt.base.plans import Plan, run_files
from nmt.base.records import SystemRecord
from nmt.base.sets import CORPUS, training_text
from nmt.base.text import ParallelText
from nmt.cleaning.mixups import refuse_other_language
from nmt.cleaning.settings import Tag, read_clean
from nmt.corpus.monolingual import read_text
from nmt.experiment.decoding import decode_plan
from nmt.search.settings import DecodeSettings, Paths, SearchOptions
from nmt.translation.plan import DecodePlan


class SyntheticSettings(DecodeSettings):
    """It has search settings of its own, so that a change to `decode` or `beam` retrains no student."""

    by: Annotated[list[str], BeforeValidator(lambda by: [by] if isinstance(by, str) else by), Field(min_length=1)]
    text: str  # a training set's name, `spare`, or a file
    method: Literal["linear", "log-linear"] = "linear"
    weights: list[float] | None = None
    beam: Paths = SearchOptions().beam
    lines: PositiveInt | None = None  # only the first so many
    tag: Tag = None

    @property
    def names_a_set(self) -> bool:
        return self.text in (CORPUS, layout.SPARE) or self.text in params.section("data")


def read_synthetic(name: str) -> SyntheticSettings:
    return params.read(f"synthetic.{name}", SyntheticSettings)


@dataclass(frozen=True)
class SynthesisPlan:
    name: str
    settings: SyntheticSettings
    teachers: list[Path]
    text: Path
    decoding: DecodePlan  # its terms are in the teachers' direction

    def lines(self) -> Iterator[str]:
        return islice(filter(None, read_text(self.text, f"synthetic.{self.name}.text")), self.settings.lines)

    def in_full(self) -> Plan:
        """The text counts as it is read, so an edit to a reader matters only if it changes a line."""
        text = 0
        for line in self.lines():
            text = stable_hash(text, line)
        settings = self.settings.model_dump(include={"method", "weights"}) | self.decoding.model_dump(mode="json")
        paths = [layout.CLEAN / "languages.json", *(file for folder in self.teachers for file in run_files(folder))]
        return Plan.of(settings | {"by": self.settings.by, "text": f"{text:x}"}, paths)


def read_synthesis(name: str) -> SynthesisPlan:
    """The teachers must be trained. Of a set, they translate the side that they can read."""
    settings = read_synthetic(name)
    direction, text = SystemRecord.read(layout.system_record(settings.by[0])).languages, Path(settings.text)
    if settings.text == layout.SPARE:
        text = ParallelText.open(layout.RAW).towards(direction).paths(layout.SPARE)[0]
    elif settings.names_a_set:
        text = training_text(settings.text).towards(direction).paths("train")[0]
    searching = DecodeSettings(**settings.model_dump(include=set(DecodeSettings.model_fields)))
    teachers = [layout.MODELS / teacher for teacher in settings.by]
    corpus = ParallelText.open(layout.CLEAN).languages  # a glossary's source and target are the corpus's
    decoding = decode_plan(searching, settings.beam, corpus)
    terms = decoding.options(reverse=direction.source == corpus.target)["glossary"]
    plan = SynthesisPlan(name, settings, teachers, text, decoding.model_copy(update={"terms": terms}))
    if not settings.names_a_set and "language" in read_clean().filters:
        known = read_lines(training_text(CORPUS).towards(direction).paths("train")[0])
        refuse_other_language(plan.lines(), f"{text} (synthetic.{name}.text)", direction, known)
    return plan
