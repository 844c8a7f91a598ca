"""The report's tables, as text, for both the README and the page. A table with nothing to say has no rows."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import pandas as pd

from nmt.report.kept import SHARES, Kept
from nmt.report.ranking import Ranking
from nmt.report.results import Results, bleu_parts, systems_in, with_seen
from nmt.scoring.breakdown import by_closeness
from nmt.scoring.metrics import TITLES
from nmt.scoring.significance import WITHIN_NOISE


def _frame(rows: Iterable[tuple[str, Mapping[str, str]]], index: str = "System") -> pd.DataFrame:
    """Columns that are blank throughout are left out."""
    named = list(rows)
    frame = pd.DataFrame([cells for _, cells in named], pd.Index([name for name, _ in named], name=index)).fillna("")
    return frame.loc[:, (frame != "").any()]


def _cell(value: float | None, pattern: str) -> str:
    return "" if value is None else pattern.format(value)


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


def figure(ranking: Ranking | None, name: str, metric: str, interval: bool = True) -> str:
    """The mean of its seeds, with its 95% interval."""
    if not (ranking and name in ranking.counts):
        return ""
    side = ranking.side(name, metric)
    digits = side.runs[0].metric.digits
    return f"{side.score:.{digits}f}" + (
        f" ± {side.interval:.{digits}f}" if interval and metric in ranking.tested else ""
    )


def overview(rankings: Sequence[Ranking]) -> pd.DataFrame:
    """Systems by sets, each in the metric that ranks it. A star marks those that none is ahead of on that set."""
    mixed = len({ranking.task.languages for ranking in rankings}) > 1

    def column(ranking: Ranking) -> str:
        notes = [title(ranking.metric)] * (mixed or ranking.metric != "bleu") + ["unseen"] * bool(ranking.seen)
        return f"{ranking.task.languages}: " * mixed + ranking.task.name + f" ({', '.join(notes)})" * bool(notes)

    def cell(ranking: Ranking, name: str) -> str:
        starred = [ranking.best, *ranking.standing(WITHIN_NOISE)] if ranking.best else []
        return "★ " * (name in starred) + figure(ranking, name, ranking.metric, interval=False)

    return _frame((name, {column(each): cell(each, name) for each in rankings}) for name in systems_in(rankings))


def ranking_tables(results: Results, ranking: Ranking) -> dict[str, pd.DataFrame]:
    validation, systems = results.validation(ranking), results.systems
    on_val = f"Val {title(ranking.metric)}"

    def standing(name: str) -> dict[str, str]:
        against = str(ranking.against_leader.get(name, {}).get(ranking.metric, ""))
        against = (
            ranking.extreme if name == ranking.leader else "no verdict" if name in ranking.task.faults else against
        )
        by = f", by {title(ranking.metric)}" * (ranking.metric != "bleu")
        return {title(metric): figure(ranking, name, metric) for metric in results.metric_names} | {
            on_val: figure(validation, name, ranking.metric, interval=False),
            f"Against the {ranking.extreme}{by}": against,
        }

    def cost(name: str) -> dict[str, str]:
        decoding = systems[name].decoding
        cells = {
            "Parameters": _cell(decoding.parameters / 1e6 if decoding and decoding.parameters else None, "{:.2f} M"),
            "Training": _cell(systems[name].training_seconds, "{:,.0f} s"),
        }
        return cells if ranking in results.chief() else {}

    def seed(name: str, place: int) -> dict[str, str]:
        found = {title(metric): each for metric, each in ranking.counts[name][place].by.items()}
        if validation and name in validation.counts:
            found[on_val] = validation.counts[name][place].by[ranking.metric]
        cells = {column: f"{each.score:.{each.metric.digits}f}" for column, each in found.items()}
        return {"Seed": str(systems[name].record.seeds[place])} | cells

    def parts(name: str) -> dict[str, str]:
        found, decoding = bleu_parts(ranking, name), systems[name].decoding
        speed = decoding.sentences_per_second if decoding and ranking.task.name == "test" else None
        return {f"{order}-grams": f"{found[f'precision_{order}']:.1f}" for order in range(1, 5)} | {
            "Brevity penalty": f"{found['brevity_penalty']:.3f}",
            "Length ratio": f"{found['length_ratio']:.3f}",
            "Sentences/s": _cell(speed, "{:,.0f}"),
        }

    return {
        "ranking": _frame((name, standing(name) | cost(name)) for name in ranking.systems if ranking.counts),
        "baselines": _frame(
            (name, {"Baseline": baseline} | {title(metric): str(found[metric]) for metric in ranking.voters})
            for (name, baseline), found in ranking.against_baseline.items()
        ),
        "with_seen": _frame(
            (name, {title(metric): f"{score:.2f}" for metric, score in with_seen(ranking, name).items()})
            for name in ranking.systems
            if with_seen(ranking, name)
        ),
        "seeds": _frame(
            (name, seed(name, place)) for name, each in ranking.counts.items() if each[1:] for place in range(len(each))
        ),
        "parts": _frame((name, parts(name)) for name in ranking.counts),
        "kept": _kept(ranking),
        "by_match": _by_match(ranking),
    }


def _by_match(ranking: Ranking) -> pd.DataFrame:
    """A row for each band of each memory. Systems without it are shown on the same sentences."""

    def cells(rows: list[int]) -> dict[str, str]:
        found = {name: [run.by[ranking.metric][rows] for run in runs] for name, runs in ranking.counts.items()}
        return {"Sentences": f"{len(rows):,}"} | {
            f"{name}, {title(ranking.metric)}": f"{fmean(run.score for run in runs):.{runs[0].metric.digits}f}"
            for name, runs in found.items()
        }

    closeness = ranking.task.closeness
    return _frame(
        (
            (band + f" in {memory}" * (len(closeness) > 1), cells(rows))
            for memory, similarities in closeness.items()
            for band, rows in by_closeness([similarities[row] for row in ranking.rows]).items()
        ),
        index="Closest match",
    )


def _kept(ranking: Ranking) -> pd.DataFrame:
    task = ranking.task
    rows = {name: ranking.kept[name] for name in ranking.systems if name in ranking.kept} | {
        "(references)": Kept(task, task.references[0])
    }
    strayed = task.strayed | {"(references)": task.strayed_references}
    any_placeholder = any(each.broken or "placeholders_kept" in each.rates for each in rows.values())

    def cells(each: Kept) -> dict[str, str]:
        rates = {f"{SHARES[column][1]} (of {rate.total:,})": str(rate) for column, rate in each.rates.items()}
        return rates | {"Sentences with broken placeholders": f"{each.broken:,}" if any_placeholder else ""}

    return _frame((name, cells(each) | {"In the wrong language": str(strayed[name])}) for name, each in rows.items())


def usage(results: Results) -> pd.DataFrame:
    """What each language model took for each set, and what it failed to give."""
    columns = {
        "lines": "Lines",
        "failed": "Without a translation",
        "requests": "Requests",
        "tokens_in": "Tokens read",
        "tokens_out": "Tokens written",
    }
    return _frame(
        (name, {"Set": text} | {columns[key]: _cell(value, "{:,}") for key, value in used})
        for name, system in results.systems.items()
        for text, used in system.record.usage.items()
    )


def chosen_settings(results: Results) -> pd.DataFrame:
    """The value that each `auto` stood for, with a row for each key and a column for each model."""
    chosen = {name: system.record.chosen for name, system in results.systems.items() if system.record.chosen}
    columns = {name: {key: f"{value:g}" for key, value in values.items()} for name, values in chosen.items()}
    return pd.DataFrame(columns).fillna("").rename_axis("Setting")


def sizes(results: Results) -> pd.DataFrame:
    """The pairs in each split of each text."""
    return _frame(
        (
            (text.name, {"Role": text.role} | {split: f"{count:,}" for split, count in text.pairs.items()})
            for text in results.experiment.texts
        ),
        index="Text",
    )
