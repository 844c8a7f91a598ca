"""What goes wrong, on cases that are small enough to work out by hand."""

import json
import re
from collections import Counter
from html import unescape
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from nmt.base import layout
from nmt.base.files import write_json, write_lines
from nmt.base.text import Languages
from nmt.report.analysis import frequencies
from nmt.report.analysis.phrases import Lead, PhraseMatches
from nmt.report.analysis.search_errors import SearchErrors, advice, kind_of
from nmt.report.analysis.section import analyse
from nmt.report.analysis.word_errors import BAND_LABELS, Accuracy, WordErrors, accuracy_by_band, bands_of
from nmt.report.analysis.words import Splitter, occurrences
from nmt.report.loading import load_experiment
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.translation.outputs import Translation
from tests.made_up import GERMAN, MadeUp

SPLITTER = Splitter(GERMAN)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def errors_of(output, *references):
    return WordErrors.find({7: output}, {7: references}, lambda line: occurrences(SPLITTER.words(line)))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Stop, it's red - a so-so 15!", "Stop|it's|red|a|so-so|15"),
        ("打开WLAN灯。", "打|开|WLAN|灯"),
        ("ไฟดี", "ไ|ฟ|ดี"),
        ("हिन्दी भाषा।", "हिन्दी|भाषा"),
        ("می\u200cروم، بله", "می\u200cروم|بله"),
    ],
)
def test_words_in_any_script(line, words):
    assert SPLITTER.words(line) == words.split("|")


def test_tokenised_text_is_cut_at_its_spaces():
    assert Splitter(Languages("en", "zh", pretokenized=True)).words("打开 灯 。") == ["打开", "灯", "。"]


def test_a_phrase_is_a_piece_of_its_line_with_up_to_four_words():
    assert sorted(SPLITTER.phrases("«a, b c»")) == ["a", "a, b", "a, b c", "b", "b c", "c"]
    assert sorted(SPLITTER.phrases("开灯。")) == ["开", "开灯", "灯"]
    assert Counter(len(phrase.split()) for phrase in SPLITTER.phrases("a b c d e")) == {1: 5, 2: 4, 3: 3, 4: 2}


def test_words_are_dropped_and_added_as_often_as_their_counts_differ():
    errors = errors_of("the cat saw a a dog", "the cat saw the dog")
    assert (errors.dropped, errors.added) == ({"the": [7]}, {"a": [7, 7]})

    bands = bands_of({"the": 1000, "a": 5000, "cat": 4, "dog": 1, "saw": 5}, [*errors.expected, *errors.written])
    by_label = dict(zip(BAND_LABELS, accuracy_by_band([errors], bands), strict=True))
    assert {label: accuracy for label, accuracy in by_label.items() if accuracy.expected} == {
        "1–4": Accuracy(expected=2, written=2),
        "5–9": Accuracy(expected=1, written=1),
        "1,000+": Accuracy(expected=2, dropped=1, written=3, added=2),
    }
    common = by_label["1,000+"]
    assert (common.recall, common.precision, common.f_measure) == pytest.approx((50, 100 / 3, 40))


def test_any_reference_excuses_an_added_word_and_the_closest_decides_what_is_dropped():
    errors = errors_of("a big dog runs off", "one large hound runs", "a big dog walks away")
    assert (errors.dropped, errors.added) == ({"walks": [7], "away": [7]}, {"off": [7]})


def test_phrases_are_ranked_by_their_smoothed_share_and_their_parts_are_not_repeated():
    rows = [("red door", "red door", "blue gate")] * 2 + [("on", "on", "on")] * 4 + [("on", "on", "off")] * 4
    rows += [("once", "once", "no"), ("up up", "down", "up up up")]
    references, one, other = ({row: texts[column] for row, texts in enumerate(rows)} for column in range(3))
    matches = PhraseMatches({"one": one, "other": other}, {row: [text] for row, text in references.items()}, SPLITTER)
    # 3/4 comes before 9/14, though its lead is smaller.
    assert matches.leads("one", "other", 9) == [Lead("red door", 2, 0, [0, 1]), Lead("on", 8, 4, [6, 7, 8, 9])]
    assert matches.leads("other", "one", 9) == [Lead("up", 2, 0, [11])]


def test_a_training_text_is_counted_once_until_it_changes():
    write_lines(path := Path("train.de"), ["Tor, Tor!", "ein Tor-Licht"])
    wanted = ["Tor", "ein", "Licht", "Tor-Licht"]
    assert frequencies.TargetText(path, GERMAN, "one").count(wanted) == Counter({"Tor": 2, "ein": 1, "Tor-Licht": 1})
    path.write_text("")
    assert frequencies.TargetText(path, GERMAN, "one").count(["Tor"]) == Counter(Tor=2)
    assert frequencies.TargetText(path, GERMAN, "two").count(["Tor"]) == Counter()


