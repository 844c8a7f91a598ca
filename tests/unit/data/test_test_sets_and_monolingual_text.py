"""Test sets and monolingual text."""

import gzip
import hashlib

import pytest
from sacrebleu.dataset import DATASETS
from sacrebleu.dataset.fake_sgml import FakeSGMLDataset
from sacrebleu.dataset.wmt_xml import WMTXMLDataset

from nmt.base.settings import validate
from nmt.base.text import Languages, ParallelText
from nmt.console.errors import NmtError
from nmt.data.corpus.monolingual import read_text
from nmt.data.corpus.settings import TestSetSettings
from nmt.data.corpus.test_sets import write_test_set
from nmt.pipeline.outside import read_translations
from tests.corpora import save, written, zipped

LANGUAGES = Languages("en", "de")


@pytest.fixture
def load(tmp_path_factory):
    def call(languages=LANGUAGES, **settings):
        folder = tmp_path_factory.mktemp("set")
        write_test_set(validate(TestSetSettings, settings, "tests.shop"), languages, folder, "tests.shop")
        return written(folder, ["test"])

    return call


@pytest.fixture
def register(server, tmp_path, monkeypatch):
    """Makes sacreBLEU know a set named `made-up`, on the local server."""

    def call(kind, files, **details):
        for module in ("sacrebleu", "sacrebleu.dataset.base"):
            monkeypatch.setattr(f"{module}.SACREBLEU_DIR", str(tmp_path))
        server.files["/set.zip"] = zipped(files)
        md5 = hashlib.md5(server.files["/set.zip"]).hexdigest()
        monkeypatch.setitem(DATASETS, "made-up", kind("made-up", [f"{server.url}/set.zip"], md5=[md5], **details))

    return call


def test_every_file_of_a_folder_is_test_data_line_for_line(load, tmp_path):
    save(tmp_path, {"train.en": "a\n\nb\n\n", "train.de": "c\n\n\n\n", "train.de.2": "d\n\ne\n\n", "x.tsv": "f\tg"})
    found = load(path=str(tmp_path))
    assert found.test == [("a", "c", "d"), ("", "", ""), ("b", "e", ""), ("", "", ""), ("f", "g", "")]
    assert [(file.split, file.pairs) for file in found.origin.files] == [("test", 4), ("test", 1)]
    assert load(path=str(tmp_path / "x.tsv"), columns=[2, 1]).test == [("g", "f")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either `path` or `sacrebleu`"),
        ({"path": "a", "sacrebleu": "wmt14"}, "either `path` or `sacrebleu`"),
        ({"path": "nowhere"}, r"tests\.shop\.path is nowhere"),
        ({"path": "wide.tsv"}, r"tests\.shop\.columns"),
        ({"path": "bare.tsv"}, "no sentences"),
        ({"sacrebleu": "wmt2014"}, "no set 'wmt2014'. Similar names: .*wmt14"),
        ({"sacrebleu": "wmt14", "languages": Languages("en", "th")}, "wmt14 has no en → th, only .*en-de"),
    ],
)
def test_a_wrong_entry_is_named(load, tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(save(tmp_path, {"wide.tsv": "a\tb\tc", "bare.tsv": "en\tde"}))
    with pytest.raises(NmtError, match=message):
        load(**settings)


def test_a_sacrebleu_set_is_downloaded_once_and_has_all_references(load, register, server):
    files = {name: f'<seg id="1">{name} one</seg>\n<seg id="2">{name} two</seg>\n' for name in "sab"}
    register(FakeSGMLDataset, files, langpairs={"en-fr": ["a", "s"], "en-de": ["s", "a", "b"]})
    for languages in (LANGUAGES, Languages("eng", "de_DE")):
        assert load(languages, sacrebleu="made-up").test == [("s one", "a one", "b one"), ("s two", "a two", "b two")]
    assert server.requests == ["/set.zip"]


def test_references_of_a_set_in_xml_come_in_order(load, register):
    texts = "".join(f'<ref lang="de" translator="{name}"><seg id="1">{name}</seg></ref>' for name in "DCBAE")
    xml = f'<dataset><doc id="d" origlang="en"><src lang="en"><seg id="1">s</seg></src>{texts}</doc></dataset>'
    register(WMTXMLDataset, {"all.xml": xml}, langpairs={"en-de": ["all.xml"]}, refs=list("ABCD"))
    assert load(sacrebleu="made-up").test == [("s", *"ABCD")]


@pytest.mark.parametrize(("sent", "message"), [(None, "404"), (b"<html>", "damaged")])
def test_a_failed_download_is_an_error_and_the_next_try_works(load, register, server, sent, message):
    register(FakeSGMLDataset, {"s": '<seg id="1">s</seg>\n'}, langpairs={"en-de": ["s", "s"]})
    right, server.files["/set.zip"] = server.files["/set.zip"], sent
    with pytest.raises(NmtError, match=message):
        load(sacrebleu="made-up")
    server.files["/set.zip"] = right
    assert load(sacrebleu="made-up").test == [("s", "s")]


def test_monolingual_text_may_be_packed(tmp_path):
    text = "\ufeffEins  zwei\r\n\r\nDrei".encode()
    files = {"mono.de": text, "mono.de.gz": gzip.compress(text), "mono.zip": zipped({"README": "About", "a.txt": text})}
    for name in files:
        assert list(read_text(save(tmp_path, files) / name, "text")) == ["Eins zwei", "", "Drei"]
    with pytest.raises(NmtError, match=r"synthetic\.back\.text is"):
        read_text(tmp_path / "none", "synthetic.back.text")


def test_outside_translations_lose_their_sgml_and_invisible_characters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = ParallelText.create(tmp_path, LANGUAGES)
    text.write("test", [("one", "eins"), ("two", "zwei")])
    save(tmp_path, {"out.txt": '<tstset>\n<seg id="1">ei\u200bns</seg>\n<seg id="2">zwei</seg>\n</tstset>\n'})
    assert read_translations(tmp_path / "out.txt", text, "test") == ["eins", "zwei"]
