"""The stage `decode` scores the references as search would, and only when those scores could have changed."""

import shutil

import pytest

from nmt import Translator
from nmt.base import layout
from nmt.base.files import read_json
from nmt.base.plans import plan_file
from nmt.base.text import ParallelText
from nmt.translation import references
from stages import decode
from tests.support import set_params

SCORES = layout.reference_scores("attention", "val")
pytestmark = pytest.mark.filterwarnings("ignore:.*cut off")  # the model has hardly trained


@pytest.fixture(autouse=True)
def rows(barely_trained, tmp_path, monkeypatch):
    """An experiment whose sets are cut down to four rows: with two references, one, none, and a very long one."""
    monkeypatch.chdir(shutil.copytree(barely_trained, tmp_path / "experiment"))
    text = ParallelText.open(layout.CLEAN)
    (source, first), (other_source, second) = list(text.pairs("train"))[:2]
    rows = [(source, first, second), (other_source, second, ""), (source, "", ""), (source, " ".join([first] * 30), "")]
    for split in layout.HELD_OUT:
        text.write(split, rows)
    for plan in [*layout.CLEAN.parent.glob("*.plan.json"), plan_file(layout.MODELS / "attention")]:
        plan.unlink()  # they would say that the model is of other sets
    set_params({"decode.protect": False, "decode.alpha": 0.5})
    return rows


def by_formula(source, reference, alpha):
    [scored] = Translator.load("models/attention").score([source], [reference])
    return scored.log_probability / len(scored.tokens) ** alpha


def test_a_line_has_the_best_score_of_its_references_by_the_rule_that_search_uses(rows):
    (source, first, second), (other_source, _, _) = rows[:2]
    for changes, alpha in ({}, 0.5), ({"decode.search": "greedy"}, 0):
        set_params(changes)
        decode.main("attention")
        best = max(by_formula(source, first, alpha), by_formula(source, second, alpha))
        wanted = [best, by_formula(other_source, second, alpha), None, None]  # one is blank, and one is too long
        assert read_json(SCORES) == pytest.approx(wanted, abs=1e-3)


def test_another_beam_scores_nothing_again_and_sampling_leaves_no_scores(monkeypatch):
    decode.main("attention")
    before = SCORES.read_bytes()
    monkeypatch.setattr(references, "score_references", lambda *_: pytest.fail("The references were scored again."))

    set_params({"beam": 2, "decode.batch_size": 3})
    decode.main("attention")
    assert SCORES.read_bytes() == before

    set_params({"decode.search": "sample"})
    decode.main("attention")
    assert list(SCORES.parent.iterdir()) == []

    set_params({"decode.search": "beam"})
    decode.main("attention")
    assert SCORES.read_bytes() == before
