"""Named data, test sets, outside systems, synthetic data and students."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nmt import NmtError, Translator
from nmt.base.files import read_json, read_lines, write_lines
from nmt.base.text import Languages, ParallelText
from nmt.data.preparation.batching import BatchSettings, TokenPairs
from nmt.data.preparation.mixing import Mixture
from nmt.data.preparation.vocab import Vocabulary
from nmt.models.folder import Model
from nmt.pipeline.translating import synthesis
from stages import clean, decode, download, ensemble, outside, report, synthesize, tokenize, train
from tests.made_up import pairs
from tests.support import SPECIAL, accept_edited_data, contents, set_params

ROWS = list(map("\t".join, pairs(200, 0)))


def lines(path):
    return list(read_lines(Path(path)))


def add_entry(name, **files):
    for stem, rows in files.items():
        write_lines(Path(f"data/{name}/{stem}.tsv"), ["en\tde", *rows])
    set_params({f"data.{name}": {"path": f"data/{name}"}})
    download.main(name)


def test_no_set_trains_on_a_twin_of_any_held_out_sentence(experiment):
    corpus = ParallelText.open(Path("data/clean"))
    trained, tested, validated = (next(corpus.pairs(split)) for split in ("train", "test", "val"))
    kept = "kept\tbehalten"
    twins = [f"{tested[0].upper()}\tx", f"y\t{validated[1]}", "Tu\u0308r\tz", kept]
    add_entry("one", train=twins, val=["v\tw"], test=[f"{trained[0]}\tanother"])
    add_entry("two", train=["V\tq", kept], val=["Tür\tdoor"], test=["t\tu"])
    clean.main()
    assert lines("data/sets/clean/one/train.en") == lines("data/sets/clean/two/train.en") == ["kept"]
    assert lines("data/sets/clean/one/test.en") == [trained[0]]
    assert set(lines("data/raw/train.en")) - set(lines("data/clean/train.en")) == {trained[0]}


def test_splits_that_we_draw_for_an_entry_leave_the_corpus_as_it_is(experiment):
    before, shared = contents(Path("data/clean")), list(ParallelText.open(Path("data/clean")).pairs("train"))[:200]
    add_entry("more", all=[*map("\t".join, shared), *(f"new {row}" for row in ROWS)])
    clean.main()
    assert contents(Path("data/clean")) == before
    for split in ("val", "test"):
        assert {line.split()[0] for line in lines(f"data/sets/clean/more/{split}.en")} == {"new"}
        assert read_json(Path("data/sets/clean/more/cleaning.json"))[split]["dropped"]["in_training"] > 0


def test_the_vocabulary_learns_from_an_entry_only_when_asked(experiment):
    add_entry("greek", train=["ω\tΩ"], val=["a\tb"], test=["c\td"])
    clean.main()
    tokenize.main()
    assert "ω" not in Vocabulary.load(Path("data/tokens")).pieces
    set_params({"tokenize.data": ["train", "greek"]})
    tokenize.main()
    assert "ω" in Vocabulary.load(Path("data/tokens")).pieces


@given(st.lists(st.tuples(st.integers(1, 6), st.sampled_from([0.25, 0.5, 1, 1.5, 4])), min_size=1, max_size=3))
def test_a_mix_sees_each_pair_as_often_as_its_weight_says(sets):
    sizes, weights = [4 * size for size, _ in sets], [weight for _, weight in sets]
    rows = [[10 + row] * (1 + row * 7 % 11) for row in range(sum(sizes))]
    data = Mixture(TokenPairs.from_lists(rows, rows, SPECIAL), sizes, weights)
    batches, seen = data.plan(BatchSettings(tokens=30), seed=1), Counter()
    for epoch in range(4):
        for index in range(len(batches)):
            padded = data.in_epoch(epoch).source.padded(batches[index])
            assert padded.size <= 30
            seen.update(padded[:, 0].tolist())
    expected = [4 * weight for size, weight in zip(sizes, weights, strict=True) for _ in range(size)]
    assert [seen[10 + row] for row in range(len(rows))] == expected


def test_a_reverse_model_translates_the_references(whole):
    assert Model.load(whole / "models/backward").direction.languages == Languages("de", "en")
    outputs, sources = lines(whole / "translations/backward/test.txt"), lines(whole / "data/clean/test.en")
    assert sum(map(str.__eq__, outputs, sources)) > len(sources) / 2


def test_a_student_learns_the_set_that_its_parent_never_saw(whole):
    farm = ParallelText.open(whole / "data/sets/clean/farm")
    parent, student = (
        sum(
            each.log_probability
            for each in Translator.load(whole / folder).score(farm.sources("test"), farm.references("test"))
        )
        for folder in ("models/attention", "students/tuned")
    )
    assert student > parent / 2
    assert read_json(whole / "logs/systems/tuned.json")["trained_on"] == ["train", "farm", "back"]


def test_no_epochs_give_the_model_as_it_is_and_a_student_joins_an_ensemble(whole_copy):
    same = {"init": "models/backward", "epochs": 0}
    set_params({"students.same": same, "ensembles.pair": {"method": "linear", "members": ["backward", "same"]}})
    train.main("same")
    ensemble.main("pair", decode=False)
    torch.testing.assert_close(
        *(Model.load(Path(each)).network.state_dict() for each in ("students/same", "models/backward")), atol=0, rtol=0
    )
    for name in ("same", "pair"):
        decode.main(name, test="twice")
        assert lines(f"translations/{name}/twice.txt") == lines("translations/backward/twice.txt")


def test_back_translation_is_tagged_and_loses_held_out_sentences(whole_copy):
    mono = ["la miu eta un koko vidat .", "", lines("data/clean/test.de")[0], lines("data/sets/clean/farm/val.de")[0]]
    write_lines(Path("data/mono.txt"), mono)
    synthesize.main("back")
    assert lines("data/synthetic/back/train.de") == mono[:1]
    [expected] = Translator.load("models/backward", precision="fp32").translate(mono[:1])
    assert lines("data/synthetic/back/train.en") == [f"[BT] {expected}"]


def test_distillation_translates_a_sets_sources_and_goes_on_after_a_kill(whole_copy, monkeypatch):
    set_params(
        {"synthetic.taught": {"by": ["attention", "transformer"], "text": "train", "lines": 25, "precision": "fp32"}}
    )
    monkeypatch.setattr(synthesis, "LINES_PER_PART", 10)
    search, sizes = Translator.search_quietly, []

    def dies_once(translator, chunk, **options):
        sizes.append(len(chunk))
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return search(translator, chunk, **options)

    monkeypatch.setattr(Translator, "search_quietly", dies_once)
    with pytest.raises(KeyboardInterrupt):
        synthesize.main("taught")
    synthesize.main("taught")
    synthesize.main("taught")
    assert len(sizes) == 4 and sum(sizes) == 25 + sizes[2]  # only the part that was under way is done twice
    sources = lines("data/clean/train.en")[:25]
    teachers = Translator.load("models/attention", "models/transformer", precision="fp32")
    assert lines("data/sets/synthetic/taught/train.en") == sources
    assert lines("data/sets/synthetic/taught/train.de") == teachers.translate(sources)


def test_outside_files_are_checked_by_name_and_by_length(whole_copy):
    Path("outside/dictionary/tset.txt").write_text("a typo\n")
    Path("outside/dictionary/farm-val.txt").write_bytes(
        "\ufeffgrün\r\n".encode("utf-16-le") + "x\r\n".encode("utf-16-le") * 7
    )
    with pytest.warns(UserWarning, match=r"tset\.txt is not scored"):
        outside.main("dictionary")
    assert lines("translations/dictionary/farm-val.txt") == ["grün", *"x" * 7]
    write_lines(Path("outside/dictionary/test.txt"), ["too few"])
    with pytest.raises(NmtError, match=r"outside/dictionary/test\.txt has 1 lines but data/clean/test\.en has 60"):
        outside.main("dictionary")
    set_params({"outside.dictionary.path": "data/own"})
    with pytest.raises(NmtError, match=r"holds none of val\.txt, test\.txt, farm-val\.txt"):
        outside.main("dictionary")


def outside_runs(**texts):
    """Each run's files hold one line throughout. `top` is the run outside the folders of seeds."""
    for run, text in texts.items():
        for split in ("val", "test"):
            write_lines(Path("outside/x", run.replace("_", "-").removeprefix("top"), f"{split}.txt"), [text] * 60)
    set_params({"outside.x": {"path": "outside/x"}})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("top", "seeds", "order"), [({}, [1, 2, 10], "abc"), ({"top": "Tu\u0308r"}, [3, 1, 2, 10], ["Tür", *"abc"])]
)
def test_an_outside_system_may_bring_seeds(experiment, top, seeds, order):
    outside_runs(seed_10="c", seed_1="a", seed_2="b", **top)
    outside.main("x")
    assert read_json(Path("translations/x.system.json"))["seeds"] == seeds
    assert lines("translations/x/val.txt") == [order[0]] * 60
    assert [lines(f"translations/x/seed-{seed}/test.txt") for seed in seeds[1:]] == [[text] * 60 for text in order[1:]]


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ({"top": "a", "seed_2": "b", "seed_3": "a "}, "outside/x and outside/x/seed-3 hold the same translations"),
        ({"seed_1": "a", "seed_01": "b"}, "name the same seed"),
    ],
)
def test_no_outside_run_counts_twice(experiment, runs, message):
    outside_runs(**runs)
    with pytest.raises(NmtError, match=message):
        outside.main("x")


