"""Own corpora: the same pairs, however they were saved."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.apps.localization.storage import StoredFile
from nmt.base.files import MAX_LINE_CHARACTERS
from nmt.base.text import normalize
from nmt.console.errors import NmtError
from nmt.data.corpus.formats.plurals import PluralForms
from tests.corpora import PAIRS, as_csv, as_po, as_tmx, as_xliff, as_xliff2, as_xlsx, lines, own, read, tsv, zipped

FORMATS = {
    "aligned": lambda pairs: {"train.en": lines(s for s, _ in pairs), "train.de": lines(t for _, t in pairs)},
    "tsv": lambda pairs: {"train.tsv": lines(map("\t".join, [("en", "de"), *pairs]))},
    "csv": lambda pairs: {"train.csv": as_csv([("en", "de"), *pairs])},
    "jsonl": lambda pairs: {"train.jsonl": lines(json.dumps({"en": s, "de": t}, ensure_ascii=False) for s, t in pairs)},
    "nested": lambda pairs: {"train.jsonl": lines(json.dumps({"translation": {"de": t, "en": s}}) for s, t in pairs)},
    "json": lambda pairs: {"train.json": json.dumps([{"de": t, "en": s} for s, t in pairs], indent=2)},
    "xliff": lambda pairs: {"train.xlf": as_xliff(pairs)},
    "xliff 2": lambda pairs: {"train.xliff": as_xliff2(pairs)},
    "tmx": lambda pairs: {"train.tmx": as_tmx(pairs)},
    "po": lambda pairs: {"train.po": as_po(pairs)},
}
SAVINGS = {
    "plain": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", FORMATS)
def test_every_way_of_saving_gives_the_same_pairs(kind, saving):
    assert read({name: SAVINGS[saving](text) for name, text in FORMATS[kind](PAIRS).items()}) == PAIRS


@pytest.mark.parametrize("kind", ["aligned", "tsv", "csv", "jsonl"])
def test_all_lines_may_end_in_cr(kind):
    assert read({name: text.replace("\n", "\r") for name, text in FORMATS[kind](PAIRS).items()}) == PAIRS


@pytest.mark.parametrize("kind", FORMATS)
def test_gzipped_or_in_a_zip(kind):
    files = FORMATS[kind](PAIRS)
    assert read({f"{name}.gz": gzip.compress(text.encode()) for name, text in files.items()}) == PAIRS
    litter = {f"__MACOSX/._{name}": "\0" for name in files}
    assert read({"all.zip": zipped({f"inner/{name}": text for name, text in files.items()} | litter)}) == PAIRS


TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"], exclude_characters="\ufeff"), min_size=1)


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=15)
@given(texts=st.dictionaries(TEXT.map(normalize).filter(bool), TEXT.filter(str.strip), min_size=1, max_size=4))
def test_any_text_survives(kind, texts):
    pairs = list(texts.items())
    assert read(FORMATS[kind](pairs), msgid_language="en") == [
        (normalize(source), normalize(target)) for source, target in pairs
    ]


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("header", [("DE", "id", "En"), ("German", "id", "English"), ("de_DE", "", "en-US")])
def test_csv_as_a_spreadsheet_saves_it(delimiter, header):
    rows = [("Our glossary", "", ""), (), ("", "", ""), header, *((t, 1, s) for s, t in PAIRS), ("", "", "")]
    assert read({"train.csv": as_csv(rows, delimiter)}) == PAIRS


@pytest.mark.parametrize("inside", ["\r", "\u2028", "\x85", "\x0c"])
def test_a_stray_line_break_ends_no_record(inside):
    expected = [("a b", "x"), ("c", "y")]
    assert read({"train.en": f"a{inside}b\nc\n", "train.de": "x\ny\n"}) == expected
    assert read({"train.tsv": f"a{inside}b\tx\nc\ty\n"}) == expected


def test_a_quote_in_tsv_is_text():
    assert read({"train.tsv": '"Hi\tHallo\nBye"\tTschüss\n'}) == [('"Hi', "Hallo"), ('Bye"', "Tschüss")]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_blank_side_shifts_nothing(kind):
    pairs = [("one", "eins"), ("two", ""), ("three", "drei")]
    assert read(FORMATS[kind](pairs)) == pairs


def test_another_encoding_is_named_by_its_key():
    files = {"train.tsv": "big\tgröße\n".encode("cp1252")}
    with pytest.raises(NmtError, match=r"train\.tsv.*corpus\.encoding"):
        read(files)
    assert read(files, encoding="windows-1252") == [("big", "größe")]


def test_po_plurals_count_and_fuzzy_or_obsolete_entries_do_not():
    text = 'msgid "file"\nmsgid_plural "files"\nmsgstr[0] "Datei"\nmsgstr[1] "Dateien"\n\n'
    text += '#, fuzzy\nmsgid "a"\nmsgstr "b"\n\n#~ msgid "old"\n#~ msgstr "alt"\n'
    assert read({"train.po": text}) == [("file", "Datei"), ("files", "Dateien"), ("a", "")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.en": "a\nb\nc\n", "train.de": "a\nb\nc\nd\n"}, r"train\.en has 3 lines but .*train\.de has 4"),
        ({"train.en": "a\n"}, "no partner"),
        ({"train.tsv": "en;de\nyes;ja\n"}, "cannot tell its columns.*a tab between"),
        ({"train.tsv": '"en"\t"de"\n"yes"\t"ja\n'}, "quoted like CSV"),
        ({"train.tsv": "a\tb\nc\td\te\n"}, "line 2: 3 columns"),
        ({"train.tsv": "a\tb\n".encode("utf-16-le")}, r"corpus\.encoding"),
        ({"train.tsv": "a\tb\n", "train.csv": "a,b\n"}, "same name"),
        ({"train.csv": "en,fr\na,b\n"}, "header has en, fr"),
        ({"train.csv": "a,b;c\nd,e;f\n"}, "cannot tell its columns"),
        ({"train.csv": 'en,de\n"a,b\n'}, "not valid CSV"),
        ({"train.csv": "en-US,en-GB,de\na,b,c\n"}, "could each be 'en'"),
        ({"train.jsonl": '{"en": "a", "de": "b"}\n{"en": '}, "line 2"),
        ({"train.jsonl": '{"en": "a", "fr": "b"}\n'}, "It has: en, fr"),
        ({"train.jsonl": "[" * 100_000}, "line 1"),
        ({"train.tmx": as_tmx(PAIRS)[:-9]}, "not well-formed"),
        ({"train.po": "msgid\tnonsense\nwhat"}, "not a valid PO"),
        ({"train.zip": zipped({"train.tsv": "a\tb"})[:-30]}, "cannot be unpacked"),
        ({"train.tsv.gz": gzip.compress(b"a\tb\n")[:-5]}, "cannot be unpacked"),
        ({"train.jsonl": '{"en": "a", "de": "\\ud800"}'}, "half a character"),
        ({"train.jsonl": '{"en": "a", "de": {"b": "c"}}'}, "not text"),
        ({"train.json": '{"en": "a", "fr": "b"}\n{"en": "c", "fr": "d"}'}, "It has: en, fr"),
        ({"train.xlsx": "en,de"}, "cannot be read as a workbook"),
        ({"train.xlsx": zipped({"a": "b"})}, "cannot be read as a workbook"),
        ({}, "no training file"),
    ],
)
def test_a_fault_is_named(files, message):
    with pytest.raises(NmtError, match=message):
        read(files)


def test_limits_on_line_length_unpacked_size_and_nesting(monkeypatch):
    with pytest.raises(NmtError, match="line 2: longer than the limit"):
        read({"train.tsv": "a\tb\n" + "x" * (MAX_LINE_CHARACTERS + 1)})
    with pytest.raises(NmtError, match="nested deeper"):
        read({"train.tmx": "<a>" * 1000})
    with pytest.raises(NmtError, match="unit is longer"):
        read({"train.tmx": "<tmx><tu>" + "x" * 3_000_000})
    monkeypatch.setattr("nmt.data.corpus.documents.ALWAYS_ALLOWED_BYTES", 1 << 20)
    text = b"a\tb\n" * (1 << 20)
    for files in ({"train.tsv.gz": gzip.compress(text)}, {"train.zip": zipped({"train.tsv": text})}):
        with pytest.raises(NmtError, match="unpacks to more than"):
            read(files)


def test_xml_entities_fetch_nothing(tmp_path, server):
    server.files["/tmx14.dtd"] = b""
    declared = f'<!DOCTYPE tmx SYSTEM "{server.url}/tmx14.dtd">\n<tmx '
    assert read({"train.tmx": as_tmx(PAIRS).replace("<tmx ", declared)}) == PAIRS
    entity = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{server.url}/tmx14.dtd">]>\n<tmx '
    with pytest.raises(NmtError, match="entities"):
        read({"train.tmx": as_tmx(PAIRS).replace("<tmx ", entity).replace("007", "&x;")})
    assert server.requests == []


@pytest.mark.parametrize("kind", ["aligned", "tsv", "csv", "jsonl", "po"])
def test_files_joined_with_cat(kind):
    first, second = (FORMATS[kind](pairs) for pairs in (PAIRS[:2], PAIRS[2:]))
    assert read({name: (first[name].encode("utf-8-sig") + second[name].encode("utf-8-sig")) for name in first}) == PAIRS


@pytest.mark.parametrize("kind", FORMATS)
def test_no_break_spaces_stay(kind):
    pairs = [("Weight: 2,500 kg?", "Poids\u00a0: 2\u202f500\u00a0kg\u202f?")]
    assert read(FORMATS[kind](pairs)) == pairs


@pytest.mark.parametrize("kind", ["tmx", "xliff", "po"])
@pytest.mark.parametrize(
    ("encoding", "text"), [("ISO-8859-1", "größe"), ("CP850", "größe"), ("Shift_JIS", "大きさ"), ("KOI8-R", "размер")]
)
def test_a_declared_encoding_holds_whatever_the_setting(kind, encoding, text):
    files = {name: saved.replace("UTF-8", encoding) for name, saved in FORMATS[kind]([("size", text)]).items()}
    assert read({name: saved.encode(encoding) for name, saved in files.items()}, encoding="gbk") == [("size", text)]
    assert read({name: saved.encode("utf-16") for name, saved in files.items()}) == [("size", text)]


@pytest.mark.parametrize("kind", ["tmx", "po"])
@pytest.mark.parametrize("declared", ["UTF-16", "US-ASCII", "CHARSET"])
def test_a_declaration_that_cannot_be_true_is_ignored(kind, declared):
    assert read({name: text.replace("UTF-8", declared) for name, text in FORMATS[kind](PAIRS).items()}) == PAIRS


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_declared_utf_16_needs_no_mark(encoding):
    assert read({"train.tmx": as_tmx(PAIRS).replace("UTF-8", "UTF-16").encode(encoding)}) == PAIRS


def test_json_lines_may_be_named_json_and_other_json_is_skipped():
    files = {"train.json": FORMATS["nested"](PAIRS)["train.jsonl"], "info.json": '{\n"id": "x", "source": "web"\n}'}
    with pytest.warns(UserWarning, match="info.json: it holds no records"):
        assert read(files | {"broken.json": "{// no", "sizes.json": '{"en": 5, "splits": {"de": "x"}}'}) == PAIRS


def test_an_export_is_read_rather_than_its_original_only_if_they_are_equal():
    with pytest.warns(UserWarning, match=r"shop\.xlsx: .*shop\.tsv has the same pairs"):
        assert read({"shop.tsv": tsv(*PAIRS), "shop.xlsx": as_xlsx(one=PAIRS)}) == PAIRS
    with pytest.warns(UserWarning, match="no pairs"):
        assert read({"shop.tsv": tsv(*PAIRS), "shop.json": '{"version": 1}'}) == PAIRS
    for other in (PAIRS[:2], [*PAIRS[1:], ("Turn off the light", "Licht aus")]):
        with pytest.raises(NmtError, match=f"different pairs, {len(other)} and 5"):
            read({"shop.tsv": tsv(*other), "shop.xlsx": as_xlsx(one=PAIRS)})


@pytest.mark.parametrize(
    ("name", "reason"), [("fr/x.fr", "it is in fr"), ("x.png", "not a kind"), ("y.sh", "not a kind")]
)
def test_a_skipped_file_is_given_the_right_reason(name, reason):
    with pytest.warns(UserWarning, match=f"{name}: {reason}"):
        assert read({"x.en": "a", "x.de": "b", name: "c"}) == [("a", "b")]


def test_messages_name_the_entry_that_is_read():
    with pytest.raises(NmtError, match=r"Set data\.shop\.encoding"):
        read({"train.tsv": b"\xe4\tb"}, key="data.shop")


def test_a_catalogue_cannot_ask_for_millions_of_plural_forms():
    with pytest.raises(NmtError, match="nplurals is above the limit"):
        PluralForms.parse("nplurals=20000000; plural=n != 1;")


@pytest.mark.parametrize(
    ("declared", "saved_as", "text", "written_as"),
    [
        ("ASCII", "utf-8", "größe", "utf-8"),
        ("ASCII", "ascii", "size", "ASCII"),
        ("ISO-8859-1", "cp1252", "„größe“", "cp1252"),
        ("ISO-8859-1", "latin-1", "größe", "ISO-8859-1"),
        ("CP850", "cp850", "größe", "CP850"),
        ("no-such-thing", "utf-8", "größe", "utf-8"),
    ],
)
def test_localize_decodes_a_catalogue_as_the_readers_do(tmp_path, declared, saved_as, text, written_as):
    catalogue = as_po([("big", text)]).replace("UTF-8", declared)
    (path := tmp_path / "de.po").write_bytes(catalogue.encode(saved_as))
    assert read({"de.po": path.read_bytes()}) == [("big", text)]
    assert (StoredFile.read(path).text, StoredFile.read(path).encoding) == (catalogue, written_as)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("train.es", "train.bzd"),
        ("es.txt", "bzd.txt"),
        ("es", "bzd"),
        ("Spanish.txt", "Bribri.txt"),
        ("espanol.txt", "bribri.txt"),
        ("corpus_es.txt", "corpus_bzd.txt"),
        ("my-es.txt", "my-bzd.txt"),
        ("es_sentences.txt", "bzd_sentences.txt"),
        ("storiesES.TXT", "storiesBZD.TXT"),
        ("Stories (Spanish).txt", "Stories (Bribri).txt"),
        ("corpus_es_CR.txt", "corpus_bzd.txt"),
        ("corpus.es-bzd_es.txt", "corpus.es-bzd_bzd.txt"),
        ("train.es.tok", "train.bzd.tok"),
        ("spanish.es", "bribri.bzd"),
        ("es/train.txt", "bzd/train.txt"),
        ("source.txt", "target.txt"),
        ("train.src", "train.tgt"),
        ("train.source", "train.target"),
        ("src-train.txt", "tgt-train.txt"),
        ("original.txt", "translations.txt"),
        ("input.txt", "output.txt"),
        ("news-src.es.sgm", "news-ref.bzd.sgm"),
    ],
)
def test_two_plain_files_are_paired_by_the_names_that_people_give_them(source, target):
    files = {target: "b one\nb two\n", source: "s one\ns two\n"}
    assert read(files, source="es", target="bzd") == [("s one", "b one"), ("s two", "b two")]


def test_names_without_languages_give_splits_and_further_references():
    names = ["corpus_src.txt", "corpus_tgt.txt", "src-val.txt", "tgt-val.txt", "test.src", "test.ref0", "test.ref1"]
    found = own({name: name for name in names})
    assert (found.train, found.val, found.test) == ([tuple(names[:2])], [tuple(names[2:4])], [tuple(names[4:])])


@pytest.mark.parametrize(
    "names",
    [("a.txt", "b.txt"), ("shop_en.txt", "shop_fr.txt"), ("shop_en.txt", "farm_de.txt"), ("en-de.txt", "de-en.txt")],
)
def test_files_whose_names_do_not_tell_the_sides_are_not_guessed(names):
    with pytest.warns(UserWarning, match="does not pair it"), pytest.raises(NmtError, match="such as train"):
        own(dict.fromkeys(names, "text\n"))


@pytest.mark.parametrize("name", ["logo_{}.png", "README_{}.txt", "{}/strings.xml", "{}/index.html", "x.{}.tok"])
def test_other_files_in_two_languages_are_no_corpus(name):
    with pytest.warns(UserWarning, match="Skipping"):
        assert read({"x.en": "a", "x.de": "b", name.format("en"): "c", name.format("de"): "d"}) == [("a", "b")]


def test_a_header_may_name_a_small_language():
    assert read({"a.csv": "Bribri,Spanish\nb,s\n"}, source="es", target="bzd") == [("s", "b")]


@pytest.mark.parametrize("ending", ["", ".sgm", ".xml"])
def test_a_test_set_in_sgml_gives_its_segments(ending):
    source = '<srcset setid="a">\n<doc docid="one">\n<p>\n<seg id="1">Salt &amp; <b>oil</b></seg>\n<seg id="2"/>\n'
    source += '</p>\n</doc>\n<doc docid="two">\n<seg id="1">x?a&copy=1</seg>\n</doc>\n</srcset>\n'
    target = '<?xml version="1.0"?>\n<mteval><DOC docid="one"><title>Öl</title>\n<seg id=1> Salz &\n<b>Öl</b> </seg>'
    target += '<seg id=2>leer</seg></DOC>\n<DOC docid="two"><SEG id=1>y</SEG></DOC></mteval>\n'
    expected = [("Salt & <b>oil</b>", "Salz & <b>Öl</b>"), ("", "leer"), ("x?a&copy=1", "y")]
    assert read({f"news.en{ending}": source, f"news.de{ending}": target}) == expected


@pytest.mark.parametrize(
    "metadata",
    [
        ["<url>http://example.org/a</url>", "<keywords>talks, clocks</keywords>", "<talkid>3</talkid>"],
        ['<doc docid="3" genre="lectures">', "<speaker>The host</speaker>", '<reviewer href="x"></reviewer>', "</doc>"],
        ["<CHAPTER ID=1>", '<SPEAKER ID=1 NAME="President">', "<P>"],
    ],
)
def test_lines_that_describe_a_document_are_blank_and_a_title_loses_its_tags(metadata):
    text = lines([*metadata, "<title>Old clocks</title>", "<b>Wind</b> it <i>up</i>"])
    expected = [*[""] * len(metadata), "Old clocks", "<b>Wind</b> it <i>up</i>"]
    assert read({"train.tags.en": text, "train.tags.de": text}) == [(line, line) for line in expected]


def test_markup_in_plain_text_stays():
    texts = ["<p>", "<title>Home</title>", "<url>", "Write <seg> here", "<description>A shop</description>"]
    assert read({"ui.en": lines(texts), "ui.de": lines(texts)}) == [(line, line) for line in texts]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<doc docid="a">\n<seg id="1">a\n<seg id="2">b</seg>\n', "line 2: this <seg> is not closed"),
        ('<doc docid="a" sysid="x">\n<seg id="1">a</seg>\n</doc>\n' * 2, "line 5: segment 1 .* several texts"),
        (as_tmx(PAIRS), "is XML with no <seg id"),
    ],
)
def test_sgml_that_is_not_one_text_is_refused(text, message):
    with pytest.raises(NmtError, match=message):
        read({"train.en": text, "train.de": text})
