"""reports/index.html: one file that needs no network."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from nmt.base.text import in_words
from nmt.report.browser import MAX_CHARACTERS, MAX_SENTENCES, browser_data, direction
from nmt.report.card import card_values, picture, picture_name
from nmt.report.figures import Colours, draw_by_length, draw_curves
from nmt.report.ranking import Ranking
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.style import inline_svg, new_figure, style
from nmt.report.tables import figure, title
from nmt.scoring.breakdown import by_source_length

# In inches: as wide as a phone's screen, so that the text is not scaled down there.
CHART = {"width": 3.4, "height": 2.9}
CURVES = {
    "BLEU by update": {"x": "step", "y": "val_bleu"},
    "BLEU by minute": {"x": "minutes", "y": "val_bleu"},
    "Loss by update": {"x": "step", "y": "val_loss"},
}
BY_LENGTH = {"BLEU by source length": "bleu", "Output length over reference length": "ratio"}


class Bar(NamedTuple):
    system: str
    label: str
    text: str
    value: float
    interval: float = 0.0

    @property
    def low(self) -> float:
        return self.value - self.interval

    @property
    def high(self) -> float:
        return self.value + self.interval


def page(results: Results, summary: dict[str, Any], colours: Colours, figures: Sequence[str]) -> str:
    """`figures` are the names of those in figures/."""
    curves = results.curves()
    learning = {
        languages: {
            caption: _chart(partial(draw_curves, curves=own, colours=colours, **axes))
            for caption, axes in CURVES.items()
        }
        for languages, own in curves.items()
    }
    return render(
        "index.html",
        **summary,
        **card_values(results),
        pictures={
            name: inline_svg(picture(text, **CHART))
            for text in results.experiment.texts
            if (name := picture_name(text))
        },
        direction=direction,
        metric_title=title,
        figures=figures,
        colours=colours,
        curves=curves,
        learning=learning,
        by_length={ranking.slug: _length_charts(ranking, colours) for ranking in results.rankings if ranking.counts},
        score_bars={ranking.slug: _score_bars(ranking) for ranking in results.rankings},
        speed_bars=list(_speed_bars(results)),
        browser=browser_data(results),
        limits={"sentences": MAX_SENTENCES, "characters": MAX_CHARACTERS},
        settings={
            name: _yaml(_settings(results, name)) for name, each in results.systems.items() if each.record.settings
        },
        params=_yaml(results.experiment.params),
    )


def _score_bars(ranking: Ranking) -> list[Bar]:
    return [
        Bar(name, name, figure(ranking, name, ranking.metric, interval=False), side.score, side.interval)
        for name, side in ranking.sides().items()
    ]


def _speed_bars(results: Results) -> Iterator[Bar]:
    for test in (ranking for ranking in results.rankings if ranking.task.name == "test"):
        for name in test.counts:
            if (log := results.systems[name].decoding) and (speed := log.sentences_per_second):
                label = name if test.as_written else f"{name} ({test.task.languages})"
                score = f"{figure(test, name, test.metric, interval=False)} {title(test.metric)}"
                yield Bar(name, label, f"{speed:,.0f}/s, {score}", speed)


@style()
def _chart(draw: Callable[[Any], None]) -> str:
    chart, axes = new_figure(1, **CHART)
    draw(axes)
    return inline_svg(chart)


def _length_charts(ranking: Ranking, colours: Colours) -> dict[str, str]:
    first_seeds = {name: seeds[0] for name, seeds in ranking.counts.items()}
    frame = by_source_length([ranking.task.sources[row] for row in ranking.rows], first_seeds, ranking.task.languages)
    return {
        caption: _chart(partial(draw_by_length, frame=frame, column=column, colours=colours))
        for caption, column in BY_LENGTH.items()
    }


def _settings(results: Results, name: str) -> dict[str, Any]:
    record = results.systems[name].record
    known = {"languages": in_words(record.directions), "trained_on": record.trained_on}
    chosen = {"chosen from the corpus": record.chosen} if record.chosen else {}
    decoding = {"decode": record.decoding} if record.decoding else {}
    return {key: value for key, value in known.items() if value} | record.settings | chosen | decoding


def _yaml(tree: dict[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(tree, text := io.StringIO())
    return text.getvalue()
