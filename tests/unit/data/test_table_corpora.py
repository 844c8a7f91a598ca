"""Headers, columns and keys."""

import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest

from nmt.console.errors import NmtError
from nmt.data.corpus.formats import workbooks
from tests.corpora import PAIRS, as_csv, as_xlsx, lines, own, read, tsv, zipped

SAVERS = {"a.tsv": lambda rows: tsv(*rows), "a.csv": as_csv, "a.xlsx": lambda rows: as_xlsx(Sheet=rows)}
any_table = pytest.mark.parametrize("name", SAVERS)


def table(name, rows, **settings):
    return read({name: SAVERS[name](rows)}, **settings)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("English (US)", "German (Germany)"),
        ("Englisch", "Deutsch (Österreich)"),
        ("American English", "German (de-DE)"),
        ("eng_Latn", "deu_Latn"),
        ("EN-GB", "de-DE-1996"),
        ("text_en", "text_de"),
        ("Source (en_US)", "Target (de)"),
        ("English text", "German translation"),
        ("Original", "Translation"),
        ("src", "ref"),
        ("English", "Deutsch"),
    ],
)
def test_a_header_names_the_languages_in_any_usual_way(source, target):
    assert table("a.csv", [(target, source), *((t, s) for s, t in PAIRS)]) == PAIRS


@pytest.mark.parametrize(
    ("target", "header", "taken"),
    [
        ("zh-Hans", ("zh_TW", "zh_CN"), 1),
        ("zht", ("Chinese (Traditional)", "Chinese (Simplified)"), 0),
        ("pt-BR", ("pt", "Portuguese (Brazil)"), 1),
        ("de", ("de-AT", "de"), 1),
        ("de", ("German (notes)", "German"), 1),
        ("de", ("reference", "target"), 1),
        ("en-GB", ("notes", "en-GB"), 1),
    ],
)
def test_the_closest_column_wins(target, header, taken):
    assert table("a.tsv", [("en", *header), ("a", "0", "1")], target=target) == [("a", str(taken))]


@any_table
@pytest.mark.parametrize(
    "titles",
    [[("Title",)] * 30, [("Project", "Shop"), (), ("Title",)], [("Project:", "Shop")], [("# Made: Monday", "3 May")]],
)
def test_titles_are_no_pairs(name, titles):
    assert table(name, [*titles, ("en", "de"), *PAIRS]) == PAIRS


@any_table
@pytest.mark.parametrize("row", [("English", "German"), ("source", "target"), ("en", "de")])
@pytest.mark.parametrize("place", [2, 25])
def test_a_header_below_pairs_eats_none_of_them(name, row, place):
    rows = [*(PAIRS * 5)[:place], row, *PAIRS]
    with pytest.raises(NmtError, match=rf"line {place + 1} looks like a header.*corpus\.header"):
        table(name, rows)
    assert table(name, rows, header=False) == rows
    assert table(name, rows, header=place + 1) == PAIRS


@pytest.mark.parametrize(
    ("target", "rows"),
    [
        ("de", [("Hello", "Hallo"), ("English", "Deutsch"), ("Bye", "Tschüss")]),
        ("de", [("English", "Englisch"), ("German", "Deutsch")]),
        ("de", [("German", "Deutsch"), ("Source", "Quelle")]),
        ("de", [("source 1", "target 1"), ("English sentence 2", "German sentence 2")]),
        ("no", [("No", "Nei"), ("Yes", "Ja")]),
        ("de", [("no", "nie"), ("so", "so")]),
    ],
)
def test_pairs_that_mention_languages_are_pairs(target, rows):
    assert table("a.tsv", rows, target=target) == rows


def test_rows_that_start_with_language_tags():
    rows = [("fra", "eng", "oui", "yes"), *(("deu", "eng", t, s) for s, t in PAIRS)]
    assert table("a.tsv", rows) == table("a.tsv", rows[1:]) == table("a.tsv", rows[1:], columns=[4, 3]) == PAIRS
    assert table("a.tsv", rows[1:2]) == PAIRS[:1]
    with pytest.raises(NmtError, match=r"each row names its languages.*corpus\.columns"):
        table("a.tsv", [(*row, "0.9") for row in rows[1:]])


