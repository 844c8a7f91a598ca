"""What protection does to a line on its way to a scripted engine and back."""

import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt import NmtError
from nmt.translation.protection.markup.protection import Protection
from tests.scripted import scripted

WORDS = [
    "cat",
    "%s",
    "%d",
    "{a}",
    "{}",
    "<b>",
    "</b>",
    "<i>",
    "</i>",
    "<br>",
    "[",
    "](u)",
    "]",
    "{",
    "}",
    "#",
    "%",
    "`",
]
WORDS += [
    "1",
    "2.5",
    "1 000",
    ". ",
    " ",
    " ",
    "http://a.b/c",
    "a@b.cd",
    "{n, plural, one {",
    "} other {",
    "}}",
    "🙂",
    "$x",
]
WORDS += ["**", "_", "&", "''", "...", "> ", "--", "/", ":a", "€", "1,500", "<code>", "</code>", "[b]", "[/b]", "|"]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=12).map("".join), min_size=20, max_size=20), st.booleans())
def test_any_line_comes_through_intact_whatever_the_model_does_to_its_order(lines, braces):
    def backwards(source):
        return "".join(re.findall(r"\]?\(?\{\w+\}\)?|#?[\d.]+|.", source)[::-1]).replace("t", "x")

    found = scripted(backwards, unknown="" if braces else "{}").search_quietly(lines)
    for line, ([best], _) in zip(lines, found, strict=True):
        assert Protection().check(" ".join(line.split()), " ".join(best.text.split())).intact


@pytest.mark.parametrize(
    ("line", "seen", "output"),
    [
        ("Go. Dr. Smith is here! Is `a. B` so?", ["Go.", "Dr. Smith is here!", "Is {name} so?"], None),
        ("<p>One</p><p><b>Two %s</b> 🙂</p>", ["One", "Two {name}"], "<p>«One»</p><p><b>«Two %s»</b> 🙂</p>"),
        ("At %H:%M, <b>{user}</b> left", ["At {name}, {value} left"], "«At %H:%M, <b>{user}</b> left»"),
        ("pass\u00adword\u200b  cafe\u0301\x1b", ["password café"], "«password café»"),
        ("می\u200cروم `a  \u200b`", ["می\u200cروم {name}"], "«می\u200cروم `a  \u200b`»"),
        ("A {n, select, x { b } other {}}", ["b", "A {count}"], "«A {n, select, x { «b» } other {}}»"),
        *[(line, [], line) for line in ("👍", "...", "https://example.org/help/start", "12:30", "%s: {a}", "👨‍👩‍👧")],
    ],
)
def test_what_the_model_is_shown(line, seen, output):
    translator = scripted()
    assert translator.translate([line]) == [output or "«Go.» «Dr. Smith is here!» «Is `a. B` so?»"]
    assert translator.engine.seen == seen


def test_sentences_are_joined_as_the_target_script_does_and_splitting_is_a_setting():
    assert scripted(target="zh_CN").translate(["One. Two."]) == ["«One.»«Two.»"]
    assert scripted(source="zh", target="en").translate(["你好。再见！"]) == ["«你好。» «再见！»"]
    assert scripted().translate(["One. Two."], split=False) == ["«One. Two.»"]
    assert scripted().translate(["One. {a}", "..."], protect=False) == ["«One. {a}»", "«...»"]


def test_a_number_may_take_the_targets_format():
    assert scripted(lambda _: "Nur 1.234,5").translate(["Only 1,234.5"]) == ["Nur 1.234,5"]


def test_a_term_is_forced_only_where_the_model_does_not_choose_it(tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tde\ncat\tKatze\nold dog\talter Köter\n")
    translator = scripted(lambda source: source.replace("cat", "Katzen").replace("dog", "Hund"))
    found = translator.translate(["a cat", "Old dog runs", "cat", "{cat} dogma"], glossary=tmp_path / "terms.tsv")
    assert found == ["a Katzen", "Alter Köter runs", "Katze", "{cat} Hundma"]


def test_a_glossary_may_be_pairs_and_an_empty_one_is_none():
    translator = scripted(lambda source: source.replace("dog", "Hund"))
    for pair in (("old dog", "alter Köter"), ["old dog", " alter\nKöter"]):
        assert translator.translate(["an old dog runs"], glossary=[pair, ("runs", "")]) == ["an alter Köter runs"]
    with warnings.catch_warnings(action="error"):
        assert translator.translate(["an old dog"], glossary=[], protect=False) == ["an old Hund"]
    for bad in (["ab"], [("a", "b", "c")], [("a", None)], {"a": "b"}):
        with pytest.raises(NmtError, match="glossary: must be"):
            translator.translate(["a"], glossary=bad)


def test_what_a_model_invents_or_glues_to_a_span_is_mended():
    assert scripted(lambda _: "Ein {name}").translate(["One"]) == ["One"]
    assert scripted(lambda _: "Ein AB-1").translate(["One"], patterns=[r"AB-\d"]) == ["Ein"]
    assert scripted(lambda _: "Die{url}-Seite.").translate(["See http://a.b/c"]) == ["Die http://a.b/c Seite."]


def test_a_segment_that_cannot_be_mended_is_copied_with_a_warning():
    with pytest.warns(UserWarning, match=r"Line 1 .* copied"):
        assert scripted(lambda _: "\u200b").translate(["One"]) == ["One"]


def test_a_vocabulary_without_braces_keeps_spans_and_warns_of_other_text():
    translator = scripted(unknown="{}<~ç")
    with pytest.warns(UserWarning, match="Line 2 holds ç"):
        found = translator.translate(["a {b} <i>c</i> # d", "a façade", "a ~ Besançon b"])
    assert found == ["«a {b} <i>c</i> # d»", "«a façade»", "«a ~ Besançon b»"]
    assert translator.engine.seen == ["a #1 [c] #3 d", "a façade", "a #1 #2 b", "c"]  # a copied pair, by itself


@pytest.mark.parametrize("source", ["Open it", "Open {name} now"])
def test_a_lone_brace_that_the_model_adds_is_taken_out(source):
    assert scripted(lambda text: f"«{text}}}»").translate([source])[0].count("}") == source.count("}")
