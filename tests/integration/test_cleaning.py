"""The stage `clean`: what it drops from each set, and where it stops the run."""

import random
from collections import Counter
from pathlib import Path

import pytest

from nmt.base import layout, sets
from nmt.base.files import read_json, write_lines
from nmt.base.text import ParallelText
from nmt.console.errors import NmtError
from nmt.pipeline.checks import check_params
from stages import check, clean, decode, download, report, synthesize, testset
from tests.cleaning import FRENCH, GOOD, NOISE, cleaned, save
from tests.made_up import pairs
from tests.support import contents, set_params


def test_misaligned_pairs_are_dropped_by_default_and_good_ones_stay(empty_experiment):
    good = pairs(1000, 0)
    misaligned = [(source, other) for (source, _), (_, other) in zip(pairs(100, 1), pairs(100, 2), strict=True)]
    kept = set(cleaned(train=random.Random(0).sample(good + misaligned, 1100), val=GOOD[:5], test=GOOD[5:10]))
    assert kept >= set(good) and len(kept & set(misaligned)) < 10


def test_each_filter_drops_its_noise_from_training_alone(empty_experiment):
    held_out = [(f"So: {source}", f"So: {target}") for source, target in NOISE.values()]
    files = {"train": GOOD[1:] + list(NOISE.values()), "val": GOOD[:1], "test": held_out}
    assert cleaned(**files) == GOOD[1:]
    assert list(ParallelText.open(layout.CLEAN).pairs("test")) == held_out
    tally = read_json(layout.CLEANING)["train"]
    assert tally["examples"] == {reason: [list(pair)] for reason, pair in NOISE.items()}
    assert sum(count for *_, kept, count in tally["grid"] if not kept) == len(NOISE)
    assert cleaned({"clean.filters": []}) == files["train"]
    assert set(cleaned({"clean.filters": ["numbers"]})) == set(files["train"]) - {NOISE["numbers"]}


@pytest.mark.parametrize("target", ["de", "ay"])
@pytest.mark.parametrize("name", ["b", "test"])
def test_a_swapped_file_is_named(empty_experiment, name, target):
    files = {"a": GOOD[:80], name: [pair[::-1] for pair in GOOD[80:90]], "c": GOOD[90:]}
    with pytest.raises(NmtError, match=rf"The sides of data/own/{name}\.tsv are swapped"):
        cleaned({"corpus.target": target, "corpus.held_out": 0.2}, **files)
    assert cleaned({"clean.filters": ["copies"]})


def test_a_file_with_a_side_in_another_language_is_named(empty_experiment):
    with pytest.warns(UserWarning, match=r"The fr side of data/own/all\.tsv is in de"):
        cleaned({"corpus.target": "fr"}, all=GOOD)


@pytest.mark.filterwarnings("ignore:The de side")
def test_a_file_in_a_third_language_is_dropped_or_else_stops_the_run(empty_experiment):
    assert cleaned(train=GOOD[20:], more=FRENCH, val=GOOD[10:15], test=GOOD[15:20]) == GOOD[20:]
    with pytest.raises(NmtError, match=r"de side of data/own/val\.tsv is in fr"):
        cleaned(val=FRENCH)
    cleaned(val=GOOD[10:15])
    set_params({"data.forgotten": {"path": "data/own/more.tsv", "training_only": True}})  # it lacks `target: fr`
    download.main("forgotten")
    with pytest.raises(NmtError, match=r"de side of data/own/more\.tsv is in fr"):
        clean.main()


def test_a_swapped_test_set_is_named(empty_experiment):
    save("news", [pair[::-1] for pair in GOOD[:9]])
    set_params({"tests.news": {"path": "data/own"}})
    with pytest.raises(NmtError, match=r"news\.tsv are swapped"):
        testset.main("news")


def test_an_unfiltered_entry_for_training_differs_from_the_corpus_in_its_noise_alone(empty_experiment):
    rows = [*GOOD, *((f"{source}!", f"{target}!") for source, target in GOOD[:60]), *NOISE.values()]
    filtered = cleaned({"corpus.held_out": 0.1}, all=rows)
    before = contents(layout.CLEAN)
    set_params({"data.raw": {"path": "data/own", "training_only": True, "clean": {"filters": []}}})
    download.main("raw")
    clean.main()
    noise = set(NOISE.values()) & set(ParallelText.open(layout.RAW).pairs("train"))
    assert noise and set(sets.training_text("raw").pairs("train")) == set(filtered) | noise
    assert contents(layout.CLEAN) == before
    assert [each.name for each in sets.all_sets()] == ["val", "test"]

    check.main()
    watched = contents(layout.RAW_SETS)
    set_params({"data.raw.clean": {"max_words": 9}})
    check.main()
    assert contents(layout.RAW_SETS) != watched
    for change, message in (
        ({"models.plain.val": "raw"}, "with a val split"),
        ({"data.raw.clean.x": 1}, "raw.clean.x"),
    ):
        set_params(change)
        with pytest.raises(NmtError, match=message):
            check_params()


def test_the_report_scores_no_split_of_an_entry_for_training(whole_copy):
    save("more", [*GOOD, NOISE["numbers"]])
    set_params({"data.more": {"path": "data/own", "training_only": True}})
    download.main("more")
    clean.main()
    decode.main("plain", data="more")
    report.main()
    assert "more-test" not in Path("reports/verdicts.json").read_text()
    card = Path("reports/data.md").read_text(encoding="utf-8")
    assert "`data/dropped.tsv` lists every dropped pair" in card
    assert "platform 7" in card and "(figures/lengths-more.png)" in card
    assert "platform" not in Path("reports/README.md").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:taught")
def test_synthetic_pairs_lose_cut_off_output(whole_copy):
    set_params({"synthetic.taught": {"by": ["attention"], "text": "train", "lines": 40}})
    synthesize.main("taught")
    whole = set(sets.training_text("taught").sources("train"))
    set_params({"synthetic.taught.max_length": 8})
    synthesize.main("taught")
    assert set(sets.training_text("taught").sources("train")) < whole
    assert Counter(read_json(layout.SYNTHETIC / "taught" / layout.TALLIES)["train"]["dropped"])["cut_off"]


def test_text_to_translate_must_be_in_the_teachers_language(whole_copy):
    write_lines(Path("data/text.en"), [target for _, target in GOOD[:20]])
    set_params({"synthetic.taught": {"by": ["attention"], "text": "data/text.en"}})
    with pytest.raises(NmtError, match=r"data/text\.en .* is in de, but .* read en"):
        synthesize.main("taught")
    # The identifier does not know the toy's own language, so it has no say on text in it.
    write_lines(Path("data/text.de"), ParallelText.open(layout.CLEAN).references("train")[:20])
    set_params({"synthetic.taught": {"by": ["backward"], "text": "data/text.de"}})
    synthesize.main("taught")
