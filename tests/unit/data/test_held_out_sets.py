"""Val and test: what counts as a leak, which rows are drawn, and which of them are scored."""

import csv
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu

from nmt.base import layout
from nmt.base.files import read_lines, write_lines
from nmt.base.held_out import HeldOutIndex
from nmt.base.text import Languages, ParallelText, normalize
from nmt.console.errors import NmtError
from stages import batch, check, clean, decode, download, report, testset, tokenize, train
from tests.cleaning import FRENCH, GOOD, NOISE, cleaned, save
from tests.corpora import lines, own, tsv
from tests.made_up import GERMAN, pairs
from tests.support import set_params


def clean_rows(split):
    return list(ParallelText.open(layout.CLEAN).rows(split))


def dropped():
    with layout.DROPPED.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize(
    ("held_out", "pair", "leaks"),
    [
        (("It's cold, isn't it?", "Es ist kalt."), ("it &apos;s cold , isn &apos;t it ?", "Kalt hier"), True),
        (("The gate is open.", "Das Tor ist offen."), ("It stands open", "Das Tor ist offen"), True),
        (("Press button 1", "Taste 1 drücken"), ("Press button 2", "Drücke Knopf 2"), True),
        (("Gate B7 is open", "Tor B7 ist offen"), ("Gate B9 is open", "Offen ist B9"), True),
        (("I see 3 dogs", "Ich sehe drei Hunde"), ("I see 4 dogs", "Ich sehe vier Hunde"), True),
        (("وصل القطار", "The train came"), ("\u061cوصل القطار", "It has arrived"), True),
        (("Tür zu", "Door shut"), ("Tu\u0308r zu", "It is closed"), True),
        (("cantar V;FUT;2;SG", "cantarás"), ("cantar V;FUT;2;SG", "cantaras"), True),
        (("cantar V;FUT;2;SG", "cantarás"), ("cantar V;FUT;3;SG", "cantará"), False),
        (("cantar V;NEG;IMP;2;SG", "no cantes"), ("cantar V;NEG;IMP;3;SG", "no cante"), False),
        (("c a n t a r V IPFV 1 SG", "c a n t a b a"), ("c a n t a r V IPFV 3 SG", "c a n t a b a"), False),
        (("ta1 mai3 shu1", "他买书"), ("ta1 mai4 shu1", "他卖书"), False),
        (("côte", "k o t"), ("côté", "k o t e"), False),
        (("vert", "v ɛ ʁ"), ("verre", "v ɛ ʁ"), False),
        (("他走了", "He has left"), ("他离开了", "He has left"), True),
        (("12:30", "half past twelve"), ("12:45", "a quarter to one"), False),
        (("A source alone", ""), ("A source alone", "Nur eine Quelle"), False),
    ],
)
def test_what_is_a_twin(held_out, pair, leaks):
    index = HeldOutIndex()
    index.add([("Another row", "Eine andere Zeile"), held_out], GERMAN, "news")
    assert index.is_leaked_by(pair, GERMAN) == leaks
    assert index.leaked_by([pair], GERMAN) == ({("news", 1)} if leaks else set())


def test_every_mark_of_direction_goes_and_joiners_stay():
    assert normalize("a\u061c\u200e\u200f\u202a\u202e\u2066\u2069\u206bb") == "ab"
    assert normalize(spelled := "a\u200cb\u200dc\u180ed") == spelled


def test_training_loses_the_near_twins_of_a_given_test_set(empty_experiment):
    test = [(source.rstrip("."), target.rstrip(".")) for source, target in GOOD[:20]]
    assert cleaned(train=GOOD[:170], val=GOOD[170:], test=test) == GOOD[20:170]
    assert clean_rows("test") == test


