"""Shows what `nmt tune` found: a table of the trials, and plots of what mattered."""

import math
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

from nmt.base import layout
from nmt.base.files import remove, write_text
from nmt.pipeline.tuning.applying import in_one_line
from nmt.pipeline.tuning.result import TrialResult, TuningResult
from nmt.report.style import COLOURS, INK, new_figure, save_figure, style
from nmt.scoring.metrics import title_of

BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], COLOURS[7]
PANELS_IN_A_ROW = 3
TRIALS_IN_TERMINAL = 4


def write_page(result: TuningResult) -> None:
    """Writes reports/tuning/<name>.md and its figures."""
    name, metric = result.name, title_of(result.metric)
    parts = [f"# Tuning {name}", result.conclusion]
    if result.changes:
        parts.append(f"`nmt tune {name} --apply` writes `{in_one_line(result.changes)}` into params.yaml.")
    if verdict := result.verdict:
        rows = zip(verdict.seeds, verdict.start_scores, verdict.winner_scores, strict=True)
        parts += [
            "## The verdict",
            f"These seeds had no part in choosing trial {result.winner}. The validation sentences did, so the report's "
            "test scores have the last word.",
            tabulate(rows, ["Seed", "Present settings", f"Trial {result.winner}"], "pipe", floatfmt=".2f"),
        ]
    parts += [
        "## The trials",
        f"The scores are {metric} of greedy translations of the validation set. A pruned trial was stopped early, as "
        "it was too far behind, and has its score of that moment. Trial 1 is the start, with the present settings.",
        _full_table(result),
        "## What mattered",
    ]
    figures = {
        "settings": (_scores_by_setting, "Each trial's score against each of its settings"),
        "curves": (_curves, "Each trial's score as it trained"),
        "importance": (_importances, "How much each setting sets the best trials apart; with few trials this is rough"),
    }
    for kind, (draw, caption) in figures.items():
        path = layout.TUNING / f"{name}.{kind}.png"
        if figure := draw(result):
            save_figure(figure, path)
            parts += [f"{caption}:", f"![{caption}]({path.name})"]
        else:
            remove(path)  # that of an earlier search
    write_text(layout.TUNING / f"{name}.md", "\n\n".join(parts) + "\n")


def terminal_table(result: TuningResult) -> str:
    """Returns the best few trials and the start. Each is a column, as a row of many settings would not fit."""
    shown = dict.fromkeys([*result.ranking[:TRIALS_IN_TERMINAL], 1])
    headers, *rows = zip(_headers(result), *(_cells(result, number) for number in shown), strict=True)
    return tabulate(rows, headers, disable_numparse=True, colalign=["left", *("right" for _ in shown)])


def _full_table(result: TuningResult) -> str:
    rows = [_cells(result, number) for number in result.ranking]
    return tabulate(rows, _headers(result), "pipe", disable_numparse=True, stralign="right")


def _headers(result: TuningResult) -> list[str]:
    return ["Trial", title_of(result.metric), "Second seed", "Seconds", "State", *result.space]


def _cells(result: TuningResult, number: int) -> list[str]:
    trial = next(trial for trial in result.trials if trial.number == number)
    return [
        f"{number} {_role(trial, result)}".strip(),
        *("" if score is None else f"{score:.2f}" for score in (trial.score, trial.second_score)),
        f"{trial.seconds:.0f}",
        f"pruned {trial.curve[-1][0]:.0%}" if trial.state == "pruned" else trial.state,
        *(in_one_line(trial.settings[key]) for key in result.space),
    ]


def _role(trial: TrialResult, result: TuningResult) -> str:
    if trial.number == 1:
        return "start"
    if trial.number == result.winner:
        return "chosen" if result.best_trial == result.winner else "runner-up"
    return ""


def _look(trial: TrialResult, result: TuningResult) -> dict[str, Any]:
    """Returns the colour and the legend's label of a trial. The start and the winner are drawn above the rest."""
    if trial.number == 1:
        return {"color": INK, "label": "start", "zorder": 4}
    if trial.number == result.winner:
        return {"color": ORANGE, "label": _role(trial, result), "zorder": 5}
    if trial.state == "complete":
        return {"color": BLUE, "label": "complete", "zorder": 3}
    return {"color": GREY, "label": "pruned, with its last score", "zorder": 2}


def _add_legend(figure: Figure) -> None:
    lines, labels = figure.axes[0].get_legend_handles_labels()
    by_label = dict(zip(labels, lines, strict=True))
    figure.legend(by_label.values(), by_label.keys(), loc="outside upper center", ncols=len(by_label))


@style()
def _scores_by_setting(result: TuningResult) -> Figure | None:
    """Draws a panel for each setting, the most important first."""
    keys = sorted(result.space, key=lambda key: -result.importances.get(key, 0))
    if not keys:
        return None
    columns, rows = min(len(keys), PANELS_IN_A_ROW), math.ceil(len(keys) / PANELS_IN_A_ROW)
    figure = Figure(figsize=(max(3.2 * columns, 5), 2.4 * rows + 0.4), layout="constrained")
    scored = [(trial, trial.score) for trial in result.trials if trial.score is not None]
    for index, key in enumerate(keys):
        axes = figure.add_subplot(rows, columns, index + 1, xlabel=key)
        if index % columns == 0:
            axes.set_ylabel(f"validation {title_of(result.metric)}")
        values, dimension = [trial.settings[key] for trial, _ in scored], result.space[key]
        if isinstance(dimension, list) or not all(isinstance(value, int | float) for value in values):
            listed = dimension if isinstance(dimension, list) else []
            labels = list(dict.fromkeys(map(in_one_line, [*listed, *values])))
            values = [labels.index(in_one_line(value)) for value in values]
            axes.set_xticks(range(len(labels)), labels)
            axes.set_xlim(-0.5, len(labels) - 0.5)
        elif dimension["log"]:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", labelbottom=False)
            axes.set_xticks(
                [dimension["low"], float(f"{math.sqrt(dimension['low'] * dimension['high']):.2g}"), dimension["high"]]
            )
        for (trial, score), value in zip(scored, values, strict=True):
            marker = "o" if trial.state == "complete" else "x"
            axes.plot(value, score, marker, markersize=5, **_look(trial, result))
    _add_legend(figure)
    return figure


@style()
def _curves(result: TuningResult) -> Figure:
    figure, axes = new_figure(width=6.4)
    for trial in result.trials:
        if trial.curve:
            axes.plot(*zip(*trial.curve, strict=True), marker="o", linewidth=1, **_look(trial, result))
    axes.set(xlabel="share of the run", ylabel=f"validation {title_of(result.metric)}", xlim=(0, 1.02))
    axes.xaxis.set_major_formatter("{x:.0%}")
    _add_legend(figure)
    return figure


@style()
def _importances(result: TuningResult) -> Figure | None:
    if len(result.importances) < 2:
        return None
    figure, axes = new_figure(width=6.4, height=0.8 + 0.28 * len(result.importances))
    axes.barh(list(result.importances), list(result.importances.values()), color=BLUE)
    axes.invert_yaxis()
    axes.set_xlabel("share of the importance")
    axes.xaxis.set_major_formatter("{x:.0%}")
    return figure
