"""Several pairs of languages: their sets, their cleaning and vocabulary, and their report. No model is trained."""

import csv
import re
from collections import Counter
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu

from nmt import NmtError
from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_json, write_lines
from nmt.base.text import Languages, ParallelText
from nmt.data.preparation.vocab import Vocabulary
from nmt.data.preparation.vocab_learning import TokenizeSettings, evened_out, learn_vocabulary
from nmt.models.directions import tagged
from nmt.pipeline.decoding import read_decoding
from nmt.pipeline.directions import declared, declared_directions
from nmt.pipeline.models import read_model
from nmt.report.latex import latex_table
from nmt.report.loading import load_experiment
from nmt.report.results import Results
from stages import check, clean, download, outside, report, testset, tokenize
from tests import history
from tests.language_pairs import CHINESE, FRENCH, write_set
from tests.made_up import GERMAN, MadeUp, pairs
from tests.support import contents, set_params


def lines(*parts):
    return list(read_lines(Path(*parts)))


@pytest.fixture
def several(empty_experiment):
    """Only in params.yaml."""
    entries = {"fr": {"target": "fr"}, "back": {"source": "de", "target": "en"}, "more": {"target": "fr"}}
    set_params({"data": {name: {"name": "toy"} | own for name, own in entries.items()}, "ensembles": {}})
    models = {
        "de": {},
        "fr": {"data": {"fr": 1}},
        "both": {"data": {"train": 1, "fr": 1, "more": 2}},
        "into-en": {"data": {"train": 1, "fr": 1}, "reverse": True},
        "two-ways": {"data": {"train": 1, "back": 1}},
    }
    set_params({"models": {name: {"arch": "rnn", "width": 8} | own for name, own in models.items()}})


def test_a_models_directions_and_validation_follow_from_its_data(several):
    set_params({"models.named": {"arch": "rnn", "data": {"train": 1, "more": 1}, "val": "fr"}})
    found = {
        name: {str(each): val for each, val in read_model(name).sets_by(declared).validation.items()}
        for name in ("de", "fr", "both", "into-en", "two-ways", "named")
    }
    assert found == {
        "de": {"en → de": "train"},
        "fr": {"en → fr": "fr"},
        "both": {"en → de": "train", "en → fr": "more"},
        "into-en": {"de → en": "train", "fr → en": "fr"},
        "two-ways": {"en → de": "train", "de → en": "train"},
        "named": {"en → de": "train", "en → fr": "fr"},
    }
    check.main()


@pytest.mark.parametrize(
    ("entry", "written", "student"),
    [
        ({"by": "both", "text": "fr"}, "en → fr", "en → de, en → fr"),
        ({"by": "into-en", "text": "fr"}, "en → fr", "en → de, en → fr"),
        ({"by": "fr", "text": "train"}, "en → fr", "en → de, en → fr"),
        ({"by": "into-en", "text": "params.yaml", "source_language": "de", "tag": True}, "en → de", "en → de"),
        ({"by": "two-ways", "text": "back"}, "de → en", "en → de"),
        ({"by": "two-ways", "text": "back", "tag": True}, "en → de", "en → de"),
    ],
)
def test_synthetic_pairs_have_their_teachers_languages_and_go_the_students_way(several, entry, written, student):
    set_params({"synthetic.made": entry, "students.pupil": {"arch": "rnn", "data": {"train": 1, "made": 1}}})
    check.main()
    assert str(declared("made").languages) == written
    assert ", ".join(map(str, declared_directions("pupil"))) == student


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("data.more.target", "fra", "calls fr"),
        ("data.more.target", "FR", "calls fr"),
        ("data.more.target", "en", "must differ"),
        ("tests.t", {"path": "data/own", "source": "de"}, "must differ"),
        ("models.fr.val", "train", "train is en → de, and fr translates en → fr"),
        ("models.fr.baseline", "de", "do not compare"),
        ("ensembles.e", {"method": "linear", "members": ["de", "fr"]}, "different languages"),
        ("synthetic.s", {"by": "both", "text": "params.yaml"}, "Choose one with source_language"),
        ("synthetic.s", {"by": "both", "text": "train", "target_language": "ja"}, "None fits"),
        ("synthetic.s", {"by": "both", "text": "fr", "tag": True}, "marks back-translation"),
        ("students.s", {"init": "models/fr", "epochs": 0}, "translates en → fr, but s is to translate en → de"),
    ],
)
@pytest.mark.filterwarnings("ignore:synthetic.s is in no")
def test_languages_that_do_not_fit_stop_the_first_stage(several, key, value, cause):
    set_params({key: value})
    with pytest.raises(NmtError, match=cause) as error:
        check.main()
    assert ".".join(key.split(".")[:2]) in str(error.value)


