"""The core translator by itself, as `protect=False` runs it."""

import pytest

from nmt.data.preparation.source_text import SourceText
from tests.scripted import scripted


def results(translator, lines, **options):
    found = translator.search_quietly(lines, protect=False, **options)
    return [(translations[0].text, [note.kind for note in notes]) for translations, notes in found]


def test_a_line_reaches_the_model_whole_and_normalised_and_a_blank_one_does_not():
    translator = scripted()
    assert results(translator, [" One.  <b>Two</b>\u00ad ", " ", "{x}"]) == [
        ("«One. <b>Two</b>»", []),
        ("", []),
        ("«{x}»", []),
    ]
    assert translator.engine.seen == ["One. <b>Two</b>", "{x}"]


def test_sentences_are_split_only_on_request():
    assert results(scripted(), ["It rains. We stay."], split=True) == [("«It rains.» «We stay.»", [])]


def test_a_long_line_is_cut_between_words_and_loses_nothing():
    translator, line = scripted(str), " ".join(["word"] * 100)
    assert results(translator, [line]) == [(line, ["long"])]
    assert max(map(len, translator.engine.seen)) <= 64


@pytest.mark.parametrize(("word", "notes"), [("https://example.org/" + "a" * 200, []), ("a" * 200, ["refused"])])
def test_an_endless_word_is_refused_unless_it_is_an_address(word, notes):
    translator = scripted(str)
    translator.engine.training_sources = SourceText.of(["Open the door."] * 50)
    assert results(translator, [f"Open {word}"]) == [(f"Open {word}", notes)]
