"""`nmt init --corpus`, and the platforms that the project installs on."""

import gzip
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from nmt.base import layout, params
from nmt.base.files import write_bytes, write_lines
from nmt.base.text import Languages, ParallelText
from nmt.console.platforms import obstacle
from nmt.pipeline.folders.own_corpus import plan_copies
from stages import download
from tests.support import ROOT, contents, run

SPANISH = [f"la casa número {number} es blanca" for number in range(200)]
FRENCH = [f"la maison numéro {number} est blanche" for number in range(200)]
LANGUAGES = ["--source", "es", "--target", "fr"]


@pytest.fixture
def given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"text/a.es": SPANISH, "text/a.fr": FRENCH, "one.txt": SPANISH, "short": FRENCH[1:]}.items():
        write_lines(Path(name), lines)
    write_lines(Path("pairs.tsv"), ["fr\tes", *map("\t".join, zip(FRENCH, SPANISH, strict=True))])
    write_bytes(Path("two.gz"), gzip.compress(Path("text/a.fr").read_bytes()))
    write_bytes(Path("latin1"), "\n".join(FRENCH).encode("latin-1"))
    return tmp_path


def flags(paths):
    return [part for path in paths.split() for part in ("--corpus", path)]


@pytest.mark.parametrize(
    ("folder", "paths", "target"),
    [
        ("text/new", "text", "fr"),
        ("new", "pairs.tsv", "fr"),
        ("new", "one.txt two.gz", "fr"),
        ("new", "one.txt two.gz", "es"),
    ],
)
def test_the_corpus_is_ready_to_be_read_and_stays_out_of_git(given, nmt, monkeypatch, folder, paths, target):
    assert nmt("init", folder, *flags(paths), "--source", "es", "--target", target).code == 0
    monkeypatch.chdir(folder)
    assert run("git", "status", "--porcelain").stdout == run("git", "ls-files", "data/own").stdout == ""
    assert len(contents(Path("data/own"))) == (1 if paths == "pairs.tsv" else 2)
    download.main()
    text = ParallelText.open(layout.RAW)
    pairs = [pair for split in layout.SPLITS for pair in text.pairs(split)]
    assert sorted(pairs) == sorted(zip(SPANISH, FRENCH, strict=True))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("test.es", "other.fr"),
        ("a_es.txt", "a_fr.txt"),
        ("spanish.txt", "b"),
        ("es/lines.txt", "fr/lines.txt"),
        ("a.src", "a.tgt"),
    ],
)
def test_names_that_tell_the_sides_of_two_files_overrule_their_order(given, source, target):
    for name in (source, target):
        write_lines(Path(name), ["text"])
    copies = plan_copies([Path(target), Path(source)], Languages("es", "fr"))
    assert (str(copies[Path(source)]), str(copies[Path(target)])) == ("train.es", "train.fr")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*flags("text"), "--source", "es"], "--target"),
        ([*flags("nowhere"), *LANGUAGES], "no file or folder nowhere"),
        ([*flags("one.txt ./one.txt"), *LANGUAGES], "twice"),
        ([*flags("text/a.es"), *LANGUAGES], "no partner"),
        ([*flags("one.txt short"), *LANGUAGES], "train.fr has 199"),
        ([*flags("one.txt latin1"), *LANGUAGES], "without --corpus"),
        ([*flags("text/a.es text/a.fr"), "--source", "es", "--target", "de"], "it is in fr"),
        ([*flags("one.txt two.gz"), "--source", "../es", "--target", "fr"], "corpus.source"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(given, nmt, recwarn, arguments, cause):
    before, result = contents(given), nmt("init", "deep/new", *arguments)
    assert result.code == 1
    assert cause in result.err + " ".join(str(warning.message) for warning in recwarn)
    assert contents(given) == before and not Path("deep").exists()


def test_the_languages_alone_choose_those_of_a_built_in_corpus(given, nmt):
    assert nmt("init", "new", "--target", "no").code == 0
    corpus = params.load_all(Path("new/params.yaml"))["corpus"]
    assert (corpus["name"], corpus["source"], corpus["target"]) == ("homeassistant", "en", "no")


def test_make_accepts_the_pythons_that_pip_does():
    allowed = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    accepted = [minor for minor in range(8, 20) if not obstacle((3, minor), "Linux", "x86_64")]
    assert accepted == [minor for minor in range(8, 20) if f"3.{minor}.0" in allowed] == [11, 12, 13, 14]


@pytest.mark.parametrize(
    ("machine", "installs"),
    [
        (("Linux", "aarch64"), True),
        (("Darwin", "arm64", "14.2.1"), True),
        (("Windows", "AMD64"), True),
        (("Darwin", "arm64", "13.6"), False),
        (("Darwin", "x86_64", "15.0"), False),
        (("Windows", "ARM64"), False),
    ],
)
def test_a_machine_without_pytorch_is_refused(machine, installs):
    assert (obstacle((3, 12), *machine) is None) == installs
