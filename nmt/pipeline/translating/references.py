"""Has each system score the references of its sets, so that the report can tell search errors from model errors.

The scores do not depend on the beam, nor on what search found. So they have a plan of their own, which holds only
the settings that they do depend on, and an experiment with another beam does not score again.
"""

import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from nmt.base import layout, store
from nmt.base.files import atomic, remove, write_json
from nmt.base.plans import Plan, plan_file
from nmt.base.sets import HeldOutSet
from nmt.console.errors import NmtError
from nmt.pipeline.jobs.job import Job
from nmt.pipeline.translating.parts import Setup, job_for, open_setup
from nmt.search.methods import METHODS
from nmt.search.settings import DecodeSettings, SearchOptions
from nmt.translation.plan import DecodePlan

if TYPE_CHECKING:
    from nmt.translation.torch_engine import TorchEngine

CODE = ("nmt/pipeline/translating/references.py",)
SETTINGS_THAT_COUNT = {"length", "alpha", "max_length", "protect", "patterns", "split", "device", "precision"}
SCORES_FILE = "scores.json"
COST_BESIDE_SEARCH = 0.3  # roughly, as there is one output to follow and not a beam of them


@dataclass(frozen=True)
class ReferenceScoring:
    """One system's scores of the references of one set."""

    system: str
    held_out: HeldOutSet  # in the direction that the system reads it
    setup: Setup
    plan: Plan

    @classmethod
    def of(cls, system: str, held_out: HeldOutSet, translating: Setup) -> Self | None:
        """Returns the scoring that goes with a translation, or None if that is not chosen by a score of ours."""
        decoding = translating.decoding
        method = METHODS[decoding.settings.search]
        if "sampler" in method.arguments or decoding.settings.engine != "torch" or not translating.has_weights:
            return None
        settings = decoding.settings.model_dump(include=SETTINGS_THAT_COUNT)
        if "rule" not in method.arguments:  # such a method ranks by the log-probability
            settings["length"] = "none"
        without_search = DecodePlan(settings=DecodeSettings(**settings), beam=1, seed=1, terms=decoding.terms)
        setup = replace(translating, decoding=without_search)
        return cls(system, held_out, setup, setup.plan(*held_out.text.all_paths(held_out.split), code=CODE))

    @property
    def output(self) -> Path:
        return layout.reference_scores(self.system, self.held_out.name)

    def job(self) -> Job[str]:
        characters = self.held_out.text.paths(self.held_out.split)[0].stat().st_size
        label = f"{self.system}, references of {self.held_out.name}"
        return job_for(self.setup, label, partial(_score, self), COST_BESIDE_SEARCH * characters)

    def write(self) -> None:
        """Copies the scores from the store, if it has them."""
        if folder := store.finished(self.plan):
            with atomic(self.output) as scratch:
                shutil.copyfile(folder / SCORES_FILE, scratch)
            self.plan.write_beside(self.output, command=f"decode {self.system}")


def remove_reference_scores(run: str, set_name: str) -> None:
    """Removes scores that no longer go with a run's translation of a set."""
    path = layout.reference_scores(run, set_name)
    remove(plan_file(path))
    remove(path)


def _aligned_lines(held_out: HeldOutSet) -> tuple[list[str], list[list[str]]]:
    """Returns a set's sources and references. It stops if an edit by hand has left them with different lengths."""
    sources, all_references = held_out.sources(), held_out.references()
    if any(len(references) != len(sources) for references in all_references):
        path, _ = held_out.text.paths(held_out.split)
        raise NmtError(f"{path} and its references differ in their number of lines. `dvc repro` makes them again.")
    return sources, all_references


def _score(scoring: ReferenceScoring) -> str:
    """Keeps each line's best score among its references in the store, and returns the plan's key. This is a job."""
    from nmt.translation.references import score_references

    with store.working_on(scoring.plan):
        if not store.finished(scoring.plan):
            sources, all_references = _aligned_lines(scoring.held_out)
            translator, options = open_setup(scoring.setup)
            engine = cast("TorchEngine", translator.engine)
            by_reference = [
                score_references(engine, SearchOptions(**options), sources, references) for references in all_references
            ]
            best = [
                max((score for score in scores if score is not None), default=None)
                for scores in zip(*by_reference, strict=True)
            ]
            with store.keeping(scoring.plan) as folder:
                write_json(folder / SCORES_FILE, best)
    return scoring.plan.key
