"""What is not prose comes through, whatever a model does to the words around it."""

import random
import re

import pytest
from babel.numbers import format_decimal, parse_decimal

from nmt.search.request import Hypothesis, length_limit, stretch_of
from nmt.translation.protection.markup.protection import Protection
from tests.scripted import scripted

KEPT = [
    *["€7", "£12", "$5", "¥ 300", "> 50", "≥", "±", "→", "°C", "m²", "-5", "}", "{ ", "&&", "🙂"],
    *[":name", "%{a}", "{{ b | c }}", "@:a.b", "__user__", "[[count]]", "%-I:%M", "%1$s", "%L1", "{0:N2}", "${HOME}"],
    *["<code>rm it -f</code>", '<span translate="no">Water level</span>', "<kbd>Esc</kbd>", "`a b`"],
    *["/etc/a.conf", r"C:\Users\Ann", "--dry-run", "PUMP_TIME", "get_level()", "maxCount", "Ctrl+S", "Dvořák"],
    *["''{0}''", '"{b}"', "17, 206, 24, 93", "62, 8"],
]
PAIRS = ["**_**", "*_*", "~~_~~", "[b]_[/b]", "<i>_</i>", "\x1b[1;32m_\x1b[0m", "[_](http://a.b/c)"]
WORDS = ["cat", "dog", "sees", "the"]


def careless(seed):
    """It keeps stand-ins and digits. Words become capitals, and whatever else it is shown it drops or replaces."""
    chance = random.Random(seed)

    def spoil(match):
        if match["kept"] or match[0] in WORDS:
            return match["kept"] or match[0].upper()
        return chance.choice(["", "¤"])

    return lambda source: re.sub(r"(?P<kept>\]?\(?\{\w+\}\)?|[\d\s\[])|[^\W\d]+|.", spoil, source)


@pytest.mark.parametrize("seed", range(4))
def test_what_is_not_prose_comes_through_and_the_prose_is_translated(seed):
    chance, translator = random.Random(seed), scripted(careless(seed), unknown="≥ř")
    for _ in range(60):
        kept, pair = chance.sample(KEPT, 3), chance.choice(PAIRS)
        parts = chance.sample([*kept, pair.replace("_", "dog")], 4)
        lead, ellipsis = chance.choice(["", "> ", "## ", "  - ", "1. "]), chance.choice(["", "...", " …"])
        line = f"{lead}the {' sees the '.join(parts)} cat{ellipsis}".replace("{  ", "{ ")
        [([best], notes)] = translator.search_quietly([line])
        assert not notes
        assert re.sub("|".join(WORDS), lambda word: word[0].upper(), line).replace(",", "") == re.sub(
            "[¤,]", "", best.text
        )
        assert Protection().check(line, best.text).perfect


@pytest.mark.parametrize(
    ("line", "seen", "written", "output"),
    [
        ("Pre&ferences", "Preferences", "Einstellungen", "&Einstellungen"),
        ("Sa_ve settings", "Save settings", "Optionen verwahren", "Optionen _verwahren"),
        ("Save &as…", "Save as", "Speichern als.", "Speichern &als…"),
        ("_Delete {device}", "Delete {name}", "{name} löschen", "{device} _löschen"),
        ("&Find", "Find", "Suchen & prüfen", "Suchen && prü&fen"),
        ("File (&F)...", "File", "Datei", "Datei (&F)..."),
        ("&Open:", "Open:", "打开：", "打开(&O)："),
        ("&Open", "Open", "Открыть", "&Открыть"),
        ("R&D of user_name", "{name} of {value}", "{name} von {value}", "R&D von user_name"),
        ("It isn''t ''{0}''", "It isn't {name}", "Ce n'est {name} d'ici", "Ce n''est ''{0}'' d''ici"),
        ("a > b", "a > b", "X → Y", "X > Y"),
        ('No "{a}"', 'No "{name}"', "Kein „{name}“", "Kein „{a}“"),
        ("Press it", "Press it", "Drücke **OK**", "Drücke OK"),
        ("Use --all", "Use {name}", "Die {name}-Option", "Die --all Option"),
        ("A **b** c", "A [b]({url}) c", "X [ y ]({url}) z", "X **y** z"),
        ("Not 62, 7", "Not 62, 7", "Nicht 62,7", "Nicht 62, 7"),
    ],
)
def test_what_the_model_is_shown_and_how_its_output_is_completed(line, seen, written, output):
    translator = scripted(lambda _: written)
    assert (translator.translate([line]), translator.engine.seen) == ([output], [seen])


def test_cells_and_escaped_line_breaks_keep_their_places():
    assert scripted().translate([r"One\nTwo", "| a | b |"]) == [r"«One»\n«Two»", "| «a» | «b» |"]


def test_a_pair_that_loses_its_words_has_them_translated_apart():
    translator = scripted(lambda source: re.sub(r"\[\w+\]", "[]", source).replace("old", "alt"))
    assert translator.translate(["The ~~old~~ one", "The <b>old</b> one"]) == ["The ~~alt~~ one", "The <b>alt</b> one"]


def test_words_that_are_copied_inside_a_pair_are_translated_apart():
    def rewrite(source):
        return re.sub(r"(?<![\[{])\b(Save|Press|or)\b", lambda word: word[0].upper(), source)

    line = "Press **Save it**, <i>Acme</i> or [Save](http://a.b)"
    assert scripted(rewrite).translate([line]) == ["PRESS **SAVE it**, <i>Acme</i> OR [SAVE](http://a.b)"]


