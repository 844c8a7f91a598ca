"""Writes every file of reports/."""

from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from nmt.base.files import atomic_folder, write_json, write_text
from nmt.report import figures
from nmt.report.analysis.section import analyse
from nmt.report.data_card import data_card, length_figure, length_figure_name
from nmt.report.latex import latex_table, set_table
from nmt.report.page import page
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.style import save_figure
from nmt.report.wording import summary
from nmt.scoring.metrics import title_of


def write_report(results: Results, folder: Path) -> None:
    """Writes the files for programs, the figures, and then the pages for people."""
    shared, colours = summary(results), figures.colours_for(list(results.systems))
    shared |= {"analysis": analyse(results)}
    write_json(folder / "metrics.json", results.metrics())
    write_json(folder / "verdicts.json", results.verdicts())
    shared["run"].write(folder / "run.json")
    write_text(folder / "scores.csv", results.table().round(4).convert_dtypes().to_csv(lineterminator="\n"))
    write_text(folder / "scores.tex", latex_table(results))
    with atomic_folder(folder / "tables") as scratch:
        for ranking in results.rankings:
            if ranking.counts:
                write_text(scratch / f"{ranking.slug}.tex", set_table(results, ranking))

    charts = dict(_score_charts(results, colours)) | dict(_learning_curves(results, colours))
    with atomic_folder(folder / "figures") as scratch:
        for text in results.experiment.texts:
            if name := length_figure_name(text):
                save_figure(length_figure(text), scratch / f"{name}.png")
        for name, figure in charts.items():
            for ending in ("png", "pdf"):
                save_figure(figure, scratch / f"{name}.{ending}")

    write_text(folder / "README.md", render("README.md", **shared, figures=charts))
    write_text(folder / "data.md", data_card(results, shared))
    write_text(folder / "index.html", page(results, shared, colours, list(charts)))


def _score_charts(results: Results, colours: figures.Colours) -> Iterator[tuple[str, Figure]]:
    """Yields a named bar chart for the corpus's test set, and for each other test set that has several scores."""
    for ranking in results.rankings:
        metric = title_of(ranking.metric)
        if ranking.slug == "test" and ranking.counts:
            yield "bleu", figures.score_bars(ranking.sides(), f"Test {metric}", colours)
        elif ranking.task.split == "test" and len(ranking.counts) > 1:
            yield f"bleu-{ranking.slug}", figures.score_bars(ranking.sides(), f"{metric} on {ranking.title}", colours)


def _learning_curves(results: Results, colours: figures.Colours) -> Iterator[tuple[str, Figure]]:
    """Yields a named figure for each direction in which a model was trained."""
    by_direction = results.curves()
    for index, (direction, curves) in enumerate(by_direction.items()):
        name = "curves" if index == 0 else f"curves-{direction.source}-{direction.target}"
        yield name, figures.learning_curves(curves, colours, str(direction) if len(by_direction) > 1 else None)
