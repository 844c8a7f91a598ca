import json
import re
import subprocess
import sys
import unicodedata
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import mean, stdev

import pandas as pd
import pytest
import sacrebleu

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_json, write_lines
from nmt.console.errors import NmtError
from nmt.report.data_card import data_card
from nmt.report.descriptions import describe_systems
from nmt.report.loading import load_experiment
from nmt.report.notices import notices
from nmt.report.results import Results
from nmt.report.tables import ranking_tables
from nmt.report.wording import seen_in_training, summary
from stages import report
from tests.conftest import built_once
from tests.made_up import MadeUp, crowded, pairs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def build(_):
        write_json(Path("sets.json"), crowded().sets)
        report.main()

    return built_once(tmp_path_factory, "crowded", build)


@pytest.fixture
def table(folder):
    return pd.read_csv(folder / "reports/scores.csv", index_col="system")


@pytest.fixture
def here(tmp_path):
    with chdir(tmp_path):
        yield


def text(folder, name):
    return (folder / "reports" / name).read_text(encoding="utf-8")


def cells(markdown, system):
    """Those of the system's first row."""
    return [cell.strip() for cell in re.search(rf"^\| {system} +\|(.*)\|$", markdown, re.MULTILINE)[1].split("|")]


def scored(folder, system, name, metric=sacrebleu.corpus_bleu, seed=1, whole=False):
    """By sacreBLEU itself. The models were trained on the first 14 rows of shop."""
    start = 14 * (name == "shop" and not whole)
    sources, *references = (
        [each or None for each in side] for side in zip(*read_json(folder / "sets.json")[name], strict=True)
    )
    if system == "copy-source":
        outputs = sources
    else:
        outputs = list(read_lines(folder / layout.translation(system if seed == 1 else f"{system}/seed-{seed}", name)))
    return metric(outputs[start:], [side[start:] for side in ([sources] if system == "backward" else references)])


def test_every_score_is_sacrebleus_and_a_missing_set_is_blank(folder, table):
    metrics = read_json(folder / "reports/metrics.json")
    assert len(table) == 12
    assert metrics.keys() == set(table.index) - {"copy-source"}
    for system, row in table.iterrows():
        for name in read_json(folder / "sets.json"):
            prefix = "" if name == "test" else f"{name}_"
            found = [row[prefix + key] for key in ("bleu", "chrf", "precision_4", "brevity_penalty")]
            if system != "copy-source" and not (folder / layout.translation(system, name)).exists():
                assert pd.isna(found).all()
                assert f"{prefix}bleu" not in metrics[system]
                continue
            if system == "attention":  # it has seeds
                continue
            chrfpp = scored(folder, system, name, partial(sacrebleu.corpus_chrf, word_order=2))
            assert row[f"{prefix}chrfpp"] == pytest.approx(chrfpp.score, abs=1e-3)
            bleu, chrf = scored(folder, system, name), scored(folder, system, name, sacrebleu.corpus_chrf)
            assert found == pytest.approx([bleu.score, chrf.score, bleu.precisions[3], bleu.bp], abs=1e-3)
            if system != "copy-source":
                assert [metrics[system][prefix + key] for key in ("bleu", "chrf")] == [
                    round(bleu.score, 2),
                    round(chrf.score, 2),
                ]
            assert all(f"{bleu.score:.2f} ± " in text(folder, each) for each in ("README.md", "index.html"))
    assert table.news_2_signature["plain"].startswith("nrefs:var")
    assert "vendor_b did not translate this set" in text(folder, "README.md").split("## Every metric")[0]


