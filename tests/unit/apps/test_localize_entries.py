"""Which entries are filled, from which text, and in which language."""

import json
import random
import re

import polib
import pytest

from nmt import NmtError
from nmt.apps.localization.messages.translating import MessageOutcome
from nmt.apps.localization.po.wrapping import quote
from nmt.base.text import Languages
from nmt.data.corpus.glossary import read_glossary
from tests.catalogues import Folder, entries, needs_gettext, po, unit
from tests.corpora import xliff, xliff2
from tests.scripted import scripted
from tests.support import run

REVIEW = '<target state="needs-review-translation">{}</target>'.format
EMPTY = entries(("Open the valve", ""))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def asked(monkeypatch):
    """The messages that were to be translated. Any with "Bad" in it fails."""
    messages = []

    def translate(_, wanted, __):
        messages.extend(wanted)
        return {
            m: MessageOutcome(None, "it is bad") if "Bad" in m.text else MessageOutcome(f"«{m.text}»", "", -1)
            for m in wanted
        }

    monkeypatch.setattr("nmt.apps.localization.filling.translate_messages", translate)
    return messages


@pytest.mark.parametrize(
    ("files", "output"),
    [
        ({"a.po": po(EMPTY, "ja")}, "a.po"),
        ({"a.po": po(EMPTY, "fr")}, "de.po"),
        ({"a.po": po(EMPTY, "en")}, "a.po"),
        ({"a.po": po(EMPTY)}, "fr.po"),
        ({"a.pot": EMPTY}, "locale/fr/LC_MESSAGES/app.po"),
        ({"a.pot": EMPTY, "out.po": po(EMPTY, "French")}, "out.po"),
        ({"a.xlf": xliff(unit("a", "Open"), target="fr")}, "a.xlf"),
        ({"a.xlf": xliff(unit("a", "Ouvrir"), source="fr")}, "a.xlf"),
        (
            {"a.xlf": xliff2('<unit id="a"><segment><source>A</source></segment></unit>').replace("en-US", "fr")},
            "b.xlf",
        ),
        *[
            ({"en.json": {"a": "Open"}}, name)
            for name in ("fr.json", "fr/app.json", "app_fr.arb", "app.fr-DE.json", "en.json")
        ],
        ({"fr.json": {"a": "Ouvrir"}}, "de.json"),
        (
            {
                "app.json": [
                    f"Veuillez ouvrir la vanne du jardin avant de {verb}." for verb in ("partir", "boire", "dormir")
                ]
            },
            "de.json",
        ),
        ({"a.arb": {"@@locale": "fr", "a": "Ouvrir"}}, "de.arb"),
    ],
)
def test_a_catalogue_in_another_language_is_refused(folder, files, output):
    before = folder.write(files).contents()
    with pytest.raises(NmtError, match="the model"):
        folder.fill(next(iter(files)), output)
    assert folder.contents() == before


@pytest.mark.parametrize(
    "name", ["de_AT.json", "de.mt.json", "locales/de/sms.json", "it/de.json", "run.json", "en-de.json"]
)
def test_a_name_that_only_looks_like_another_language(folder, name):
    assert "«Open»" in folder.write({"en.json": {"a": "Open"}}).fill("en.json", name)


def test_another_script_is_another_language(folder):
    with pytest.raises(NmtError, match="zh_TW"):
        folder.write({"a.pot": EMPTY}).fill("a.pot", "zh_TW.po", target="zh")
    assert "Language: zh_CN" in folder.fill("a.pot", "zh_CN.po", target="zh")


def test_only_the_files_of_an_xliff_that_are_in_the_models_languages(folder):
    french = f'<file original="b" source-language="en" target-language="fr"><body>\n{unit("a", "Shed")}</body></file>'
    text = xliff(unit("a", "Open", "TARGET")).replace("</xliff>", f"{french}</xliff>")
    assert folder.write({"a.xlf": text.replace("TARGET", "")}).fill("a.xlf") == text.replace("TARGET", REVIEW("«Open»"))
    assert re.search("line 3: 'a' .* in fr", folder.warnings)


