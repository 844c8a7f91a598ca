"""Published corpora and checked downloads, against a local server."""

import gzip
import hashlib
import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest

from nmt.base.files import read_lines
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus import django, fetch, homeassistant, multi30k
from stages import download
from tests.corpora import PAIRS, as_po, corpus, lines, save, tsv, zipped
from tests.support import contents, set_params

SIDES = {
    "Books.de-en.en": lines(f"one {n}" for n in range(200)),
    "Books.de-en.de": lines(f"eins {n}" for n in range(200)),
}
ARCHIVE = zipped(SIDES | {"README": "About it", "Books.de-en.xml": "<ids/>"})
SHA256 = hashlib.sha256(ARCHIVE).hexdigest()
OPUS_PATH = "/OPUS-Books/v1/moses/de-en.txt.zip"


@pytest.mark.parametrize("name", ["own", "opus"])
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
def test_a_bad_download_caches_nothing_and_the_next_try_works(empty_experiment, server, name, sent, cut_short, message):
    where = {"urls": [{"url": server.url + OPUS_PATH, "sha256": SHA256}]}
    if name == "opus":
        where = {"opus": {"corpus": "Books", "version": "v1", "server": server.url}}
    set_params({"corpus": {"name": name} | where})
    server.files[OPUS_PATH], server.cut_short = sent, cut_short
    with pytest.raises(NmtError, match=message):
        download.main()
    assert contents(Path(os.environ["NMT_CACHE"])) == {}
    assert not Path("data/raw").exists()

    server.files[OPUS_PATH], server.cut_short = ARCHIVE, False
    download.main()
    download.main()
    assert server.requests.count(OPUS_PATH) == 2
    targets = [line for split in ("train", "val", "test") for line in read_lines(Path(f"data/raw/{split}.de"))]
    assert sorted(targets) == sorted(f"eins {n}" for n in range(200))


def test_the_mirror_comes_first_under_the_same_checksum(server, tmp_path, monkeypatch):
    monkeypatch.setenv("NMT_MIRROR", str(tmp_path))
    (tmp_path / "corpus.zip").write_bytes(ARCHIVE)
    assert fetch.fetch(f"{server.url}/corpus.zip", SHA256).read_bytes() == ARCHIVE
    with pytest.raises(NmtError, match="checksum"):
        fetch.fetch(f"{server.url}/corpus.zip", "0" * 64)
    assert server.requests == []


@pytest.mark.parametrize(
    ("name", "path"), [("multi30k", "/raw/train.en.gz"), ("multi30k-tok", "/tok/train.lc.norm.tok.en")]
)
def test_multi30k_accepts_no_other_text(server, monkeypatch, name, path):
    monkeypatch.setattr(multi30k, "URL", server.url)
    server.files[path] = gzip.compress(b"another corpus\n")
    with pytest.raises(NmtError, match="checksum"):
        corpus(name=name)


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
    assert homeassistant.read_wheel(wheel, Languages("en", "de")) == {
        "train": [("Press the button number 1", "Drücke Taste 1"), ("On", "An")],
        "val": [("Open the front door", "Tür öffnen")],
        "test": [("Close the back door", "Tür schließen")],
    }
    with pytest.raises(NmtError, match=r"corpus\.target is 'fr'.*only: de, en"):
        homeassistant.read_wheel(wheel, Languages("en", "fr"))
    assert homeassistant.read_wheel(wheel, Languages("eng", "de_DE"))["test"] == [
        ("Close the back door", "Tür schließen")
    ]


@pytest.mark.parametrize("held_out", [[], PAIRS])
def test_too_few_pairs_are_reported_before_training(monkeypatch, held_out):
    monkeypatch.setattr(homeassistant, "fetch_wheel", lambda *_, **__: Path("wheel"))
    monkeypatch.setattr(
        homeassistant, "read_wheel", lambda *_: {"train": [("a", "b")] * 4, "val": held_out, "test": PAIRS}
    )
    with (pytest.warns if held_out else pytest.raises)(UserWarning if held_out else NmtError, match="en → hi: 4 train"):
        corpus(target="hi")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("name", ["multi30k", "multi30k-tok"])
