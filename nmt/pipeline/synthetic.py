"""Reading one entry of `synthetic` in params.yaml: which models, the teachers, translate which text into training
pairs.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field, PositiveInt

from nmt.base import layout, params
from nmt.base.files import read_lines
from nmt.base.records import SystemRecord
from nmt.base.sets import CORPUS, DescribeSet, describe_set, training_text
from nmt.base.text import Languages, ParallelText, in_words
from nmt.console.errors import NmtError
from nmt.data.cleaning.settings import Tag, read_clean
from nmt.data.cleaning.wrong_language_files import refuse_other_language
from nmt.data.corpus.monolingual import read_text
from nmt.models.direction_matching import UNKNOWN_LANGUAGE, best_fitting
from nmt.pipeline.decoding import decode_plan
from nmt.search.ensembles.settings import MixName, shared_directions
from nmt.search.settings import DecodeSettings, Paths, SearchOptions
from nmt.translation.plan import DecodePlan


class SyntheticSettings(DecodeSettings):
    """One entry of `synthetic`.

    It has search settings of its own, so that a change to `decode` or `beam` retrains no student.
    """

    # The teachers. One name may stand without a list.
    by: Annotated[list[str], BeforeValidator(lambda by: [by] if isinstance(by, str) else by), Field(min_length=1)]
    text: str  # a training set's name, `spare`, or a file
    method: MixName = "linear"
    weights: list[float] | None = None
    beam: Paths = SearchOptions().beam
    lines: PositiveInt | None = None  # how many lines of the text to translate, from its start
    tag: Tag = None
    memory: None = None  # a teacher has none
    source_language: str = UNKNOWN_LANGUAGE  # these two choose among the teachers' directions
    target_language: str = UNKNOWN_LANGUAGE

    @property
    def names_a_set(self) -> bool:
        """Tells whether `text` names a set of the experiment, as opposed to a file."""
        return self.text in (CORPUS, layout.SPARE) or self.text in params.section("data")


def read_synthetic(name: str) -> SyntheticSettings:
    """Returns one checked entry of `synthetic`."""
    return params.read(f"synthetic.{name}", SyntheticSettings)


class SynthesisDirections(NamedTuple):
    """The two directions of a synthetic set."""

    translated: Languages  # the direction that the teachers translate in
    written: Languages  # the direction of the pairs that they make, which for back-translation is the opposite


def choose_directions(
    name: str, known: Sequence[Languages], reverse: bool, describe: DescribeSet
) -> SynthesisDirections:
    """Chooses the direction that the teachers translate in, and that of the pairs which they make.

    `known` holds the teachers' directions, and `reverse` is their key of that name. If the text is a set, they
    translate the side that they can read.
    """
    key, settings = f"synthetic.{name}", read_synthetic(name)
    fitting = best_fitting(known, Languages(settings.source_language, settings.target_language))
    if settings.names_a_set:
        own = describe(CORPUS if settings.text == layout.SPARE else settings.text).languages
        if chosen := own.among(fitting):
            fitting = [chosen]
        else:  # a teacher into a third language can still read one side of the set
            sides = (own.source, own.target)
            fitting = [direction for side in sides for direction in fitting if direction.source == side]
    if len(fitting) != 1:
        advice = (
            "Choose one with source_language and target_language" if fitting else "None fits its text and languages"
        )
        raise NmtError(f"{key}: {' and '.join(settings.by)} can translate {in_words(known)}. {advice}.")
    [translated] = fitting
    is_back_translation = reverse or settings.tag
    return SynthesisDirections(translated, translated.reversed() if is_back_translation else translated)


@dataclass(frozen=True)
class SynthesisPlan:
    """Everything that decides a synthetic set."""

    name: str
    settings: SyntheticSettings
    teachers: list[Path]
    text: Path
    directions: SynthesisDirections
    decoding: DecodePlan

    def lines(self) -> Iterator[str]:
        """Yields the lines to translate, without the blank ones."""
        return islice(filter(None, read_text(self.text, f"synthetic.{self.name}.text")), self.settings.lines)


def read_synthesis(name: str) -> SynthesisPlan:
    """Returns the plan of one entry of `synthetic`. Its teachers must have been trained."""
    settings = read_synthetic(name)
    records = [SystemRecord.read(layout.system_record(teacher)) for teacher in settings.by]
    known = shared_directions([record.directions for record in records])
    directions = choose_directions(name, known, bool(records[0].settings.get("reverse")), describe_set)
    direction, text = directions.translated, Path(settings.text)
    if settings.text == layout.SPARE:
        text = ParallelText(layout.RAW, direction).paths(layout.SPARE)[0]
    elif settings.names_a_set:
        text = ParallelText(training_text(settings.text).folder, direction).paths("train")[0]
    searching = DecodeSettings(**settings.model_dump(include=set(DecodeSettings.model_fields)))
    decoding = decode_plan(searching, settings.beam, [training_text(CORPUS).languages, directions.written])
    teachers = [layout.MODELS / teacher for teacher in settings.by]
    plan = SynthesisPlan(name, settings, teachers, text, directions, decoding)
    if not settings.names_a_set and "language" in read_clean().filters:
        _check_language(plan.lines(), f"{text} (synthetic.{name}.text)", direction)
    return plan


def _check_language(lines: Iterable[str], name: str, direction: Languages) -> None:
    """Stops if a file to translate is in another of the experiment's languages than the one that the teachers read.

    The first training set in the teachers' source language shows what that language looks like.
    """
    files: dict[str, Path] = {}  # for each language, the training file of the first set that has it
    for text in map(training_text, [CORPUS, *params.section("data")]):
        files = dict(zip((text.languages.source, text.languages.target), text.paths("train"), strict=True)) | files
    real = files.pop(direction.source, None)
    refuse_other_language(lines, name, direction.source, {direction.target, *files}, read_lines(real) if real else [])