def test_val_loses_the_test_sentences(empty_experiment):
    cleaned(train=GOOD[30:], val=GOOD[:30], test=[(source.lower(), target) for source, target in GOOD[:20]])
    assert clean_rows("val") == GOOD[20:30] and len(clean_rows("test")) == 20
    assert [(row["split"], row["reason"]) for row in dropped()] == [("val", "in_test")] * 20


def test_an_inflection_table_stays_whole(empty_experiment):
    endings = {"PRS;1": "o", "PRS;2": "as", "PRS;3": "a", "IPFV;1": "aba", "IPFV;2": "abas", "IPFV;3": "aba"}
    stems = map("".join, product("bdlmt", ("an", "el", "or", "ut"), "cgp"))
    table = [(f"{stem}ar V;{tag};SG", stem + ending) for stem in stems for tag, ending in endings.items()]
    cleaned({"corpus.source": "src", "corpus.target": "tgt"}, all=table)
    assert sorted(row for split in layout.SPLITS for row in clean_rows(split)) == sorted(table)


def test_drawn_splits_are_filtered_like_the_training_pairs(empty_experiment):
    copies = [(f"So {source}", f"So {source}") for source, _ in GOOD[:60]]
    cleaned({"corpus.held_out": 0.2}, all=GOOD + copies)
    for split in layout.HELD_OUT:
        drawn = list(ParallelText.open(layout.RAW).rows(split))
        assert set(drawn) & set(copies)
        assert clean_rows(split) == [pair for pair in drawn if pair in GOOD]


def test_a_drawn_source_keeps_its_other_translations(empty_experiment):
    polite = {source: f"Bitte: {target}" for source, target in GOOD[::2]}
    cleaned({"corpus.held_out": 0.2}, all=[*GOOD, *GOOD, *polite.items()])
    rows = clean_rows("test")
    assert rows == [(source, dict(GOOD)[source], polite.get(source, "")) for source, *_ in rows]
    assert len({source for source, *_ in rows}) == len(rows) and {bool(row[2]) for row in rows} == {True, False}


def test_a_test_set_with_references_in_a_third_language_is_refused(empty_experiment):
    save("news", FRENCH)
    set_params({"tests.news": {"path": "data/own"}})
    with pytest.warns(UserWarning), pytest.raises(NmtError, match=r"de side of data/own/news\.tsv is in fr"):
        testset.main("news")


def test_a_drawn_split_is_capped_and_is_larger_for_a_small_corpus():
    files = {"all.tsv": tsv(*pairs(3000, 0))}
    whole, capped = own(files), own(files, max_held_out=40)
    assert len(capped.val) == len(capped.test) == 40 and len(capped.train) == 3000 - 80
    assert set(capped.test) < set(whole.test) and set(capped.val) < set(whole.val)
    assert own(files, held_out="auto").test == whole.test
    small = {"all.tsv": tsv(*pairs(300, 0))}
    assert own(small, held_out="auto").test == own(small, held_out=0.1).test


def test_pairs_is_a_sample_whatever_the_order_of_the_file():
    rows = sorted(pairs(2000, 0))
    sample = own({"all.tsv": tsv(*rows)}, pairs=200).train
    assert len(sample) == 200 and 70 < len(set(sample) & set(rows[:1000])) < 130
    assert own({"all.tsv": tsv(*rows[::-1])}, pairs=200).train == sample[::-1]
    assert set(own({"all.tsv": tsv(*rows)}, pairs=50).train) < set(sample)


@pytest.mark.parametrize("name", ["train", "test"])
def test_the_verses_of_a_range_become_one_pair(name):
    english = ["<range>", "One.", "Two.", "Three.", "Four.", " <range>", "", "Seven.", "Eight."]
    german = [
        "Null.",
        "Eins, zwei, drei.",
        "<range>",
        "<range>",
        "Vier.",
        "Fünf.",
        "Sechs, sieben.",
        "<range>",
        "Acht.",
    ]
    files = {f"{split}.tsv": "a\tb" for split in layout.SPLITS if split != name}
    found = own(files | {f"{name}.en": lines(english), f"{name}.de": lines(german)})
    assert getattr(found, name) == [
        ("", "Null."),
        ("One. Two. Three.", "Eins, zwei, drei."),
        ("Four.", "Vier. Fünf."),
        ("", "Sechs, sieben."),
        ("Eight.", "Acht."),
    ]