def test_multi30k_gives_its_three_splits_in_either_direction(server, monkeypatch, tmp_path, name):
    stems = {"train": "train", "val": "val", "test": "test_2016_flickr"}
    for split, stem in stems.items():
        for code in ("en", "de"):
            server.files[f"/raw/{stem}.{code}.gz"] = gzip.compress(
                f"One {split} {code}.\nTwo.\n\n".encode()[: -1 if code == "de" else None]
            )
            server.files[f"/tok/{stem}.lc.norm.tok.{code}"] = f"one {split} {code} .\ntwo .\n".encode()
    save(tmp_path, {"sums": lines(f"{sha256(content)}  {Path(path).name}" for path, content in server.files.items())})
    monkeypatch.setattr(multi30k, "URL", server.url)
    monkeypatch.setattr(multi30k, "CHECKSUMS", tmp_path / "sums")
    found = corpus(name=name, source="de", target="en")
    first, second = ("One {} {}.", "Two.") if name == "multi30k" else ("one {} {} .", "two .")
    for split in stems:
        assert getattr(found, split) == [(first.format(split, "de"), first.format(split, "en")), (second, second)]
    assert [(file.split, file.pairs) for file in found.origin.files] == [(split, 2) for split in stems]
    assert found.origin.drawn == []


def test_django_comes_from_its_wheel_with_no_single_word_held_out(tmp_path, monkeypatch):
    names = [one + other for one in "abcdefghijklmnopqr" for other in "abcdefghij"]
    texts = [text for name in names for text in (name, f"%(n)s {name}", f"Delete {name}", f"Delete {name}s")]
    files = {
        f"django/{app}/locale/{code}/LC_MESSAGES/django.po": as_po([(t, mark and f"{mark} {t}") for t in texts], code)
        for app in ("conf", "contrib/admin")
        for code, mark in (("en", ""), ("de", "DE"), ("sr_Latn", "SR"), ("sr", "СР"))
    }
    save(tmp_path, {f"django-{django.VERSION}-py3-none-any.whl": (wheel := zipped(files))})
    monkeypatch.setenv("NMT_MIRROR", str(tmp_path))
    with pytest.raises(NmtError, match="checksum"):
        corpus(name="django")
    monkeypatch.setattr(django, "SHA256", sha256(wheel))
    found = corpus(name="django")
    assert sorted(found.train + found.val + found.test) == sorted((text, f"DE {text}") for text in texts)
    assert found.origin.drawn == ["val", "test"]
    for split in (found.val, found.test):
        sources = [source for source, _ in split]
        assert sources[0::2] and all(source.startswith("Delete") for source in sources)
        assert [f"{source}s" for source in sources[0::2]] == sources[1::2]
    assert corpus(name="django", source="de", target="sr@latin").test == [(t, f"SR {s}") for s, t in found.test]


def opus_archive(name, release="v1"):
    sides = {f"{name}.de-en.{code}": lines(f"{name} {code} {n}" for n in range(200)) for code in ("en", "de")}
    return zipped(sides | {"README": f"Release: {release}\n"})


@pytest.mark.parametrize(
    ("mirrored", "content", "requests"),
    [
        ("de-en.txt.zip", opus_archive("Books"), 0),
        ("OPUS-Books/v1/moses/de-en.txt.zip", opus_archive("Books"), 0),
        ("de-en.txt.zip", opus_archive("Bible"), 1),
        ("de-en.txt.zip", opus_archive("Books", "v2"), 1),
        ("OPUS-Bible/v1/moses/de-en.txt.zip", opus_archive("Bible"), 1),
    ],
    ids=["by name", "by path", "another corpus", "another release", "another path"],
)
def test_the_mirror_serves_only_the_opus_corpus_asked_for(server, tmp_path, monkeypatch, mirrored, content, requests):
    monkeypatch.setenv("NMT_MIRROR", str(save(tmp_path, {mirrored: content})))
    server.files[OPUS_PATH] = opus_archive("Books")
    assert (
        corpus(name="opus", opus={"corpus": "Books", "version": "v1", "server": server.url}).train[0][0][:5] == "Books"
    )
    assert len(server.requests) == requests


