import json
import os
import shutil
from xml.etree import ElementTree

import polib
import pytest

from nmt import NmtError
from nmt.apps.localization.catalogue import Status
from nmt.apps.localization.filling import localize
from tests.corpora import as_po, as_xliff, as_xliff2, read, xliff
from tests.scripted import scripted
from tests.support import run

HEADER = r"""# A comment
msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
"""
PLURAL = """
#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""
PO = r"""msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"

#. kept as it is
msgid   "Old"
msgstr "A"
  "lt"

#, fuzzy
msgid "Doubt"
msgstr "Zweifel"

#, python-format
#~ msgid "Gone"
#~ msgstr ""

#: a.py:1
FUZZY#| msgid "Before"
msgctxt "menu"
msgid " Say \"é\"\tnow\n"
"\n  and\\ "
msgstr TEXT
"""


@pytest.fixture
def fill(tmp_path):
    def call(name, content, target="de", existing=None, encoding="utf-8"):
        source, output = tmp_path / name, tmp_path / f"out-{name}"
        source.write_bytes(content.encode(encoding))
        if existing:
            output.write_text(existing)
        call.outcome = localize(scripted(target=target), source, output)
        return output.read_bytes().decode(encoding)

    return call


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\n", "latin-1")])
def test_a_po_file_changes_only_where_it_is_filled(fill, newline, encoding):
    template = PO.replace("UTF-8", "ISO-8859-1") if encoding == "latin-1" else PO
    before = template.replace("FUZZY", "").replace("TEXT", '""')
    text = '""\n" «Say \\"é\\"»\\t«now»\\n"\n"\\n"\n"  «and\\\\» "'
    after = template.replace("FUZZY", "#, fuzzy\n").replace("TEXT", text)
    assert fill("a.po", before.replace("\n", newline), encoding=encoding) == after.replace("\n", newline)
    assert (len(fill.outcome.filled), fill.outcome.others) == (1, {Status.TRANSLATED: 1, Status.UNREVIEWED: 1})


@pytest.mark.parametrize(
    ("target", "forms"),
    [("de", ["«One file»", "«%d files»"]), ("ja", ["«%d files»"]), ("ru", ["«%d files»"] * 3)],
)
def test_a_template_gets_the_languages_plural_forms(fill, target, forms):
    catalogue = polib.pofile(fill("a.pot", HEADER + PLURAL, target))
    assert (list(catalogue[0].msgstr_plural.values()), catalogue[0].flags) == (forms, ["fuzzy", "c-format"])
    assert catalogue.metadata["Plural-Forms"].startswith(f"nplurals={len(forms)};")
    assert (catalogue.metadata["Language"], catalogue.metadata["Content-Type"][-5:]) == (target, "UTF-8")


def test_a_catalogues_own_rule_and_its_finished_forms_stay(fill):
    header = HEADER.replace("INTEGER", "3").replace("EXPRESSION", "n==1 ? 0 : n==2 ? 1 : 2") + '"Language: ga\\n"\n'
    [entry] = polib.pofile(fill("a.po", header + PLURAL.replace('[1] ""', '[1] "%d eile"'), "ga"))
    assert entry.msgstr_plural == {0: "«One file»", 1: "%d eile", 2: "«%d files»"}


@pytest.mark.skipif(not (shutil.which("msgfmt") or os.environ.get("NMT_REQUIRE_GETTEXT")), reason="needs gettext")
def test_msgfmt_accepts_what_the_command_writes(nmt, trained, tmp_path):
    messages = {
        "c": ["the %s sees %5.2f dogs\\n", "100% done by the %lu cats", "\\nthe cat <a href='%s'>sees</a> %d%%"],
        "python": ["the %(cat)s sees `%(dog)r`. A dog likes %(cat)s."],
        "python-brace": ["the {{ cat sees {0} and {dog!r} }}"],
    }
    entries = [f'\n#, {kind}-format\nmsgid "{text}"\nmsgstr ""\n' for kind in messages for text in messages[kind]]
    (source := tmp_path / "a.pot").write_text(HEADER + PLURAL + "".join(entries))
    result = nmt("localize", trained / "models/stacked", "--input", source, "--output", tmp_path / "de.po")
    assert "6 entries filled, 0 already translated." in result.out
    scores = [float(line.split()[0]) for line in result.out.splitlines()[2:]]
    assert scores == sorted(scores) != []
    run("msgfmt", "--check-format", "--use-fuzzy", "-o", tmp_path / "de.mo", tmp_path / "de.po")
    assert all("% d" in each.msgstr for each in polib.pofile(tmp_path / "de.po") if "% d" in each.msgid)


@pytest.mark.parametrize(
    ("name", "save", "mark"),
    [
        ("a.po", as_po, "#, fuzzy\n"),
        ("a.xlf", as_xliff, ' state="needs-review-translation"'),
        ("a.xlf", as_xliff2, ' subState="nmt:needs-review"'),
    ],
)
def test_what_is_filled_is_a_corpus_only_once_it_is_reviewed(fill, name, save, mark):
    source = 'Say "größe" & C:\\new'
    filled = fill(name, save([("Cat", "Katze"), (source, "")]))
    assert read({name: filled}) == [("Cat", "Katze"), (source, "")]
    assert read({name: filled.replace(mark, "")}) == [("Cat", "Katze"), (source, f"«{source}»")]


def test_a_gettext_header_in_xliff_is_no_text(fill):
    header = '<trans-unit restype="x-gettext-domain-header"><source>Language: de</source></trans-unit>'
    assert fill("a.xlf", xliff(header)) == xliff(header)


@pytest.mark.parametrize(("name", "save"), [("a.po", as_po), ("a.xlf", as_xliff)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_declared_utf_16_is_believed_only_where_it_is_true(fill, name, save, encoding):
    assert "«größe»" in fill(name, save([("größe", "")]).replace("UTF-8", "UTF-16"), encoding=encoding)


def test_a_charset_that_cannot_hold_the_translations_becomes_utf_8(fill):
    filled = fill("a.po", as_po([("Cat", "")]).replace("charset=UTF-8", 'char"\n"set=ASCII'))
    assert (polib.pofile(filled).encoding, polib.pofile(filled)[0].msgstr) == ("UTF-8", "«Cat»")


def test_a_catalogue_with_nothing_to_fill_is_left_as_it_is(fill):
    done = f'{HEADER}\nmsgid "Cat"\nmsgstr "Katze"\n'
    assert fill("a.po", done) == done


def test_json_keeps_its_layout_and_all_that_is_no_text(fill):
    text = '{\n\t"a": {"b" : "One\\n", "n": 1.50, "e": ""},\n\t"l": ["Two {x}", null], "@a": {"c": "Note"}\n}'
    assert fill("a.json", text) == text.replace("One", "«One»").replace("Two {x}", "«Two {x}»")


def test_json_adds_to_the_translations_so_far(fill):
    source = {"a": {"b": "One", "c": "Two", "d": "Three"}, "e": {"f": "Four"}, "g": {"h": "Five"}}
    existing = {"old": "Alt", "a": {"d": "Drei", "b": ""}, "g": {}}
    expected = {
        "old": "Alt",
        "a": {"d": "Drei", "b": "«One»", "c": "«Two»"},
        "e": {"f": "«Four»"},
        "g": {"h": "«Five»"},
    }
    found = fill("a.json", json.dumps(source, indent=2), existing=json.dumps(existing, indent=2))
    assert found == json.dumps(expected, indent=2, ensure_ascii=False)


def test_json_with_plurals(fill):
    found = json.loads(fill("b.json", '{"n_one": "{{n}} cat", "n_other": "{{n}} cats"}', "pl"))
    assert found == {"n_one": "«{{n}} cat»"} | dict.fromkeys(["n_few", "n_many", "n_other"], "«{{n}} cats»")


XLIFF_1 = """<?xml version="1.0" encoding="ENCODING"?>
<xliff version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en"LANGUAGE><body>
  <!-- é <source>no</source> -->
  <trans-unit id="1">
    <source>A <g id="1">b</g> <ph id="2">&lt;c&gt;</ph> &amp; <![CDATA[<i>d</i>]]></source>FIRST
    <alt-trans><target>Other</target></alt-trans>
  </trans-unit>
  <trans-unit id="2"><source>Two</source>SECOND</trans-unit>
  <trans-unit id="3"><source>Three</source><target>Drei</target></trans-unit>
  <trans-unit id="4"><source>Four</source>FOURTH</trans-unit>
  <group translate="no"><trans-unit id="5"><source>Five</source></trans-unit></group>
