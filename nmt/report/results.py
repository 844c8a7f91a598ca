"""An experiment's systems, scored and ranked. Everything else in the report is a view of this."""

import platform
from dataclasses import asdict, dataclass
from importlib.metadata import version
from statistics import fmean, stdev
from typing import Any

import pandas as pd

from nmt.base import layout
from nmt.base.errors import NmtError
from nmt.base.files import checksum, read_json, read_pairs
from nmt.base.text import ParallelText
from nmt.scoring import metrics
from nmt.scoring.breakdown import COPIED, survival
from nmt.scoring.significance import Comparison, compare

LIBRARIES = ("torch", "sentencepiece", "sacrebleu", "dvc", "numpy", "pandas")


@dataclass
class System:
    name: str
    kind: str  # model, baseline or an ensemble's method
    outputs: list[str]
    scores: metrics.Scores
    val_bleu: float
    members: list[str]
    seed_bleus: list[float]
    training: dict[str, Any]  # the train stage's log; empty for anything but a model
    decoding: dict[str, Any]  # the decoding stage's log; empty for the baseline


class Results:
    def __init__(self, params: dict[str, Any]) -> None:
        self.params, self.text = params, ParallelText.open(layout.CLEAN)
        self.languages = self.text.languages
        self.sources, self.references = self.text.sources("test"), self.text.references("test")
        # The names come from params.yaml: a removed model's files stay on disk.
        systems = [self._read(name) for name in (*params["models"], *params["ensembles"], layout.COPY_SOURCE)]
        self.systems = {system.name: system for system in sorted(systems, key=lambda each: -each.scores.bleu)}
        self.best = next(iter(self.systems))
        self.against_best = self._compare(self.best, list(self.systems))
        self.against_member: dict[str, tuple[str, Comparison]] = {}
        for name, system in self.systems.items():
            if member := next((other for other in self.systems if other in system.members), None):
                self.against_member[name] = member, self._compare(member, [name])[name]

    def metrics(self) -> dict[str, dict[str, float]]:
        """For DVC. It holds no timing, so equal runs give equal files."""
        found = {}
        for name in (*self.params["models"], *self.params["ensembles"]):
            system = self.systems[name]
            values = {"bleu": system.scores.bleu, "chrf": system.scores.chrf, "val_bleu": system.val_bleu} | _spread(
                system
            )
            found[name] = {key: round(value, 2) for key, value in values.items()}
        return found

    def table(self) -> pd.DataFrame:
        """A row for each system, best first."""
        return pd.DataFrame([self._row(system) for system in self.systems.values()]).set_index("system")

    def provenance(self) -> dict[str, Any]:
        """What is needed to repeat the run, and to tell whether two runs can be compared."""
        systems, scores = self.systems.values(), self.systems[self.best].scores
        return {
            "corpus_checksum": checksum(layout.CLEAN),
            "test_checksum": checksum(*self.text.paths("test")),
            "languages": asdict(self.languages),
            "bleu_signature": scores.signature,
            "chrf_signature": scores.chrf_signature,
            "hardware": sorted(
                {log["hardware"] for system in systems for log in (system.training, system.decoding) if log}
            ),
            "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            "params": self.params,
        }

    def _read(self, name: str) -> System:
        model, ensemble = self.params["models"].get(name), self.params["ensembles"].get(name, {})
        kind = "model" if model is not None else ensemble.get("method", "baseline")
        folder, seeds = layout.TRANSLATIONS / name, (model or {}).get("seeds") or [0]
        if kind != "baseline" and not folder.is_dir():
            raise NmtError(f"{folder} is missing; `dvc repro` makes it.")

        def scored(split: str, seed: int) -> tuple[list[str], metrics.Scores]:
            source, reference = self.text.paths(split)
            path = source if kind == "baseline" else layout.for_seed(folder, seeds, seed) / f"{split}.txt"
            outputs, references = zip(*read_pairs(path, reference), strict=True)
            return list(outputs), metrics.score(outputs, references, self.languages)

        outputs, scores = scored("test", seeds[0])
        return System(
            name,
            kind,
            outputs,
            scores,
            val_bleu=scored("val", seeds[0])[1].bleu,
            members=ensemble.get("members", []),
            seed_bleus=[scores.bleu, *(scored("test", seed)[1].bleu for seed in seeds[1:])],
            training=read_json(layout.TRAIN_LOGS / name / "run.json") if kind == "model" else {},
            decoding=read_json(layout.DECODE_LOGS / f"{name}.json") if kind != "baseline" else {},
        )

    def _compare(self, baseline: str, names: list[str]) -> dict[str, Comparison]:
        return compare(
            self.systems[baseline].outputs,
            {name: self.systems[name].outputs for name in names},
            self.references,
            self.languages,
        )

    def _row(self, system: System) -> dict[str, Any]:
        scores, against_best = system.scores, self.against_best[system.name]
        member, against_member = self.against_member.get(system.name, (None, None))
        trained = [self.systems[name].training for name in dict.fromkeys(system.members or [system.name])]
        kept = {name: survival(pattern, self.sources, system.outputs) for name, pattern in COPIED.items()}
        return {
            "system": system.name,
            "kind": system.kind,
            "bleu": scores.bleu,
            "bleu_interval": against_best.interval,
            "chrf": scores.chrf,
            "val_bleu": system.val_bleu,
            **{f"precision_{order}": value for order, value in enumerate(scores.precisions, 1)},
            "brevity_penalty": scores.brevity_penalty,
            "length_ratio": scores.length_ratio,
            **_comparison_columns("best", None if system.name == self.best else against_best),
            "best_member": member,
            **_comparison_columns("member", against_member),
            "seeds": len(system.seed_bleus),
            **(dict.fromkeys(("bleu_mean", "bleu_sd")) | _spread(system)),
            **{f"{name}_kept": 100 * count / total if total else None for name, (count, total) in kept.items()},
            "parameters": system.decoding.get("parameters"),
            "training_seconds": sum(log["seconds"] for log in trained) if all(trained) else None,
            "sentences_per_second": system.decoding.get("sentences_per_second"),
            "signature": scores.signature,
        }


def _comparison_columns(against: str, comparison: Comparison | None) -> dict[str, Any]:
    return {f"{field}_vs_{against}": getattr(comparison, field, None) for field in ("difference", "p_value", "verdict")}


def _spread(system: System) -> dict[str, float]:
    bleus = system.seed_bleus
    return {"bleu_mean": fmean(bleus), "bleu_sd": stdev(bleus)} if len(bleus) > 1 else {}
