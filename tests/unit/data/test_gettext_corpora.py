"""PO files, alone and in trees."""

import gettext
import io

import polib
import pytest

from nmt.console.errors import NmtError
from nmt.data.corpus.formats.plurals import PluralForms
from tests.corpora import as_po, read

TEXTS = {
    "en": ["Water the plants", "Close the gate", "Feed the hens"],
    "de": ["Pflanzen gießen", "Tor schließen", "Hühner füttern"],
    "fr": ["Arroser les plantes", "Fermer le portail", "Nourrir les poules"],
    "keys": ["farm.water", "FARM_GATE", "farmHens"],
    "blank": ["", "", ""],
}


def pairs(source, target):
    return list(zip(TEXTS[source], TEXTS[target], strict=True))


@pytest.mark.parametrize("path", ["{}/LC_MESSAGES/app.po", "locales/{}.po", "app.{}.po", "{}/app.po"])
@pytest.mark.parametrize(("msgids", "own"), [("en", "en"), ("en", "blank"), ("en", None), ("keys", None), ("de", "de")])
@pytest.mark.parametrize("headers", [True, False])
def test_a_tree_gives_any_two_of_its_languages(path, msgids, own, headers):
    contents = {code: own if code == msgids else code for code in ("en", "de", "fr")}
    files = {path.format(code): as_po(pairs(msgids, text), code * headers) for code, text in contents.items() if text}
    for source, target in (("en", "de"), ("de", "en"), ("fr", "de")):
        assert read(files, source=source, target=target) == pairs(source, target)


def test_catalogues_are_joined_on_msgid_and_context_and_no_key_is_text():
    entry = 'msgctxt "{}"\nmsgid "{}"\nmsgstr "{}"\n\n'.format
    english = entry("a", "x.y", "Open") + entry("b", "x.y", "Opened") + entry("a", "x.z", "")
    german = entry("a", "x.z", "Zu") + entry("b", "x.y", "Offen") + entry("a", "x.y", "Öffnen")
    assert read({"en.po": english, "de.po": german}) == [("", "Zu"), ("Opened", "Offen"), ("Open", "Öffnen")]


def test_a_key_that_stands_for_a_missing_translation_is_blank():
    english = [*pairs("keys", "en")[:2], ("farmHens", "farmHens")]
    assert read({"en.po": as_po(english, "en"), "de.po": as_po(pairs("keys", "de"))})[2] == ("", "Hühner füttern")


def test_msgids_never_pass_for_a_language_that_is_missing(capsys):
    tree = {
        "a/fr.po": as_po(pairs("en", "fr"), "fr"),
        "a/es.po": as_po([], "es"),
        "a/en.po": as_po(pairs("en", "en"), "en"),
    }
    for source in ("en", "fr"):
        with pytest.raises(NmtError, match="no training file"):
            read(tree, source=source)
    assert "in other languages (es, fr)" in capsys.readouterr().err
    assert read(tree | {"a/de.po": as_po(pairs("en", "blank"))}, source="fr") == pairs("fr", "blank")


def test_a_catalogue_alone_is_read_in_the_direction_of_its_language():
    assert read({"x.po": as_po(pairs("fr", "de"))}, source="fr") == pairs("fr", "de")
    assert read({"en-de.po": as_po(pairs("en", "de") * 2, "")}) == pairs("en", "de") * 2
    assert read({"x.po": as_po(pairs("de", "en"), "en")}) == pairs("en", "de")
    files = {"de.po": as_po(pairs("fr", "de")), "es.po": as_po([], "es")}
    assert read(files, source="fr", msgid_language="fr") == pairs("fr", "de")


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("sr", "sr"),
        ("sr-Latn", "sr@latin"),
        ("sr@latin", "sr@latin"),
        ("ca-valencia", "ca@valencia"),
        ("ca", "ca"),
        ("zh-Hans", "zh_CN"),
        ("pt", "pt"),
        ("pt-BR", "pt_BR"),
    ],
)
def test_the_closest_variety_is_taken_throughout(target, expected):
    codes = ["sr", "sr@latin", "ca", "ca@valencia", "zh_CN", "zh_TW", "pt", "pt_BR"]
    files = {f"{code}/app.po": as_po([("Hi", code)], code) for code in codes}
    files["pt_BR/more.po"] = as_po([("Hi", "pt_BR")], "pt_BR")
    assert set(read(files, target=target)) == {("Hi", expected)}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"de.po": as_po(pairs("keys", "de"))}, r"de\.po has keys for msgids, such as 'farm\.water'"),
        ({"fr.po": as_po(pairs("en", "fr"), "de")}, "fr by its path, but de by its Language header"),
        ({"de.po": as_po(pairs("en", "de")).replace("\n", "\r")}, "CR alone"),
        ({"de.po": 'msgid "cut"\nmsgstr "abgeschn'}, "line 2: .*a quote is missing"),
        ({"de.po": 'msgid "a"\nmsgstr "b"\n\nmsgid "cut"\n'}, "line 4: .*no msgstr"),
        ({"de.po": 'msgid "oil"\nmsgstr "\\366l"'}, "line 2: .*not utf-8"),
        ({"fr.po": as_po(pairs("en", "fr"), "")}, "no training file"),
        ({f"{code}.po": as_po([], code) for code in ("de_AT", "de_CH")}, "could each be 'de'"),
    ],
)
def test_a_doubtful_catalogue_is_refused(files, message):
    with pytest.raises(NmtError, match=message):
        read(files)