def test_several_seeds_lead_with_their_mean(folder, table):
    metrics, readme = read_json(folder / "reports/metrics.json")["attention"], text(folder, "README.md")
    measures = {
        "bleu": ("test", sacrebleu.corpus_bleu),
        "chrf": ("test", sacrebleu.corpus_chrf),
        "chrfpp": ("test", partial(sacrebleu.corpus_chrf, word_order=2)),
        "val_bleu": ("val", sacrebleu.corpus_bleu),
    }
    for cell, (key, (name, metric)) in zip(
        cells(readme.split("## Every metric")[1], "attention"), measures.items(), strict=False
    ):
        values = [scored(folder, "attention", name, metric, seed).score for seed in (1, 2, 3)]
        assert [metrics[key + end] for end in ("", "_sd")] == pytest.approx([mean(values), stdev(values)], abs=0.006)
        assert cell.startswith(f"{mean(values):.2f}")
        assert all(f" {value:.2f} |" in readme.split("## Each seed")[1].split("##")[0] for value in values)
        assert table[f"{key}_seed_3"]["attention"] == pytest.approx(values[2], abs=1e-3)
    # Its first seed is the best of all, by luck.
    forward = table[table.source_language == "en"].dropna(subset="bleu")
    assert forward.bleu_seed_1["attention"] > forward.bleu.max()
    assert forward.bleu.is_monotonic_decreasing


def test_an_ensemble_is_tested_against_its_best_member(table):
    """That is the run that it is made of, which here is the luckiest seed of a weaker model."""
    assert table.best_member["linear"] == "attention"
    expected = table.bleu["linear"] - table.bleu_seed_1["attention"]
    assert table.difference_vs_member["linear"] == pytest.approx(expected, abs=1e-3)
    assert table.training_seconds[["linear", "averaged", "t5"]].tolist() == [180, 90, 0]
    assert pd.isna(table.training_seconds["vendor_a"])


def test_a_reversed_system_is_ranked_apart(folder, table):
    assert table.bleu.idxmax() == table.index[-1] == "backward"
    assert table.dropna(subset="bleu").verdict_vs_best.isna().sum() == 2
    assert "For de → en: **backward has the highest score" in text(folder, "README.md")


def test_what_the_models_saw_is_counted_and_the_rest_scored(folder, table):
    assert {name: each["seen"] for name, each in read_json(folder / "reports/run.json")["sets"].items()} == {
        "shop": 14,
        "news_2": 0,
        **dict.fromkeys(("test", "val", "django-test", "django-val")),
    }
    for system in ("plain", "vendor_a", "backward"):
        expected = scored(folder, system, "shop", whole=True).score
        assert table.shop_with_seen_bleu[system] == pytest.approx(expected, abs=1e-3)
    for document in ("README.md", "index.html", "data.md"):
        assert re.search(r"14 of .*40 .*35\.0%.* 10 in train, 4 in django", text(folder, document))
        assert "What vendor_a and vendor_b saw in training elsewhere is unknown" in text(folder, document).replace(
            "\\", ""
        )
    assert "26 unseen sentences of shop" in text(folder, "tables/shop.tex")


def test_each_system_is_described_in_words(here, monkeypatch):
    monkeypatch.setattr("nmt.report.loading.trials_that_chose", lambda name: 12 if name == "dropped" else 0)
    made = MadeUp()
    transformer = {"arch": "transformer", "layers": 4, "decoder_layers": 2, "width": 128, "data": {"train": 1}}
    made.system("base", [0.2, 0.3], settings=transformer | {"dropout": 0.1})
    made.system("dropped", 0.2, settings=transformer | {"dropout": 0.3})
    made.system("lstm", 0.4)
    made.system("tuned", 0.1, "students", settings={"init": "models/lstm", "epochs": 2, "data": {"farm": 1}})
    made.system("joined", 0.1, "ensembles", members=["base/seed-1", "base/seed-2"], kind="log-linear")
    shape = "Transformer with 4 encoder and 2 decoder layers, width 128"
    assert describe_systems(load_experiment().systems) == {
        "base": f"{shape} (dropout: 0.1). Mean of 2 seeds.",
        "dropped": f"{shape} (dropout: 0.3). Its settings were chosen by 12 trials on the validation set.",
        "lstm": "Bidirectional LSTM with dot-product attention, 1 layer, width 78.",
        "tuned": "The model lstm, fine-tuned on farm.",
        "joined": "Ensemble of 2 seeds of base, averaging their log-probabilities.",
        "copy-source": "The source left untranslated, which any system should beat.",
    }


