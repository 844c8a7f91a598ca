"""Translates long texts in parts. Each part is a job, and the store keeps it once it is finished.

Where a text is cut depends only on the text and the settings. So the number of cores changes no translation, and a
run that is cut short loses only the parts that were under way.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from more_itertools import chunked, partition
from pydantic import ConfigDict

from nmt.base import store
from nmt.base.files import checksum_of_text, read_json, write_json
from nmt.base.plans import Plan, files_below, run_files
from nmt.base.records import AttentionMap, DecodingLog, Record
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.console.progress import track
from nmt.console.warnings import keeping_warnings
from nmt.pipeline.jobs.executor import run_jobs
from nmt.pipeline.jobs.job import Job
from nmt.pipeline.memories import memory_for
from nmt.search.ensembles.record import read_interpolation
from nmt.search.ensembles.settings import Method
from nmt.translation.kinds.table import named_model
from nmt.translation.plan import DecodePlan, TranslationOutcome
from nmt.translation.translator import Translator
from nmt.translation.whole_sets import Translated, open_for

# The code that decides a translation.
CODE = (
    "nmt/base",
    "nmt/data",
    "nmt/models",
    "nmt/search",
    "nmt/translation",
    "nmt/backends",
    "nmt/pipeline/memories.py",
    "nmt/pipeline/translating/parts.py",
)
SOURCES_FILE, RESULT_FILE = "sources.json", "result.json"
ATTENTION_MAPS = 3
# These rough figures only put the jobs in order, and keep too many large models from being loaded at once.
SECONDS_PER_CHARACTER_AND_WEIGHT_BYTE = 1e-11
SEARCH_BYTES, COPIES_OF_WEIGHTS = 200 * 2**20, 3


@dataclass(frozen=True)
class Setup:
    """Says which models translate, in which direction, and with which settings."""

    folders: Sequence[Path]  # of one run or ensemble, or of several models to combine by `method` and `weights`
    direction: Languages
    decoding: DecodePlan
    method: Method | None = None
    weights: Sequence[float] | None = None

    def __hash__(self) -> int:
        return hash(self.direction)

    @cached_property
    def files(self) -> list[Path]:
        """The models' files. An interpolated ensemble holds its members in subfolders, so it counts as a whole."""
        by_model = ([folder] if read_interpolation(folder) else run_files(folder) for folder in self.folders)
        return [path for paths in by_model for path in paths]

    @cached_property
    def has_weights(self) -> bool:
        """Whether the models run on this machine, as a language model behind an endpoint does not."""
        return named_model(self.folders[0]).has_weights

    @cached_property
    def weight_bytes(self) -> int:
        """Roughly the size of the models' weights."""
        return sum(file.stat().st_size for path in self.files for file in files_below(path))

    def plan(self, *texts: Path, code: Iterable[str] = ()) -> Plan:
        """Returns the plan of translating these files. `code` names further code that does the work."""
        settings = {"decoding": self.decoding, "direction": self.direction, "mix": [self.method, self.weights]}
        return Plan.of(settings, [*self.files, *texts], [*CODE, *code])


class PartResult(Record):
    """What translating one part gave."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    translated: Translated
    engine: str  # torch stands in where the one that was asked for cannot run
    warnings: list[str]
    log: DecodingLog


@dataclass(frozen=True)
class Part:
    """Some lines of a text, for one setup to translate. The lines wait in the store, so that none fill the memory."""

    label: str
    setup: Setup
    plan: Plan
    characters: int
    is_due: bool  # whether it has still to be translated
    is_logged: bool  # whether its result is to have the speed and attention maps

    def result(self) -> PartResult:
        """Returns the result of the finished part."""
        folder = store.finished(self.plan)
        if folder is None:
            raise NmtError(f"{self.label}: its translations were deleted from .resume meanwhile. Run this again.")
        return PartResult.read(folder / RESULT_FILE)


def cut_into_parts(label: str, setup: Setup, lines: Iterable[str], size: int, logged: bool = False) -> list[Part]:
    """Returns a text's parts of `size` lines. If it is `logged`, the first part fills in a `DecodingLog`."""
    plan, parts = setup.plan(), []
    for number, sources in enumerate(chunked(lines, size), 1):
        is_logged = logged and number == 1
        part_plan = plan.with_settings(lines=checksum_of_text(ascii(sources)), logged=is_logged)
        # A language model's stored replies are read again, so that it is asked for the lines that failed.
        is_due = not (setup.has_weights and store.finished(part_plan))
        if is_due:
            write_json(store.work_folder(part_plan) / SOURCES_FILE, sources)
        part_label = label if number == 1 else f"{label}, part {number}"
        parts.append(Part(part_label, setup, part_plan, sum(map(len, sources)), is_due, is_logged))
    return parts