@pytest.mark.parametrize(
    ("target", "labels"),
    [
        ("id", ("id", "en", "Indonesian")),
        ("id", ("ID", "source", "target")),
        ("id", ("id", "eng", "ind")),
        ("id", ("key", "en", "id")),
        ("no", ("No", "English", "Norwegian")),
        ("no", ("No", "en", "no")),
        ("no", ("No.", "en", "nb")),
    ],
)
@pytest.mark.parametrize("counter", ["{}", "doc-{}"])
def test_a_row_number_is_no_translation(target, labels, counter):
    rows = [(counter.format(number), *pair) for number, pair in enumerate(PAIRS)]
    assert table("a.csv", [labels, *rows], target=target) == PAIRS
    records = [dict(zip(labels, row, strict=True)) for row in rows] + [{labels[0]: "9", labels[1]: "alone"}]
    assert read({"a.jsonl": lines(map(json.dumps, records))}, target=target) == [*PAIRS, ("alone", "")]


def test_a_row_number_does_not_stand_in_for_a_missing_language():
    for files in ({"a.csv": "id,en,de\n1,yes,ja\n"}, {"a.jsonl": '{"id": 1, "en": "yes", "de": "ja"}'}):
        with pytest.raises(NmtError, match="'id' holds numbers or keys"):
            read(files, target="id")