@pytest.mark.parametrize("names", [("en.po", "de.po"), ("de.po", "de.po"), ("a.pot", "de.po")])
def test_the_source_languages_catalogue_gives_the_text(folder, names):
    empty = entries(("valve.open", ""), ("valve.shut", ""), ("save", ""))
    folder.write(
        {"en.po": po(entries(("valve.open", "Open"), ("valve.shut", ""), ("save", "Save")), "en"), "a.pot": empty}
    )
    found = polib.pofile(folder.write({"de.po": po(empty)} if names[0] == "de.po" else {}).fill(*names))
    assert (found.metadata["Language"], [each.msgstr for each in found]) == ("de", ["«Open»", "", "«Save»"])
    assert re.search("'valve.shut' .* only a key", folder.warnings)


@pytest.mark.parametrize("source", ["en.xlf", "de.xlf"])
def test_the_source_languages_xliff_gives_the_text(folder, source):
    english = unit("1", "valve.open", '<target state="final">Open <x id="1"/></target>', ' approved="yes"')
    folder.write({"en.xlf": xliff(english + unit("2", "valve.shut"), target="en")})
    folder.write({"de.xlf": xliff(unit("1", "valve.open") + unit("2", "valve.shut"))} if source == "de.xlf" else {})
    assert folder.fill(source, "de.xlf") == xliff(
        unit("1", "valve.open", REVIEW('«Open <x id="1"/>»')) + unit("2", "valve.shut")
    )


def test_msgids_that_are_not_in_the_models_source_language(folder):
    french = po(entries(("Open", "Ouvrir"), ("Shut", "Fermer"), ("Wait", "")), "fr")
    folder.write({"fr.po": french, "de.po": po(entries(("Open", ""), ("Shut", ""), ("Wait", "")))})
    assert [each.msgstr for each in polib.pofile(folder.fill("de.po", None, scripted(source="fr")))] == [
        "«Ouvrir»",
        "«Fermer»",
        "",
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"save": "Save", "pet": {"name": "pet.name"}}, {"save": "«Save»"}),
        ({"save": "Save", "empty hint": ""}, {"save": "«Save»", "empty hint": ""}),
        ({"A cat": "", "Dog": "Dog", "pet.name": ""}, {"A cat": "«A cat»", "Dog": "«Dog»"}),
        (
            {"@@locale": "en", "a": "One", "@a": {"description": "D"}, "b": "Bad", "@b": {}},
            {"@@locale": "de", "a": "«One»", "@a": {"description": "D"}},
        ),
        (
            {
                "a": {"message": "One", "description": "D", "placeholders": {"x": {"example": "E"}}},
                "b": {"message": "Bad"},
            },
            {"a": {"message": "«One»", "description": "D", "placeholders": {"x": {"example": "E"}}}},
        ),
        (
            [{"id": "A", "defaultMessage": "One", "description": "D"}],
            [{"id": "A", "defaultMessage": "«One»", "description": "D"}],
        ),
        (
            {"t": "T", "e": {"message": "M", "description": "D"}},
            {"t": "«T»", "e": {"message": "«M»", "description": "«D»"}},
        ),
        ({"a": [{"value": "large", "label": "Large"}]}, {"a": [{"value": "large", "label": "«Large»"}]}),
        ({"en": {"a": "One"}}, {"de": {"a": "«One»"}}),
        ({"a": {"b": "Bad"}, "c": ["One", "Bad"], "d": ["Bad"]}, {"c": ["«One»", None]}),
        (
            {"a": {"brand": "Acme", "b": "B"}, "legal": {"x": "X"}},
            {"a": {"brand": "Acme", "b": "«B»"}, "legal": {"x": "X"}},
        ),
    ],
)
def test_only_the_text_of_json_is_translated(folder, asked, source, expected):
    first = folder.write({"en.json": source}).fill("en.json", "de.json", skipped=("brand", "legal.*"))
    assert json.loads(first) == expected
    assert folder.fill("en.json", "de.json", skipped=("brand", "legal.*")) == first
    assert "translated" not in folder.counts


