"""Writing every file of reports/."""

from nmt.base import layout
from nmt.base.files import write_json, write_text
from nmt.report import figures
from nmt.report.card import data_card
from nmt.report.page import page
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.style import save_figure
from nmt.report.tables import summary


def write_report(results: Results) -> None:
    folder, table, shared = layout.REPORTS, results.table(), summary(results)
    colours = figures.colours_for([*results.metrics(), layout.COPY_SOURCE])
    curves = {name: system.training["points"] for name, system in results.systems.items() if system.training}
    write_json(folder / "metrics.json", results.metrics())
    write_json(folder / "run.json", shared["run"])
    write_text(folder / "scores.csv", table.round(4).convert_dtypes().to_csv(lineterminator="\n"))
    save_figure(figures.bleu_bars(table, colours), folder / "figures/bleu.png")
    save_figure(
        figures.learning_curves(curves, [("step", "val_loss"), ("minutes", "val_bleu")], colours),
        folder / "figures/curves.png",
    )
    write_text(folder / "README.md", render("README.md", **shared))
    write_text(folder / "data.md", data_card(shared))
    write_text(folder / "index.html", page(results, shared, colours))
