"""An experiment with every set ranked, as numbers. Everything else in the report is a view of this."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from statistics import fmean, stdev
from typing import Any

import pandas as pd

from nmt.base import layout
from nmt.base.records import point_key
from nmt.base.text import Languages
from nmt.report.inputs import Experiment
from nmt.report.ranking import ByMetric, Ranking
from nmt.report.records import Run, SetRecord, metric_key
from nmt.scoring.metrics import TITLES

LIBRARIES = ("torch", "sentencepiece", "sacrebleu", "dvc", "numpy", "pandas")
CURVES = ("val_loss", "val_bleu")

Curves = dict[str, list[dict[str, float]]]  # by model, its points


class Results:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.systems = experiment, experiment.systems
        self.rankings = [Ranking(task, experiment) for task in experiment.tasks]
        self.as_written = [ranking for ranking in self.rankings if ranking.as_written]  # one for each set
        self.several_pairs = len({ranking.task.written for ranking in self.rankings}) > 1
        self.metric_names = [*TITLES, *experiment.further]

    def directions(self) -> list[list[Ranking]]:
        """The rankings of each direction, the corpus's first."""
        languages = dict.fromkeys(ranking.task.languages for ranking in self.rankings)
        return [[ranking for ranking in self.rankings if ranking.task.languages == each] for each in languages]

    def chief(self) -> list[Ranking]:
        """Each direction's first test set."""
        return [rankings[0] for rankings in self.directions()]

    def validation(self, ranking: Ranking) -> Ranking | None:
        """The validation set that goes with a test set, if it has one."""
        wanted = f"{ranking.task.name.removesuffix('test')}val", "val", ranking.task.languages
        found = (each for each in self.rankings if (each.task.name, each.task.split, each.task.languages) == wanted)
        return next(found, None) if ranking.task.name.endswith("test") else None

    def curves(self) -> dict[Languages, Curves]:
        """By direction. A model with `epochs: 0` has none."""
        found: dict[Languages, Curves] = {ranking.task.languages: {} for ranking in self.rankings}
        for name, system in self.systems.items():
            points = system.training.points if system.training else []
            for direction in system.record.directions if points else []:
                keys = {key: point_key(key, direction) if system.record.further_languages else key for key in CURVES}
                if points[0].keys() >= set(keys.values()):
                    own = [point | {key: point[keys[key]] for key in CURVES} for point in points]
                    found.setdefault(direction, {})[name] = own
        return {direction: curves for direction, curves in found.items() if curves}

    def metrics(self) -> dict[str, dict[str, float]]:
        """For DVC. It holds no timing, so equal runs give equal files."""
        return {
            name: {
                metric_key(ranking.task.name, key): value
                for ranking in self.rankings
                for key, value in _scores(ranking, name, rounded=True).items()
            }
            for name in self.systems
            if name != layout.COPY_SOURCE
        }

    def verdicts(self) -> dict[str, Any]:
        def listed(system: str, baseline: str | None, role: str, found: ByMetric) -> list[dict[str, Any]]:
            return [{"system": system, "baseline": baseline, "role": role} | each.as_json() for each in found.values()]

        return {
            ranking.slug: {
                "metric": ranking.metric,
                "best": ranking.best,
                "comparisons": [
                    *(row for pair, by in ranking.against_baseline.items() for row in listed(*pair, "baseline", by)),
                    *(
                        row
                        for name, by in ranking.against_leader.items()
                        for row in listed(name, ranking.leader, "highest", by)
                    ),
                ],
            }
            for ranking in self.rankings
        }

    def table(self) -> pd.DataFrame:
        """A row for each system, highest first in its first direction."""
        names = systems_in(self.as_written) + systems_in(self.rankings)
        rows = {name: self._row(name) for name in dict.fromkeys(names)}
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
            chrfpp_signature=test.scores.chrfpp_signature,
            metrics=experiment.further,
            hardware=sorted({log.hardware for log in logs if log.hardware}),  # an untrained model names none
            versions={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            params=experiment.params,
            code=experiment.code,
            sets={ranking.task.name: self._set_record(ranking) for ranking in self.as_written},
            data_checksums={text.name: text.checksum for text in others if "train" in text.pairs}
            | ({"the glossary": experiment.glossary_checksum} if experiment.glossary_checksum else {}),
            systems={name: system.record for name, system in self.systems.items()},
        )

    def _set_record(self, ranking: Ranking) -> SetRecord:
        def left_out(each: Ranking) -> list[int]:
            return sorted(set(range(len(each.task.sources))) - set(each.rows))

        reverse = [each for each in self.rankings if each.task.name == ranking.task.name and each is not ranking]
        return SetRecord(
            languages=ranking.task.written,
            files=ranking.task.files,
            checksum=ranking.task.checksum,
            sentences=len(ranking.task.sources),
            bleu_signature=ranking.scores.signature,
            metric=ranking.metric,
            seen=None if ranking.task.seen is None else len(ranking.seen),
            left_out=left_out(ranking),
            left_out_reversed=left_out(reverse[0]) if reverse else [],
        )

    def _row(self, name: str) -> dict[str, Any]:
        system = self.systems[name]
        scores = {
            metric_key(ranking.task.name, key): value
            for ranking in self.rankings
            for key, value in self._columns(ranking, name).items()
        }
        rest = {
            "source_language": " ".join(dict.fromkeys(each.source for each in system.record.directions)),
            "target_language": " ".join(dict.fromkeys(each.target for each in system.record.directions)),
            "seeds": len(system.record.seeds) or 1,
            "parameters": system.decoding and system.decoding.parameters,
            "training_seconds": system.training_seconds,
            "sentences_per_second": system.decoding and system.decoding.sentences_per_second,
        }
        return {"kind": system.record.kind} | scores | rest

    def _columns(self, ranking: Ranking, name: str) -> dict[str, Any]:
        flattered = {f"with_seen_{metric}": score for metric, score in with_seen(ranking, name).items()}
        if not (runs := ranking.counts.get(name)):
            return flattered
        record, strayed = self.systems[name].record, ranking.task.strayed[name]
        against = {other: by for (one, other), by in ranking.against_baseline.items() if one == name}
        baseline, member = next(iter(against), ""), next((each for each in against if each in record.members), "")
        return {
            **_scores(ranking, name),
            **{f"{metric}_interval": ranking.side(name, metric).interval for metric in ranking.tested},
            **{
                f"{metric}_seed_{seed}": run.by[metric].score
                for metric in self.metric_names
                for seed, run in zip(record.seeds if runs[1:] else [], runs, strict=False)
            },
            **flattered,
            **bleu_parts(ranking, name),
            "ranked_by": ranking.metric,
            **_comparison_columns(ranking, "best", ranking.against_leader.get(name)),
            "baseline": baseline or None,
            **_comparison_columns(ranking, "baseline", against.get(baseline)),
            "best_member": member or None,
            **_comparison_columns(ranking, "member", against.get(member)),
            **{column: rate.percent for column, rate in ranking.kept[name].rates.items()},
            "broken_sentences": ranking.kept[name].broken,
            **({"wrong_language": strayed.percent} if strayed.judged else {}),
            "signature": ranking.scores.signature,
        }


