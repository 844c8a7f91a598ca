"""Builds reports/index.html: one file that holds its own styles, scripts and charts, and so needs no network."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from nmt.base.text import in_words
from nmt.report.charts import Chart, line_chart
from nmt.report.data_card import PAIR_COLOURS, card_values, length_chart, length_figure_name
from nmt.report.figures import AXIS_LABELS, Colours, curve_points, length_groups
from nmt.report.links import cited_lines
from nmt.report.ranking import Ranking
from nmt.report.rendering import render
from nmt.report.results import Curves, Results
from nmt.report.sentence_browser import MAX_CHARACTERS, MAX_SENTENCES, browser_data, writing_direction
from nmt.report.tables import score_text, verdict_text
from nmt.scoring.breakdown import by_source_length
from nmt.scoring.metrics import title_of

# By caption, the keys of `AXIS_LABELS` that each chart draws.
CURVE_CHARTS = {"Validation loss by update": ("step", "val_loss"), "Validation BLEU by minute": ("minutes", "val_bleu")}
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
    sections = render(
        "sections.html",
        **summary,
        **card_values(results),
        pictures={name: length_chart(text) for name, text in texts.items() if name},
        pair_colours=PAIR_COLOURS,
        direction=writing_direction,
        metric_title=title_of,
        verdict_text=verdict_text,
        figures=figures,
        colours=colours,
        curves=curves,
        learning={direction: _curve_charts(results, curves[direction]) for direction in curves},
        by_length={ranking.slug: _length_charts(ranking) for ranking in results.rankings if ranking.counts},
        score_bars={ranking.slug: _score_bars(ranking) for ranking in results.rankings},
        speed_bars=list(_speed_bars(results)),
        limits={"sentences": MAX_SENTENCES, "characters": MAX_CHARACTERS},
        settings={name: _yaml(_full_settings(results, name)) for name in configured},
        params=_yaml(results.experiment.params),
    )
    # The sections come first, as the page must hold every line that they link to.
    browser = browser_data(results, cited_lines(sections))
    return render("index.html", title=summary["title"], sections=sections, browser=browser)


def _score_bars(ranking: Ranking) -> list[Bar]:
    sides = ranking.sides()
    return [Bar(name, name, side.metric.format(side.score), side.score, side.interval) for name, side in sides.items()]


def _speed_bars(results: Results) -> Iterator[Bar]:
    """Yields each system's decoding speed, with its score on the first test set that it translated."""
    shown = set()
    for ranking in results.rankings:
        for name in ranking.counts:
            log = results.systems[name].decoding
            if ranking.task.split == "test" and log and log.sentences_per_second and name not in shown:
                shown.add(name)
                label = name if ranking is results.rankings[0] else f"{name} ({ranking.task.languages})"
                score = f"{score_text(ranking, name, ranking.metric, interval=False)} {title_of(ranking.metric)}"
                yield Bar(name, label, f"{log.sentences_per_second:,.0f}/s, {score}", log.sentences_per_second)


def _curve_charts(results: Results, curves: Curves) -> dict[str, Chart]:
    """Returns the charts of one direction. A model that was trained by an earlier release has no training loss."""
    logs = {name: log for name in curves if (log := results.systems[name].training) and log.losses}
    losses = {name: curve_points(log.losses, "step", "train_loss") for name, log in logs.items()}
    charts = {"Training loss by update": line_chart(losses, AXIS_LABELS["step"], "Training loss")} if losses else {}
    for caption, (x, y) in CURVE_CHARTS.items():
        series = {name: curve_points(points, x, y) for name, points in curves.items()}
        charts[caption] = line_chart(series, AXIS_LABELS[x], AXIS_LABELS[y])
    return charts


def _length_charts(ranking: Ranking) -> dict[str, Chart]:
    first_seeds = {name: runs[0] for name, runs in ranking.counts.items()}
    frame = by_source_length([ranking.task.sources[row] for row in ranking.rows], first_seeds, ranking.task.languages)
    by_system = {str(name): rows for name, rows in frame.groupby("system", sort=False)}
    groups, label = length_groups(next(iter(by_system.values())))
    return {
        caption: line_chart(
            {name: list(enumerate(rows[column])) for name, rows in by_system.items()},
            label,
            AXIS_LABELS[column],
            groups,
        )
        for caption, column in LENGTH_CHARTS.items()
    }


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
