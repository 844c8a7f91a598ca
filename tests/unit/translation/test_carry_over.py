"""Protection forces what a model's training pairs carry over, and leaves the rest to the model."""

import re
from itertools import pairwise

import pytest

from nmt.base.carry_over import best_informed
from nmt.models.config import Measured
from nmt.models.directions import Direction
from nmt.models.folder import Model
from nmt.pipeline.runs.carry_over import with_carry_over
from nmt.report.preservation import CheckedLine
from nmt.search.constrained.constraints import Constraint, Constraints
from nmt.search.request import Hypothesis
from nmt.translation.protection.markup import counting
from nmt.translation.protection.markup.counting import count_carry_over
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.sentence_ends import sentence_ends
from nmt.translation.protection.placing import with_stand_ins
from tests.carry_over import EN_DE, UNMEASURED, learnt, translate
from tests.scripted import scripted


def test_what_the_pairs_carry_over_is_forced():
    carry_over = learnt(("My iPad has H264 and 3 apps", "Mein iPad hat H264 und 3 Apps"))
    for line in ("My GameBox", "My H265", "My 7 apps"):
        assert translate(line, "Mein Ding", carry_over) == line


def test_placeholders_are_kept_even_if_the_pairs_lose_them():
    carry_over = learnt(("t+ka {name} <b>pam+</b>", "the dog runs"))
    translator = scripted(lambda source: source.replace("n+pe", "cat"), carry_over=carry_over)
    assert translator.translate(["n+pe {user} <br> n+pe"]) == ["cat {user} <br> cat"]


def test_markup_is_kept_where_its_sign_is_also_a_letter():
    carry_over = learnt(("bo`l k%ta", "the son"))
    translator = scripted(lambda source: source.replace("so`z", "word"), carry_over=carry_over)
    assert translator.translate(["so`z `so z` %s", "so`z so`z"]) == ["word `so z` %s", "word word"]


def test_a_sign_that_is_always_rewritten_decides_for_no_other():
    rewritten = [("Menu > File", "Menü → Datei")] * 50
    carry_over = learnt(*rewritten, ("a + b", "a + b"), ("a = b", "a = b"), ("a % b", "a % b"))
    assert translate("Menu > Edit", "Menü → Ändern", carry_over) == "Menü → Ändern"
    assert "≥" in translate("x ≥ y", "x und y", carry_over)


def test_a_number_is_kept_beside_digits_that_are_spelling():
    carry_over = learnt(("ma3 has 12", "water has 12"))
    translator = scripted(lambda source: source.replace("ko4", "fire").replace("15", "16"), carry_over=carry_over)
    assert translator.translate(["ko4 has 15"]) == ["fire has 15"]


def test_numbers_keep_their_format_if_the_pairs_do():
    assert translate("Only 2,500 km", "", learnt(("Only 1,500 km", "Nur 1,500 km"))) == "Only 2,500 km"
    assert translate("Only 2,500 km", "", learnt(("Only 1,500 km", "Nur 1.500 km"))) == "Only 2.500 km"


def test_without_counts_a_name_is_forced_once_the_model_miscopies_it():
    def miscopy(source):
        return source.replace("IPv6", "IPv4").replace("getLevel", "getLeel").replace("Use", "Nimm")

    assert scripted(miscopy, carry_over=UNMEASURED).translate(["Try IPv6", "Use getLevel"]) == [
        "Try IPv6",
        "Nimm getLevel",
    ]


def test_capitals_are_left_alone_if_the_sources_are_written_in_them():
    assert not learnt(("I WANT WATER", "i want water")).recases
    assert not learnt(("WATER", "W AO T ER")).recases
    assert learnt(("SAVE", "SICHERN"), *[("Save", "Sichern")] * 20).recases


def test_a_word_with_an_unknown_letter_is_copied_only_if_the_pairs_copy_such_words():
    rare = "ĀĂĄĆĈĊ"
    copying = learnt(*[(f"the {letter}x goes", f"der {letter}x geht") for letter in rare], times=1)
    translating = learnt(*[(f"the {letter}x goes", "der Hund geht") for letter in rare], times=1)
    for carry_over, seen in ((copying, "the {name} goes"), (translating, "the Řx goes")):
        translator = scripted(str, unknown="Ř", carry_over=carry_over)
        list(translator.search_quietly(["the Řx goes"]))
        assert translator.engine.seen == [seen]