def test_each_set_has_the_signatures_of_its_own_references(folder, table):
    for name, references in (("test", "nrefs:1"), ("news_2", "nrefs:var")):
        comments = re.findall(r"^% (?:BLEU|chrF|chrF\+\+): (nrefs:\w+)", text(folder, f"tables/{name}.tex"), re.M)
        assert comments == [references] * 3
    assert table.news_2_chrfpp_signature["plain"].startswith("nrefs:var")
    for document in ("README.md", "index.html", "scores.tex"):
        assert re.search(r"chrF \(news_2\)\W+(?:dt><dd><code>)?nrefs:var", text(folder, document))


def test_each_figure_has_a_vector_copy(folder):
    linked = re.findall(r"\]\((figures/.*?)\)", text(folder, "README.md") + text(folder, "data.md"))
    assert sorted(folder / "reports" / each for each in linked) == sorted(folder.glob("reports/figures/*.png"))
    assert {"figures/bleu.png", "figures/bleu-shop.png", "figures/curves.png"} <= set(linked)
    for each in linked:
        content = (folder / "reports" / each).with_suffix(".pdf").read_bytes()
        assert content.startswith(b"%PDF") and b"CreationDate" not in content


def test_the_data_card_lists_each_file(folder):
    card = text(folder, "data.md")
    for row in ("`data/own/my_pairs.tsv` | train", "`data/django/de.po` | train", "`data/tests/shop/all.csv` | test"):
        assert f"| {row} | `English, German` | " in card
    assert "`English, German` | 150 |" in card
    assert "came with no val or test split" in card
    assert cells(card, "back") == ["synthetic pairs", "20", "", ""]
    assert cells(card, "train") == ["50", "6.0 / 5 / 9 / 9", "4.0 / 4 / 4 / 4"]