def test_an_english_catalogue_is_not_filled_with_its_translations_back(folder):
    folder.write({"de.po": po(entries(("Open", "Auf"))), "en.po": po(entries(("Open", "")), "en")})
    with pytest.raises(NmtError, match="its msgids are the English"):
        folder.fill("en.po", None, scripted(source="de", target="en"))


@pytest.mark.parametrize("files", [{}, {"en.json": {}}, {"en.json": {"Dog": "Dog"}}])
def test_json_without_its_source(folder, files):
    folder.write(files)
    assert json.loads(folder.write({"de.json": {"A cat": "", "Dog": "Hund"}}).fill("de.json")) == {
        "A cat": "«A cat»",
        "Dog": "Hund",
    }


def test_json_under_the_key_of_its_language(folder):
    folder.write({"en.json": {"en": {"a": "One", "b": "Two"}}, "de.json": {"de": {"a": "Eins"}}})
    assert json.loads(folder.fill("en.json", "de.json")) == {"de": {"a": "Eins", "b": "«Two»"}}
    with pytest.raises(NmtError, match="several languages"):
        folder.write({"all.json": {"en": {"a": "One"}, "fr": {"a": "Un"}}}).fill("all.json", "out.json")


def test_a_copy_of_the_sources_json_is_no_translation(folder):
    source = {"a": "Save", "b": "Delete device", "c": "Open"}
    folder.write({"en.json": source, "de.json": source}).fill("en.json", "de.json")
    assert folder.counts == {"unreviewed": 3}
    assert json.loads(folder.fill("en.json", "de.json", redo=True)) == {key: f"«{source[key]}»" for key in source}


def test_what_asks_for_a_name_or_a_code_stays_empty(folder):
    body = entries(("translator-credits", ""), ("ltr", ""), ("en", ""), ("Open", ""))
    folder.write({"de.po": po(body + '\nmsgctxt "NAME OF TRANSLATORS"\nmsgid "Your names"\nmsgstr ""\n')})
    assert [each.msgstr for each in polib.pofile(folder.fill("de.po"))] == ["", "", "", "«Open»", ""]


def test_a_stub_or_a_suggestion_in_xliff_is_nobodys_translation(folder):
    rest = unit("2", "Shut", '<target state-qualifier="mt-suggestion">Zu</target>')
    rest += unit("3", "Wait", "<target>Warten</target>")
    folder.write({"de.xlf": xliff(unit("1", "Open", "<target>__Open</target>") + rest)})
    assert read_glossary(folder.root / "de.xlf", Languages("en", "de")) == [("Wait", "Warten")]
    assert folder.fill("de.xlf") == xliff(unit("1", "Open", REVIEW("«Open»")) + rest)
    assert read_glossary(folder.root / "de.xlf", Languages("en", "de")) == [("Wait", "Warten")]


def test_a_comment_in_an_empty_target_stays(folder):
    folder.write({"de.xlf": xliff(unit("1", "Open", "<target><!-- Ask --></target>"))})
    assert folder.fill("de.xlf") == xliff(unit("1", "Open", REVIEW("<!-- Ask -->«Open»")))


def test_json_keys_without_their_text(folder):
    with pytest.raises(NmtError, match="has keys, but not their text"):
        folder.write({"de.json": {"cat": "", "dog": "Hund"}}).fill("de.json")


def test_records_fill_a_flat_output(folder):
    folder.write(
        {"en.json": {"a": {"defaultMessage": "One"}, "b": {"defaultMessage": "Two"}}, "de.json": {"a": "Eins"}}
    )
    assert json.loads(folder.fill("en.json", "de.json")) == {"a": "Eins", "b": "«Two»"}