def systems_in(rankings: Sequence[Ranking]) -> list[str]:
    """In the order of the first that has each. Across directions, the source's copy comes last."""
    mixed = len({ranking.task.languages for ranking in rankings}) > 1
    names = dict.fromkeys(name for ranking in rankings for name in ranking.systems)
    return sorted(names, key=lambda name: mixed and name == layout.COPY_SOURCE)


def bleu_parts(ranking: Ranking, name: str) -> dict[str, float]:
    """Each is the mean of the seeds."""
    runs = [run.scores for run in ranking.counts[name]]
    return {f"precision_{order + 1}": fmean(run.precisions[order] for run in runs) for order in range(4)} | {
        part: fmean(getattr(run, part) for run in runs) for part in ("brevity_penalty", "length_ratio")
    }


def with_seen(ranking: Ranking, name: str) -> dict[str, float]:
    """On all of a set that the models were trained on in part."""
    runs = ranking.on_every_row.get(name, []) if ranking.seen and ranking.paired else []
    return {each: fmean(run.by[each][ranking.paired].score for run in runs) for each in TITLES if runs}


def _scores(ranking: Ranking, name: str, rounded: bool = False) -> dict[str, float]:
    """The mean of the seeds; with several, their standard deviation too."""
    found: dict[str, float] = {}
    runs = ranking.counts.get(name, [])
    for key, first in runs[0].by.items() if runs else []:
        values = [run.by[key].score for run in runs]
        figures = {key: fmean(values)} | ({f"{key}_sd": stdev(values)} if runs[1:] else {})
        found |= {each: round(value, first.metric.digits) if rounded else value for each, value in figures.items()}
    return found


def _comparison_columns(ranking: Ranking, against: str, found: ByMetric | None) -> dict[str, Any]:
    values = (found[ranking.metric].difference, found[ranking.metric].p, ranking.agreed(found)) if found else [None] * 3
    return {
        f"{column}_vs_{against}": each
        for column, each in zip(("difference", "p_value", "verdict"), values, strict=True)
    }
