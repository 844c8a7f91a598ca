"""Builds the report's tables, with text in their cells, for both the README and the page.

A table that has nothing to say is empty, and the templates leave it out.
"""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import pandas as pd

from nmt.report.preservation import KINDS, CheckedOutput
from nmt.report.ranking import Ranking
from nmt.report.results import Results, bleu_parts, scores_with_seen, systems_in
from nmt.scoring.breakdown import by_closeness
from nmt.scoring.metrics import title_of
from nmt.scoring.verdicts import WITHIN_NOISE

Row = tuple[str, Mapping[str, str]]  # its name, and its cells by column


def score_text(ranking: Ranking | None, name: str, metric: str, interval: bool = True) -> str:
    """Returns a system's score as "31.20 ± 0.85": the mean of its seeds, with its 95% interval. It may have none."""
    if not (ranking and name in ranking.counts):
        return ""
    side = ranking.side(name, metric)
    if interval and metric in ranking.metrics.tested:
        return f"{side.metric.format(side.score)} ± {side.metric.format(side.interval)}"
    return side.metric.format(side.score)


def overview(rankings: Sequence[Ranking]) -> pd.DataFrame:
    """Returns each system's score on each set. A star marks a set's winner, and the systems within noise of it."""
    several_directions = len({ranking.task.languages for ranking in rankings}) > 1

    def column(ranking: Ranking) -> str:
        name = f"{ranking.task.languages}: {ranking.task.name}" if several_directions else ranking.task.name
        notes = []
        if several_directions or ranking.metric != "bleu":
            notes.append(title_of(ranking.metric))
        if ranking.seen:
            notes.append("unseen")
        return f"{name} ({', '.join(notes)})" if notes else name

    def cell(ranking: Ranking, name: str) -> str:
        score = score_text(ranking, name, ranking.metric, interval=False)
        starred = ranking.winner and name in (ranking.winner, *ranking.systems_that_are(WITHIN_NOISE))
        return f"★ {score}" if starred else score

    scored = [name for name in systems_in(rankings) if any(name in ranking.counts for ranking in rankings)]
    return _table((name, {column(ranking): cell(ranking, name) for ranking in rankings}) for name in scored)


def ranking_tables(results: Results, ranking: Ranking) -> dict[str, pd.DataFrame]:
    """Returns the tables of one set, under the names that the templates know them by."""
    return {
        "ranking": _ranking(ranking),
        "scores": _scores(results, ranking),
        "baselines": _against_baselines(ranking),
        "with_seen": _with_seen_sentences(ranking),
        "seeds": _seeds(results, ranking),
        "parts": _parts_of_bleu(results, ranking),
        "kept": _what_survives(ranking),
        "by_match": _by_memory_match(ranking),
    }


def usage(results: Results) -> pd.DataFrame:
    """Returns what each language model used for each set, and how many lines it failed to translate."""
    columns = {
        "lines": "Lines",
        "failed": "Without a translation",
        "requests": "Requests",
        "tokens_in": "Tokens read",
        "tokens_out": "Tokens written",
    }
    return _table(
        (name, {"Set": set_name} | {columns[field]: _cell(value, "{:,}") for field, value in used})
        for name, system in results.systems.items()
        for set_name, used in system.record.usage.items()
    )


def chosen_settings(results: Results) -> pd.DataFrame:
    """Returns the value that each `auto` stood for, with a row for each setting and a column for each model."""
    cells: dict[str, dict[str, str]] = {}
    for name, system in results.systems.items():
        for setting, value in system.record.chosen.items():
            cells.setdefault(setting, {})[name] = f"{value:g}"
    table = _table(cells.items(), index="Setting")
    return table[[name for name in results.systems if name in table]]


def sizes(results: Results) -> pd.DataFrame:
    """Returns the number of pairs in each split of each text."""
    rows = [
        (text.name, {"Role": text.role} | {split: f"{count:,}" for split, count in text.pairs.items()})
        for text in results.experiment.texts
    ]
    return _table(rows, index="Text")


def verdict_text(ranking: Ranking, name: str) -> str:
    """Returns what a ranking says of a system against the leader, such as "-1.50, worse (p = 0.010)"."""
    if name == ranking.leader:
        return ranking.highest_or_lowest
    if ranking.leader and name in ranking.against_leader:
        return f"{ranking.against_leader[name]}{seeds_note(ranking, name, ranking.leader)}"
    return "no verdict" if name in ranking.task.faults else ""


def seeds_note(ranking: Ranking, name: str, other: str) -> str:
    """Explains a gap that is not the difference of two systems' mean scores, as one was made from some of the seeds."""
    for system, opponent in ((name, other), (other, name)):
        if seeds := ranking.seeds_tested(system, opponent):
            return f", counting only seed{'s' if len(seeds) > 1 else ''} {', '.join(map(str, seeds))} of {system}"
    return ""


def _ranking(ranking: Ranking) -> pd.DataFrame:
    """Returns each system's score by the ranking metric, and its verdict against the leader."""
    score_column, verdict_column = title_of(ranking.metric), f"Against the {ranking.highest_or_lowest}"
    return _table(
        (name, {score_column: score_text(ranking, name, ranking.metric), verdict_column: verdict_text(ranking, name)})
        for name in ranking.counts
    )