def test_a_path_that_only_looks_like_a_language_yields_to_the_header():
    assert read({"it/app.po": as_po(pairs("en", "de"), "de")}) == pairs("en", "de")


def test_of_two_catalogues_with_one_header_the_closer_path_is_taken():
    files = {f"{code}/app.po": as_po([("Hi", code)], "pt_BR") for code in ("pt", "pt_BR")}
    assert read(files, target="pt-BR") == [("Hi", "pt_BR")]


def plural_entry(count, rule):
    header = f'msgid ""\nmsgstr "Plural-Forms: nplurals={count}; "\n"plural={rule};\\n"\n\n' if rule else ""
    return header + 'msgid "file"\nmsgid_plural "files"\n' + "".join(f'msgstr[{n}] "form {n}"\n' for n in range(count))


@pytest.mark.parametrize(
    ("target", "count", "rule", "several"),
    [
        ("ar", 6, "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5", 5),
        ("cy", 4, "(n==1) ? 0 : (n==2) ? 1 : (n != 8 && n != 11) ? 2 : 3", 5),
        ("cy", 6, "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n==3 ? 3 : n==6 ? 4 : 5", 5),
        ("ja", 1, "0", 5),
        ("cs", 3, "(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2", 3),
        ("fr", 2, "n > 1", 5),
    ],
)
def test_plurals_are_those_that_gettext_gives(target, count, rule, several):
    text = plural_entry(count, rule)
    compiled = gettext.GNUTranslations(io.BytesIO(polib.pofile(text).to_binary()))
    expected = [("file", compiled.ngettext("file", "files", 1)), ("files", compiled.ngettext("file", "files", several))]
    assert read({"x.po": text}, target=target) == expected
    if target != "cy":
        assert read({"x.po": plural_entry(count, None)}, target=target) == expected


@pytest.mark.parametrize(
    "header", ["nplurals=2; plural=n;", "nplurals=2; plural=1/0;", "nplurals=2; plural=exit();", "2"]
)
def test_a_broken_plural_rule_is_refused(header):
    with pytest.raises(NmtError, match="Plural-Forms"):
        PluralForms.parse(header)


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_escapes_spell_bytes_and_any_other_backslash_is_text(encoding):
    octal = "".join(f"\\{byte:o}" for byte in "ö".encode(encoding))
    text = as_po([]).replace("UTF-8", encoding) + rf'msgid "\x41\101 \"C:\Users\\new\"" msgstr "{octal}l"'
    assert read({"x.po": text}) == [(r'AA "C:\Users\new"', "öl")]


def test_comments_as_gettext_accepts_them():
    text = 'domain "x"\n#comment\n#.note\n#:a.c:1\nmsgid"a"\nmsgstr "b"\n\n'
    text += '#,fuzzy\n#~\n#|msgid "x"\nmsgid "c"\nmsgstr "d"\n\n'
    text += '#, fuzzy\n#~| msgid "o"\n#~msgid "old"\n#~ msgstr "alt"\n#~\n\n  msgid "e"\nmsgstr\n"f"\n#~\n# end\n'
    assert read({"x.po": text}) == [("a", "b"), ("c", ""), ("e", "f")]
