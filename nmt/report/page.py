"""reports/index.html: one file that needs no network."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

from ruamel.yaml import YAML

from nmt.report.browser import MAX_CHARACTERS, MAX_SENTENCES, browser_data
from nmt.report.figures import Colours, draw_by_length, draw_curves
from nmt.report.ranking import Ranking
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.style import inline_svg, new_figure, style
from nmt.scoring.breakdown import by_source_length

# In inches: as wide as a phone's screen, so that the text is not scaled down there.
CHART = {"width": 3.4, "height": 2.9}
CURVES = {
    "BLEU by update": {"x": "step", "y": "val_bleu"},
    "BLEU by minute": {"x": "minutes", "y": "val_bleu"},
    "Loss by update": {"x": "step", "y": "val_loss"},
}
BY_LENGTH = {"BLEU by source length": "bleu", "Output length over reference length": "ratio"}


def page(results: Results, summary: dict[str, Any], colours: Colours) -> str:
    curves = results.curves()
    learning = {
        title: _chart(partial(draw_curves, curves=curves, colours=colours, **axes))
        for title, axes in CURVES.items()
        if curves
    }
    decoded = {name: each.decoding for name, each in results.systems.items() if each.decoding}
    return render(
        "index.html",
        **summary,
        colours=colours,
        curves=curves,
        learning=learning,
        by_length={ranking.slug: _length_charts(ranking, colours) for ranking in results.rankings if ranking.counts},
        speeds=[
            (
                name,
                f"{name} ({test.task.languages})" if reverse else name,
                test.side(name, "bleu").score,
                decoded[name].sentences_per_second,
            )
            for reverse, (test, *_) in enumerate(results.directions())
            for name in test.counts
            if name in decoded
        ],
        browser=browser_data(results),
        limits={"sentences": MAX_SENTENCES, "characters": MAX_CHARACTERS},
        settings={
            name: _yaml(_settings(results, name)) for name, each in results.systems.items() if each.record.settings
        },
        params=_yaml(results.experiment.params),
    )


@style()
def _chart(draw: Callable[[Any], None]) -> str:
    figure, axes = new_figure(1, **CHART)
    draw(axes)
    return inline_svg(figure)


def _length_charts(ranking: Ranking, colours: Colours) -> dict[str, str]:
    first_seeds = {name: seeds[0] for name, seeds in ranking.counts.items()}
    frame = by_source_length([ranking.task.sources[row] for row in ranking.rows], first_seeds, ranking.task.languages)
    return {
        title: _chart(partial(draw_by_length, frame=frame, column=column, colours=colours))
        for title, column in BY_LENGTH.items()
    }


def _settings(results: Results, name: str) -> dict[str, Any]:
    record = results.systems[name].record
    known = {"languages": str(record.languages), "trained_on": record.trained_on}
    decoding = {"decode": record.decoding} if record.decoding else {}
    return {key: value for key, value in known.items() if value} | record.settings | decoding


def _yaml(tree: dict[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(tree, text := io.StringIO())
    return text.getvalue()
