"""Which file goes into which split, and the record of it."""

import hashlib

import pytest

from nmt.console.errors import NmtError
from nmt.data.corpus.reader_interface import published
from tests.corpora import lines, own, read, tsv, zipped
from tests.made_up import GERMAN

FILLER = {"all.tsv": lines(f"source {n}\ttarget {n}" for n in range(200))}


@pytest.mark.parametrize(
    ("path", "split"),
    [
        *((name, "test") for name in ("newstest2014", "flores.devtest", "tst2013", "test/de-en", "tests/a/de-en")),
        *((name, "test") for name in ("generaltest2022", "TestSet", "dev/newstest2013", "IWSLT.TED.tst2010", "eval")),
        *((name, "val") for name in ("newsdev2016", "dev/de-en", "dev2010", "devset", "validation-00", "myDev")),
        *((name, "train") for name in ("latest", "contest2020", "devices", "medieval", "testament", "values")),
        *((name, "train") for name in ("test/train", "test/training", "train_without_test")),
    ],
)
def test_a_path_names_its_split(path, split):
    for files in ({f"{path}.tsv": "a\tb"}, {f"{path}.en": "a", f"{path}.de": "b"}):
        for saved in (files, {"data.zip": zipped(files)}):
            assert {file.split for file in own(FILLER | saved).origin.files if path in file.path} == {split}


@pytest.mark.parametrize("name", ["{0}/x.{1}", "{0}/{1}.txt", "{1}/{0}.{1}", "{0}/{1}/x.{1}", "{0}/{2}.{0}", "{0}.{2}"])
def test_aligned_files_find_their_partner(name):
    codes = {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn"}
    splits = ("train", "dev", "devtest")
    found = own({name.format(split, code, long): f"{split} {code}" for split in splits for code, long in codes.items()})
    assert [found.train, found.val, found.test] == [[(f"{split} en", f"{split} de")] for split in splits]


@pytest.mark.parametrize("path", ["blood_test_kits", "dev-tools/de-en", "speedtest", "Val d'Isère", "test drives/2020"])
def test_a_doubtful_name_is_refused_until_the_settings_say(path):
    files, name = FILLER | {f"{path}.tsv": "a\tb"}, path.partition("/")[0]
    with pytest.raises(NmtError, match=rf"or only be named {name}.*corpus\.splits\.train"):
        own(files)
    assert own(files, splits={"test": name}).test == [("a", "b")]
    assert {file.split for file in own(files, splits={"train": name}).origin.files} == {"train"}


@pytest.mark.parametrize(
    ("training", "test"),
    [
        ("shop_train", "shop_test"),
        ("opus.de-en-train", "opus.de-en-test"),
        ("shop", "shop-test"),
        ("train", "test_2016_flickr"),
        ("all", "test_en-de_v2"),
        ("all", "held/test_data"),
    ],
)
def test_a_name_is_sure_by_its_company(training, test):
    assert own({f"{training}.tsv": FILLER["all.tsv"], f"{test}.tsv": "a\tb"}).test == [("a", "b")]


def test_settings_assign_files_outright(tmp_path):
    files = {f"{name}.tsv": f"{name}\tx" for name in ("test-cases", "2023", "new/2024", "new/2025")} | {"junk.csv": '"'}
    found = own(files, splits={"test": "new", "val": ["2023.tsv"], "train": "*", "skip": ["junk.csv", "*/2025"]})
    assert (found.train, found.val, found.test) == ([("test-cases", "x")], [("2023", "x")], [("new/2024", "x")])


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        (FILLER, {"splits": {"test": "al.tsv"}}, r"corpus\.splits\.test: 'al.tsv' fits none of all\.tsv"),
        (FILLER, {"splits": {"skip": "al.tsv"}}, r"corpus\.splits\.skip: 'al.tsv' fits none of all\.tsv"),
        ({"train/x.en": "a", "test/x.de": "b"}, {}, "different splits"),
        ({"newstest.tsv": "a\tb"}, {}, r"newstest\.tsv is test.*corpus\.splits\.train"),
        ({"x.en": "a", "x.de": "b", "x.en.2": "c", "x.de.2": "d"}, {}, "further reference"),
        ({"x.en": "a", "x.de": "b", "x.de.2": "c\nd"}, {}, r"x\.de\.2 has 2"),
        ({"x.tsv": "a\tb"}, {"held_out": 1e-9}, "too small"),
    ],
)
def test_a_doubt_is_named(files, settings, message):
    with pytest.raises(NmtError, match=message):
        own(files, **settings)


def test_the_log_and_the_record_list_each_file(capsys):
    files = {"a/x.tsv": tsv(("id", "de", "en"), ("1", "b", "a")), "test1.en": "c\nd", "test1.de": "e\nf"}
    found = own(FILLER | files | {"test1.de.2": "g\n\n", "test2.tsv": "h\ti"})
    assert found.test == [("c", "e", "g"), ("d", "f", ""), ("h", "i", "")]
    assert found.origin.drawn == ["val"]
    assert [(file.path.rpartition("/")[2], file.split, file.columns, file.pairs) for file in found.origin.files] == [
        ("x.tsv", "train", "columns 3 (en) → 2 (de), header on line 1", 1),
        ("all.tsv", "train", "columns 1 → 2, no header", 200),
        ("test1.de.2", "test", "aligned lines, 2 references", 2),
        ("test2.tsv", "test", "columns 1 → 2, no header", 1),
    ]
    log = capsys.readouterr().err
    assert all(f"{file.path} as {file.split}: {file.pairs} pairs; {file.columns}" in log for file in found.origin.files)
    assert "2 files make one test set" in log and "`tests`" in log


def test_further_references_are_training_pairs_and_no_sources():
    files = {"x.en": "a", "x.de": "b", "x.de.10": "d", "x.de.2": "c"}
    assert read(files) == [("a", "b"), ("a", "c"), ("a", "d")]
    assert read(files, source="de", target="en") == [("b", "a")]


def test_the_hash_split_is_fixed_so_more_data_moves_no_pair():
    def place(text):
        return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) / 2**64

    found = own({"all.tsv": lines(f" Größe\u00a0 {n}\t{n}" for n in range(500))}, held_out=0.1)
    assert [int(n) for _, n in found.test] == [n for n in range(500) if place(f"grösse {n}") < 0.1]
    assert [int(n) for _, n in found.val] == [n for n in range(500) if place(f"grösse {n}") > 0.9]
    assert sorted(int(n) for _, n in found.train + found.val + found.test) == list(range(500))


def test_a_built_in_corpus_keeps_its_test_set_and_trains_on_no_near_twin():
    train = [("Open door 2", "a"), ("b", "tür auf!"), ("Close it", "Zu")]
    found = published("x", GERMAN, {"train": train, "val": [("c", "d")], "test": [("Open door.", "Tür auf")]}, few=0)
    assert [list(found[split][0].rows()) for split in ("train", "test")] == [train[2:], [("Open door.", "Tür auf")]]