def _scores(results: Results, ranking: Ranking) -> pd.DataFrame:
    """Returns each system's score by every metric, and on a main test set its size and cost."""
    validation, rows = results.validation_for(ranking), []
    for name, runs in ranking.counts.items():
        cells = {title_of(metric): score_text(ranking, name, metric) for metric in results.metric_names}
        cells[f"Val {title_of(ranking.metric)}"] = score_text(validation, name, ranking.metric, interval=False)
        cells["Seeds"] = str(len(runs)) if len(runs) > 1 else ""
        if ranking in results.main_rankings():
            system = results.systems[name]
            parameters = system.decoding.parameters if system.decoding else None
            cells["Parameters"] = f"{parameters / 1e6:.2f} M" if parameters else ""
            cells["Training"] = _cell(system.training_seconds, "{:,.0f} s")
        rows.append((name, cells))
    return _table(rows)


def _against_baselines(ranking: Ranking) -> pd.DataFrame:
    """Returns each system's verdict against its baselines, and then the tests by the other metrics that vote."""
    rows = []
    for (name, baseline), verdict in ranking.against_baseline.items():
        cells = {"Baseline": baseline, title_of(ranking.metric): f"{verdict}{seeds_note(ranking, name, baseline)}"}
        rows.append((name, cells | {vote.metric.title: str(vote) for vote in verdict.votes[1:]}))
    return _table(rows)


def _with_seen_sentences(ranking: Ranking) -> pd.DataFrame:
    rows = []
    for name in ranking.systems:
        if scores := scores_with_seen(ranking, name):
            rows.append((name, {title_of(metric): f"{score:.2f}" for metric, score in scores.items()}))
    return _table(rows)


def _seeds(results: Results, ranking: Ranking) -> pd.DataFrame:
    """Returns the scores of each run, for the systems that have several."""
    validation, rows = results.validation_for(ranking), []
    for name, runs in ranking.counts.items():
        if len(runs) == 1:
            continue
        for index, run in enumerate(runs):
            columns = {title_of(metric): measured for metric, measured in run.by.items()}
            if validation and name in validation.counts:
                columns[f"Val {title_of(ranking.metric)}"] = validation.counts[name][index].by[ranking.metric]
            scores = {column: measured.metric.format(measured.score) for column, measured in columns.items()}
            rows.append((name, {"Seed": str(results.systems[name].record.seeds[index])} | scores))
    return _table(rows)


def _parts_of_bleu(results: Results, ranking: Ranking) -> pd.DataFrame:
    rows = []
    for name in ranking.counts:
        parts, decoding = bleu_parts(ranking, name), results.systems[name].decoding
        speed = decoding.sentences_per_second if decoding and ranking in results.main_rankings() else None
        cells = {f"{order}-grams": f"{parts[f'precision_{order}']:.1f}" for order in (1, 2, 3, 4)}
        cells["Brevity penalty"] = f"{parts['brevity_penalty']:.3f}"
        cells["Length ratio"] = f"{parts['length_ratio']:.3f}"
        cells["Sentences/s"] = _cell(speed, "{:,.0f}")
        rows.append((name, cells))
    return _table(rows)


def _what_survives(ranking: Ranking) -> pd.DataFrame:
    """Returns how many placeholders, numbers and terms each system keeps and invents, and the references too."""
    task = ranking.task
    checked = {name: ranking.checked[name] for name in ranking.systems if name in ranking.checked}
    checked["(references)"] = CheckedOutput(task, task.references[0])
    wrong_language = task.wrong_language | {"(references)": task.wrong_language_in_references}
    has_placeholders = any(output.broken or "placeholders_kept" in output.rates for output in checked.values())

    rows = []
    for name, output in checked.items():
        cells = {KINDS[column].title: str(rate) for column, rate in output.rates.items()}
        cells["Sentences with broken placeholders"] = f"{output.broken:,}" if has_placeholders else ""
        cells["In the wrong language"] = str(wrong_language[name])
        rows.append((name, cells))
    return _table(rows)


def _by_memory_match(ranking: Ranking) -> pd.DataFrame:
    """Returns the scores by how close a translation memory's best match was, also of systems that use no memory."""
    closeness, table_rows = ranking.task.closeness, []
    for memory, similarities in closeness.items():
        for band, rows in by_closeness([similarities[row] for row in ranking.rows]).items():
            cells = {"Sentences": f"{len(rows):,}"}
            for name, side in ranking.sides().items():
                score = fmean(run[rows].score for run in side.runs)
                cells[f"{name}, {side.metric.title}"] = side.metric.format(score)
            table_rows.append((f"{band} in {memory}" if len(closeness) > 1 else band, cells))
    return _table(table_rows, index="Closest match")


def _table(rows: Iterable[Row], index: str = "System") -> pd.DataFrame:
    """Makes a table of named rows, leaving out the columns that are blank throughout."""
    rows = list(rows)
    table = pd.DataFrame([cells for _, cells in rows], pd.Index([name for name, _ in rows], name=index)).fillna("")
    return table.loc[:, (table != "").any()]


def _cell(value: float | None, pattern: str) -> str:
    return "" if value is None else pattern.format(value)