def test_a_set_that_one_outside_run_lacks_is_named(experiment):
    outside_runs(seed_1="a", seed_2="b")
    Path("outside/x/seed-1/val.txt").unlink()
    with pytest.raises(NmtError, match=r"no file outside/x/seed-1/val\.txt"):
        outside.main("x")


def test_paragraphs_are_split_in_decoding_and_in_synthetic_data_unless_told_not_to(whole_copy):
    sources, translator = lines("data/clean/test.en")[:5], Translator.load("models/attention", precision="fp32")
    paragraph, expected = " ".join(sources), " ".join(translator.translate(sources))
    write_lines(Path("data/sets/tests/twice/test.en"), [paragraph])
    with pytest.raises(NmtError, match=r"twice/test\.en and its references differ in their number of lines"):
        decode.main("attention", test="twice")
    for reference in Path("data/sets/tests/twice").glob("test.de*"):
        write_lines(reference, [expected])
    set_params({"synthetic.taught": {"by": "attention", "text": "data/sets/tests/twice/test.en", "precision": "fp32"}})
    decode.main("attention", test="twice")
    synthesize.main("taught", clean=False)
    assert lines("translations/attention/twice.txt") == lines("data/sets/synthetic/taught/train.de") == [expected]
    set_params({"decode.split": False})
    decode.main("attention", test="twice")
    assert lines("translations/attention/twice.txt") == translator.translate([paragraph], split=False) != [expected]


