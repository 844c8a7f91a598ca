"""Own corpora: the same pairs, however they were saved."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.base.errors import NmtError
from nmt.base.files import MAX_LINE_CHARACTERS
from nmt.base.text import squeeze
from nmt.corpus import own
from nmt.corpus.settings import CorpusSettings

PAIRS = [
    ("Turn on the light", "Schalte das Licht ein"),
    ('"Hi', "Hallo, du; da"),
    ("NA", "null"),
    ("<b>1 & 2</b>", "größer \\n 好"),
    ("007", "=1+1"),
]


def as_csv(rows, delimiter=","):
    csv.writer(buffer := io.StringIO(), delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    return buffer.getvalue()


def as_tmx(pairs):
    unit = '<tu><tuv xml:lang="de-DE"><seg>{1}</seg></tuv><tuv xml:lang="EN-US"><seg>{0}</seg></tuv></tu>\n'
    units = "".join(unit.format(*map(escape, pair)) for pair in pairs)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4"><header/><body>\n{units}</body></tmx>\n'


def as_po(pairs):
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.extend(polib.POEntry(msgid=squeeze(source), msgstr=squeeze(target)) for source, target in pairs)
    return str(catalogue)


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


FORMATS = {
    "aligned": lambda pairs: {"train.en": lines(s for s, _ in pairs), "train.de": lines(t for _, t in pairs)},
    "tsv": lambda pairs: {"train.tsv": lines(map("\t".join, [("en", "de"), *pairs]))},
    "csv": lambda pairs: {"train.csv": as_csv([("en", "de"), *pairs])},
    "jsonl": lambda pairs: {"train.jsonl": lines(json.dumps({"en": s, "de": t}, ensure_ascii=False) for s, t in pairs)},
    "nested": lambda pairs: {"train.jsonl": lines(json.dumps({"translation": {"de": t, "en": s}}) for s, t in pairs)},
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


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The training pairs of a folder of these files, as they would stand in data/raw."""

    def call(files, **settings):
        folder = tmp_path_factory.mktemp("own")
        for name, content in ({"val.tsv": "v\tw", "test.tsv": "x\ty"} | files).items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        pairs = own.read(CorpusSettings(name="own", path=str(folder), **settings))["train"]
        return [(squeeze(source), squeeze(target)) for source, target in pairs]

    return call


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", FORMATS)
def test_every_way_of_saving_gives_the_same_pairs(read, kind, saving):
    assert read({name: SAVINGS[saving](text) for name, text in FORMATS[kind](PAIRS).items()}) == PAIRS


@pytest.mark.parametrize("kind", FORMATS)
def test_gzipped_or_in_a_zip(read, kind):
    files = FORMATS[kind](PAIRS)
    assert read({f"{name}.gz": gzip.compress(text.encode()) for name, text in files.items()}) == PAIRS
    litter = {f"__MACOSX/._{name}": "\0" for name in files}
    assert read({"all.zip": zipped({f"inner/{name}": text for name, text in files.items()} | litter)}) == PAIRS


TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"], exclude_characters="\ufeff"), min_size=1)


@pytest.mark.parametrize("kind", FORMATS)
@given(pairs=st.lists(st.tuples(TEXT.filter(str.strip), TEXT.filter(str.strip)), min_size=1, max_size=4))
def test_any_text_survives(read, kind, pairs):
    assert read(FORMATS[kind](pairs)) == [(squeeze(source), squeeze(target)) for source, target in pairs]


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("header", [("DE", "id", "En"), ("German", "id", "English"), ("de_DE", "", "en-US")])
def test_csv_as_a_spreadsheet_saves_it(read, delimiter, header):
    rows = [("Our glossary", "", ""), (), ("", "", ""), header, *((t, 1, s) for s, t in PAIRS), ("", "", "")]
    assert read({"train.csv": as_csv(rows, delimiter)}) == PAIRS


@pytest.mark.parametrize("inside", ["\r", "\u2028", "\x85", "\x0c"])
def test_only_lf_ends_a_record(read, inside):
    expected = [("a b", "x"), ("c", "y")]
    assert read({"train.en": f"a{inside}b\nc\n", "train.de": "x\ny\n"}) == expected
    assert read({"train.tsv": f"a{inside}b\tx\nc\ty\n"}) == expected