def test_a_set_that_nothing_translates_is_named(several):
    set_params({"tests.news": {"path": "data/own", "target": "ja"}})
    with pytest.warns(UserWarning, match="No system translates tests.news, en → ja"):
        check.main()


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("source,target", {"en → de": "eins", "de → en": "one"}),
        ("en,de", {"en → de": "eins", "de → en": "one"}),
        ("en,fr", {"en → fr": "eins", "fr → en": "one"}),
        ("en,de,fr", {"en → de": "eins", "de → en": "one", "en → fr": "un", "fr → en": "one"}),
    ],
)
def test_a_glossarys_terms_go_only_to_their_own_pair(several, header, expected):
    write_lines(layout.GLOSSARY, [header, ",".join(["one", "eins", "un"][: header.count(",") + 1])])
    plan, directions = read_decoding(), (GERMAN, GERMAN.reversed(), FRENCH, FRENCH.reversed())
    assert {str(each): target for each in directions for _, target in plan.terms_for(each)} == expected


def numbered(word, numbers):
    return [f"{word} {'abcdefghij'[number // 10]}{'abcdefghij'[number % 10]}" for number in numbers]


@pytest.mark.parametrize("drawn", [False, True])
def test_no_held_out_sentence_is_trained_on_through_another_pair(empty_experiment, drawn):
    """All are translations of the same hundred sentences, and each holds out others. French and German share some."""

    def rows(languages, numbers):
        def side(language):
            return [numbered("de" if language == "fr" and n % 3 == 0 else language, [n])[0] for n in numbers]

        return list(zip(side(languages.source), side(languages.target), strict=True))

    written = {"own": GERMAN, "a": FRENCH, "b": GERMAN.reversed(), "c": Languages("fr", "de")}
    entries = {}
    for place, (name, languages) in enumerate(written.items()):
        held = {"val": range(10 * place, 10 * place + 5), "test": range(10 * place + 5, 10 * place + 10)}
        splits = {"train": range(100)} | ({} if drawn and place else held)
        entries[name] = write_set(name, languages, **{split: rows(languages, each) for split, each in splits.items()})
    data = {name: entries[name] | {"held_out": 0.08} for name in "abc"}
    set_params({"corpus.name": "own", "clean.filters": [], "data": data})
    for name in (None, *"abc"):
        download.main(name)
    clean.main()

    texts = [ParallelText.open(each) for each in (layout.CLEAN, *(layout.CLEAN_SETS / name for name in "abc"))]
    assert [text.languages for text in texts] == list(written.values())
    held_out = {side for text in texts for split in layout.HELD_OUT for pair in text.pairs(split) for side in pair}
    for text in texts:
        untouched = [pair for pair in rows(text.languages, range(100)) if held_out.isdisjoint(pair)]
        assert set(text.pairs("train")) <= set(untouched)
        assert len(list(text.pairs("train"))) > 30 if drawn else len(untouched) == len(list(text.pairs("train"))) == 60


