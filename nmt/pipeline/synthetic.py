"""One entry of `synthetic` in params.yaml: which models translate which text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field, PositiveInt

from nmt.base import layout, params
from nmt.base.files import read_lines, stable_hash
from nmt.base.plans import Plan, run_files
from nmt.base.records import SystemRecord
from nmt.base.sets import CORPUS, DescribeSet, describe_set, training_text
from nmt.base.text import Languages, ParallelText, in_words
from nmt.console.errors import NmtError
from nmt.data.cleaning.settings import Tag, read_clean
from nmt.data.cleaning.wrong_language_files import refuse_other_language
from nmt.data.corpus.monolingual import read_text
from nmt.models.direction_matching import UNKNOWN_LANGUAGE, best_fitting
from nmt.pipeline.decoding import decode_plan
from nmt.search.ensembles.settings import shared_directions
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
    processes: PositiveInt = 1
    tag: Tag = None
    memory: None = None  # a teacher has none
    source_language: str = UNKNOWN_LANGUAGE  # these two choose among the teachers' directions
    target_language: str = UNKNOWN_LANGUAGE

    @property
    def names_a_set(self) -> bool:
        return self.text in (CORPUS, layout.SPARE) or self.text in params.section("data")


def read_synthetic(name: str) -> SyntheticSettings:
    return params.read(f"synthetic.{name}", SyntheticSettings)


class Teaching(NamedTuple):
    direction: Languages  # that the teachers translate in
    written: Languages  # that of the pairs which they make: the opposite, for back-translation


def plan_teaching(name: str, known: Sequence[Languages], reverse: bool, describe: DescribeSet) -> Teaching:
    """`known` are the teachers' directions, and `reverse` is their key. Of a set, they take a side they can read."""
    key, settings = f"synthetic.{name}", read_synthetic(name)
    fitting = best_fitting(known, Languages(settings.source_language, settings.target_language))
    if settings.names_a_set:
        own = describe(CORPUS if settings.text == layout.SPARE else settings.text).languages
        readable = [each for side in (own.source, own.target) for each in fitting if each.source == side]
        fitting = [chosen] if (chosen := own.among(fitting)) else readable
    if len(fitting) != 1:
        advice = (
            "Choose one with source_language and target_language" if fitting else "None fits its text and languages"
        )
        raise NmtError(f"{key}: {' and '.join(settings.by)} can translate {in_words(known)}. {advice}.")
    return Teaching(fitting[0], fitting[0].reversed() if reverse or settings.tag else fitting[0])


@dataclass(frozen=True)
class SynthesisPlan:
    name: str
    settings: SyntheticSettings
    teachers: list[Path]
    text: Path
    teaching: Teaching
    decoding: DecodePlan

    def lines(self) -> Iterator[str]:
        return islice(filter(None, read_text(self.text, f"synthetic.{self.name}.text")), self.settings.lines)

    def in_full(self) -> Plan:
        """The text counts as it is read, so an edit to a reader matters only if it changes a line."""
        text = 0
        for line in self.lines():
            text = stable_hash(text, line)
        settings = self.settings.model_dump(include={"method", "weights"}) | self.decoding.model_dump(mode="json")
        known = {"by": self.settings.by, "text": f"{text:x}", "languages": list(map(asdict, self.teaching))}
        return Plan.of(settings | known, (file for folder in self.teachers for file in run_files(folder)))


def read_synthesis(name: str) -> SynthesisPlan:
    """The teachers must be trained."""
    settings = read_synthetic(name)
    records = [SystemRecord.read(layout.system_record(teacher)) for teacher in settings.by]
    known = shared_directions([record.directions for record in records])
    teaching = plan_teaching(name, known, bool(records[0].settings.get("reverse")), describe_set)
    direction, text = teaching.direction, Path(settings.text)
    if settings.text == layout.SPARE:
        text = ParallelText(layout.RAW, direction).paths(layout.SPARE)[0]
    elif settings.names_a_set:
        text = ParallelText(training_text(settings.text).folder, direction).paths("train")[0]
    searching = DecodeSettings(**settings.model_dump(include=set(DecodeSettings.model_fields)))
    decoding = decode_plan(searching, settings.beam, [training_text(CORPUS).languages, teaching.written])
    plan = SynthesisPlan(name, settings, [layout.MODELS / each for each in settings.by], text, teaching, decoding)
    if not settings.names_a_set and "language" in read_clean().filters:
        _check_language(plan.lines(), f"{text} (synthetic.{name}.text)", direction)
    return plan


def _check_language(lines: Iterable[str], name: str, direction: Languages) -> None:
    """The first real text in the teachers' source language shows what that looks like."""
    files: dict[str, Path] = {}
    for text in map(training_text, [CORPUS, *params.section("data")]):
        files = dict(zip((text.languages.source, text.languages.target), text.paths("train"), strict=True)) | files
    real = files.pop(direction.source, None)
    refuse_other_language(lines, name, direction.source, {direction.target, *files}, read_lines(real) if real else [])