def test_a_machines_json_text_does_not_outlive_its_source(folder, asked):
    folder.write({"en.json": {"a": {"message": "One", "description": "D"}}}).fill("en.json", "de.json")
    assert folder.write({"en.json": {"a": {"message": "Bad", "description": "D"}}}).fill("en.json", "de.json") == "{}"


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("de", {"n_one": "One", "n_other": "{{count}}"}, {"n_one": "One", "n_other": "{{count}}"}),
        ("ja", {"n_zero": "No", "n_one": "One", "n_other": "{{count}}"}, {"n_zero": "No", "n_other": "{{count}}"}),
        (
            "ru",
            {"n_one": "One", "n_other": "{{count}}"},
            {f"n_{form}": "{{count}}" for form in ("one", "few", "many", "other")},
        ),
        (
            "ru",
            {"one": "%{n} a", "other": "%{n} b"},
            {"one": "%{n} a"} | dict.fromkeys(["few", "many", "other"], "%{n} b"),
        ),
        (
            "fr",
            {f"n_ordinal_{form}": "{{count}} " + form for form in ("one", "two", "few", "other")},
            {f"n_ordinal_{form}": "{{count}} " + form for form in ("one", "other")},
        ),
        ("de", older := {"n": "One", "n_plural": "{{count}}"}, older),
        ("ja", older, {"n_0": "{{count}}"}),
        ("pl", older, {"n_0": "One", "n_1": "{{count}}", "n_2": "{{count}}"}),
        ("ru", older, {"n_0": "{{count}}", "n_1": "{{count}}", "n_2": "{{count}}"}),
        ("ru", plain := {"step_one": "A", "step_two": "B", "step_other": "C", "sex_other": "D"}, plain),
    ],
)
def test_json_plurals_get_the_targets_forms(folder, asked, target, source, expected):
    found = json.loads(folder.write({"en.json": source}).fill("en.json", "out.json", target=target))
    assert found == {key: f"«{text}»" for key, text in expected.items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pot", '#. A note\n#, max-length:8\nmsgid "Set"\nmsgstr ""\n\n#, read-only\nmsgid "Acme"\nmsgstr ""\n'),
        ("a.pot", '#. A note, max. 8 characters\nmsgid "Set"\nmsgstr ""\n'),
        (
            "a.xlf",
            xliff(
                unit("a", "Set", "<note>A note</note>", ' maxwidth="8" size-unit="char"')
                + unit("b", "Acme", '<target state="final"/>')
            ),
        ),
        (
            "a.xlf",
            xliff2(
                '<unit id="a" slr:sizeRestriction="2,8"><notes><note>A note</note></notes>'
                "<segment><source>Set</source></segment></unit>"
            ),
        ),
        ("a.json", {"a": {"string": "Set", "developer_comment": "A note", "character_limit": 8}}),
        ("a.arb", {"a": "Set", "@a": {"description": "A note", "maxLength": 8}}),
    ],
)
def test_limits_and_notes_reach_the_message_and_locked_entries_do_not(folder, asked, name, content):
    folder.write({name: content}).fill(name, f"de-{name}")
    assert [(each.text, each.limit, "A note" in each.hint) for each in asked] == [("Set", 8, True)]


def test_a_new_po_file_gets_its_header_even_if_nothing_can_be_filled(folder, asked):
    assert folder.write({"a.pot": entries(("Bad", ""))}).fill("a.pot", "de.po") == po(entries(("Bad", "")))


