import pytest

from nmt.base.text import Languages
from nmt.translation.protection.markup.decorations import find_decoration
from nmt.translation.protection.markup.numbers import localized
from nmt.translation.protection.markup.protection import Protection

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
        *[
            ":name",
            ":smile:",
            "%name%",
            "%user",
            "%<n>.2f",
            "%[1]s",
            "%-I",
            "%L1",
            "%#@n@",
            "%1!s!",
            "$(cat a)",
            "$t(a)",
        ],
        *["@:a.b", "@.lower:a", "__a__", "[[a]]", "[_1]", "{ $n }", "{'@'}", "{0:dd MMM}", "<%= a %>", "[b]", "[/url]"],
        *["<code>a <b>b</b> {</code>", '<p translate="no">a. <p>b</p> c</p>', "<kbd>Esc</kbd>", "[code]a b[/code]"],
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


@pytest.mark.parametrize(
    ("kind", "texts"),
    {
        "option": ["--dry-run", "-v", "--port=80"],
        "path": ["/etc/a.conf", "~/.config/", "../a", "src/a.py", r"C:\Program Files\A\b.exe", r"\\host\share"],
        "identifier": ["A_B", "user_name", "f()", "a.b.run()", "get_x(a, 1)", "a.txt", "*.po", ".env", "R&D", "k=1"],
        "keys": ["Ctrl+S", "Ctrl + Shift + Del", "Alt-F4", "Cmd+,", "⌘S"],
        "name": ["getLevel", "iPhone"],
        "symbol": ["€", "≥", "->", "°C", "m²", "C++", "}", "…"],
    }.items(),
)
def test_a_literal_is_found_whole_and_missed_if_it_changes(kind, texts):
    for text in texts:
        source = f"Then use {text} for it, and stop."
        assert [(each.kind, each.text) for each in PLAIN.literals(source)] == [(kind, text)]
        assert PLAIN.check(source, f"Nutze ({text}).").perfect
        for output in (f"Nutze {text[:-1]}", f"{text} oder {text}"):
            verdict = PLAIN.check(source, output)
            assert verdict.intact and not verdict.perfect


@pytest.mark.parametrize(
    "text",
    [
        "Yes and/or no, e.g. at 10:30 a.m., i.e. 50 km/h (on/off/auto) - the U.S. file(s): it's well-known.",
        "Name und -typ, z.B. ein „Stopp“-Schild; Nutzer:innen, Alt-Text, Command-line, the 1st of 2x4cm.",
        "Drag&Drop, salt & pepper, it &apos;s a t @-@ shirt",
    ],
)
def test_prose_holds_no_literal(text):
    assert PLAIN.spans(text) + PLAIN.literals(text) == []


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("**a** _b c_ ~~d~~ *e* __f g__", "** ** _ _ ~~ ~~ * * __ __"),
        ("[a b][c] and [size=2]d[/size] [note]e[/note]", "[ ][c] [size=2] [/size] [note] [/note]"),
        ("2*3*4, a * b * c, *.a or *.b, *args and **more, a_b_c, file[s]", ""),
        ("Use { to open and } or '{' and '}', not {a b}", "{a b}"),
    ],
)
def test_marks_count_in_pairs_and_stray_braces_hold_prose(text, spans):
    assert " ".join(span.text for span in PLAIN.spans(text)) == spans


def test_the_words_that_a_model_knows_tell_an_accelerator_from_an_identifier():
    known = {"file", "name", "filename", "user"}.__contains__
    texts = ["Open fi_le", "Open file_name", "Open user_id", "Open the fi_le. Now"]
    assert [bool(find_decoration(text, is_word=known)) for text in texts] == [True, False, False, False]


def test_a_term_is_not_found_inside_code_but_may_be_all_of_it():
    protection = Protection(glossary=[("settings", "Optionen"), ("R&D", "F&E")])
    assert protection.check("R&D has /etc/settings", "F&E hat /etc/settings").perfect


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
        ("62, 7", "62,7", (0, 2)),
        ("17, 206", "17 206", (0, 2)),
        ("1.5", "15", (0, 1)),
        ("12", "١٢", (1, 1)),
        ("{0} 5", "{5}", (0, 1)),
    ],
)
def test_numbers_may_change_their_format_but_not_their_digits(source, output, kept):
    assert PLAIN.check(source, output).numbers == kept


@pytest.mark.parametrize(
    ("direction", "source", "output", "kept"),
    [
        ("en de", "2.125", "2125", False),
        ("en de", "2125", "2,125", False),
        ("en de", "1,000.125", "1000125", False),
        ("en fr", "2.125", "2 125", False),
        ("de en", "2,125", "2125", False),
        ("de en", "2.125", "2125", True),
        ("en de", "2,125", "2125", True),
        ("en de", "2125", "2.125", True),
        ("en de", "2.125", "2,125", True),
        ("en de", "9.001", "9.001", True),  # it may be a code
        ("en de", "1,000.125", "1.000,125", True),
    ],
)
def test_three_decimals_are_not_taken_for_thousands(direction, source, output, kept):
    assert Protection(languages=Languages(*direction.split())).check(source, output).perfect == kept


def test_only_quantities_are_localized():
    numbers = ["1,234.5", "0.5", "1.2.3", "1,2", "0,255,127"]
    assert [localized(each, Languages("en", "de")) for each in numbers] == ["1.234,5", "0,5", *numbers[2:]]
    assert localized("1,00,000", Languages("en", "de")) == "100.000"
    assert localized("192.168.100.200", Languages("de", "en")) == "192.168.100.200"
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
