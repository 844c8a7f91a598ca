"""A reference is cut and masked as its source is, or gets no score."""

import pytest

from nmt.search.settings import SearchOptions
from nmt.translation.references import reference_pairs
from tests.scripted import Characters, scripted


def pairs(line, reference, **options):
    [sentences] = reference_pairs(scripted().engine, SearchOptions(**options), [line], [reference])
    return [(sentence.request.text, sentence.target) for sentence in sentences]


@pytest.mark.parametrize(
    ("line", "reference", "wanted"),
    [
        ("A cat", "Eine  Katze", [("A cat", "Eine Katze")]),
        ("Cats", "Katzen. Viele.", [("Cats", "Katzen. Viele.")]),
        (
            "Cannot reach {host}. Try again.",
            "{host} ist weg. Versuche es erneut.",
            [("Cannot reach {name}.", "{name} ist weg."), ("Try again.", "Versuche es erneut.")],
        ),
        ("Give {a} to {b}", "Gib {b} das {a}", [("Give {name} to {value}", "Gib {value} das {name}")]),
        ("<b>Stop now</b>", "<b>Halt an</b>", [("Stop now", "Halt an")]),
        ("Only 1,234.5 left", "Nur noch 1.234,5", [("Only 1.234,5 left", "Nur noch 1.234,5")]),
        ("- Save it...", "- Sichere es...", [("Save it", "Sichere es")]),
        ("Save it", "Sichere es...", [("Save it", "Sichere es...")]),
    ],
)
def test_the_model_would_write_the_reference_with_the_stand_ins_of_its_source(line, reference, wanted):
    assert pairs(line, reference) == wanted


def test_a_line_in_capitals_and_its_reference_are_both_scored_in_ordinary_case(monkeypatch):
    def encode(_, lines):  # a capital costs a further token
        return [[0] * (len(line) + sum(map(str.isupper, line))) for line in lines]

    monkeypatch.setattr(Characters, "encode", encode)
    assert pairs("TURN IT OFF", "MACH ES AUS") == [("Turn it off", "Mach es aus")]
    assert pairs("TURN IT OFF", "Mach es aus") == []


@pytest.mark.parametrize(
    ("line", "reference"),
    [
        ("Hello {user}", "Hallo"),
        ("Hello {user}", "Hallo {user} und {user}"),
        ("Wait 15 days", "Warte zwei Wochen"),
        ("One. Two.", "Eins und zwei."),
        ("Copy %s to %d", "Nach %d kopiere %s"),
        ("{n, plural, one {A cat} other {Cats}}", "{n, plural, one {Eine Katze} other {Katzen}}"),
        ("{user}", "{user}"),
        ("A cat", ""),
    ],
)
def test_a_reference_that_search_may_not_write_has_no_pairs(line, reference):
    assert pairs(line, reference) == []


def test_without_protection_the_line_is_one_pair():
    assert pairs("One {a}. Two.", "Eins und zwei.", protect=False) == [("One {a}. Two.", "Eins und zwei.")]


def test_a_translation_says_whether_it_took_a_second_attempt():
    translator = scripted(lambda source: "ja ja ja ja ja ja ja ja" if "Loop" in source else source.upper())
    found = translator.search_quietly(["Fine.", "Loop.", "Fine. Loop."])
    assert [best.retried for [best], _ in found] == [False, True, True]