def test_opus_may_name_the_pair_in_the_other_order(server):
    server.files[path := "/OPUS-Books/v1/moses/en-de.txt.zip"] = ARCHIVE
    for _ in range(2):
        found = corpus(name="opus", opus={"corpus": "Books", "version": "v1", "server": server.url})
        assert all(source.startswith("one") for source, _ in found.train)
    assert server.requests == [OPUS_PATH, path]


def test_folders_in_which_urls_differ_name_the_splits(server):
    for split in ("train", "dev", "test"):
        server.files[f"/dev/data/{split}/de-en.tsv"] = tsv((split, "x")).encode()
    urls = [{"url": server.url + path, "sha256": sha256(content)} for path, content in server.files.items()]
    found = corpus(name="own", urls=urls)
    assert (found.train, found.val, found.test) == ([("train", "x")], [("dev", "x")], [("test", "x")])
    assert [file.path for file in found.origin.files] == [each["url"] for each in urls]


@pytest.fixture
def scripted(monkeypatch):
    """A web server on this machine that gives its `answers` in turn: a status, headers and content."""
    site = SimpleNamespace(answers=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, content = site.answers.pop(0)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch.RETRY, "backoff_factor", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        site.url = f"http://127.0.0.1:{listener.server_port}"
        Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield site
        listener.shutdown()


TABLE = lines(f"one {n}\teins {n}" for n in range(200)).encode()
PACKED = gzip.compress(TABLE)
BUSY = (503, {"Retry-After": "3600"}, b"")


@pytest.mark.parametrize(
    ("path", "pinned", "answers", "more"),
    [
        ("/a.tsv", TABLE, [BUSY, BUSY, (200, {}, TABLE)], {}),
        ("/a.tsv", TABLE, [(200, {"Content-Encoding": "gzip"}, PACKED)], {}),
        ("/a.tsv.gz", PACKED, [(200, {"Content-Encoding": "gzip"}, PACKED)], {}),
        ("/get?id=7", ARCHIVE, [(200, {}, ARCHIVE)], {"name": "a.zip"}),
        ("/get.php", TABLE, [(200, {"Content-Disposition": 'attachment; filename="a.tsv"'}, TABLE)], {}),
        ("/get", TABLE, [(302, {"Location": "/a.tsv"}, b""), (200, {}, TABLE)], {}),
        ("/", PACKED, [(200, {}, PACKED)], {"name": "a.tsv.gz"}),
    ],
    ids=["busy", "packed for the way", "packed already", "zip", "attachment", "redirect", "named"],
)
def test_a_file_arrives_however_the_server_sends_it(scripted, path, pinned, answers, more):
    scripted.answers = list(answers)
    for _ in range(2):  # then from the cache
        found = corpus(name="own", urls=[{"url": scripted.url + path, "sha256": sha256(pinned)} | more])
        assert sorted(found.train + found.val + found.test) == sorted((f"one {n}", f"eins {n}") for n in range(200))
    assert scripted.answers == []


@pytest.mark.parametrize(
    ("answers", "message"), [([BUSY] * 5, "Could not download.*503"), ([(200, {}, TABLE)], r"corpus\.urls a name")]
)
def test_a_server_that_stays_busy_or_names_no_format(scripted, answers, message):
    scripted.answers = list(answers)
    with pytest.raises(NmtError, match=message):
        corpus(name="own", urls=[{"url": f"{scripted.url}/get", "sha256": sha256(TABLE)}])
