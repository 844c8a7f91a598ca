"""The report's tables and sentences, worded once for both the README and the page."""

from typing import Any

import pandas as pd

from nmt.base import layout
from nmt.report.results import Results
from nmt.scoring.breakdown import COPIED, survival

CREDITS = {
    "homeassistant": "Text from Home Assistant (home-assistant.io), translated by its community; Apache-2.0.",
    "multi30k": "Multi30k is for non-commercial use (Elliott et al. 2016, 2017; Barrault et al. 2018).",
    "opus": "Text from OPUS (https://opus.nlpl.eu); each of its corpora has its own licence.",
}


def _column(values: Any, pattern: str) -> Any:
    return values.map(lambda value: "" if pd.isna(value) else pattern.format(value))


def tables(results: Results) -> dict[str, pd.DataFrame]:
    """Each as text, indexed by system. A table with nothing to say has no rows."""
    table = results.table()
    against_best = {name: "best" if name == results.best else str(each) for name, each in results.against_best.items()}
    ensembles, seeded = table[table.best_member.notna()], table[table.seeds > 1]
    copied = {name: survival(pattern, results.sources, results.references) for name, pattern in COPIED.items()}
    columns = {
        "ranking": {
            "BLEU": _column(table.bleu, "{:.2f}") + _column(table.bleu_interval, " ± {:.2f}"),
            "chrF": _column(table.chrf, "{:.2f}"),
            "Val BLEU": _column(table.val_bleu, "{:.2f}"),
            "Against the best": pd.Series(against_best),
            "Parameters": _column(table.parameters / 1e6, "{:.2f} M"),
            "Training": _column(table.training_seconds, "{:,.0f} s"),
        },
        "ensembles": {
            "Method": ensembles.kind,
            "Best member": ensembles.best_member,
            "Against it": pd.Series({name: str(each) for name, (_, each) in results.against_member.items()}),
        },
        "seeds": {
            "Seeds": _column(seeded.seeds, "{}"),
            "Mean BLEU": _column(seeded.bleu_mean, "{:.2f}"),
            "Standard deviation": _column(seeded.bleu_sd, "{:.2f}"),
        },
        "parts": {f"{order}-grams": _column(table[f"precision_{order}"], "{:.1f}") for order in range(1, 5)}
        | {
            "Brevity penalty": _column(table.brevity_penalty, "{:.3f}"),
            "Length ratio": _column(table.length_ratio, "{:.3f}"),
            "Sentences/s": _column(table.sentences_per_second, "{:,.0f}"),
        },
        "copied": {
            f"{name.title()} kept (of {total:,})": pd.concat(
                [_column(table[f"{name}_kept"], "{:.0f}%"), pd.Series({"(references)": f"{kept / total:.0%}"})]
            )
            for name, (kept, total) in copied.items()
            if total
        },
    }
    return {name: pd.DataFrame(each).rename_axis("System") for name, each in columns.items()}


def headline(results: Results) -> str:
    """Who won, and whether that is more than noise."""
    best = results.systems[results.best]
    tied = [name for name, each in results.against_best.items() if name != best.name and each.verdict == "within noise"]
    weak = [
        name
        for name, each in results.systems.items()
        if each.scores.bleu < results.systems[layout.COPY_SOURCE].scores.bleu
    ]
    return " ".join(
        [
            f"The best system is {best.name}, "
            f"with {best.scores.bleu:.2f} BLEU on {len(results.sources):,} test sentences.",
            f"Its lead over {_listed(tied)} is within noise."
            if tied
            else "Its lead over every other system is more than noise.",
            *([f"Copying the source scores higher than {_listed(weak)}."] if weak else []),
        ]
    )


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def summary(results: Results) -> dict[str, Any]:
    """What every template is given."""
    corpus = results.params["corpus"].get("name", "homeassistant")
    return {
        "title": f"{corpus}: {results.languages.source} → {results.languages.target}",
        "headline": headline(results),
        "tables": tables(results),
        "run": results.provenance(),
        "credit": CREDITS.get(corpus.removesuffix("-tok"), ""),
    }
