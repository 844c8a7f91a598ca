"""Making corpus files, and reading them as the `download` stage does."""

import csv
import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from xml.sax.saxutils import escape

import openpyxl
import polib

from nmt.base import layout
from nmt.base.records import Origin
from nmt.base.settings import validate
from nmt.base.text import ParallelText, squeeze
from nmt.data.corpus.registry import write_corpus
from nmt.data.corpus.settings import CorpusSettings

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


def as_xliff(pairs, source="en", target="de"):
    unit = '<trans-unit id="u"><source>{}</source><target>{}</target></trans-unit>\n'
    return xliff("".join(unit.format(*map(escape, pair)) for pair in pairs), source, target)


def xliff(units, source="en", target="de"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file source-language="{source}" target-language="{target}"><body>{units}</body></file></xliff>\n'
    )


def as_xliff2(pairs):
    unit = '<unit id="u"><segment><source>{}</source><target>{}</target></segment></unit>\n'
    return xliff2("".join(unit.format(*map(escape, pair)) for pair in pairs))


def xliff2(units):
    root = '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en-US" trgLang="de">'
    return f'{root}<file id="f">{units}</file></xliff>\n'


def as_po(pairs, language="de"):
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Language": language, "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.extend(polib.POEntry(msgid=squeeze(source), msgstr=squeeze(target)) for source, target in pairs)
    return str(catalogue)


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tsv(*rows):
    return lines("\t".join(row) for row in rows)


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def save(folder, files):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def written(folder, splits=layout.SPLITS):
    text, origin = ParallelText.open(folder), Origin.read(folder / layout.ORIGIN)
    return SimpleNamespace(origin=origin, **{split: list(text.rows(split)) for split in splits})


def corpus(key="corpus", **settings):
    """Each split's rows as they stand in data/raw, and their origin."""
    with TemporaryDirectory() as folder:
        write_corpus(validate(CorpusSettings, settings, key), Path(folder), key)
        return written(Path(folder))


def own(files, **settings):
    with TemporaryDirectory() as folder:
        return corpus(name="own", path=save(folder, files), **settings)


def read(files, **settings):
    """The training pairs of a folder of these files."""
    codes = settings.get("source", "en"), settings.get("target", "de")
    return own({f"{split}.{code}": "held out" for split in layout.HELD_OUT for code in codes} | files, **settings).train
