"""reports/index.html: one file that needs no network."""

import io
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML

from nmt.report import figures
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.style import inline_svg
from nmt.scoring.breakdown import by_source_length, sentence_bleu

MAX_SENTENCES = 1000
MAX_CHARACTERS = 500


def page(results: Results, summary: dict[str, Any], colours: figures.Colours) -> str:
    systems = results.systems
    curves = {name: system.training["points"] for name, system in systems.items() if system.training}
    lengths = by_source_length(
        results.sources, {name: each.outputs for name, each in systems.items()}, results.references, results.languages
    )
    drawn = {
        "BLEU by update": figures.learning_curves(curves, [("step", "val_bleu")], colours),
        "BLEU by minute": figures.learning_curves(curves, [("minutes", "val_bleu")], colours),
        "Loss by update": figures.learning_curves(curves, [("step", "val_loss")], colours),
        "Quality against decoding speed": figures.quality_against_speed(results.table(), colours),
        "BLEU by source length": figures.by_length(lengths, "bleu", colours),
        "Output length over reference length": figures.by_length(lengths, "ratio", colours),
    }
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(results.params, params := io.StringIO())
    return render(
        "index.html",
        **summary,
        results=results,
        colours=colours,
        scale=max(each.bleu + each.interval for each in results.against_best.values()) or 1,
        figures={title: inline_svg(figure) for title, figure in drawn.items()},
        browser=_browser(results),
        limits={"sentences": MAX_SENTENCES, "characters": MAX_CHARACTERS},
        params=params.getvalue(),
    )


def _browser(results: Results) -> dict[str, Any]:
    """The data of the sentence browser: evenly spaced sentences, if there are too many for all."""
    total = len(results.sources)
    shown = min(total, MAX_SENTENCES)
    rows = [index * total // shown for index in range(shown)]

    def texts(lines: Sequence[str]) -> list[str]:
        return [lines[row][:MAX_CHARACTERS] for row in rows]

    def bleus(lines: Sequence[str]) -> list[int]:
        return list(
            map(
                round,
                sentence_bleu(
                    [lines[row] for row in rows], [results.references[row] for row in rows], results.languages
                ),
            )
        )

    return {
        "lines": [row + 1 for row in rows],
        "sources": texts(results.sources),
        "references": texts(results.references),
        "systems": {
            name: {
                "outputs": texts(system.outputs),
                "bleu": bleus(system.outputs),
                "attention": [_rounded(each) for each in system.decoding.get("attention", [])],
            }
            for name, system in results.systems.items()
        },
    }


def _rounded(attention: dict[str, Any]) -> dict[str, Any]:
    return attention | {"weights": [[round(100 * weight) for weight in row] for row in attention["weights"]]}
