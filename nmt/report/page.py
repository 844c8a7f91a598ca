"""Builds reports/index.html: one file that holds its own styles, scripts and charts, and so needs no network."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from nmt.base.text import in_words
from nmt.report.data_card import card_values, length_figure, length_figure_name
from nmt.report.figures import Colours, draw_by_length, draw_curves
from nmt.report.ranking import Ranking
from nmt.report.rendering import render
from nmt.report.results import Curves, Results
from nmt.report.sentence_browser import MAX_CHARACTERS, MAX_SENTENCES, browser_data, writing_direction
from nmt.report.style import inline_svg, new_figure, style
from nmt.report.tables import score_text
from nmt.scoring.breakdown import by_source_length
from nmt.scoring.metrics import title_of

# In inches: as wide as a phone's screen, so that the text is not scaled down there.
CHART_SIZE = {"width": 3.4, "height": 2.9}
# By caption, what each chart draws.
CURVE_CHARTS = {
    "BLEU by update": {"x": "step", "y": "val_bleu"},
    "BLEU by minute": {"x": "minutes", "y": "val_bleu"},
    "Loss by update": {"x": "step", "y": "val_loss"},
}
LENGTH_CHARTS = {"BLEU by source length": "bleu", "Output length over reference length": "ratio"}


class Bar(NamedTuple):
    """One bar of a chart that the page draws in HTML."""

    system: str  # which gives the bar its colour
    label: str  # shown before the bar
    text: str  # shown after it
    value: float
    interval: float = 0.0

    @property
    def low(self) -> float:
        return self.value - self.interval

    @property
    def high(self) -> float:
        return self.value + self.interval


def page(results: Results, summary: dict[str, Any], colours: Colours, figures: Sequence[str]) -> str:
    """Returns the page's HTML. `figures` names the files in figures/ that it links to."""
    curves = results.curves()
    texts = {length_figure_name(text): text for text in results.experiment.texts}
    configured = [name for name, system in results.systems.items() if system.record.settings]
    return render(
        "index.html",
        **summary,
        **card_values(results),
        pictures={name: inline_svg(length_figure(text, **CHART_SIZE)) for name, text in texts.items() if name},
        direction=writing_direction,
        metric_title=title_of,
        figures=figures,
        colours=colours,
        curves=curves,
        learning={direction: _curve_charts(curves[direction], colours) for direction in curves},
        by_length={ranking.slug: _length_charts(ranking, colours) for ranking in results.rankings if ranking.counts},
        score_bars={ranking.slug: _score_bars(ranking) for ranking in results.rankings},
        speed_bars=list(_speed_bars(results)),
        browser=browser_data(results),
        limits={"sentences": MAX_SENTENCES, "characters": MAX_CHARACTERS},
        settings={name: _yaml(_full_settings(results, name)) for name in configured},
        params=_yaml(results.experiment.params),
    )


def _score_bars(ranking: Ranking) -> list[Bar]:
    sides = ranking.sides()
    return [Bar(name, name, side.metric.format(side.score), side.score, side.interval) for name, side in sides.items()]


def _speed_bars(results: Results) -> Iterator[Bar]:
    """Yields each system's decoding speed on the corpus's test set, in the order of the ranking."""
    for ranking in results.rankings:
        if ranking.task.name != "test":
            continue
        for name in ranking.counts:
            log = results.systems[name].decoding
            if log and log.sentences_per_second:
                label = name if ranking.as_written else f"{name} ({ranking.task.languages})"
                score = f"{score_text(ranking, name, ranking.metric, interval=False)} {title_of(ranking.metric)}"
                yield Bar(name, label, f"{log.sentences_per_second:,.0f}/s, {score}", log.sentences_per_second)


def _curve_charts(curves: Curves, colours: Colours) -> dict[str, str]:
    return {
        caption: _svg_chart(partial(draw_curves, curves=curves, colours=colours, **axes))
        for caption, axes in CURVE_CHARTS.items()
    }


def _length_charts(ranking: Ranking, colours: Colours) -> dict[str, str]:
    first_seeds = {name: runs[0] for name, runs in ranking.counts.items()}
    frame = by_source_length([ranking.task.sources[row] for row in ranking.rows], first_seeds, ranking.task.languages)
    return {
        caption: _svg_chart(partial(draw_by_length, frame=frame, column=column, colours=colours))
        for caption, column in LENGTH_CHARTS.items()
    }


@style()
def _svg_chart(draw: Callable[[Any], None]) -> str:
    """Returns, as SVG, what `draw` draws on a new pair of axes."""
    chart, axes = new_figure(1, **CHART_SIZE)
    draw(axes)
    return inline_svg(chart)


def _full_settings(results: Results, name: str) -> dict[str, Any]:
    """Returns all that a system's record says of how it was trained and how it translated."""
    record = results.systems[name].record
    settings: dict[str, Any] = {"languages": in_words(record.directions)}
    if record.trained_on:
        settings["trained_on"] = record.trained_on
    settings |= record.settings
    if record.chosen:
        settings["chosen from the corpus"] = record.chosen
    if record.decoding:
        settings["decode"] = record.decoding
    return settings


def _yaml(tree: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(tree, text)
    return text.getvalue()
