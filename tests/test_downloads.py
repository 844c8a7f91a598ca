"""Published corpora and checked downloads, against a local server."""

import gzip
import hashlib
import json
import os
from pathlib import Path

import pytest

from nmt.base.errors import NmtError
from nmt.base.files import read_lines
from nmt.corpus import homeassistant, multi30k
from nmt.corpus.fetch import fetch
from nmt.corpus.settings import CorpusSettings
from stages import download
from tests.support import contents, set_params
from tests.test_readers import lines, zipped

SIDES = {
    "Books.de-en.en": lines(f"one {n}" for n in range(200)),
    "Books.de-en.de": lines(f"eins {n}" for n in range(200)),
}
ARCHIVE = zipped(SIDES | {"README": "About it", "Books.de-en.xml": "<ids/>"})
SHA256 = hashlib.sha256(ARCHIVE).hexdigest()
OPUS_PATH = "/OPUS-Books/v1/moses/de-en.txt.zip"


@pytest.mark.parametrize("corpus", ["own", "opus"])
@pytest.mark.parametrize(
    ("sent", "cut_short", "message"),
    [
        (None, False, "404"),
        (b"<!DOCTYPE html><html>Sign in</html>", False, "web page"),
        (ARCHIVE, True, "Could not download"),
        (ARCHIVE[:99] + b"changed" + ARCHIVE[106:], False, "checksum|not a whole zip"),
    ],
    ids=["missing", "page", "cut short", "changed"],
)
def test_a_bad_download_caches_nothing_and_the_next_try_works(
    empty_experiment, server, corpus, sent, cut_short, message
):
    where = {"urls": [{"url": server.url + OPUS_PATH, "sha256": SHA256}]}
    if corpus == "opus":
        where = {"opus": {"corpus": "Books", "version": "v1", "server": server.url}}
    set_params({"corpus": {"name": corpus} | where})
    server.files[OPUS_PATH], server.cut_short = sent, cut_short
    with pytest.raises(NmtError, match=message):
        download.main()
    assert contents(Path(os.environ["NMT_CACHE"])) == {}
    assert not Path("data/raw").exists()

    server.files[OPUS_PATH], server.cut_short = ARCHIVE, False
    download.main()
    download.main()
    assert server.requests == [OPUS_PATH] * 2
    targets = [line for split in ("train", "val", "test") for line in read_lines(Path(f"data/raw/{split}.de"))]
    assert sorted(targets) == sorted(f"eins {n}" for n in range(200))


def test_the_mirror_comes_first_under_the_same_checksum(server, tmp_path, monkeypatch):
    monkeypatch.setenv("NMT_MIRROR", str(tmp_path))
    (tmp_path / "corpus.zip").write_bytes(ARCHIVE)
    assert fetch(f"{server.url}/corpus.zip", SHA256).read_bytes() == ARCHIVE
    with pytest.raises(NmtError, match="checksum"):
        fetch(f"{server.url}/corpus.zip", "0" * 64)
    assert server.requests == []


@pytest.mark.parametrize(
    ("name", "path"), [("multi30k", "/raw/train.en.gz"), ("multi30k-tok", "/tok/train.lc.norm.tok.en")]
)
def test_multi30k_accepts_no_other_text(server, monkeypatch, name, path):
    monkeypatch.setattr(multi30k, "URL", server.url)
    server.files[path] = gzip.compress(b"another corpus\n")
    with pytest.raises(NmtError, match="checksum"):
        multi30k.read(CorpusSettings(name=name))


def test_home_assistant_is_split_by_component_and_filtered(tmp_path):
    def component_in(buckets):
        names = (f"c{n}" for n in range(1000))
        return next(name for name in names if int(hashlib.sha256(name.encode()).hexdigest(), 16) % 100 in buckets)

    texts = {
        component_in(range(12, 100)): [
            ("Press the button number 1", "Drücke Taste 1"),
            ("Same", "Same"),
            ("Two\nlines", "Zwei Zeilen"),
            ("word " * 41, "Wort"),
            ("On", "An"),
        ],
        component_in(range(6, 12)): [("PRESS the button number 22", "Drücke"), ("Open the front door", "Tür öffnen")],
        component_in(range(6)): [("Too short", "Zu kurz"), ("Close the back door", "Tür schließen")],
    }
    files = {
        f"homeassistant/components/{component}/translations/{language}.json": json.dumps(
            {"config": {str(key): pair[side] for key, pair in enumerate(pairs)}}
        )
        for component, pairs in texts.items()
        for side, language in enumerate(["en", "de"])
    }
    (wheel := tmp_path / "wheel.whl").write_bytes(zipped(files))
    assert homeassistant.read_wheel(wheel, CorpusSettings()) == {
        "train": [("Press the button number 1", "Drücke Taste 1"), ("On", "An")],
        "val": [("Open the front door", "Tür öffnen")],
        "test": [("Close the back door", "Tür schließen")],
    }
    with pytest.raises(NmtError, match=r"corpus\.target is 'ger'.*only: de, en"):
        homeassistant.read_wheel(wheel, CorpusSettings(target="ger"))
