"""A line in `BUILT_IN_METRICS` is all that a new metric needs. TER is the example, as its best score is the lowest."""

import json
from pathlib import Path

import pytest
from sacrebleu import TER

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_lines
from nmt.report.analysis.section import analyse
from nmt.report.compare import scored
from nmt.report.figures import colours_for
from nmt.report.latex import latex_table
from nmt.report.loading import load_experiment
from nmt.report.page import page
from nmt.report.results import Results
from nmt.report.wording import summary
from nmt.scoring.metrics import BUILT_IN_METRICS, BuiltInMetric
from tests.history import METRICS, RUN, commit, record, start
from tests.made_up import MadeUp


@pytest.fixture(autouse=True)
def with_ter(monkeypatch, tmp_path):
    monkeypatch.setitem(BUILT_IN_METRICS, "ter", BuiltInMetric("TER", lambda _: TER(), lower_is_better=True))
    monkeypatch.chdir(tmp_path)
    forget_scorers()
    yield
    forget_scorers()


def forget_scorers():
    """`nmt compare` keeps its scorers and their counts, which know the metrics of the time when they were made."""
    scored._scorer.cache_clear()
    scored._count.cache_clear()


def test_nmt_bleu_prints_it_even_if_its_statistics_are_fractions(nmt):
    output, references = ["the cat sat on a mat"], [["the cat sat on the mat"], ["a cat was sitting on the mat"]]
    for name, lines in (("output.en", output), ("first.en", references[0]), ("second.en", references[1])):
        write_lines(Path(name), lines)
    found = json.loads(nmt("bleu", "output.en", "first.en", "second.en", "--json").out)
    assert found["ter"] == pytest.approx(100 / 6.5)  # one edit, over the mean length of the references
    assert found["ter_signature"].startswith("nrefs:2|case:lc")


def test_the_report_and_nmt_compare_take_the_lowest_for_the_best(nmt):
    def run(wrong):
        made = MadeUp(report={"metric": "ter"})
        made.system("poor", 0.6, weights=[["one"]])
        made.system("good", wrong, weights=[["another"]])
        record()
        return made

    start()
    run(0.4)
    commit()
    references = [row[1] for row in run(0.1).sets["test"]]
    expected = TER().corpus_score(list(read_lines(layout.translation("good", "test"))), [references])
    assert read_json(METRICS)["good"]["ter"] == round(expected.score, 2)

    results = Results(load_experiment())
    assert results.verdicts()["test"]["best"] == "good"
    html, signature = (
        page(results, summary(results) | {"analysis": analyse(results)}, colours_for(list(results.systems)), []),
        read_json(RUN)["ter_signature"],
    )
    assert "TER on test, lower is better" in html and "Against the lowest" in html
    assert "tok:tercom" in signature and signature in html and f"TER: {signature}" in latex_table(results)

    compared = nmt("compare", "HEAD").out.split("Test TER")[1]
    row = next(line for line in compared.splitlines() if line.startswith("good"))
    assert f"{expected.score:.2f}" in row and ", better" in row
