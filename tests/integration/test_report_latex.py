"""The report's LaTeX tables: what they say, and that pdflatex fits them to an article's page."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from nmt.report.latex import latex_table, set_table
from nmt.report.latex_layout import Column, escape, typeset
from nmt.report.loading import load_experiment
from nmt.report.results import Results
from tests.made_up import MadeUp, crowded, pairs


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def layout_faults(body, points=10):
    """Compiles an article, and returns what pdflatex says does not fit."""
    if not shutil.which("pdflatex"):
        (pytest.fail if os.environ.get("NMT_REQUIRE_LATEX") else pytest.skip)("pdflatex is not installed")
    preamble = rf"\documentclass[{points}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    Path("paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    run = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout
    return re.findall(r"Overfull.*|Float too large.*", run.stdout)


def as_floats(tables):
    return "".join(
        f"\\begin{{table}}\\centering\n{table}\\caption{{Scores.}}\\end{{table}}\\clearpage\n" for table in tables
    )


def test_the_tables_of_twelve_systems_on_six_sets_each_fit_a_page():
    crowded()
    results = Results(load_experiment())
    tables = [latex_table(results), *(set_table(results, ranking) for ranking in results.rankings)]
    for points in (10, 12):
        assert layout_faults(as_floats(tables), points) == []
    assert layout_faults(as_floats([r"\makebox[400pt]{too wide}"]))  # so the check can fail


@pytest.mark.parametrize(("systems", "sets"), [(3, 1), (100, 2), (20, 30)])
def test_any_number_of_long_names_and_columns_fits(systems, sets):
    names = [f"{'WM_' * (number % 4 * 8)}system-{number}" for number in range(systems)]
    cells = dict.fromkeys(names, r"$^\ddagger$\textbf{100.0000}\,$\pm$\,10.0000")
    columns = [Column("Seeds", dict.fromkeys(names, "ens."), scores=False)]
    for number in range(sets):
        heading = escape(f"{'W' * (5 + 4 * number % 30)} (unseen)") + r" zh\_Hant$\rightarrow$sr\_Latn"
        columns += [Column(escape(title), cells, heading) for title in ("BLEU", "a_metric_with_a_very_long_name")]
    table = typeset(names, [columns], [escape("x" * 200)], {f"BLEU ({'W' * 60})": "nrefs:1|case:mixed|" * 9})
    assert layout_faults(table) == []
    assert all(escape(name) in table.replace(r"\allowbreak{}", "") for name in names)


def test_a_table_marks_those_below_the_best_and_prints_its_legend():
    made = MadeUp()
    for name, wrong in {"best": [0.1, 0.11, 0.12], "close": 0.115, "weak_one": [0.5, 0.51, 0.52], "once": 0.6}.items():
        made.system(name, wrong)
    results = Results(load_experiment())
    latex, scores = set_table(results, results.rankings[0]), results.table()
    printed = "\n".join(line for line in latex.splitlines() if not line.startswith("%"))
    rows = {name: cells for name, *cells in (line.split(" & ") for line in printed.splitlines() if " & " in line)}
    assert rows["best"][:2] == [
        "3",
        rf"\textbf{{{scores.bleu['best']:.2f}}}\,$\pm$\,{scores.bleu_interval['best']:.2f}",
    ]
    marks = {name: re.findall(r"\\(d?dagger)", rows[name][1]) for name in ("close", r"weak\_one", "once")}
    assert marks == {"close": [], r"weak\_one": ["ddagger"], "once": ["dagger"]}
    for words in (r"$^\dagger$: significantly below", r"$^\ddagger$: significantly below", "was on.", "nrefs:1"):
        assert words in printed


def test_protection_gets_a_column_where_the_systems_differ_in_it():
    made = MadeUp()
    made.system("guarded", 0.1)
    made.system("free", 0.3)
    experiment = load_experiment()
    experiment.systems["free"].record.decoding["protect"] = False
    latex = latex_table(Results(experiment))
    assert "guarded & 1 & yes & " in latex and "free & 1 & no & " in latex


def test_a_copy_of_the_source_that_beats_the_best_system_is_marked_as_above_it():
    MadeUp([(source, f"{source} ja") for source, _ in pairs(60, 0)]).system("weak", 0.5)
    results = Results(load_experiment())
    latex = set_table(results, results.rankings[0])
    assert r"copy-source & -- & $^\uparrow$" in latex
    assert r"$^\uparrow$: significantly above the best system" in latex


def test_a_set_that_no_system_translated_has_a_table_of_the_copy_alone():
    MadeUp().system("vendor", 0.1, "outside", lacks=["val"])
    results = Results(load_experiment())
    latex = set_table(results, results.rankings[1])
    assert "copy-source & -- & " in latex and "vendor" not in latex
