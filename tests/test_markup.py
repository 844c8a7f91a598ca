import pytest

from nmt.base.text import Languages
from nmt.markup.numbers import localized
from nmt.markup.protection import Protection

PLAIN = Protection()
CHOICE = "{n, plural, offset:1 =0 {no {kind}} one {# <b>file</b>} other {# files}}"


@pytest.mark.parametrize(
    "span",
    [
        *["{name}", "{0:.2f}", "{}", "{0:{width}}", "{{name}}", "{{ user.name }}", "${name}", "%{name}", "{% if a %}"],
        *["%s", "%1$s", "%(name)d", "%-5.2f", "%lld", "%%", "%@", "%1", "$HOME", "{n, number}", "<br/>", "</a>", "<0>"],
        *[
            "<a href=\"x>y\" id='{z}'>",
            "&nbsp;",
            "&#169;",
            "`a b`",
            "``a`b``",
            ":py:func:`f`",
            "me.you+1@mail.example.org",
        ],
        *["https://example.org/a_(b)?c=%20&d=1#e", "www.example.org", "http://{host}:8123/x"],
    ],
)
def test_a_span_is_found_whole(span):
    for text in (f"See {span}.", f"(„{span}“, it says)", f"见{span}。"):
        assert [text[each.start : each.end] for each in PLAIN.spans(text)] == [span]


@pytest.mark.parametrize(
    "text", ["50% of it, 20 % off, 5%ige", "a < b > c", "$5 @home", "it &apos;s &quot; AT&T", "[a] (b)", "use http://"]
)
def test_prose_holds_no_span(text):
    assert PLAIN.spans(text) == []


def test_links_choices_patterns_and_pretokenized_entities():
    assert [span.text for span in PLAIN.spans("[a {b}](http://c.d/e)")] == ["[", "{b}", "](http://c.d/e)"]
    assert "|".join(span.text for span in PLAIN.spans(f"# {CHOICE}")) == (
        "{n, plural, offset:1 =0 {|{kind}|} one {|#|<b>|</b>|} other {|#|}}"
    )
    assert [span.text for span in Protection([r"AB-\d+", "x*"]).spans("AB-12 {AB-3}")] == ["AB-12", "{AB-3}"]
    assert Protection(pretokenized=True).spans("a &amp; b") == []


@pytest.mark.parametrize(
    ("source", "output", "intact"),
    [
        ("{a} {b}", "{b} x {a}", True),
        ("{a} {a}", "{a}", False),
        ("{a}", "{a} {a}", False),
        ("plain", "%s", False),
        ("{invalid_source}", "{valid_source}", False),
        ("%s %d", "%d %s", False),
        ("%1$s %2$d", "%2$d %1$s", True),
        ("`%s` %d", "%d `%s`", False),
        ("<b>a</b> <i>b</i>", "<i>b</i> <b>a</b>", True),
        ("<b><i>a</i></b>", "<b><i>a</b></i>", False),
        ("<b>a<br>b</b>", "</b>a<br>b<b>", False),
        ("http://a.org/b", "http://a.org/b-Seite", False),
        (CHOICE, CHOICE.replace("file", "Datei").replace(", ", ","), True),
        (CHOICE, CHOICE.replace("other", "andere"), False),
        (CHOICE, CHOICE.replace("no {kind}", "# {kind}").replace("# files", "files"), False),
    ],
)
def test_what_is_intact(source, output, intact):
    assert PLAIN.check(source, output).intact is intact


def test_a_verdict_counts_and_places_what_is_wrong():
    verdict = PLAIN.check("{a} {b} {a}", "{c} {a} {b}")
    assert (verdict.spans, [span.start for span in verdict.missing + verdict.invented]) == ((2, 3), [8, 0])


@pytest.mark.parametrize(
    ("source", "output", "kept"),
    [
        ("1,000,000 or 2.5", "2,5 oder 1 000 000", (2, 2)),
        ("1,000,000", "12000,0,00 Uhr", (0, 1)),
        ("10:30", "10.30", (2, 2)),
        ("7 and 7", "7 und 77", (1, 2)),
        ("12", "١٢", (1, 1)),
        ("{0} 5", "{5}", (0, 1)),
    ],
)
def test_numbers_may_change_their_format_but_not_their_digits(source, output, kept):
    assert PLAIN.check(source, output).numbers == kept


def test_only_quantities_are_localized():
    numbers = ["1,234.5", "0.5", "1.2.3", "1,2"]
    assert [localized(each, Languages("en", "de")) for each in numbers] == ["1.234,5", "0,5", "1.2.3", "1,2"]
    assert [localized("1,234.5", Languages("en", each)) for each in ("fr", "zh", "tgt")] == [
        "1 234,5",
        *["1,234.5"] * 2,
    ]


def test_terms_match_whole_words_and_the_longest_first():
    protection = Protection(glossary=[("key", "Taste"), ("api key", "Token"), ("IT", "EDV"), ("设备", "device")])
    source = "Key, API key, keyboard, {key}, it, IT, 此设备"
    assert [(span.text, target) for span, target in protection.terms(source)] == [
        ("Key", "Taste"),
        ("API key", "Token"),
        ("IT", "EDV"),
        ("设备", "device"),
    ]
    assert protection.check(source, "TASTEN Zugangstoken EDV").terms == (2, 4)