def test_a_code_keeps_its_dot_and_a_quantity_its_value():
    lines = [
        "Use DPT 9.001 here",
        "Get version 2.100 or v1.2.3-beta",
        'Such as "1.024"',
        "Pay USD 1.125",
        "Add 3.142 kg",
    ]
    assert scripted(lambda source: source.replace("beta", "Beta") + "!").translate(lines) == [
        *(f"{line}!" for line in lines[:3]),
        *("Pay USD 1,125!", "Add 3,142 kg!"),
    ]
    assert scripted(str, "de", "en").translate(["Der BMW 1.500 Mal"]) == ["Der BMW 1,500 Mal"]


@pytest.mark.parametrize(
    ("line", "output", "flagged"),
    [
        ("Set the colour to 255,128,100", None, True),
        ("Use 255,128,100 for orange", None, True),
        ("Use 12,128,100 for teal", None, True),
        ("Open the ports 80,443", None, True),
        ("Read datapoint 9.001 in the house", None, True),
        ("Read DPT 9.001 and 9.002", None, True),
        ("Read DPT 9.001 to 9.005 too", None, True),
        ("Read DPT 9.001", None, False),
        ("CPU 1.125 GHz", "CPU 1,125 GHz", False),
        ("Wait 1.125 seconds", "Wait 1,125 seconds", False),
        ("Pay $255,128,100 now", "Pay $255.128.100 now", False),
        ("Up by 1.125%", "Up by 1,125%", False),
        ("Only 1,500", "Only 1.500", False),
        ("Up to 2,000,000", "Up to 2.000.000", False),
        ("Found 1,234 files", "Found 1.234 files", True),
    ],
)
def test_a_number_is_converted_where_it_is_a_quantity_and_flagged_where_that_is_unsure(line, output, flagged):
    [([best], notes)] = scripted(str).search_quietly([line])
    assert best.text == (output or line)
    assert [note.kind for note in notes] == (["number"] if flagged else [])


def test_a_german_code_keeps_its_dot_too():
    [([best], _)] = scripted(str, "de", "en").search_quietly(["Der Datenpunkt 9.001 hat 1,125 Millionen"])
    assert best.text == "Der Datenpunkt 9.001 hat 1.125 Millionen"


def test_numbers_keep_their_order_in_a_list_but_not_in_a_sentence():
    translator = scripted(lambda source: " ".join(source.split()[::-1]))
    assert translator.translate(["from 3 to 5", "page 3 of 5"]) == ["from 3 to 5", "5 of 3 page"]


@pytest.mark.parametrize(
    ("source", "target"), [("en", "de"), ("de", "en"), ("en", "fr"), ("fr", "es_MX"), ("hi", "it")]
)
def test_a_grouped_number_keeps_its_value(source, target):
    chance = random.Random(1)
    for value in [1500, 1.125, *(chance.randrange(10**5, 10**9) / chance.choice([1, 100]) for _ in range(20))]:
        number = format_decimal(value, locale=source)
        [output] = scripted(str, source, target).translate([f"x {number} km"])
        assert float(parse_decimal(output[2:-3].replace(" ", ""), locale=target)) == value


@pytest.mark.parametrize("depth", [3, 12, 60])
def test_no_keyword_of_a_nested_choice_is_translated(depth):
    line = "{n, select, one {cat} other {" * depth + "cat" + "}}" * depth
    for each in (line, line[:-1]):
        [([best], notes)] = scripted(str.upper).search_quietly([each])
        assert best.text == (each if notes else each.replace("cat", "CAT"))
    assert [note.kind for note in notes] == ["copied"]


def test_a_copy_scores_below_a_translation():
    [([copy], _), ([translation], _)] = scripted(lambda source: source.replace("One", "\u200b")).search_quietly(
        ["One", "Two"]
    )
    assert copy.text == "One" and copy.score < translation.score


@pytest.mark.parametrize(("first", "cut_off"), [("Das AUAUAU", False), ("Ein Ende", True), ("a b a b a b", False)])
def test_an_output_that_loops_or_is_cut_off_is_searched_again(first, cut_off):
    translator = scripted()

    def search(requests, options):
        outputs = [("Gut", False) if request.no_repeats else (first, cut_off) for request in requests]
        return [[Hypothesis(list(map(ord, text)), -1, -1, cut_off=cut)] for text, cut in outputs]

    translator.engine.search = search
    assert translator.translate(["Good"]) == ["Gut"]


def test_a_loop_that_stays_is_named_unless_the_source_has_one():
    found = scripted(lambda _: "nein nein nein").search_quietly(["no", "no no no"])
    assert [[note.kind for note in notes] for _, notes in found] == [["cut off"], []]


def test_the_length_limit_follows_the_training_pairs():
    even, stretched = ({size: {ratio * size: 100, 50 * size: size == 1} for size in range(1, 9)} for ratio in (1, 4))
    assert length_limit([0] * 100, None, stretch_of(even)) == length_limit([0] * 100, None, stretch_of({})) == 210
    assert 400 < length_limit([0] * 100, None, stretch_of(stretched)) < 700