def test_a_limit_in_bytes(folder, asked):
    text = xliff(unit("a", "Set", "", ' maxbytes="6"'))
    assert folder.write({"de.xlf": text}).fill("de.xlf") == text
    assert "limit of 6 bytes" in folder.warnings


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ({"a.pot": entries(("One\\ntwo", ""), ("Bad", ""))}, 'msgid "Bad"'),
        (
            {"a.xlf": xliff("\n".join(unit(text, text).replace("<source", "\n<source") for text in ("One", "Bad")))},
            'id="Bad"',
        ),
        ({"a.json": {"a": "One", "b": "Bad", "c": "Two"}, "out-a.json": {"z": "", "a": "", "b": ""}}, '"b"'),
    ],
)
def test_an_entry_that_fails_is_named_with_its_line_in_the_output(folder, asked, files, sign):
    name = next(iter(files))
    lines = folder.write(files).fill(name, f"out-{name}").splitlines()
    assert sign in lines[int(re.search(r", line (\d+): .* as it is bad", folder.warnings)[1]) - 1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", ("«A»", "«B»")),
        ('<target><mrk mtype="seg" mid="1"/> <mrk mtype="seg" mid="2"></mrk></target>', ("«A»", "«B»")),
        ('<target><mrk mtype="seg" mid="1">Hand</mrk> <mrk mtype="seg" mid="2"/></target>', ("Hand", "«B»")),
    ],
)
def test_the_sentences_of_a_seg_source(folder, asked, before, after):
    marked = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    cut = f"<seg-source>{marked('A', 'B')}</seg-source>"
    folder.write({"de.xlf": xliff(unit("a", "A B", cut + before))})
    assert folder.fill("de.xlf") == xliff(unit("a", "A B", cut + REVIEW(marked(*after))))


@pytest.mark.parametrize(
    ("state", "target", "status"),
    [
        ("", "Open", "filled"),
        ("", "Auf", "translated"),
        (' state="initial"', "Auf", "unreviewed"),
        (' state="final"', "Open", "translated"),
    ],
)
def test_the_states_of_xliff_2(folder, state, target, status):
    segment = f"<segment{state}><source>Open</source><target>{target}</target></segment>"
    folder.write({"de.xlf": xliff2(f'<unit id="a">{segment}</unit>')}).fill("de.xlf")
    assert folder.counts == {status: 1}


@needs_gettext
def test_lines_are_wrapped_as_msgcat_wraps_them(folder):
    chance = random.Random(0)
    words = [
        "a",
        "größer",
        "Donaudampfschiff",
        "E-Mail",
        "und/oder",
        "(so)",
        "„so“",
        '"so"',
        "1,5",
        "50 €",
        "Ende.",
        "?",
        "…",
    ]
    words += [
        "\n",
        "\t",
        " ",
        "<b>",
        "{name}",
        "%s",
        "% d",
        "C:\\x",
        "—",
        "中文，没有空格。",
        "日本語です",
        "слово",
        "x" * 80,
    ]
    blocks = []
    for number in range(300):
        text, flag = (
            " ".join(chance.choices(words, k=chance.randint(1, 30))),
            chance.choice(["", "c-format", "no-wrap"]),
        )
        msgid = f'#, {flag}\nmsgid "{number}"' if flag else f'msgid "{number}"'
        blocks.append(msgid + "\n" + quote("msgstr", text, "\n", [flag]) + "\n")
    folder.write({"de.po": (text := po("\n".join(blocks)))})
    assert run("msgcat", folder.root / "de.po").stdout.split("\n\n") == text.split("\n\n")


@needs_gettext
@pytest.mark.parametrize("target", ["de", "ru"])
def test_the_next_msgmerge_changes_nothing(folder, target):
    code = [f'_("{"A long text, " * n}and its end");' for n in range(0, 12, 2)] + ['ngettext("%d cat", "%d cats", n);']
    for lines in (code[::2], code):
        folder.write({"a.c": "\n".join(lines)})
        run("xgettext", "-k_", "--no-location", "-o", "a.pot", "a.c", cwd=folder.root)
        folder.write({"a.pot": re.sub(r'"POT-Creation.*\n', "", folder.text("a.pot"))})
        filled = folder.fill("a.pot", "out.po", target=target)
        assert run("msgmerge", "-q", "out.po", "a.pot", cwd=folder.root).stdout == filled
