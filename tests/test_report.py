import json
import re
from pathlib import Path
from statistics import mean, stdev

import pandas as pd
import pytest
import sacrebleu

from nmt.base.files import read_json, read_lines, write_json, write_lines
from nmt.base.text import Languages, ParallelText
from nmt.report import page
from nmt.scoring import metrics
from nmt.scoring.breakdown import COPIED, by_source_length, survival
from nmt.scoring.significance import compare
from stages import report
from tests.support import set_params

GERMAN = Languages("en", "de")


def test_the_scores_are_sacrebleus(trained):
    text = ParallelText.open(trained / "data/clean")
    references, table = [text.references("test")], pd.read_csv(trained / "reports/scores.csv", index_col="system")
    assert table.bleu.is_monotonic_decreasing
    assert len(table) == 8
    for name, row in table.iterrows():
        path = text.paths("test")[0] if name == "copy-source" else trained / "translations" / name / "test.txt"
        outputs = list(read_lines(path))
        bleu = sacrebleu.corpus_bleu(outputs, references)
        expected = [bleu.score, bleu.precisions[3], bleu.bp, sacrebleu.corpus_chrf(outputs, references).score]
        assert [row.bleu, row.precision_4, row.brevity_penalty, row.chrf] == pytest.approx(expected, abs=1e-3)
        for document in ("README.md", "index.html"):
            assert f"{bleu.score:.2f} ± " in (trained / "reports" / document).read_text(encoding="utf-8")


def test_an_ensemble_is_tested_against_its_best_member(trained):
    table = pd.read_csv(trained / "reports/scores.csv", index_col="system")
    best = table.bleu[["attention", "transformer"]].idxmax()
    assert table.best_member["linear"] == best
    assert table.difference_vs_member["linear"] == pytest.approx(table.bleu["linear"] - table.bleu[best], abs=1e-3)


@pytest.mark.parametrize(
    ("target", "tokenizer", "reference"),
    [
        ("zh-Hans", "zh", "今天天气很好我们去公园"),
        ("ja", "ja-mecab", "今日は天気がいいので公園に行きます"),
        ("ko", "ko-mecab", "오늘은 날씨가 좋아서 공원에갑니다"),
    ],
)
def test_the_tokeniser_follows_the_target_language(target, tokenizer, reference):
    scores = metrics.score([reference[:-1]], [reference], Languages("en", target))
    assert f"tok:{tokenizer}" in scores.signature
    assert scores.bleu == sacrebleu.corpus_bleu([reference[:-1]], [[reference]], tokenize=tokenizer).score > 50


def test_a_real_difference_is_told_from_noise():
    references = [f"sentence {number} has these words and no more" for number in range(100)]

    def spoiled(rows):
        return ["wrong " * 8 if row in rows else line for row, line in enumerate(references)]

    systems = {
        "same": spoiled(range(20)),
        "close": spoiled(range(50, 71)),
        "good": references,
        "bad": spoiled(range(60)),
    }
    results = compare(spoiled(range(20)), systems, references, GERMAN)
    assert [each.verdict for each in results.values()] == ["within noise", "within noise", "better", "worse"]
    # A fifth of the sentences are wrong, so BLEU is a binomial share.
    assert results["same"].interval == pytest.approx(196 * (0.2 * 0.8 / 100) ** 0.5, rel=0.15)


def test_numbers_and_placeholders_are_counted_once_each():
    sources, outputs = ["{name} has 3 of 3 {items}", "1,000"], ["{name} hat 3 {Dinge}", "1.000"]
    assert survival(COPIED["placeholders"], sources, outputs) == (1, 2)
    assert survival(COPIED["numbers"], sources, outputs) == (3, 4)


def test_scores_are_grouped_by_source_length():
    short, long = "a b c d", "a b c d e f g h"
    frame = by_source_length([long, short], {"system": [short, short]}, [long, short], GERMAN)
    assert (frame.words.tolist(), frame.ratio.tolist()) == (["4", "8"], [1.0, 0.5])
    lines = [" ".join("a" * length) for length in range(1, 11)]
    frame = by_source_length(lines, {"system": lines}, lines, GERMAN)
    assert frame.words.tolist() == ["1–2", "3–4", "5–6", "7–8", "9–10"]


def test_a_changed_experiment_gets_a_report_to_match(finished, monkeypatch):
    """All at once, as a report takes seconds: seeds, no ensembles, the page's caps, and markup in the text."""
    text = ParallelText.open(Path("data/clean"))
    set_params({"models.attention.seeds": [1, 2], "ensembles": {}})
    write_lines(Path("translations/attention/seed-2/test.txt"), text.references("test"))
    write_lines(Path("translations/plain/test.txt"), ["=1+1 " * 200] * len(text.sources("test")))
    tallies = read_json(Path("data/cleaning.json"))
    tallies["train"]["examples"]["duplicate"] = [["<script>", "a|b"]]
    write_json(Path("data/cleaning.json"), tallies)
    monkeypatch.setattr(page, "MAX_SENTENCES", 7)
    report.main()

    scores = read_json(Path("reports/metrics.json"))
    assert scores.keys() == {"plain", "stacked", "attention", "transformer"}
    bleus = [scores["attention"]["bleu"], 100]
    assert [scores["attention"][key] for key in ("bleu_mean", "bleu_sd")] == pytest.approx(
        [mean(bleus), stdev(bleus)], abs=0.02
    )
    assert r"| \<script\> | a\|b |" in Path("reports/data.md").read_text(encoding="utf-8")
    assert "=1+1" not in Path("reports/scores.csv").read_text(encoding="utf-8")
    shown = json.loads(
        re.search(r'id="data">(.*?)</script>', Path("reports/index.html").read_text(encoding="utf-8"))[1]
    )
    assert [len(line) for line in shown["systems"]["plain"]["outputs"]] == [page.MAX_CHARACTERS] * 7
