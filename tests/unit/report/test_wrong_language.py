"""The report counts output in the wrong language, and names no winner that writes it."""

import pytest

from nmt.base import layout
from nmt.base.files import write_lines
from nmt.base.text import Languages, ParallelText
from nmt.report.loading import load_experiment
from nmt.report.notices import caveats
from nmt.report.results import Results
from nmt.report.wrong_language import WrongLanguageCount
from tests.made_up import GERMAN, MadeUp, pairs, spoiled

SWAPPED_VOWELS = str.maketrans("aeiouäöü", "oueaiyyy")


def in_dialect(rows):
    return [(source, target.translate(SWAPPED_VOWELS)) for source, target in rows]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ranking_with_strays(dialect, strays):
    """`both` is perfect but for `strays` lines in German, and so has a higher score than `alone`."""
    made, direction = MadeUp(), Languages("en", dialect)
    made.data("small", languages=direction)
    ParallelText.open(layout.CLEAN_SETS / "small").write("train", in_dialect(pairs(50, "small")))
    german = pairs(100, "t")
    made.test_set("t", in_dialect(german), direction)
    made.system("both", 0.0, directions=[GERMAN, direction], trained_on=["train", "small"])
    made.system("alone", 0.0, directions=[direction], trained_on=["small"])
    references = [target for _, target in in_dialect(german)]
    write_lines(layout.translation("both", "t"), [target for _, target in german[:strays]] + references[strays:])
    write_lines(layout.translation("alone", "t"), [line.replace("falsch", "x") for line in spoiled(references, 0.2)])
    results = Results(load_experiment())
    return results, next(ranking for ranking in results.rankings if ranking.task.name == "t")


@pytest.mark.parametrize("dialect", ["gsw", "tgt", "fr"], ids=["unknown", "private label", "misjudged"])
def test_a_system_that_writes_another_language_does_not_win(folder, dialect):
    results, ranking = ranking_with_strays(dialect, strays=12)
    assert ranking.side("both", "bleu").score > ranking.side("alone", "bleu").score
    assert ranking.winner == "alone"
    assert ranking.task.wrong_language_in_references.wrong == 0
    assert 10 <= ranking.task.wrong_language["both"].wrong <= 12
    assert any("both is in another of the experiment's languages" in caveat for caveat in caveats(results))


def test_a_rare_slip_costs_no_verdict(folder):
    _, ranking = ranking_with_strays("gsw", strays=2)
    assert ranking.winner == "both"


@pytest.mark.parametrize(
    ("output", "references", "exceeds"),
    [
        (WrongLanguageCount(68, 552), WrongLanguageCount(1, 581), True),
        (WrongLanguageCount(10, 548), WrongLanguageCount(1, 581), False),
        (WrongLanguageCount(60, 552), WrongLanguageCount(55, 581), False),
        (WrongLanguageCount(), WrongLanguageCount(), False),
    ],
)
def test_the_share_is_held_against_the_references(output, references, exceeds):
    assert output.exceeds(references) == exceeds