def test_every_dropped_pair_is_listed_with_its_line_in_the_users_file(empty_experiment):
    rows = [*GOOD[:100], *NOISE.values(), ("=1+1", ""), *GOOD[90:]]
    set_params({"corpus.name": "own", "corpus.held_out": 0.2})
    for side, language in enumerate(("en", "de")):
        write_lines(Path(f"data/own/all.{language}"), [row[side] for row in rows])
    download.main()
    clean.main()
    listed = {int(row["line"]): row for row in dropped()}
    assert {line: row["reason"] for line, row in listed.items()} == dict(
        enumerate([*NOISE, "empty", *["duplicate"] * 10], 101)
    )
    assert listed.pop(105)["source"] == "'=1+1"
    assert all((row["source"], row["target"]) == rows[line - 1] for line, row in listed.items())
    assert {row["file"] for row in listed.values()} == {"data/own/all.en and data/own/all.de"}


@pytest.mark.parametrize("languages", [Languages("src", "tgt"), Languages("en", "en")])
def test_a_task_in_one_language_keeps_the_sentences_that_need_no_change(empty_experiment, languages):
    right = [source for source, _ in GOOD]
    rows = [(text.replace("the ", "", 1) if row % 2 else text, text) for row, text in enumerate(right)]
    settings = {"corpus.source": languages.source, "corpus.target": languages.target}
    assert cleaned(settings, train=rows[20:], val=rows[:10], test=rows[10:20]) == rows[20:]
    assert list(read_lines(ParallelText.open(layout.CLEAN).paths("test")[1])) == right[10:20]


def test_the_line_of_a_dropped_pair_counts_a_tables_header_and_blank_rows(empty_experiment):
    Path("data/own").mkdir(parents=True, exist_ok=True)
    Path("data/own/train.csv").write_text('en,de\n\n"a\nb",c\nlone,\n', encoding="utf-8")
    cleaned(val=GOOD[:1], test=GOOD[1:2])
    assert [(row["line"], row["source"]) for row in dropped()] == [("5", "lone")]


@pytest.mark.parametrize("names", [("src", "tgt"), ("source", "target"), ("src.en", "tgt.en")])
def test_the_files_of_one_language_are_told_apart_by_their_roles(names):
    files = {f"{split}.{name}": f"{split} {name}" for split in layout.SPLITS for name in names}
    assert own(files, source="en", target="en").train == [tuple(f"train {name}" for name in names)]


@pytest.mark.filterwarnings("ignore:tiny")
def test_a_task_in_one_language_goes_through_the_whole_pipeline(empty_experiment):
    rows = [(source.replace("the ", "", 1) if row % 2 else source, source) for row, (source, _) in enumerate(GOOD)]
    tiny = {"arch": "transformer", "layers": 1, "width": 32, "feedforward": 32, "epochs": 1}
    cleaned({"corpus.target": "en", "models": {"tiny": tiny}, "ensembles": {}, "decode.max_length": 12}, all=rows)
    for stage in (check, tokenize, batch):
        stage.main()
    train.main("tiny")
    decode.main("tiny")
    report.main()
    sources, references = zip(*clean_rows("test"), strict=True)
    copying = pd.read_csv("reports/scores.csv", index_col="system").loc["copy-source", "bleu"]
    assert 50 < copying == pytest.approx(sacrebleu.corpus_bleu(sources, [references]).score, abs=0.01) and copying < 100
    set_params({"models.tiny.reverse": True})
    with pytest.raises(NmtError, match=r"models\.tiny\.reverse: .*one language"):
        check.main()