@pytest.mark.parametrize(
    ("translation", "best_score", "wanted"),
    [
        (Translation("b", -1.0, -5.0), None, "none"),
        (Translation("x", -1.0, -5.0), -0.9, "search"),
        (Translation("x", -1.0, -5.0), -1.1, "model"),
        (Translation("x", -1.0, -5.0, match=0.0), -1.1, "model"),
        (Translation("x", -1.0, -5.0), None, "left out"),
        (Translation("x", -1.0, -5.0, retried=True), -0.9, "left out"),
        (Translation("x", -1.0, -5.0, match=0.8), -0.9, "left out"),
        (Translation.copied("x"), -0.9, "left out"),
    ],
)
def test_only_a_plain_search_is_held_against_the_reference(translation, best_score, wanted):
    assert kind_of(translation, ["a", "b"], best_score) == wanted


def test_the_advice_names_a_system_with_common_search_errors_or_else_the_best():
    def errors(search, model):
        return SearchErrors({"search": [0] * search, "model": [0] * model})

    assert advice({"best": errors(1, 99), "next": errors(0, 9)}).startswith(
        "A wider beam is unlikely to help: in 99 of 100 sentences where `best`"
    )
    assert advice({"best": errors(1, 99), "next": errors(2, 98)}).startswith(
        "A wider beam may help: in 2 of 100 sentences where `next`"
    )
    assert advice({"perfect": errors(0, 0)}) == ""


def analysis_of(slug):
    return next(found for found in analyse(Results(load_experiment())) if found.ranking.slug == slug)


def test_each_system_is_judged_by_its_own_training_text_in_its_own_direction():
    made = MadeUp(test=[("gate once", "Tor einmal")] * 3)
    made.data("more")
    write_lines(layout.CLEAN_SETS / "more/train.de", ["einmal"] * 20)
    made.system("small", [0.0, 1.0])
    made.system("large", 0.0, trained_on=["train", "more"])
    made.system("vendor", 0.0, "outside")
    made.system("backward", 0.0, reverse=True)

    def expected(analysis, name):
        return {
            label: (accuracy.expected, accuracy.recall)
            for label, accuracy in zip(BAND_LABELS, analysis.words[name].accuracies, strict=True)
            if accuracy.expected
        }

    assert 10 <= sum(target.split().count("Tor") for _, target in made.train) < 100
    forward = analysis_of("test")
    assert expected(forward, "small") == {"0": (6, 50), "10–99": (6, 50)}  # two seeds, of which one is always wrong
    assert expected(forward, "large") == expected(forward, "vendor") == {"10–99": (6, 100)}
    assert forward.trained_elsewhere == ["vendor"]
    assert expected(analysis_of("test.reversed"), "backward") == {"0": (3, 100), "10–99": (3, 100)}


def test_the_page_leads_to_the_sentences_and_the_readme_quotes_none_of_them():
    made = MadeUp(test=[("a", "Geheim <b>wort"), ("b", "nur das"), ("c", "Geheim bleibt")])
    made.system("good", 0.0)
    made.system("bad", 0.0)
    outputs = ["Offen <b>wort", "nur das", "Offen bleibt"]
    write_lines(path := layout.translation("bad", "test"), outputs)
    write_lines(path.with_suffix(".jsonl"), (json.dumps(Translation(text, -1, -3).as_json()) for text in outputs))
    write_json(layout.reference_scores("bad", "test"), [-2.0, -1.0, -0.5])
    values = {"analysis": [analysis_of("test")], "colours": {"good": "red", "bad": "blue"}}

    links = re.findall(r'<a href="#sentences\?(.*?)".*?>(.*?)</a>', page := render("analysis.html", **values))
    found = {(text, *(parse_qs(unescape(query))[key][0] for key in ("first", "lines"))) for query, text in links}
    assert found >= {("Geheim", "bad", "1,3"), ("Offen", "bad", "1,3"), ("Geheim", "good", "1,3")}
    assert found >= {("1", "bad", "1"), ("1", "bad", "2"), ("1", "bad", "3")}  # one sentence of each kind
    assert "There are no scores to compare for good." in page

    readme = render("analysis.md", **values)
    assert "A wider beam may help: in 1 of 2 sentences where `bad`" in readme
    assert not re.search("Geheim|Offen|wort|bleibt", readme)