def test_spare_pairs_are_monolingual_text(whole_copy):
    targets = lines("data/raw/train.de")
    set_params({"corpus.pairs": 1490, "synthetic.back.text": "spare"})
    download.main()
    accept_edited_data()  # which spares training the teacher again on the smaller corpus
    synthesize.main("back")
    trained, spare = lines("data/raw/train.de"), lines("data/sets/synthetic/back/train.de")
    assert len(trained) == 1490 and sorted(trained + spare) == sorted(targets)


def test_one_system_may_have_a_search_of_its_own(whole_copy, whole):
    set_params({"decode.per_system.plain": {"beam": 1}})
    for name in ("plain", "stacked"):
        decode.main(name)
    greedy = Translator.load("models/plain", precision="fp32").translate(lines("data/clean/test.en"), search="greedy")
    assert lines("translations/plain/test.txt") == greedy != lines(whole / "translations/plain/test.txt")
    assert lines("translations/stacked/test.txt") == lines(whole / "translations/stacked/test.txt")


def test_a_split_that_we_draw_is_kept_out_of_other_entries_and_of_synthetic_data(whole_copy):
    add_entry("drawn", all=ROWS)
    clean.main()
    twin = lines("data/sets/clean/drawn/test.en")[0]
    add_entry("other", train=[f"{twin} 2!\tx", "kept\tbehalten"], val=["v\tw"], test=["t\tu"])
    clean.main()
    assert lines("data/sets/clean/other/train.en") == ["kept"]
    write_lines(Path("data/text.en"), [twin, f"{twin}?", "a red cat"])
    set_params({"synthetic.taught": {"by": ["attention"], "text": "data/text.en"}, "clean.filters": []})
    synthesize.main("taught")
    assert lines("data/synthetic/taught/train.en") == ["a red cat"]


def test_many_lines_with_one_trouble_get_one_warning(whole_copy, monkeypatch):
    monkeypatch.setattr(synthesis, "LINES_PER_PART", 2)
    write_lines(Path("data/text.en"), ["...", "...", "...", *lines("data/clean/train.en")[:4]])
    set_params({"synthetic.taught": {"by": ["attention"], "text": "data/text.en", "max_length": 1}})
    set_params({"clean.filters": []})
    with pytest.warns(UserWarning) as given:
        synthesize.main("taught")
    [message] = (str(each.message) for each in given)
    assert message.startswith("taught: line 4 ") and "max_length" in message and " 4 such lines" in message
    shutil.rmtree("data/sets/synthetic/taught")
    with pytest.warns(UserWarning, match=re.escape(message)):  # from the parts that the store has kept
        synthesize.main("taught")


def test_a_student_inherits_its_parents_direction_and_sets_and_validates_on_its_own(whole_copy):
    frozen = {"init": "models/backward", "data": {"farm": 1}, "max_steps": 1, "learning_rate": 1e-9}
    set_params({"students.one": frozen, "students.other": frozen | {"val": "train"}})
    for name in ("one", "other"):
        train.main(name)
    record, parent = (read_json(Path(f"logs/systems/{name}.json")) for name in ("one", "backward"))
    assert (record["languages"], record["trained_on"]) == (parent["languages"], ["train", "farm"])
    on_farm, on_corpus, parents = (
        max(read_json(Path(f"logs/train/{name}/run.json"))["points"], key=lambda point: point["val_bleu"])["val_loss"]
        for name in ("one", "other", "backward")
    )
    assert on_farm > on_corpus == pytest.approx(parents, abs=1e-3)


def test_an_outside_system_may_translate_the_other_way(whole_copy):
    write_lines(Path("outside/back/test.txt"), lines("data/clean/test.en"))
    set_params({"outside.back": {"path": "outside/back", "reverse": True}})
    outside.main("back")
    report.main()
    assert read_json(Path("reports/metrics.json"))["back"]["bleu"] == 100