def test_the_settings_chosen_from_the_corpus_stand_in_the_readme_and_the_page(here, folder):
    made = MadeUp()
    made.system("given", 0.3)
    made.system("partly", 0.2, chosen={"epochs": 12})
    made.system("wholly", 0.1, chosen={"batch.tokens": 1024, "epochs": 40, "learning_rate": 0.016})
    report.main()
    expected = {"Setting": ["partly", "wholly"], "epochs": ["12", "40"], "batch.tokens": ["", "1024"]}
    expected["learning_rate"] = ["", "0.016"]
    title = "Settings chosen from the corpus"
    in_readme = text(Path(), "README.md").split(f"## {title}")[1]
    assert {name: cells(in_readme, name) for name in expected} == expected
    in_page = text(Path(), "index.html").split(f"<h3>{title}</h3>")[1].split("</table>")[0]
    rows = [re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", row) for row in in_page.split("<tr>")[1:]]
    assert {name: values for name, *values in rows} == expected
    assert "chosen from the corpus: {epochs: 12}" in text(Path(), "index.html")
    assert all(title not in text(folder, document) for document in ("README.md", "index.html"))


def test_cleanings_warnings_and_trainings_counts_are_taken_from_their_records(here, monkeypatch):
    MadeUp().system("model", 0.2)
    tallies, logs = read_json(layout.CLEANING), read_json(layout.seed_logs("model"))
    tallies["train"]["warnings"] = ["The de side of data/own/x.de is in fr."]
    logs["logs"]["1"]["carry_over"] = {"en → de": {"number 0": [0, 9]}}
    write_json(layout.CLEANING, tallies)
    write_json(layout.seed_logs("model"), logs)
    monkeypatch.delattr("nmt.report.loading.count_carry_over")
    results = Results(load_experiment())
    assert results.rankings[0].task.protection.carry_over.counts == {"number 0": (0, 9)}
    assert [notice.text for notice in notices(results)] == tallies["train"]["warnings"]


def test_corpus_text_stays_text_in_the_data_card(here):
    MadeUp()
    tallies = read_json(layout.CLEANING)
    tallies["train"]["examples"]["duplicate"] = [["<script>", "a|b"]]
    write_json(layout.CLEANING, tallies)
    write_json(layout.RAW / layout.ORIGIN, {"files": [{"path": "`a|b", "split": "train", "columns": "", "pairs": 1}]})
    results = Results(load_experiment())
    card = data_card(results, summary(results))
    assert r"| \<script\> | a\|b |" in card
    assert r"| `` `a\|b `` | train |" in card


def test_a_report_needs_neither_torch_nor_a_trained_model(here):
    made = MadeUp()
    made.test_set("old", made.train[:5])
    made.system("t5", 0.2, steps=0)
    made.system("vendor", 0.3, "outside", lacks=["test", "val", "old"])
    program = "import sys, stages.report; stages.report.main(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert "curves" not in text(Path(), "README.md")
    assert "No unseen part is left" in text(Path(), "README.md")
    metrics = json.loads(text(Path(), "metrics.json"))
    assert metrics["vendor"] == {} and "old_bleu" not in metrics["t5"]


def test_what_a_model_from_elsewhere_has_seen_is_unknown(here):
    made = MadeUp()
    made.test_set("old", made.train[:5])
    made.system("given", 0.2, trained_on=[], settings={"init": "pretrained/given", "epochs": 0})
    results = Results(load_experiment())
    assert results.provenance().sets["old"].seen is None
    assert seen_in_training(results, results.rankings[1]) == "What given saw in training elsewhere is unknown."


def test_a_wrong_line_count_names_the_file(here):
    MadeUp().system("vendor", 0.3, "outside")
    write_lines(layout.translation("vendor", "val"), ["one line"])
    with pytest.raises(NmtError, match=r"vendor.val\.txt has 1 lines but the set val has 40"):
        load_experiment()


def test_rows_without_a_reference_byte_order_marks_and_unicode_form_cost_nothing(here):
    made = MadeUp([*pairs(5, 0), ("a source", "")])
    references = [target or "a translation" for _, target in made.sets["test"]]
    for name, lines in {
        "marked": [f"\ufeff{line}" for line in references],
        "decomposed": [unicodedata.normalize("NFD", line) for line in references],
    }.items():
        made.system(name, 0, "outside")
        write_lines(layout.translation(name, "test"), lines)
    with pytest.warns(UserWarning, match=(told := "Rows of test without a reference are left out: 1 of 6")):
        report.main()
    assert [each["bleu"] for each in read_json(Path("reports/metrics.json")).values()] == [100, 100]
    assert all(told in text(Path(), document) for document in ("README.md", "index.html"))


def test_what_survives_is_counted_as_search_protects_it(here):
    rows = [
        ("%s of %(name)d in <b>{a}</b>", "%s von %(name)d in <b>{a}</b>", "%s von %(nome)d in <b>{a}</b>"),
        ("{invalid_source} ID-7", "{invalid_source} ID-7", "{valid_source} ID-7"),
        ("1,000,000 or 25 gate", "1.000.000 oder 25 Tor", "1.000.000 oder 52 Tür"),
        ("the pump", "die Pumpe", "die Pumpe"),
    ]
    Path("terms.csv").write_text("en,de\ngate,Tor\npump,Pumpe\n")
    made = MadeUp([row[:2] for row in rows], decode={"glossary": "terms.csv", "patterns": [r"ID-\d"]})
    made.system("system", 0)
    write_lines(layout.translation("system", "test"), [row[2] for row in rows])
    results = Results(load_experiment())
    shares = ranking_tables(results, results.rankings[0])["kept"]
    assert shares.loc["system"].to_dict() == {
        "Placeholders kept": "5 of 7",
        "Numbers kept": "1 of 2",
        "Glossary terms met": "1 of 2",
    } | {"Sentences with broken placeholders": "2"}
    assert shares.loc["(references)"].tolist() == ["7 of 7", "2 of 2", "2 of 2", "0"]
    assert results.table().glossary_met["system"] == 50