def test_the_vocabulary_has_the_words_of_a_small_language_and_ignores_more_of_the_corpus(experiment):
    before, words = contents(layout.TOKENS), ["кошка", "собака", "птица", "видит"]
    rows = [(f"small {word}", " ".join(words)) for word in numbered("n", range(12))]
    splits = {"train": rows[:10], "val": [("x", "ы")], "test": [("y", "э")]}
    set_params({"clean.filters": [], "data.more": write_set("more", GERMAN, **splits)})
    download.main("more")
    clean.main()
    tokenize.main()
    assert contents(layout.TOKENS) == before

    set_params({"data.ru": write_set("ru", Languages("en", "ru"), **splits), "tokenize.vocab_size": 400})
    download.main("ru")
    clean.main()

    def tokens():
        tokenize.main()
        return len(Vocabulary.load(layout.TOKENS).encode([" ".join(words)])[0])

    evened = tokens()
    set_params({"tokenize.data": ["train"]})
    assert evened < len("".join(words)) < tokens()


@pytest.mark.parametrize("size", [100, 10_000])
def test_a_languages_share_of_the_sample_grows_with_a_root_of_its_size(size):
    sample = evened_out({"big": ["big"] * 1024, "small": ["small"]}, size, seed=1)
    counts = Counter(sample)
    assert counts["big"] / counts["small"] == pytest.approx(1024**0.3, rel=0.05) and len(sample) <= size


def test_tags_differ_cannot_be_typed_or_written_and_are_inherited():
    vocab = learn_vocabulary(["ab ba"], TokenizeSettings(vocab_size=264), 0)
    wanted = [Languages("en", f"x{number:02}") for number in range(70)]
    tags = [tuple(each.frame.before) for each in tagged(wanted, vocab)]
    typed = {token for row in vocab.encode([f"a{chr(code)}b <0x01>" for code in range(0x250)]) for token in row}
    assert len(set(tags)) == 70 and all(set(tag) <= set(vocab.unprintable) - typed for tag in tags)

    parent = tagged([GERMAN, FRENCH], vocab)
    assert [each.frame.before for each in tagged([GERMAN, Languages("fr", "de")], vocab)] == [[], []]
    [kept] = tagged([Languages("en", "fra")], vocab, parent)
    new, same = tagged([CHINESE, FRENCH], vocab, parent)
    assert kept.frame == same.frame == parent[1].frame and new.frame not in (each.frame for each in parent)


def two_pairs(wrong=0.3):
    made = MadeUp()
    made.data("fr", languages=FRENCH)
    made.system("de", 0.5)
    made.system("fr", 0.05, directions=[FRENCH])
    made.system("both", wrong, directions=[GERMAN, FRENCH])
    made.system("into-en", 0.01, directions=[GERMAN.reversed(), FRENCH.reversed()])
    return made


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_pair_is_ranked_by_itself(folder):
    two_pairs()
    report.main()
    verdicts, metrics = (read_json(layout.REPORTS / name) for name in ("verdicts.json", "metrics.json"))
    judged = {
        name: (each["best"], {row[side] for row in each["comparisons"] for side in ("system", "baseline")})
        for name, each in verdicts.items()
        if "test" in name
    }
    assert judged == {
        "test": ("both", {"de", "both", "copy-source"}),
        "fr-test": ("fr", {"fr", "both", "copy-source"}),
        "test.reversed": ("into-en", set()),
        "fr-test.reversed": ("into-en", set()),
    }
    assert "bleu" not in metrics["fr"] and "fr-test_bleu" not in metrics["de"]
    for system, reference in (("both", "test.fr"), ("into-en", "test.en")):
        expected = corpus_bleu(lines(f"translations/{system}/fr-test.txt"), [lines("data/sets/clean/fr", reference)])
        assert metrics[system]["fr-test_bleu"] == pytest.approx(expected.score, abs=0.01)
    rows = {row["system"]: row for row in csv.DictReader(lines("reports/scores.csv"))}
    assert (rows["both"]["target_language"], rows["fr"]["bleu"]) == ("de fr", "")
    readme = Path("reports/README.md").read_text()
    assert re.search(r"For en → fr: \W*fr has the highest", readme) and "en → fr: fr-test (BLEU)" in readme
    assert {"curves.png", "curves-en-fr.png"} <= {path.name for path in Path("reports/figures").iterdir()}


