"""Gathers what the studies judge by: each system's translations of the test set, and the records of its training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from more_itertools import consume

from nmt.base import layout, params
from nmt.base.records import SeedLogs, SystemRecord, TrainingLog
from nmt.base.text import Languages, ParallelText
from nmt.console.errors import NmtError
from nmt.pipeline.translating.parts import Part, Setup, cut_into_parts, translate_parts
from nmt.scoring.scores import Counts, Scorer
from nmt.search.ensembles.settings import Method
from nmt.search.settings import DecodeSettings
from nmt.translation.plan import DecodePlan

LINES_PER_PART = 1024


@dataclass(frozen=True)
class System:
    """A model of studies/params.yaml with one way of translating. It has a run for each seed, unless it mixes them."""

    model: str
    label: str = field(default="", compare=False)  # for findings and figures, if not the model's name
    search: str = "beam"
    beam: int = 5
    length: str = "normalize"
    mix: Method | None = None  # if given, the system is the ensemble of the model's seeds

    def __str__(self) -> str:
        return self.label or self.model


@dataclass(frozen=True)
class Evidence:
    """The results of all the studies' runs."""

    sources: list[str]
    languages: Languages
    counts: Mapping[System, list[Counts]]  # of each run
    settings: Mapping[str, Mapping[str, object]]  # by model, in full
    logs: Mapping[str, list[TrainingLog]]  # by model, of each seed

    @classmethod
    def gather(cls, systems: Iterable[System]) -> Self:
        """Has the systems translate the test set as one list of jobs, and scores their translations."""
        systems, text = list(dict.fromkeys(systems)), ParallelText.open(layout.CLEAN)
        models = list(dict.fromkeys(system.model for system in systems))
        if missing := [model for model in models if model not in params.section("models")]:
            raise NmtError(f"The studies need these models, which studies/params.yaml lacks: {', '.join(missing)}.")

        sources = text.sources("test")
        runs = {system: _parts_of_each_run(system, sources, text.languages) for system in systems}
        consume(translate_parts(part for own in runs.values() for parts in own for part in parts))
        scorer = Scorer(text.all_references("test"), text.languages)
        return cls(
            sources,
            text.languages,
            counts={system: [scorer.count(_lines(parts)) for parts in own] for system, own in runs.items()},
            settings={model: SystemRecord.read(layout.system_record(model)).settings for model in models},
            logs={model: list(SeedLogs.read(layout.seed_logs(model)).logs.values()) for model in models},
        )


def _parts_of_each_run(system: System, sources: list[str], direction: Languages) -> list[list[Part]]:
    """Returns the jobs of each of a system's runs. Protection is off, as the claims are about the models themselves."""
    settings = DecodeSettings(search=system.search, length=system.length, protect=False)
    decoding = DecodePlan(settings=settings, beam=system.beam, seed=1, terms={})
    seeds = SystemRecord.read(layout.system_record(system.model)).seeds
    folders = [layout.for_seed(layout.MODELS / system.model, seeds, seed) for seed in seeds]
    if system.mix:
        setups = {str(system): Setup(folders, direction, decoding, system.mix)}
    else:
        by_seed = zip(seeds, folders, strict=True)
        setups = {f"{system}, seed {seed}": Setup([folder], direction, decoding) for seed, folder in by_seed}
    return [cut_into_parts(label, setup, sources, LINES_PER_PART) for label, setup in setups.items()]


def _lines(parts: Iterable[Part]) -> list[str]:
    return [best.text for part in parts for best in part.result().translated.found]