def test_a_quote_in_tsv_is_text(read):
    assert read({"train.tsv": '"Hi\tHallo\nBye"\tTschüss\n'}) == [('"Hi', "Hallo"), ('Bye"', "Tschüss")]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_blank_side_shifts_nothing(read, kind):
    pairs = [("one", "eins"), ("two", ""), ("three", "drei")]
    assert read(FORMATS[kind](pairs)) == pairs


def test_another_encoding_is_named_by_its_key(read):
    files = {"train.tsv": "big\tgröße\n".encode("cp1252")}
    with pytest.raises(NmtError, match=r"train\.tsv.*corpus\.encoding"):
        read(files)
    assert read(files, encoding="windows-1252") == [("big", "größe")]


def test_po_plurals_count_and_fuzzy_or_obsolete_entries_do_not(read):
    text = 'msgid "file"\nmsgid_plural "files"\nmsgstr[0] "Datei"\nmsgstr[1] "Dateien"\n\n'
    text += '#, fuzzy\nmsgid "a"\nmsgstr "b"\n\n#~ msgid "old"\n#~ msgstr "alt"\n'
    assert read({"train.po": text}) == [("file", "Datei"), ("files", "Dateien"), ("a", "")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.en": "a\nb\nc\n", "train.de": "a\nb\nc\nd\n"}, r"train\.en has 3 lines but .*train\.de has 4"),
        ({"train.en": "a\n"}, "no partner"),
        ({"train.tsv": "en;de\nyes;ja\n"}, "cannot tell its columns.*a tab between"),
        ({"train.tsv": '"en"\t"de"\n"yes"\t"ja"\n'}, "quoted like CSV"),
        ({"train.tsv": "yes\tja\rno\tnein\r"}, "end in CR alone"),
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
        ({}, "no training file"),
    ],
)
def test_a_fault_is_named(read, files, message):
    with pytest.raises(NmtError, match=message):
        read(files)


def test_limits_on_line_length_unpacked_size_and_nesting(read, monkeypatch):
    with pytest.raises(NmtError, match="line 2: longer than the limit"):
        read({"train.tsv": "a\tb\n" + "x" * (MAX_LINE_CHARACTERS + 1)})
    with pytest.raises(NmtError, match="nested deeper"):
        read({"train.tmx": "<a>" * 1000})
    with pytest.raises(NmtError, match="unit is longer"):
        read({"train.tmx": "<tmx><tu>" + "x" * 3_000_000})
    monkeypatch.setattr("nmt.corpus.archives.ALWAYS_ALLOWED_BYTES", 1 << 20)
    text = b"a\tb\n" * (1 << 20)
    for files in ({"train.tsv.gz": gzip.compress(text)}, {"train.zip": zipped({"train.tsv": text})}):
        with pytest.raises(NmtError, match="unpacks to more than"):
            read(files)


def test_xml_entities_fetch_nothing(read, tmp_path, server):
    server.files["/tmx14.dtd"] = b""
    declared = f'<!DOCTYPE tmx SYSTEM "{server.url}/tmx14.dtd">\n<tmx '
    assert read({"train.tmx": as_tmx(PAIRS).replace("<tmx ", declared)}) == PAIRS
    entity = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{server.url}/tmx14.dtd">]>\n<tmx '
    with pytest.raises(NmtError, match="entities"):
        read({"train.tmx": as_tmx(PAIRS).replace("<tmx ", entity).replace("007", "&x;")})
    assert server.requests == []


def test_more_data_moves_no_pair_between_splits(tmp_path):
    def splits(count):
        Path(tmp_path, "all.tsv").write_text(lines(f"source {n}\ttarget {n}" for n in reversed(range(count))))
        return {name: set(pairs) for name, pairs in own.read(CorpusSettings(name="own", path=str(tmp_path))).items()}

    fewer, more = splits(500), splits(2000)
    assert all(fewer[name] < more[name] for name in more)
    assert [len(pairs) for pairs in more.values()] == pytest.approx([1800, 100, 100], abs=35)
    assert sum(map(len, more.values())) == len(set.union(*more.values())) == 2000