def test_the_latex_table_shows_systems_by_pairs(folder):
    two_pairs()
    results = Results(load_experiment())
    forward, backward = (
        [line.removesuffix(r" \\").split(" & ") for line in block.split(r"\midrule")[1].splitlines() if " & " in line]
        for block in latex_table(results).split(r"\toprule")[1:]
    )
    marks = {
        name: "".join("B" if "textbf" in cell else "-" if cell == "--" else "x" for cell in cells)
        for name, _, *cells in forward + backward
    }
    assert marks == {"both": "BBxx", "de": "xx--", "fr": "--BB", "copy-source": "xxxx", "into-en": "BBBB"}
    points = results.systems["both"].training.points
    assert [each["val_bleu"] for each in results.curves()[FRENCH]["both"]] == [p["val_bleu en → fr"] for p in points]


def test_an_outside_system_is_scored_with_each_languages_tokeniser(folder):
    made, chinese = MadeUp(), [("open the gate", "请打开大门和窗户"), ("close it now", "现在就把它们关上")]
    made.system("de", 0.5)
    made.params["tests"] = {"zh": write_set("zh", CHINESE, test=chinese)}
    made.params["outside"] = {"vendor": {"path": "vendor"}}
    made.save()
    write_lines(Path("vendor/zh.txt"), outputs := ["请打开大门和门", "现在就把它关上"])
    testset.main("zh")
    outside.main("vendor")
    metrics = Results(load_experiment()).metrics()
    expected = corpus_bleu(outputs, [[target for _, target in chinese]], tokenize="zh").score
    assert metrics["vendor"]["zh_bleu"] == pytest.approx(expected, abs=0.01) and expected > 30
    assert "zh_bleu" not in metrics["de"] and "bleu" not in metrics["vendor"]


def test_a_test_sentence_that_was_trained_on_in_another_pair_is_seen(folder):
    made = MadeUp()
    (english, _), (_, german) = made.train[:2]
    made.test_set("t", [(german, "un"), ("zwei", english), *pairs(5, "t")], Languages("de", "fr"))
    made.system("de", 0.5)
    assert [each.seen for each in Results(load_experiment()).rankings if each.task.name == "t"] == [{0, 1}]


def test_output_in_another_of_the_experiments_languages_is_counted(folder):
    french = "Nous ne pouvons pas ouvrir la porte du garage parce que la pluie tombe."
    german = "Wir können das Tor der Garage nicht öffnen, weil es draußen regnet."
    english = "We cannot open the door of the garage because it is raining outside."
    made = MadeUp()
    made.test_set("t", [(english, french)] * 10, FRENCH)
    made.system("both", 0.0, directions=[GERMAN, FRENCH])
    write_lines(layout.translation("both", "t"), [german] * 2 + [english, "Oui", "Ja"] + [french] * 5)
    shares = Results(load_experiment()).table()["t_wrong_language"]
    assert (shares["both"], shares["copy-source"]) == (100 * 3 / 8, 100)


def test_experiments_are_compared_on_each_set_in_its_own_direction(folder, nmt):
    history.start()
    two_pairs(0.6)
    history.record()
    history.commit()
    before = read_json(history.METRICS)["both"]["fr-test_bleu"]
    two_pairs(0.1)
    history.record()
    after, shown = read_json(history.METRICS)["both"]["fr-test_bleu"], nmt("compare", "HEAD", "--set", "fr-test").out
    assert re.search(rf"^both \(en → fr\) +{before:.2f} +{after:.2f} .*ahead", shown, re.MULTILINE)
    assert re.search(r"^into-en \(fr → en\) .*within noise", shown, re.MULTILINE) and "\nde " not in shown

    run = read_json(history.RUN)
    write_json(
        history.RUN, run | {"sets": {"test": {k: v for k, v in run["sets"]["test"].items() if k != "languages"}}}
    )
    assert "into-en (de → en)" in nmt("compare", "HEAD", "--set", "test").out  # as the releases wrote it