@any_table
def test_columns_by_position_or_name(name):
    rows = [(t, s, "CC-BY 2.0 (France)") for s, t in PAIRS]
    with pytest.raises(NmtError, match=r"3 columns.*corpus\.columns"):
        table(name, rows)
    assert table(name, rows, columns=[2, 1]) == PAIRS
    assert table(name, [("de", "en", "by"), *rows], columns=[2, 1]) == PAIRS
    assert table(name, [("b", "a", "by"), *rows], columns=[2, 1], header=True) == PAIRS
    assert table(name, [("Title",), ("b", "a", "by"), *rows], columns=["A", "b"]) == PAIRS


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("a\tb\n", {"columns": [1, 3]}, "only 2 columns"),
        ("en\tde\na\tb\n", {"columns": [1, 3], "header": 1}, "only 2 columns"),
        ("a\tb\n", {"columns": ["x", "y"]}, "no row has the names x, y"),
        ("a\tb\n", {"columns": [0, 1]}, "count from 1"),
        ("a\tb\n", {"columns": [1, 1]}, "a different one"),
        ("a\tb\nc\t\nen\tde\n", {}, "line 1 above it looks like a pair"),
        ('"a"\t"b"\n' * 3 + '"c" or "d"\t"e"\n', {}, "quoted like CSV"),
        ("a\tb\n", {"header": 3}, "line 3 is blank"),
        ("a\tb\nc\td\n", {"header": 1}, "its header has a, b"),
        ("English\tFrench\nyes\toui\n", {}, "its header has English, French"),
        ("en\tde-DE\tde-AT\na\tb\tc\n", {}, "could each be 'de'"),
        ("en\tpt-PT\na\tb\n", {"target": "pt-BR"}, "its header has en, pt-PT"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(text, settings, message):
    with pytest.raises(NmtError, match=message):
        read({"a.tsv": text}, **settings)


@pytest.mark.parametrize(
    "targets", [("de", "de"), ("target", "target"), ("de", "de.2"), ("German 1", "German 2"), ("ref1", "ref2")]
)
def test_several_target_columns_are_references_or_training_pairs(targets):
    text = tsv(("en", *targets), ("a", "b", "c"), ("d", "e", ""), ("f", "", "g"))
    found = own({"train.tsv": text, "val.tsv": text, "test.jsonl": '{"en": "a", "de": ["b", "c"]}'})
    assert found.train == [("a", "b"), ("a", "c"), ("d", "e"), ("f", "g")]
    assert found.val == [("a", "b", "c"), ("d", "e", ""), ("f", "g", "")]
    assert found.test == [("a", "b", "c")]
    assert [file.pairs for file in found.origin.files] == [4, 3, 1]


def test_a_text_file_with_tabs_is_a_table_once_its_columns_are_given():
    files = {"deu.txt": tsv(*((*pair, "CC-BY") for pair in PAIRS)), "_about.txt": "About it"}
    assert read({"deu-eng.zip": zipped(files)}, columns=[1, 2]) == PAIRS


@pytest.mark.parametrize("preamble", ["sep=;\n", "# Exported: Monday\n# By: us\n"])
def test_a_preamble_needs_no_header(preamble):
    assert read({"a.csv": preamble + as_csv(PAIRS, ";")}) == PAIRS


def test_a_workbook_has_sheets_for_splits_and_notes():
    cells = [(7, 1.5), (True, datetime(2024, 2, 1)), ("a_x000D_\nb", "#REF!")]
    sheets = {"Notes": [("Read", "me")], "hidden": [("en", "de"), ("x", "y")], "Empty": []}
    sheets |= {name: [("en", "de"), (name, "x")] for name in ("dev", "Test")} | {"Texts": [("en", "de"), *cells]}
    found = own({"all.xlsx": as_xlsx(**sheets)})
    assert found.train == [("7", "1.5"), ("TRUE", "2024-02-01"), ("a b", "")]
    assert (found.val, found.test) == ([("dev", "x")], [("Test", "x")])


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("header", [[], [("en", "de")]])
def test_a_tsv_that_a_spreadsheet_saved_is_unquoted(quoting, header):
    rows = [*header, *[("one", "eins")] * 300, *PAIRS, ("two\nlines", "ein\tTab")]
    csv.writer(saved := io.StringIO(), "excel-tab", quoting=quoting).writerows(rows)
    assert read({"a.tsv": saved.getvalue()})[300:] == [*PAIRS, ("two lines", "ein Tab")]


@pytest.mark.parametrize(
    "rows",
    [
        [('"Hello"', '"Hallo"'), ("yes", "ja")],
        [('"It starts', "Es beginnt"), ('and ends."', "und endet.")],
        [("It starts", '"Es beginnt'), ('and ends."', "und endet.")],
        [('"It starts', 'Es beginnt"'), ('"It never ends', "Es endet nie")],
        [('"Say ""hi"""', "Sag hallo"), ('Type "" here', 'Gib hier "" ein')],
    ],
)
def test_other_quotes_in_a_tsv_are_text(rows):
    assert table("a.tsv", rows) == rows


@any_table
@pytest.mark.parametrize(
    "header", [("de", "en"), ("German text", "English text"), ("Target", "Source"), ("ger", "eng")]
)
def test_a_header_that_is_too_far_down_is_not_read_as_a_pair(name, header):
    with pytest.raises(NmtError, match=r"line 201 .* header.* 199"):
        table(name, [*[("Title", "Shop")] * 200, header, *((t, s) for s, t in PAIRS)])


@pytest.mark.parametrize("below", ["a,b\n" * 50, "a,b\n" * 50 + '"c",d\n', "a,b\n" * 300_000], ids=len)
def test_an_open_quote_is_reported_where_its_row_starts(below):
    with pytest.raises(NmtError, match=r"line 2: .*still open"):
        read({"a.csv": f'en,de\n"one,eins\n{below}'})


def test_a_cell_that_is_only_formatted_widens_no_row():
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"], sheet["C1"], sheet["XFD1"].number_format, sheet["XFD2"].number_format = "a", "b", "0.0", "0.0"
    book.save(saved := io.BytesIO())
    assert list(workbooks._lines(openpyxl.load_workbook(saved, read_only=True).active, "a")) == [(1, ["a", "", "b"])]


@pytest.mark.parametrize("row_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("header", [[], [("en", "de")], [("id", "en", "de", "note")]])
@pytest.mark.parametrize(
    "pair",
    [("a\nb", "c"), ("a", "b\nc"), ("a\nb", "c\nd"), ("a\n\nb\n", "c"), ("a\tb", "c"), ("a\nb\tc", "d")],
    ids=repr,
)
def test_a_tsv_in_which_only_a_cell_with_a_line_break_or_tab_is_quoted(row_end, header, pair):
    pairs = [("one", "eins"), pair, *[('Say "two"', "Sag zwei")] * 4]
    quoted = [[f'"{cell}"' if set(cell) & {"\n", "\t"} else cell for cell in row] for row in pairs]
    rows = [["7", *row, ""] for row in quoted] if header and header[0][2:] else quoted
    text = "".join("\t".join(row) + row_end for row in [*header, *rows])
    assert read({"a.tsv": text}) == [tuple(" ".join(cell.split()) for cell in row) for row in pairs]


def test_excels_quotes_around_commas_are_no_text():
    rows = [('"Yes, please"', '"Ja, bitte"'), ("No thanks", '"Nein, danke"'), ("Stop", "Halt")]
    assert table("a.tsv", rows) == [("Yes, please", "Ja, bitte"), ("No thanks", "Nein, danke"), ("Stop", "Halt")]
    assert table("a.tsv", [*rows, ("Well, go", "Geh")])[:3] == rows
