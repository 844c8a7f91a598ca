"""Ranks every set of an experiment, and gives the numbers of metrics.json, verdicts.json, scores.csv and run.json.

All other parts of the report show what `Results` holds.
"""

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
from nmt.report.ranking import Ranking
from nmt.report.records import RunRecord, SetRecord, metric_key
from nmt.scoring.metrics import BUILT_IN_METRICS
from nmt.scoring.verdicts import Verdict

LIBRARIES = ("torch", "sentencepiece", "sacrebleu", "dvc", "numpy", "pandas")
CURVES = ("val_loss", "val_bleu")

Curves = dict[str, list[dict[str, float]]]  # by model, a point for each validation


class Results:
    """An experiment with a ranking for each set, in each direction in which it was translated."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.systems = experiment, experiment.systems
        self.rankings = [Ranking(task, experiment) for task in experiment.tasks]
        # The report opens with the first. If all models are reversed, the corpus's direction has nothing to show.
        translated = {ranking.task.languages for ranking in self.rankings if ranking.leader}
        self.rankings.sort(key=lambda ranking: ranking.task.languages not in translated)
        self.as_written = [ranking for ranking in self.rankings if ranking.as_written]  # one for each set
        self.several_pairs = len({ranking.task.written for ranking in self.rankings}) > 1
        self.metric_names = [*BUILT_IN_METRICS, *experiment.further]

    def by_direction(self) -> dict[Languages, list[Ranking]]:
        """Groups the rankings by their direction. The corpus's direction comes first, if it has a system."""
        groups: dict[Languages, list[Ranking]] = {}
        for ranking in self.rankings:
            groups.setdefault(ranking.task.languages, []).append(ranking)
        return groups

    def main_rankings(self) -> list[Ranking]:
        """Returns the ranking on each direction's first test set."""
        return [rankings[0] for rankings in self.by_direction().values()]

    def validation_for(self, test: Ranking) -> Ranking | None:
        """Returns the ranking on the validation set that goes with a test set: `farm-val` for `farm-test`."""
        if not test.task.name.endswith("test"):
            return None
        name = f"{test.task.name.removesuffix('test')}val"
        for ranking in self.rankings:
            if (ranking.task.name, ranking.task.split, ranking.task.languages) == (name, "val", test.task.languages):
                return ranking
        return None

    def curves(self) -> dict[Languages, Curves]:
        """Returns the learning curves of each direction. A model with `epochs: 0` has none."""
        found: dict[Languages, Curves] = {ranking.task.languages: {} for ranking in self.rankings}
        for name, system in self.systems.items():
            if not (system.training and system.training.points):
                continue
            points = system.training.points
            for direction in system.record.directions:
                # A multilingual model logs each direction's scores under keys of their own.
                keys = {key: point_key(key, direction) if system.record.further_languages else key for key in CURVES}
                if all(logged in points[0] for logged in keys.values()):
                    curve = [point | {key: point[logged] for key, logged in keys.items()} for point in points]
                    found.setdefault(direction, {})[name] = curve
        return {direction: curves for direction, curves in found.items() if curves}

    def metrics(self) -> dict[str, dict[str, float]]:
        """Returns metrics.json, which DVC reads. It holds no timing, so equal runs give equal files."""
        return {
            name: {
                metric_key(ranking.task.name, key): value
                for ranking in self.rankings
                for key, value in _means_and_deviations(ranking, name, rounded=True).items()
            }
            for name in self.systems
            if name != layout.COPY_SOURCE
        }

    def verdicts(self) -> dict[str, Any]:
        """Returns verdicts.json: for each set, its winner and every test that was made."""
        return {
            ranking.slug: {"metric": ranking.metric, "best": ranking.winner, "comparisons": _comparisons(ranking)}
            for ranking in self.rankings
        }

    def table(self) -> pd.DataFrame:
        """Returns scores.csv, with a row for each system, in the order of the first ranking that has it."""
        names = systems_in(self.as_written) + systems_in(self.rankings)
        rows = {name: self._row(name) for name in dict.fromkeys(names)}
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="system"))

    def provenance(self) -> RunRecord:
        """Returns run.json: the data, code and settings that these results came from."""
        experiment = self.experiment
        signatures: dict[str, Any] = {
            f"{metric}_signature": signature for metric, signature in self.rankings[0].any_scores.signatures.items()
        }
        corpus, *other_texts = experiment.texts
        logs = [log for system in self.systems.values() for log in (system.training, system.decoding) if log]
        data_checksums = {text.name: text.checksum for text in other_texts if "train" in text.pairs}
        if experiment.glossary_checksum:
            data_checksums["the glossary"] = experiment.glossary_checksum
        return RunRecord(
            corpus_checksum=corpus.checksum,
            languages=experiment.languages,
            **signatures,
            metrics=experiment.further,
            hardware=sorted({log.hardware for log in logs if log.hardware}),  # an untrained model names none
            versions={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            params=experiment.params,
            code=experiment.code,
            sets={ranking.task.name: self._set_record(ranking) for ranking in self.as_written},
            data_checksums=data_checksums,
            systems={name: system.record for name, system in self.systems.items()},
        )

    def _set_record(self, ranking: Ranking) -> SetRecord:
        """Describes a set for run.json, given its ranking in the direction in which it is written."""
        task = ranking.task
        reverse = next(
            (other for other in self.rankings if other.task.name == task.name and other is not ranking), None
        )
        return SetRecord(
            languages=task.written,
            files=task.files,
            checksum=task.checksum,
            sentences=len(task.sources),
            bleu_signature=ranking.any_scores.signature,
            metric=ranking.metric,
            seen=None if task.seen is None else len(ranking.seen),
            left_out=_unscored_rows(ranking),
            left_out_reversed=_unscored_rows(reverse) if reverse else [],
        )

    def _row(self, name: str) -> dict[str, Any]:
        """Returns a system's row of scores.csv."""
        system = self.systems[name]
        record, decoding = system.record, system.decoding
        row: dict[str, Any] = {"kind": record.kind}
        for ranking in self.rankings:
            row |= {metric_key(ranking.task.name, key): value for key, value in self._columns(ranking, name).items()}
        return row | {
            "source_language": " ".join(dict.fromkeys(direction.source for direction in record.directions)),
            "target_language": " ".join(dict.fromkeys(direction.target for direction in record.directions)),
            "seeds": len(record.seeds) or 1,
            "tuning_trials": system.trials,
            "parameters": decoding.parameters if decoding else None,
            "training_seconds": system.training_seconds,
            "sentences_per_second": decoding.sentences_per_second if decoding else None,
        }

    def _columns(self, ranking: Ranking, name: str) -> dict[str, Any]:
        """Returns the part of a system's row that is about one set."""
        with_seen = {f"with_seen_{metric}": score for metric, score in scores_with_seen(ranking, name).items()}
        if name not in ranking.counts:
            return with_seen
        record, runs = self.systems[name].record, ranking.counts[name]

        columns: dict[str, Any] = _means_and_deviations(ranking, name)
        columns |= {f"{metric}_interval": ranking.side(name, metric).interval for metric in ranking.metrics.tested}
        if len(runs) > 1:
            for metric in self.metric_names:
                for seed, run in zip(record.seeds, runs, strict=False):
                    columns[f"{metric}_seed_{seed}"] = run.by[metric].score
        columns |= with_seen | bleu_parts(ranking, name)

        against = {other: verdict for (system, other), verdict in ranking.against_baseline.items() if system == name}
        baseline = next(iter(against), "")
        member = next((other for other in against if other in record.members), "")
        columns |= {"ranked_by": ranking.metric} | _verdict_columns("best", ranking.against_leader.get(name))
        columns |= {"baseline": baseline or None} | _verdict_columns("baseline", against.get(baseline))
        columns |= {"best_member": member or None} | _verdict_columns("member", against.get(member))

        columns |= {column: rate.percent for column, rate in ranking.checked[name].rates.items()}
        columns["broken_sentences"] = ranking.checked[name].broken
        wrong_language = ranking.task.wrong_language[name]
        if wrong_language.judged:
            columns["wrong_language"] = wrong_language.percent
        columns["signature"] = ranking.any_scores.signature
        columns |= {f"{metric}_signature": text for metric, text in ranking.any_scores.other_signatures.items()}
        return columns


def systems_in(rankings: Sequence[Ranking]) -> list[str]:
    """Returns the systems of several rankings, in the order of the first that has each.

    If the rankings differ in direction, the copy of the source is moved to the end.
    """
    names = dict.fromkeys(name for ranking in rankings for name in ranking.systems)
    if len({ranking.task.languages for ranking in rankings}) > 1:
        return sorted(names, key=lambda name: name == layout.COPY_SOURCE)
    return list(names)


def signatures(rankings: Sequence[Ranking]) -> dict[str, str]:
    """Returns sacreBLEU's signatures by metric. Where sets differ in one, a label such as "BLEU (val)" says so."""
    found: dict[str, str] = {}
    for metric, described in BUILT_IN_METRICS.items():
        sets: dict[str, list[str]] = {}
        for ranking in rankings:
            sets.setdefault(ranking.any_scores.signatures[metric], []).append(ranking.slug)
        *rarer, usual = sorted(sets, key=lambda signature: len(sets[signature]))
        found |= {f"{described.title} ({', '.join(sets[signature])})": signature for signature in rarer}
        others = ", ".join(sets[usual]) if len(sets[usual]) <= 2 else "other sets"
        found[f"{described.title} ({others})" if rarer else described.title] = usual
    return found


def bleu_parts(ranking: Ranking, name: str) -> dict[str, float]:
    """Returns a system's n-gram precisions, brevity penalty and length ratio, each as the mean of its seeds."""
    runs = [run.scores for run in ranking.counts[name]]
    return {
        **{f"precision_{order}": fmean(run.precisions[order - 1] for run in runs) for order in (1, 2, 3, 4)},
        "brevity_penalty": fmean(run.brevity_penalty for run in runs),
        "length_ratio": fmean(run.length_ratio for run in runs),
    }


def scores_with_seen(ranking: Ranking, name: str) -> dict[str, float]:
    """Returns a system's scores if the sentences that were seen in training count too. It is empty if none was."""
    runs = ranking.counts_on_all_rows.get(name)
    if not (runs and ranking.seen and ranking.complete_rows):
        return {}
    return {metric: fmean(run.by[metric][ranking.complete_rows].score for run in runs) for metric in BUILT_IN_METRICS}


def _means_and_deviations(ranking: Ranking, name: str, rounded: bool = False) -> dict[str, float]:
    """Returns a system's mean score by each metric, and with several seeds its standard deviation as `<metric>_sd`."""
    if name not in ranking.counts:
        return {}
    runs, found = ranking.counts[name], {}
    for metric, measured in runs[0].by.items():
        scores = [run.by[metric].score for run in runs]
        figures = {metric: fmean(scores)}
        if len(runs) > 1:
            figures[f"{metric}_sd"] = stdev(scores)
        for key, value in figures.items():
            found[key] = round(value, measured.metric.digits) if rounded else value
    return found


def _unscored_rows(ranking: Ranking) -> list[int]:
    return sorted(set(range(len(ranking.task.sources))) - set(ranking.rows))


def _comparisons(ranking: Ranking) -> list[dict[str, Any]]:
    """Lists every test of a ranking for verdicts.json, with an entry for each pair of systems and each metric."""

    def entries(system: str, baseline: str | None, role: str, verdict: Verdict) -> list[dict[str, Any]]:
        pair = {"system": system, "baseline": baseline, "role": role}
        return [pair | comparison.as_json() for comparison in verdict.by_metric.values()]

    found = []
    for (system, baseline), verdict in ranking.against_baseline.items():
        found += entries(system, baseline, "baseline", verdict)
    for system, verdict in ranking.against_leader.items():
        found += entries(system, ranking.leader, "highest", verdict)
    return found


def _verdict_columns(against: str, verdict: Verdict | None) -> dict[str, Any]:
    return {
        f"difference_vs_{against}": verdict.main.difference if verdict else None,
        f"p_value_vs_{against}": verdict.main.p if verdict else None,
        f"verdict_vs_{against}": verdict.word if verdict else None,
    }
