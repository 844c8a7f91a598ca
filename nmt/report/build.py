"""Writing every file of reports/."""

from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from nmt.base.files import atomic_folder, write_json, write_text
from nmt.report import figures
from nmt.report.card import data_card, picture, picture_name
from nmt.report.latex import latex_table
from nmt.report.page import page
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.style import save_figure
from nmt.report.tables import chosen_settings, title
from nmt.report.wording import summary


def write_report(results: Results, folder: Path) -> None:
    shared, colours = summary(results), figures.colours_for(list(results.systems))
    drawn = dict(_figures(results, colours))
    lengths = {name: picture(text) for text in results.experiment.texts if (name := picture_name(text))}
    write_json(folder / "metrics.json", results.metrics())
    write_json(folder / "verdicts.json", results.verdicts())
    shared["run"].write(folder / "run.json")
    write_text(folder / "scores.csv", results.table().round(4).convert_dtypes().to_csv(lineterminator="\n"))
    write_text(folder / "scores.tex", latex_table(results))
    with atomic_folder(folder / "figures") as scratch:
        for name, figure in lengths.items():
            save_figure(figure, scratch / f"{name}.png")
        for name, figure in drawn.items():
            for ending in ("png", "pdf"):
                save_figure(figure, scratch / f"{name}.{ending}")
    write_text(folder / "README.md", render("README.md", **shared, figures=drawn, chosen=chosen_settings(results)))
    write_text(folder / "data.md", data_card(results, shared))
    write_text(folder / "index.html", page(results, shared, colours, list(drawn)))


def _figures(results: Results, colours: figures.Colours) -> Iterator[tuple[str, Figure]]:
    for ranking in results.rankings:
        if ranking.task.split == "test" and len(ranking.counts) > (ranking.slug != "test"):
            label = (
                f"Test {title(ranking.metric)}"
                if ranking.slug == "test"
                else f"{title(ranking.metric)} on {ranking.title}"
            )
            name = "bleu" if ranking.slug == "test" else f"bleu-{ranking.slug}"
            yield name, figures.score_bars(ranking.sides(), label, colours)
    for place, (languages, own) in enumerate((curves := results.curves()).items()):
        name = f"curves-{languages.source}-{languages.target}" if place else "curves"
        yield name, figures.learning_curves(own, colours, str(languages) if len(curves) > 1 else None)
