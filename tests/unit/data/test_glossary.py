"""Reading a glossary, and finding its terms."""

from pathlib import Path

import pytest

from nmt.base import layout
from nmt.base.records import SystemRecord
from nmt.base.text import Languages, ParallelText
from nmt.console.errors import NmtError
from nmt.data.corpus.formats.xliff import REVIEW
from nmt.data.corpus.glossary import glossary_for_model, read_glossary
from nmt.pipeline.synthetic import read_synthesis
from nmt.translation.protection.markup.terms import Terms
from tests.corpora import as_po, read, save, xliff, xliff2
from tests.support import set_params

EN_DE = Languages("en", "de")
GATE, HEN = ("gate", "Tor"), ("hen", "Huhn")


@pytest.fixture
def glossary(tmp_path):
    return lambda text, name="terms.csv": read_glossary(save(tmp_path, {name: text}) / name, EN_DE)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("German;German 2;English\n Tor ;Pforte;gate\n;Huhn;hen\n;;plant\n", [GATE, HEN]),
        ("gate,Tor\nhen,Huhn", [GATE, HEN]),
        ("Term,Translation\ngate,Tor\n", [GATE]),
        ("source,Quelle\nterm,Begriff\n", [("source", "Quelle"), ("term", "Begriff")]),
        ("source,target\n", []),
        ("\ufeffsource;target\r\n;\r\n", []),
        ('"gate","Tor","EN","DE"\n"gate","porte","EN","FR"\n', [GATE]),
        ("gate,porte,en,fr\n" * 300 + "gate,Tor,en-US,de\n", [GATE]),
        ("app,Werkzeug,EN,DE\nhub,Nabe,EN,DE\n", [("app", "Werkzeug"), ("hub", "Nabe")]),
        ("it,es,EN,DE\n", [("it", "es")]),
        ("Pforte,gate,DE,EN\ngate,Tor,EN,DE\n", [GATE]),
        ("Tor,gate,DE,EN\n", [GATE]),
        ("source,target,source_lang,target_lang\ngate,porte,EN,FR\ngate,Tor,EN,DE\n", [GATE]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_glossary_is_any_table(glossary, text, terms):
    assert glossary(text) == terms


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("en,fr\n", r"not en and de\.$"),
        ("en,de\ngate,\n,Huhn\n", "yields no term"),
        ("en,de,fr\ngate,,porte\n", "yields no term"),
        ("gate,Tor,EN,DE\nhen,Huhn\n", "yields no term"),
        ("gate,porte,EN,FR\nhen,poule,EN,FR\n", "none is en → de"),
    ],
)
def test_rows_that_yield_no_term_are_an_error(glossary, text, cause):
    with pytest.raises(NmtError, match=cause):
        glossary(text)


def test_our_unreviewed_output_is_no_translation(glossary):
    one, two = (" ".join(f'{name}="{value}"' for name, value in REVIEW[version].items()) for version in (1, 2))
    old = "<trans-unit><source>{}</source><target {}>{}</target></trans-unit>".format
    new = "<unit><segment {1}><source>{0}</source><target>{2}</target></segment></unit>".format
    files = {
        "de.po": as_po([GATE, HEN]).replace('msgid "hen"', '#, fuzzy, c-format\nmsgid "hen"'),
        "a.xlf": xliff(old("gate", "", "Tor") + old("hen", one, "Huhn")),
        "b.xlf": xliff2(new("gate", two.replace('"translated"', '"final"'), "Tor") + new("hen", two, "Huhn")),
    }
    for name, text in files.items():
        assert read({name: text}) == [GATE, ("hen", "")]
        assert glossary(text, name) == [GATE]


def test_a_term_has_no_formatting(glossary):
    unit = '<trans-unit><source><g id="1">gate</g></source><target><g id="1">Tor</g></target></trans-unit>'
    assert glossary(xliff(unit), "a.xlf") == [GATE]


