"""The index of a translation memory, and what is done with its matches before and after the search."""

import sys
from pathlib import Path

import psutil
import pytest

from nmt import NmtError
from nmt.apps.localization.catalogue import FillChoices
from nmt.apps.localization.filling import localize
from nmt.base.text import Languages
from nmt.scoring.breakdown import by_closeness
from nmt.translation.memory import reading
from nmt.translation.memory.index import Memory, similarity
from nmt.translation.memory.reading import directions_in, open_memory
from tests.catalogues import Folder, entries, po
from tests.scripted import scripted

GERMAN, FRENCH = Languages("en", "de"), Languages("en", "fr")
PAIRS = [("Delete the file", "Datei löschen"), ("Open the folder", "Ordner öffnen"), ("Quit", "Beenden")]


def recording():
    """A translator, and the matches that its engine is given for each search."""
    translator, given = scripted(), []
    search = translator.engine.search

    def noting(requests, options):
        given.extend(request.guide.examples for request in requests if request.guide)
        return search(requests, options)

    translator.engine.search = noting
    return translator, given


def test_similarity_is_the_mean_of_words_and_characters():
    assert similarity("open a file", "open a fine") == pytest.approx((2 / 3 + 10 / 11) / 2)
    assert (similarity("Open", "Open"), similarity("Open", "open")) == (1, 0.99)


@pytest.mark.parametrize("words", [["red ", "green ", "blue ", "black "], "红绿蓝黑"])
def test_the_closest_are_those_that_comparing_all_would_give(words):
    sources = sorted({(a + b + c).strip() for a in words for b in words for c in words[:2]})
    text = "".join(words).strip()
    found = Memory.of((source, "x") for source in sources).closest(text, 5)
    assert [each.similarity for each in found] == sorted((similarity(text, s) for s in sources), reverse=True)[:5]


def test_the_commonest_translation_comes_first_and_an_earlier_memory_before_a_later():
    memory = Memory.of([("Open", "Offen"), ("Open", "Öffnen"), (" Open", "O\u0308ffnen"), ("Open", " ")])
    assert memory.translations("Open\r") == ["Öffnen", "Offen"]
    assert Memory.of([("Open", "Auf")]).before(memory).translations("Open") == ["Auf", "Öffnen", "Offen"]


def test_a_file_is_read_again_only_when_it_changes(tmp_path, monkeypatch):
    read, times = reading.read_memory, []
    monkeypatch.setattr(reading, "read_memory", lambda *arguments: times.append(1) or read(*arguments))
    for target, expected in (("Beenden", 1), ("Beenden", 1), ("Schluss", 2)):
        (tmp_path / "m.tsv").write_text(f"en\tde\nQuit\t{target}\n")
        assert (open_memory(tmp_path / "m.tsv", GERMAN).translations("Quit"), len(times)) == ([target], expected)
    assert open_memory(tmp_path / "m.tsv", GERMAN.reversed()).translations("Schluss") == ["Quit"]


def zero_some_bytes(file):
    content = file.read_bytes()
    file.write_bytes(content[:10] + bytes(30) + content[40:])


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("meta.json", lambda file: file.write_text("")),
        (".managed.json", lambda file: file.write_text("[")),
        ("*.store", Path.unlink),
        ("*.store", zero_some_bytes),
        ("*.term", zero_some_bytes),
        ("*", Path.unlink),
    ],
)
def test_a_damaged_index_is_built_again(tmp_path, monkeypatch, files, damage):
    monkeypatch.setenv("NMT_CACHE", str(tmp_path / "cache"))
    (path := tmp_path / "m.tsv").write_text("en\tde\nThe pump is running.\tDie Pumpe läuft.\n", encoding="utf-8")
    open_memory(path, GERMAN)
    found = list(tmp_path.glob(f"cache/memories/*/*/{files}"))
    assert found
    for file in found:
        damage(file)
    assert open_memory(path, GERMAN).closest("The pump is off.")[0].target == "Die Pumpe läuft."


