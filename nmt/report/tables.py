"""The report's tables, as text, for both the README and the page. A table with nothing to say has no rows."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

import pandas as pd

from nmt.report.kept import SHARES, Kept
from nmt.report.ranking import Ranking, Standings
from nmt.report.results import Results


def _frame(rows: Iterable[tuple[str, Mapping[str, str]]], index: str = "System") -> pd.DataFrame:
    """Columns that are blank throughout are left out."""
    named = list(rows)
    frame = pd.DataFrame([cells for _, cells in named], pd.Index([name for name, _ in named], name=index)).fillna("")
    return frame.loc[:, (frame != "").any()]


def _cell(value: float | None, pattern: str) -> str:
    return "" if value is None else pattern.format(value)


def _mean(values: Sequence[float], interval: float | None = None) -> str:
    if not values:
        return ""
    return f"{fmean(values):.2f}{_cell(interval, ' ± {:.2f}')}{f' (sd {stdev(values):.2f})' if values[1:] else ''}"


def _standing(standings: Standings, name: str, validation: Standings | None = None) -> dict[str, str]:
    comparison = standings.against_best.get(name)
    return {
        "BLEU": _mean(standings.values(name, "bleu"), comparison.interval if comparison else None),
        "chrF": _mean(standings.values(name, "chrf")),
        "Val BLEU": _mean(validation.values(name, "bleu")) if validation else "",
        "Against the best": "best" if name == standings.best else str(comparison or ""),
    }


def overview(rankings: Sequence[Ranking]) -> pd.DataFrame:
    """BLEU of one direction's systems on every set. A star marks the best, and those within noise of it."""

    def cell(ranking: Ranking, name: str) -> str:
        return "★ " * (name in (ranking.best, *ranking.tied())) + _mean(ranking.values(name, "bleu"))

    return _frame((name, {each.task.name: cell(each, name) for each in rankings}) for name in rankings[0].systems)


def ranking_tables(results: Results, ranking: Ranking) -> dict[str, pd.DataFrame]:
    validation, unseen, systems = results.validation(ranking), ranking.unseen, results.systems

    def cost(name: str) -> dict[str, str]:
        decoding = systems[name].decoding
        cells = {
            "Parameters": _cell(decoding.parameters / 1e6 if decoding else None, "{:.2f} M"),
            "Training": _cell(results.systems[name].training_seconds, "{:,.0f} s"),
        }
        return cells if ranking.task.name == "test" else {}

    def seed(name: str, place: int) -> dict[str, str]:
        columns = {"BLEU": (ranking, "bleu"), "chrF": (ranking, "chrf"), "Val BLEU": (validation, "bleu")}
        return {"Seed": str(systems[name].record.seeds[place])} | {
            title: _mean(each.values(name, metric)[place : place + 1]) if each else ""
            for title, (each, metric) in columns.items()
        }

    def parts(name: str) -> dict[str, str]:
        scores, decoding = ranking.counts[name][0].scores, systems[name].decoding
        speed = decoding.sentences_per_second if decoding and ranking.task.name == "test" else None
        return {f"{order}-grams": f"{value:.1f}" for order, value in enumerate(scores.precisions, 1)} | {
            "Brevity penalty": f"{scores.brevity_penalty:.3f}",
            "Length ratio": f"{scores.length_ratio:.3f}",
            "Sentences/s": _cell(speed, "{:,.0f}"),
        }

    return {
        "ranking": _frame((name, _standing(ranking, name, validation) | cost(name)) for name in ranking.systems),
        "unseen": _frame((name, _standing(unseen, name)) for name in unseen.counts) if unseen else _frame([]),
        "ensembles": _frame(
            (name, {"Method": systems[name].record.kind, "Best member": member, "Against it": str(comparison)})
            for name, (member, comparison) in ranking.against_member.items()
        ),
        "seeds": _frame(
            (name, seed(name, place)) for name, each in ranking.counts.items() if each[1:] for place in range(len(each))
        ),
        "parts": _frame((name, parts(name)) for name in ranking.counts),
        "kept": _kept(ranking),
    }


def _kept(ranking: Ranking) -> pd.DataFrame:
    task = ranking.task
    rows = ranking.kept | {"(references)": Kept(task.protection, task.sources, task.references[0])}
    any_placeholder = any(each.broken or "placeholders_kept" in each.rates for each in rows.values())

    def cells(each: Kept) -> dict[str, str]:
        rates = {f"{SHARES[column][1]} (of {rate.total:,})": str(rate) for column, rate in each.rates.items()}
        return rates | {"Sentences with broken placeholders": f"{each.broken:,}" if any_placeholder else ""}

    return _frame((name, cells(each)) for name, each in rows.items())


def sizes(results: Results) -> pd.DataFrame:
    """The pairs in each split of each text."""
    return _frame(
        (
            (text.name, {"Role": text.role} | {split: f"{count:,}" for split, count in text.pairs.items()})
            for text in results.experiment.texts
        ),
        index="Text",
    )