def translate_parts(parts: Iterable[Part], further: Iterable[Job[str]] = ()) -> Iterator[str]:
    """Translates the parts that are due, side by side, and yields the key of each one's plan as it finishes.

    The `further` jobs share the same processes, and return their plans' keys too.
    """
    distinct = {part.plan.key: part for part in parts if part.is_due}  # two systems may have the same weights
    served, local = map(list, partition(lambda part: part.setup.has_weights, distinct.values()))
    jobs = [job_for(part.setup, part.label, partial(_translate, part), part.characters) for part in local]
    jobs += further
    try:
        if jobs:
            for _, key in run_jobs(jobs, "Translating", "parts"):
                yield key
        # An endpoint's engine sends as many requests at once as the server allows, so its parts take turns.
        for part in track(served, "Asking language models"):
            yield _translate(part)
    finally:
        open_setup.cache_clear()


def add_up(results: Iterable[PartResult], setup: Setup) -> tuple[Translated, TranslationOutcome]:
    """Puts the results of a text's parts together."""
    translated, warnings = Translated(), list[str]()
    engine: str = setup.decoding.settings.engine  # an empty text has no part that could say
    for result in results:
        translated.add(result.translated)
        warnings += [warning for warning in result.warnings if warning not in warnings]
        engine = result.engine
    return translated, TranslationOutcome(
        engine=engine,
        warnings=warnings,
        notes=translated.notes(),
        usage=translated.usage(),
        is_worth_repeating=translated.is_worth_repeating,
    )


def job_for(setup: Setup, label: str, work: Callable[[], str], characters: float) -> Job[str]:
    """Returns a job that runs a setup's models, and costs about as much as translating so many characters."""
    cost = characters * setup.weight_bytes * SECONDS_PER_CHARACTER_AND_WEIGHT_BYTE
    memory = SEARCH_BYTES + COPIES_OF_WEIGHTS * setup.weight_bytes
    return Job(label, work, cost, memory, setup.decoding.settings.device)


def _translate(part: Part) -> str:
    """Translates a part into the store, and returns its plan's key. This is a job's work."""
    with store.working_on(part.plan) as work:
        if (work / SOURCES_FILE).exists():  # otherwise another command has just done the same job
            sources: list[str] = read_json(work / SOURCES_FILE)
            translator, options = open_setup(part.setup)
            with keeping_warnings() as warnings:
                translated = Translated.translate(translator, sources, options)
            log = _log(part, translator, sources, translated)
            result = PartResult(translated=translated, engine=translator.engine.name, warnings=warnings, log=log)
            with store.keeping(part.plan) as folder:
                result.write(folder / RESULT_FILE)
    return part.plan.key


@lru_cache(maxsize=1)  # a process keeps one system loaded, as its next job is often of the same one
def open_setup(setup: Setup) -> tuple[Translator, dict[str, Any]]:
    """Returns the setup's translator, and the keywords of its search."""
    decoding, direction = setup.decoding, setup.direction
    translator = open_for(setup.folders, direction, decoding.settings, setup.method, setup.weights)
    return translator, decoding.options(direction) | {"memory": memory_for(decoding, direction)}


def _log(part: Part, translator: Translator, sources: list[str], translated: Translated) -> DecodingLog:
    """Returns a system's size, its speed and a few attention maps, so that the report can show them without torch."""
    if not (part.is_logged and part.setup.has_weights):  # a language model's speed is that of stored replies
        return DecodingLog()
    pairs = zip(sources, (best.text for best in translated.found), strict=True)
    legible = [(source, output) for source, output in pairs if 25 <= len(source) <= 60 and len(output) <= 200]
    evenly_spaced = legible[:: max(1, len(legible) // ATTENTION_MAPS)][:ATTENTION_MAPS]
    attention_maps = [translator.attention(source, output) for source, output in evenly_spaced]
    return DecodingLog(
        parameters=sum(weight.numel() for network in translator.networks for weight in network.parameters()),
        sentences_per_second=translated.speed,
        hardware=translator.engine.hardware,
        attention=[AttentionMap(**asdict(attention)) for attention in attention_maps if attention],
    )