@pytest.mark.skipif(sys.platform == "darwin", reason="psutil cannot list mapped files there")
def test_no_file_of_an_index_is_open_when_its_folder_is_renamed(tmp_path, monkeypatch):
    rename, open_at_rename = Path.replace, []

    def noting_open_files(folder, destination):
        files = [*psutil.Process().open_files(), *psutil.Process().memory_maps()]
        open_at_rename.append([file.path for file in files if Path(file.path).is_relative_to(folder)])
        return rename(folder, destination)

    (tmp_path / "m.tsv").write_text("en\tde\nQuit\tBeenden\n")
    monkeypatch.setattr(Path, "replace", noting_open_files)
    assert open_memory(tmp_path / "m.tsv", GERMAN).translations("Quit") == ["Beenden"]
    assert open_at_rename == [[]]


def test_a_file_serves_only_the_languages_that_it_names_or_else_the_first(tmp_path):
    Folder(tmp_path).write({"named.tsv": "en\tfr\nQuit\tQuitter\n", "bare.tsv": "Quit now\tJetzt beenden\n"})
    assert directions_in(tmp_path / "named.tsv", [GERMAN, FRENCH]) == [FRENCH]
    assert directions_in(tmp_path / "bare.tsv", [GERMAN, FRENCH]) == [GERMAN]


@pytest.mark.parametrize(("memory", "message"), [("nowhere.tmx", "does not exist"), ([("a",)], "must be a path")])
def test_a_bad_memory_is_named(memory, message):
    with pytest.raises(NmtError, match=message):
        scripted().translate(["Quit"], memory=memory)


@pytest.mark.parametrize("protect", [True, False])
def test_an_exact_match_comes_back_as_it_is_without_the_model(protect):
    translator, memory = scripted(), [("Wait 5 s. Then go!", "Fünf\u00a0Sekunden war\u00adten"), *PAIRS]
    found = list(translator.search(["Quit", "", "Wait 5 s.  Then go!", "Zebra"], memory=memory, protect=protect))
    assert [(each.text, each.match) for [each] in found] == [("Beenden", 1), ("", 0), (memory[0][1], 1), ("«Zebra»", 0)]
    assert translator.engine.seen == ["Zebra"]


def test_an_exact_match_that_breaks_a_placeholder_only_guides():
    [[found]] = scripted().search(["Delete %(name)s"], memory=[("Delete %(name)s", "%(nom)s löschen")])
    assert (found.text, found.match) == ("«Delete %(name)s»", 0.99)


def test_a_known_sentence_is_found_inside_a_paragraph_and_a_frame():
    memory = [("It failed. Please try again.", "Es ging schief. Bitte noch einmal."), ("&Quit…", "&Beenden…")]
    found = scripted().translate(["Zebras run. Please try again.", "Quit"], memory=memory)
    assert found == ["«Zebras run.» Bitte noch einmal.", "Beenden"]


def test_a_match_has_the_stand_ins_of_the_source():
    translator, given = recording()
    translator.translate(["Move '%(a)s' to %(b)s now"], memory=[("Move '%(x)s' to %(y)s", "Nach %(y)s kommt „%(x)s“")])
    assert translator.engine.seen == ["Move {name} to {value} now"]
    assert given == [[("Move {name} to {value}", "Nach {value} kommt {name}")]]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Take 8 pills every 2 hours, up to 1,000 mg", "Alle 2 Stunden 8 Pillen, bis 1.000 mg"),
        ("Every 8 hours take 2 pills, up to 1,500 mg", "Alle 8 Stunden 2 Pillen, bis 1.500 mg"),
        ("Take two pills every 6 hours, up to 1,000 mg", "Alle 6 Stunden Pillen, bis 1.000 mg"),
    ],
)
def test_a_match_has_the_numbers_of_the_source_and_no_other(line, expected):
    translator, given = recording()
    known = "Take 2 pills every 8 hours, up to 1,000 mg", "Alle 8 Stunden 2 Pillen, bis 1.000 mg"
    translator.translate([line], memory=[known])
    assert given[0][0][1] == expected and translator.engine.seen


