"""Text that a model cannot read, and output that is cut off, are never passed off as translations."""

import json
from itertools import product

import pytest

from nmt.apps.localization.messages.translating import Message, translate_messages
from nmt.cli import translate as command
from nmt.data.preparation.source_text import SourceText
from nmt.search.request import Hypothesis
from nmt.translation.whole_sets import Translated
from tests.scripted import scripted

ENGLISH = ["Open the door of the garage.", "The light is on."] * 50
RUSSIAN = "Ваши файлы не будут удалены."
FRENCH = "Nous ne pouvons pas ouvrir la porte du garage parce que la pluie tombe."


def reading(lines, language="en"):
    """A translator that puts its source in guillemets, and was trained on these lines."""
    translator = scripted(source=language)
    translator.engine.training_sources = SourceText.of(lines)
    return translator


def outcome(translator, line, **options):
    [([best], notes)] = translator.search_quietly([line], **options)
    return best.text, [note.kind for note in notes]


@pytest.mark.parametrize("protect", [True, False])
@pytest.mark.parametrize(
    "line",
    [RUSSIAN, "Откройте Home Assistant", "Η πόρτα είναι ανοιχτή.", "请打开门", "दरवाज़ा खोलो", "افتح الباب", "a" * 2000],
    ids=lambda line: ascii(line[:3]),
)
def test_what_the_model_cannot_read_never_reaches_it(line, protect):
    translator = reading(ENGLISH)
    assert outcome(translator, line, protect=protect) == (line, ["refused"])
    assert translator.engine.seen == []


@pytest.mark.parametrize("name", ["Иван Петров", "北京大学", "नरेंद्र", "Σωκράτης"])
def test_a_foreign_name_is_hidden_from_the_model_and_comes_through(name):
    translator = reading(ENGLISH)
    assert outcome(translator, f"Please call {name} today.") == (f"«Please call {name} today.»", [])
    assert translator.engine.seen[0].isascii()


@pytest.mark.parametrize("line", ["It has 10 kΩ.", "Open https://example.org/" + "a" * 500 + " now.", "A café."])
def test_symbols_addresses_and_accents_are_no_obstacle(line):
    assert outcome(reading(ENGLISH), line)[1] == []


def test_the_training_text_decides_and_not_the_language_tag():
    russian = reading([RUSSIAN] * 200 + ["OK"], "src")
    assert outcome(russian, "Файлы удалены.")[1] == []
    assert outcome(russian, ENGLISH[0])[1] == ["refused"]
    assert outcome(reading(["Otvorite vrata."], "sr"), "Zatvorite vrata.")[1] == []  # `sr` alone implies Cyrillic
    assert outcome(reading(["acgt" * 60], "src"), "gatc" * 70)[1] == ["long"]


def test_a_vocabulary_reads_the_scripts_that_it_has_more_than_letters_of():
    pieces = ["<unk>", "<0x41>", "▁the", "ing", "д", "▁в", "καλ"]
    assert SourceText.from_vocabulary(pieces, "src").scripts == ["Grek", "Latn"]
    assert SourceText.from_vocabulary(["▁", "は"], "ja").scripts == ["Hani", "Hira", "Kana"]


def test_another_language_of_the_same_script_is_refused_if_the_identifier_knows_the_training_text():
    verbs = "walk work talk watch show follow light wish think look know throw weigh check thank whisk want wash knock"
    forms = product(["", "over", "out", "under", "with", "through"], verbs.split(), ["", "ing", "ed", "s", "ings"])
    words = list(map("".join, forms))
    english = reading(words * 2)
    assert outcome(english, FRENCH) == (FRENCH, ["refused"])
    assert outcome(english, "Two men wearing martial arts clothing are practicing outside.")[1] == []
    assert outcome(reading(words * 2, "de"), FRENCH)[1] == []  # to the identifier, its own text is not German either


def test_a_set_is_translated_to_its_end_with_one_warning():
    made = Translated.translate(reading(ENGLISH), ["Open it.", RUSSIAN, f"Close it. {RUSSIAN}"], {})
    assert [best.text for best in made.found] == ["«Open it.»", RUSSIAN, f"«Close it.» {RUSSIAN}"]
    [note] = made.notes()
    assert note.startswith("line 2 ") and " script " in note and note.endswith("There are 2 such lines: 2, 3.")


def test_a_catalogue_entry_stays_empty():
    [result] = translate_messages(reading(ENGLISH), [Message("Открыть")], {}).values()
    assert (result.text, result.reason) == (None, "it is in a script that the model cannot read")


@pytest.fixture
def translate(nmt, monkeypatch, tmp_path):
    """`nmt translate` with a scripted model, whose output is cut off if the source has the word `endless`."""
    translator = reading(ENGLISH)
    search = translator.engine.search

    def cutting(requests, options):
        found = [output.tokens for [output] in search(requests, options)]
        return [[Hypothesis(tokens, -1, -1, cut_off="endless" in translator.vocab.decode(tokens))] for tokens in found]

    translator.engine.search = cutting
    monkeypatch.setattr(command, "load", lambda *_: translator)
    return lambda text, *flags: nmt("translate", tmp_path, *flags, stdin=text)


def test_the_command_finishes_names_the_lines_and_fails(translate, recwarn):
    lines = ["One.", RUSSIAN, "An endless story.", "word " * 50_000, "b" * 20_000, "", "Two."]
    result = translate("\n".join(lines).encode())
    assert (result.code, result.out.split("\n")) == (1, ["«One.»", "", "«An endless story.»", "", "", "", "«Two.»", ""])
    assert "lines 2, 3, 4, 5, where" in result.err
    causes = ["Line 2 is in a script", "Line 3 was cut off", "Line 4 is longer than the limit of 100,000", "Line 5 has"]
    assert [str(given.message)[: len(cause)] for given, cause in zip(recwarn, causes, strict=True)] == causes


def test_json_lines_keep_the_text_and_give_the_faults(translate):
    result = translate(b"One.\nAn endless story.\n", "--jsonl")
    good, cut = map(json.loads, result.out.splitlines())
    assert result.code == 1 and "faults" not in good
    assert (cut["text"], cut["faults"]) == ("«An endless story.»", ["was cut off at the length limit (max_length)"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_files_of_windows_read_like_clean_ones(translate, encoding):
    result = translate("A café.\r\n\r\nTwo.\r\n".encode(encoding))
    assert (result.code, result.out) == (0, "«A café.»\n\n«Two.»\n")


def test_a_line_just_at_the_limit_is_translated(translate, monkeypatch):
    monkeypatch.setattr(command, "LONGEST_LINE", 4)
    result = translate(b"Four\nFives\nTen chars\nFour")
    assert result.out == "«Four»\n\n\n«Four»\n"