</body></file></xliff>
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_xliff_1(fill, encoding):
    def document(*parts):
        text = XLIFF_1.replace("ENCODING", encoding)
        for name, part in zip(("LANGUAGE", "FIRST", "SECOND", "FOURTH"), parts, strict=True):
            text = text.replace(name, part)
        return text

    state = 'state="needs-review-translation"'
    inline = '«A <g id="1">b</g> <ph id="2">&lt;c&gt;</ph> &amp; &lt;i&gt;d&lt;/i&gt;»'
    before = document("", "", '<target xml:lang="de" />', "<target state='new'>Four</target>")
    assert fill("a.xlf", before, encoding=encoding) == document(
        ' target-language="de"',
        f"\n    <target {state}>{inline}</target>",
        f'<target xml:lang="de" {state}>«Two»</target>',
        f"<target {state}>«Four»</target>",
    )


def test_xliff_2(fill):
    found = fill(
        "a.xliff",
        '<x:xliff xmlns:x="urn:x" version="2.0" srcLang="en"><x:file><x:unit id="u"><x:segment state="initial">'
        '<x:source>A <x:pc id="1">b</x:pc> <x:ph id="2"/></x:source></x:segment>'
        "<x:ignorable><x:source>c</x:source></x:ignorable></x:unit></x:file></x:xliff>",
    )
    root = ElementTree.fromstring(found)
    [target], [segment] = root.iter("{urn:x}target"), root.iter("{urn:x}segment")
    assert ("".join(target.itertext()), [each.get("id") for each in target]) == ("«A b »", ["1", "2"])
    assert (root.get("trgLang"), segment.attrib) == ("de", {"state": "translated", "subState": "nmt:needs-review"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "cat", "must end in"),
        ("a.po", 'msgid "a"\nmsgstr "b\n', "line 2"),
        ("a.po", 'msgid "a"\n', "no msgstr"),
        ("a.po", 'msgid "a"\rmsgstr ""\r', "CR alone"),
        ("a.json", '{"a": }', "not a JSON catalogue"),
        ("a.json", "[" * 100_000, "not a JSON catalogue"),
        ("a.xlf", "<xliff>", "not well-formed"),
        ("a.xlf", "<html/>", "not XLIFF"),
        ("a.xlf", '<!DOCTYPE x [<!ENTITY a "b">]><xliff/>', "entities"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_nothing_is_written(fill, tmp_path, name, content, message):
    with pytest.raises(NmtError, match=message):
        fill(name, content)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_it_ends_with_the_entries_that_the_model_was_least_sure_of(nmt, tmp_path, monkeypatch):
    monkeypatch.setattr("nmt.cli.options.load", lambda *_: scripted())  # the longer its output, the less sure
    entries = 'msgid "Short"\nmsgstr ""\n' + PLURAL.replace("%d files", "%d of the very many files")
    (source := tmp_path / "a.pot").write_text(f'{HEADER}\n{entries}\nmsgid "A longer one"\nmsgstr ""\n')
    count, _, *listed = nmt("localize", "model", "--input", source, "--output", tmp_path / "de.po").out.splitlines()
    assert "3 entries filled" in count
    assert [line.split("'")[1] for line in listed] == ["%d of the very many files", "A longer one", "Short"]


def test_a_key_pattern_that_the_shell_expanded_is_named(nmt, tmp_path):
    files = [tmp_path / "legal.md", tmp_path / "legal.txt"]
    files[1].touch()
    result = nmt("localize", "model", "-i", "en.json", "-o", "de.json", "--skip-key", *files)
    assert result.code == 1 and "legal.txt is a file" in result.err and "in quotes" in result.err