@pytest.mark.parametrize(
    "sentences",
    [["ቤት ነው፡፡ ", "በር ነው። ", "ውሃ፡ነው"], ["ខ្ញុំទៅ។ ", "គាត់មក៕"], ["ང་འགྲོ། ", "ཁོ་ཡོང་། །", "ང་ཡིན།"], ["यह है। ", "वह है॥"]],
)
def test_the_full_stops_of_other_scripts_end_a_sentence(sentences):
    line = "".join(sentences)
    assert [line[start:end] for start, end in pairwise([0, *sentence_ends(line, [], "src")])] == sentences


def test_a_sign_that_ends_the_training_sentences_ends_a_sentence():
    carry_over = learnt(("ቤት ነው::", "It is a house."), ("ስም:", "Name:"), ("ሀ+ ለ+ መ+", "It is so."))
    assert carry_over.own_stops == ["::"]
    assert scripted(source="am", carry_over=carry_over).translate(["በር ነው:: ውሃ ነው::"]) == ["«በር ነው::» «ውሃ ነው::»"]


def test_a_large_corpus_is_sampled_from_start_to_end(monkeypatch):
    monkeypatch.setattr(counting, "SAMPLE", 100)
    pairs = [("a 1", "b 1")] * 400 + [("a 1", "b")] * 400
    assert count_carry_over(iter(pairs), EN_DE)["number 0"] == (50, 100)


def test_fine_tuning_overrules_the_earlier_counts_only_where_it_has_its_own():
    earlier = Measured(carry_over={"name": (90, 90), "number": (70, 70)})
    model = Model(None, None, None, [Direction(EN_DE, measured=earlier)], "")
    tuned = with_carry_over(model, {EN_DE: {"name": (0, 9)}})
    assert tuned.direction.measured.carry_over == {"name": (0, 9), "number": (70, 70)}


def test_an_ensemble_goes_by_the_member_that_knows_most():
    members = [{}, {"name": (5, 5), "number": (9, 9)}, {"name": (0, 50)}, {"name": (5, 5)}]
    assert best_informed(members) == {"name": (0, 50), "number": (9, 9)}


def test_the_report_counts_only_the_numbers_that_the_pairs_carry_over():
    protection = Protection(carry_over=learnt(("cantar V 1 SG", "canto"), ("in 1999", "en 1999")))
    rate = CheckedLine(protection, EN_DE, "tomar V 2 SG in 2001", ["tomas en 2001"], "to3mas en 2001").numbers
    assert (rate.kept, rate.total, rate.added) == (1, 1, 0)


def weak_model(forced, log_probability=-500.0, cut_off=False):
    """It writes `forced` for a source with a stand-in, and otherwise a short sentence."""
    translator = scripted()

    def search(requests, options):
        free = Hypothesis(list(map(ord, "Ein Kind spielt im Park.")), -5, -0.3)
        bound = Hypothesis(list(map(ord, forced)), log_probability, -2, cut_off=cut_off)
        return [[bound if request.constraints and request.constraints.items else free] for request in requests]

    translator.engine.search = search
    return translator


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("A child plays GameBox in a park.", "Ein Kind spielt GameBox im Park."),
        ("A child plays in a park in {town}.", "Ein Kind spielt im Park {town}."),
        ("%s, a child, plays in a park.", "%s Ein Kind spielt im Park."),
    ],
)
def test_babble_gives_way_to_the_free_translation_with_the_stand_in_placed(line, output):
    babble = "Ein Kind, das in einem Spielen von Parken auf eine Wiese hinaus spielen.{name}."
    assert weak_model(babble).translate([line]) == [output]
    assert weak_model("Ein Kind, das {name}", -1.0, cut_off=True).translate([line]) == [output]


@pytest.mark.parametrize(
    ("free", "placed"), [("वह है।", "वह है {name}।"), ("la miu .", "la miu {name} ."), ("", "{name}")]
)
def test_a_stand_in_is_placed_before_the_full_stop_and_never_inside_a_word(free, placed):
    assert with_stand_ins(free, "It is {name}.", Constraints([Constraint(("{name}",))])) == placed


def test_a_forced_output_stays_if_it_is_probable_or_no_longer():
    long, short = "In {name} spielt gerade ein ganz kleines Kind in einem Park.", "In {name} spielt ein Kind im Park."
    for translator, forced in ((weak_model(long, -10.0), long), (weak_model(short), short)):
        assert translator.translate(["A child plays in {town}."]) == [re.sub("name", "town", forced)]
