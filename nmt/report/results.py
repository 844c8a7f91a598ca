"""An experiment with every set ranked, as numbers. Everything else in the report is a view of this."""

import platform
from importlib.metadata import version
from statistics import fmean, stdev
from typing import Any

import pandas as pd

from nmt.base import layout
from nmt.report.inputs import Experiment
from nmt.report.ranking import Ranking, Standings
from nmt.report.records import Run, SetRecord, metric_key
from nmt.scoring.significance import Comparison

LIBRARIES = ("torch", "sentencepiece", "sacrebleu", "dvc", "numpy", "pandas")


class Results:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.systems = experiment, experiment.systems
        self.rankings = [
            Ranking(task, self.systems, reverse=task.languages != experiment.languages) for task in experiment.tasks
        ]
        self.caveats = [caveat for ranking in self.rankings for caveat in ranking.caveats()]

    def directions(self) -> list[list[Ranking]]:
        """The rankings of each direction, the corpus's first."""
        languages = dict.fromkeys(ranking.task.languages for ranking in self.rankings)
        return [[ranking for ranking in self.rankings if ranking.task.languages == each] for each in languages]

    def validation(self, ranking: Ranking) -> Ranking | None:
        """The validation set that goes with a test set, if it has one."""
        wanted = f"{ranking.task.name.removesuffix('test')}val", "val", ranking.task.languages
        found = (each for each in self.rankings if (each.task.name, each.task.split, each.task.languages) == wanted)
        return next(found, None) if ranking.task.name.endswith("test") else None

    def curves(self) -> dict[str, list[dict[str, float]]]:
        """A model with `epochs: 0` has none."""
        logs = {name: system.training for name, system in self.systems.items()}
        return {name: log.points for name, log in logs.items() if log and log.points}

    def metrics(self) -> dict[str, dict[str, float]]:
        """For DVC. It holds no timing, so equal runs give equal files."""
        return {
            name: {
                metric_key(ranking.task.name, key): round(value, 2)
                for ranking in self.rankings
                for key, value in _headline_scores(ranking, name).items()
            }
            for name in self.systems
            if name != layout.COPY_SOURCE
        }

    def table(self) -> pd.DataFrame:
        """A row for each system, best first in each direction."""
        rows = {name: self._row(name) for rankings in self.directions() for name in rankings[0].systems}
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="system"))

    def provenance(self) -> Run:
        experiment, test = self.experiment, self.rankings[0]
        corpus, *others = experiment.texts
        logs = [log for system in self.systems.values() for log in (system.training, system.decoding) if log]
        return Run(
            corpus_checksum=corpus.checksum,
            languages=experiment.languages,
            bleu_signature=test.scores.signature,
            chrf_signature=test.scores.chrf_signature,
            hardware=sorted({log.hardware for log in logs if log.hardware}),  # an untrained model names none
            versions={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            params=experiment.params,
            code=experiment.code,
            sets={ranking.task.name: _set_record(ranking) for ranking in self.directions()[0]},
            data_checksums={text.name: text.checksum for text in others if "train" in text.pairs}
            | ({"the glossary": experiment.glossary_checksum} if experiment.glossary_checksum else {}),
            systems={name: system.record for name, system in self.systems.items()},
        )

    def _row(self, name: str) -> dict[str, Any]:
        system = self.systems[name]
        scores = {
            metric_key(ranking.task.name, key): value
            for ranking in self.rankings
            if name in ranking.counts
            for key, value in self._columns(ranking, name).items()
        }
        rest = {
            "source_language": system.record.languages.source,
            "target_language": system.record.languages.target,
            "seeds": len(system.record.seeds) or 1,
            "parameters": system.decoding and system.decoding.parameters,
            "training_seconds": system.training_seconds,
            "sentences_per_second": system.decoding and system.decoding.sentences_per_second,
        }
        return {"kind": system.record.kind} | scores | rest

    def _columns(self, ranking: Ranking, name: str) -> dict[str, Any]:
        scores, seeds = ranking.counts[name][0].scores, self.systems[name].record.seeds
        member, against_member = ranking.against_member.get(name, (None, None))
        return {
            **_headline_scores(ranking, name),
            "bleu_interval": ranking.against_best[name].interval,
            **{
                f"{metric}_seed_{seed}": value
                for metric in ("bleu", "chrf")
                for seed, value in zip(seeds if seeds[1:] else [], ranking.values(name, metric), strict=False)
            },
            **{f"precision_{order}": value for order, value in enumerate(scores.precisions, 1)},
            "brevity_penalty": scores.brevity_penalty,
            "length_ratio": scores.length_ratio,
            **_comparison_columns("best", None if name == ranking.best else ranking.against_best[name]),
            "best_member": member,
            **_comparison_columns("member", against_member),
            **{f"unseen_{key}": value for key, value in _headline_scores(ranking.unseen, name).items()},
            **{column: rate.percent for column, rate in ranking.kept[name].rates.items()},
            "broken_sentences": ranking.kept[name].broken,
            "signature": scores.signature,
        }


def _headline_scores(standings: Standings | None, name: str) -> dict[str, float]:
    """The first seed's scores; with several, their mean and standard deviation too."""
    found = {}
    for metric in ("bleu", "chrf"):
        if values := standings.values(name, metric) if standings else []:
            found[metric] = values[0]
        if values[1:]:
            found |= {f"{metric}_mean": fmean(values), f"{metric}_sd": stdev(values)}
    return found


def _comparison_columns(against: str, comparison: Comparison | None) -> dict[str, Any]:
    return {f"{field}_vs_{against}": getattr(comparison, field, None) for field in ("difference", "p_value", "verdict")}


def _set_record(ranking: Ranking) -> SetRecord:
    return SetRecord(
        files=ranking.task.files,
        checksum=ranking.task.checksum,
        sentences=len(ranking.task.sources),
        bleu_signature=ranking.scores.signature,
        seen=None if ranking.seen is None else len(ranking.seen),
    )