def test_a_match_that_breaks_a_term_of_the_source_is_passed_over():
    translator, given = recording()
    translator.translate(["Delete the folder"], memory=PAIRS, glossary=[("folder", "Mappe"), ("file", "Akte")])
    assert given[0] == PAIRS[:1]


def test_a_file_that_names_no_languages_is_refused_if_it_is_in_others(tmp_path):
    english = [f"The {each} could not be opened for writing." for each in ("file", "folder", "image", "page")]
    french = [f"Impossible d'ouvrir {each} en écriture." for each in ("le fichier", "le dossier", "l'image", "la page")]
    rows = "".join(f"{source}\t{target}\n" for source, target in zip(english, french, strict=True))
    (path := tmp_path / "m.tsv").write_text(rows)
    assert len(open_memory(path, FRENCH)) == 4
    for languages, message in ((GERMAN, "second side .* in fr"), (FRENCH.reversed(), "first side .* in en")):
        with pytest.raises(NmtError, match=message):
            open_memory(path, languages)


def test_a_distant_match_leaves_the_model_alone():
    translator, given = recording()
    translator.translate(["A zebra crossed the road", "Delete the folder"], memory=PAIRS)
    assert [sorted(each) for each in given] == [PAIRS[:2]]


def test_bands_of_closeness():
    assert by_closeness([0.0, 0.99, 0.5, 0.849, 0.85]) == {"85–99%": [1, 4], "70–84%": [3], "50–69%": [2], "0–29%": [0]}


@pytest.fixture
def catalogue(tmp_path):
    unreviewed = '\n#, fuzzy\nmsgid "Delete the zebra"\nmsgstr "Falsch"\n\nmsgctxt "menu"\nmsgid "Quit"\nmsgstr ""\n'
    body = entries(*PAIRS, ("Delete the files", ""), ("Giraffe", "")) + unreviewed
    return Folder(tmp_path).write({"de.po": po(body), "m.tsv": "en\tde\nQuit\tSchluss\nGiraffe\tLanghals\n"})


def test_a_catalogue_is_filled_from_its_reviewed_entries_and_says_so(catalogue, nmt, monkeypatch):
    (translator, given), path = recording(), catalogue.root / "de.po"
    monkeypatch.setattr("nmt.cli.options.load", lambda *_: translator)
    _, _, *listed = nmt("localize", "model", "--input", path, "--output", path).out.splitlines()
    origins = {line.split("'")[1]: line[9:19].strip() for line in listed}
    assert origins == {"Delete the files": "match 81%", "Giraffe": "model", "Quit": "match 100%"}
    assert given == [PAIRS[:2]]


def test_a_memory_yields_to_the_catalogue(catalogue):
    path = catalogue.root / "de.po"
    filled = localize(scripted(), path, path, memory=catalogue.root / "m.tsv").filled
    assert [line.translation for line in filled] == ["«Delete the files»", "Langhals", "Beenden"]


def test_without_a_memory_nothing_is_reused(catalogue):
    (translator, given), path = recording(), catalogue.root / "de.po"
    filled = localize(translator, path, path, FillChoices(reuse=False)).filled
    assert ({line.origin for line in filled}, filled[-1].translation, given) == ({"model"}, "«Quit»", [])


def test_a_known_translation_that_does_not_fit_gives_way_to_the_model(tmp_path):
    body = entries(("Quit", "Das Programm beenden")) + '\n#, max-length:8\nmsgctxt "key"\nmsgid "Quit"\nmsgstr ""\n'
    assert 'msgstr "«Quit»"' in Folder(tmp_path).write({"de.po": po(body)}).fill("de.po")