@pytest.mark.parametrize("header", ["source,target\n", "en,de\n", ""])
def test_a_reverse_model_and_teacher_get_an_experiments_terms_reversed(empty_experiment, header):
    ParallelText.create(layout.CLEAN, EN_DE)
    set_params({"synthetic.back": {"by": "plain", "text": "train", "glossary": "data/glossary.csv"}})
    for languages, step in ((EN_DE, 1), (EN_DE.reversed(), -1)):
        record = SystemRecord(kind="model", languages=languages, settings={}, trained_on=[])
        record.write(layout.system_record("plain"))
        for pair in (GATE, HEN):
            save(Path(), {layout.GLOSSARY: header + ",".join(pair)})
            assert glossary_for_model(layout.GLOSSARY, languages) == [pair[::step]]
            assert read_synthesis("back").decoding.terms_for(languages) == [pair[::step]]


@pytest.mark.parametrize(
    ("language", "term", "plurals", "others"),
    [
        ("en", "password", "passwords, Passwords, PASSWORDS", "passworded, passwordless"),
        ("en-GB", "entry", "entries", "entrie"),
        ("en", "box", "boxes", "boxed, boxer"),
        ("en", "plan", "plans", "planes, planning"),
        ("en", "Child", "Children", "children"),
        ("en", "ID", "IDs", "ids"),
        ("en", "it", "it", "its"),
        ("en", "new", "new", "news"),
        ("en", "safe", "safes", "saves"),
        ("en", "discus", "discuses", "discuss"),
        ("en", "user group", "user groups", "users group"),
        ("en", "line of code", "lines of code", "lines, lined of code"),
        ("src", "file", "files", "filed"),
        ("de", "Passwort", "Passwörter, Passwörtern, Passworte", "Passwortfeld"),
        ("de", "Druck", "Drucke", "Drucker"),
        ("de", "Konto", "Konten", "Kontor"),
        ("de", "Apfel", "Äpfel", "Apfelsine"),
        ("fr", "carte bancaire", "cartes bancaires", "cartes"),
        ("fr", "journal", "journaux", "journalier"),
        ("es", "sesión", "sesiones", "sesionar"),
        ("it", "utente", "utenti", "utentes"),
        ("nb", "fil", "filer", "film"),
        ("ru", "пароль", "пароли, паролей", "парольный"),
        ("vi", "ban", "ban", "bans"),
    ],
)
def test_a_term_matches_its_plurals_and_no_other_word(language, term, plurals, others):
    terms = Terms([(term, "x")], Languages(language, "ja"))
    assert [span.text for span, _ in terms.find(f"{plurals}, {others}")] == plurals.split(", ")


def test_a_plural_may_have_a_translation_of_its_own():
    terms = Terms([("Setting", "Einstellung"), ("settings", "Optionen")], EN_DE)
    assert [target for _, target in terms.find("Settings, Setting")] == ["Optionen", "Einstellung"]


@pytest.mark.parametrize(
    ("language", "target", "output", "met"),
    [
        ("de", "Konto", "Konten, Kontos, Bankkonto", 2),
        ("de", "Haus", "Die HÄUSER", 1),
        ("fr", "mot de passe", "les mots de passe, les mots", 1),
        ("en", "entry", "entries, entrance", 1),
    ],
)
def test_a_translation_counts_in_the_plural(language, target, output, met):
    assert Terms([], Languages("ja", language)).count_met([target] * 3, output) == met


@pytest.mark.parametrize(("title", "end"), [("sep=,\n", ""), ("Our terms,,,\n,,,\nDate:,May\n", ""), ("", ",")])
def test_rows_that_name_their_languages_as_a_spreadsheet_saves_them(tmp_path, title, end):
    (path := tmp_path / "terms.csv").write_text(f"{title}password,Losung,EN,DE{end}\nhub,Nabe,EN,DE{end}\n")
    assert read_glossary(path, Languages("en", "de")) == [("password", "Losung"), ("hub", "Nabe")]


def test_a_row_that_names_its_languages_is_no_header(tmp_path):
    (path := tmp_path / "terms.csv").write_text("password,Losung,EN,DE\nhub,Nabe,EN,DE\napp,Werkzeug,EN.,DE\n")
    with pytest.raises(NmtError, match="its rows name their languages"):
        read_glossary(path, Languages("en", "de"))
