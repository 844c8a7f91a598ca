"""The section `metrics`: BERTScore, programs, and their stage."""

import json
import os
import shutil
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as hf

from bench.metrics import MODEL, tau_b
from nmt.backends.hub import revisions
from nmt.backends.hub.files import fetch
from nmt.base import layout
from nmt.base.files import read_json, read_lines, remove, write_json, write_lines, write_text
from nmt.base.records import SystemRecord
from nmt.base.text import Languages, ParallelText
from nmt.console.errors import NmtError
from nmt.pipeline.measuring import load_scores
from nmt.pipeline.metrics import check_metrics
from nmt.pipeline.own_files import named_files
from nmt.scoring.sentence_metrics import bertscore as bert
from nmt.scoring.sentence_metrics import measuring
from nmt.scoring.sentence_metrics.program import run_program
from nmt.scoring.sentence_metrics.settings import BertScoreSettings, CommandSettings, Triple
from stages import check, decode, measure, plan, report
from tests.support import ROOT, set_params

FILES = ["{source}", "{output}", "{reference}"]
# Its number spells out the three lengths. It notes how many lines each of its starts was given.
LENGTHS = """import sys
rows = list(zip(*(open(name, encoding="utf-8").read().splitlines() for name in sys.argv[1:4])))
print(len(rows), file=open(sys.argv[4], "a"))
for source, output, reference in rows:
    assert reference
    print(len(source) * 10**6 + len(output) * 10**3 + len(reference))
"""
WORDS = ["ein", "haus", "hund", "und", "der", "garten", "rot", "##es"]
PAIRS = [
    ("ein rotes haus", "der hund und ein haus"),
    ("der garten", "der hund und ein haus"),
    ("hund", "ein hund"),
    ("ein hund", "ein hund"),
    ("katze", "der garten"),
    ("haus und " * 20, "ein haus"),
]


@pytest.fixture
def scored(empty_experiment):
    """No model is trained: `plain` has two seeds, `backward` is a reverse model, and `other` did only the test set."""
    forward = Languages("en", "de")
    text = ParallelText.create(layout.CLEAN, forward)
    text.write("val", [("v", "vv")])
    text.write("test", [("a", "bb"), ("ccc", "dddd")])
    ParallelText.create(layout.TEST_SETS / "more", forward).write(
        "test", [("e", "ff", "ggg"), ("h", ""), ("i", "", "j")]
    )
    systems = {"plain": (forward, [7, 3]), "backward": (forward.reversed(), [1]), "other": (forward, [])}
    for name, (languages, seeds) in systems.items():
        SystemRecord(kind="model", languages=languages, seeds=seeds).write(layout.system_record(name))
        write_lines(layout.translation(name, "test"), ["x" * len(name), ""])
    write_lines(layout.translation("plain/seed-3", "test"), ["xx", "é"])
    write_lines(layout.translation("plain", "more"), ["x"] * 3)
    write_lines(layout.translation("plain/seed-3", "more"), ["xx"] * 3)
    write_text(Path("lengths.py"), LENGTHS)
    set_params({"models": {name: {"arch": "rnn", "width": 32} for name in systems}, "ensembles": {}})
    set_params({"tests.more.path": "data/own", "metrics.m.command": [sys.executable, "lengths.py", *FILES, "starts"]})


def numbers(system, set_name):
    return read_json(layout.sentence_scores("m", system, set_name))


def starts():
    return list(map(int, read_lines(Path("starts"))))


def test_one_start_scores_every_seed_system_and_set_in_its_direction(scored):
    measure.main("m")
    assert numbers("plain", "test") == [[1_005_002, 3_000_004], [1_002_002, 3_001_004]]
    assert numbers("backward", "test") == [[2_008_001, 4_000_003]]
    assert numbers("copy-source", "val") == [[1_001_002]]
    assert not layout.sentence_scores("m", "other", "val").exists()
    assert len(starts()) == 1
    assert load_scores("m").numbers["other", "test"] == [[1_005_002, 3_000_004]]


def test_the_best_reference_counts_and_a_missing_one_is_not_scored(scored):
    measure.main("m")
    assert numbers("plain", "more")[0] == [1_001_003, 0, 1_001_001]
    set_params({"metrics.m.lower_is_better": True})
    measure.main("m")
    assert numbers("plain", "more")[0] == [1_001_002, 0, 1_001_001]
    assert len(starts()) == 1


def test_only_new_lines_are_scored_until_the_script_changes(scored):
    measure.main("m")
    remove(layout.SCORES)  # as DVC does
    write_lines(layout.translation("other", "test"), ["new", ""])
    measure.main("m")
    assert numbers("other", "test") == [[1_003_002, 3_000_004]]
    write_text(Path("lengths.py"), LENGTHS.replace("10**6", "0"))
    measure.main("m")
    assert numbers("other", "test") == [[3_002, 4]]
    assert starts()[1:] == [1, starts()[0] + 1]


def test_a_stopped_run_keeps_what_it_has_scored(tmp_path, monkeypatch):
    def one_and_stop(name, settings, segments):
        yield segments[0], 0.5
        raise KeyboardInterrupt

    segments, kept = [Triple("a", "b", "c"), Triple("a", "d", "c")], tmp_path / "kept.json"
    settings = CommandSettings(command=["awk", "{print 1}", "{output}"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(measuring, "_scores", one_and_stop)
        measuring.measure("m", settings, segments, kept)
    assert list(measuring.measure("m", settings, segments, kept).values()) == [0.5, 1]


CHANGES = {
    "a translation": lambda: write_lines(layout.translation("other", "test"), ["yyyyy", ""]),
    "a further seed": lambda: write_lines(layout.translation("plain/seed-3", "test"), ["xx", "e"]),
    "a new set": lambda: write_lines(layout.translation("other", "val"), ["x"]),
    "a reference": lambda: write_lines(layout.CLEAN / "val.de", ["ww"]),
    "a script that `files` forgets": lambda: write_text(Path("lengths.py"), LENGTHS + "\n"),
    "one of `files`": lambda: write_text(Path("lib/weights"), "2"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_alters_the_plan_and_old_scores_are_refused(scored, change):
    def planned():
        plan.main("metrics.m")
        return read_json(layout.PLANS / "metrics/m.json")

    write_text(Path("lib/weights"), "1")
    set_params({"metrics.m.files": ["lib"]})
    before = planned()
    measure.main("m")  # writes the file that its command names last
    write_text(Path("lib/__pycache__/a.pyc"), "")
    assert planned() == before
    load_scores("m")
    CHANGES[change]()
    assert planned() != before
    with pytest.raises(NmtError, match="nmt measure m"):
        load_scores("m")


def test_a_setting_alters_the_plan_and_scores_keep_the_one_that_made_them(scored):
    measure.main("m")
    set_params({"metrics.m.lower_is_better": True})
    plan.main("metrics.m")
    assert read_json(layout.PLANS / "metrics/m.json")["settings"]["lower_is_better"]
    assert not load_scores("m").lower_is_better


def test_dvc_is_told_of_files_and_scripts_wherever_they_lie(scored, tmp_path_factory):
    write_text(script := tmp_path_factory.mktemp("far") / "score", "#!/bin/sh\n")
    script.chmod(0o755)
    set_params({"tests": {}, "metrics.m": {"command": [str(script), "x" * 5000, "{output}"], "files": ["lengths.py"]}})
    check.main()
    assert set(named_files().values()) >= {script, Path("lengths.py")}
    assert script.as_posix() in read_json(layout.OWN_PLANS / "files.json")["reads"]


def test_a_hub_model_keeps_the_commit_that_it_first_had(scored, monkeypatch):
    set_params({"tests": {}, "metrics.m": {"hub": "some/model"}})
    for commit in ("a" * 40, "b" * 40):
        monkeypatch.setattr(revisions, "resolve", lambda _, commit=commit: commit)
        check.main()
        plan.main("metrics.m")
    assert read_json(layout.REVISIONS) == {"some/model@main": "a" * 40}
    assert read_json(layout.PLANS / "metrics/m.json")["settings"]["revision"] == "a" * 40
    assert read_json(layout.OWN_FILES) == {"own_files": []}


CAT = {"command": ["cat", "{output}"]}


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        *(({name: CAT}, f"metrics.{name}: another metric has") for name in ("bleu", "chrF", "chrfpp", "auto")),
        ({"a.b": CAT}, "a name starts with a letter"),
        ({"val_bleu": CAT}, "metrics.val_bleu: the report has another"),
        ({"m": CAT, "val_m": CAT}, "metrics.val_m: the report has another"),
        ({"m": {}}, "give either hub"),
        ({"m": CAT | {"hub": "a/b"}}, "give either hub"),
        ({"m": CAT | {"layer": 2}}, "metrics.m.layer: unknown key"),
        ({"m": {"command": "cat {output}"}}, "metrics.m.command: Input should be a valid list"),
        ({"m": {"command": ["cat", "{outputs}"]}}, "for the file of translations"),
        ({"m": {"command": ["no-such-program", "{output}"]}}, "metrics.m: there is no program 'no-such-program'"),
        ({"m": {"command": ["sh", "lost.sh", "{output}"]}}, "metrics.m.command.1: there is no lost.sh"),
        ({"m": CAT | {"files": ["lost"]}}, "metrics.m.files.0: there is no lost"),
        ({"m": {"hub": "./lost"}}, "metrics.m: ./lost is neither a folder"),
    ],
)
def test_a_mistake_stops_the_pipeline_before_any_work(empty_experiment, metrics, message):
    set_params({"metrics": metrics})
    with pytest.raises(NmtError, match=message):
        check.main()


def test_the_report_shows_the_mean_of_fresh_scores_under_a_name_of_their_own(whole_copy):
    set_params({"metrics.m": {"command": ["awk", "{print NF}", "{output}"]}})
    measure.main("m")
    report.main()
    lines = list(read_lines(layout.translation("backward", "val")))
    figures = read_json(layout.REPORTS / "metrics.json")
    assert figures["backward"]["val_m"] == pytest.approx(np.mean([len(each.split()) for each in lines]), abs=1e-4)
    set_params({"decode.max_length": 2})
    decode.main("backward")
    with pytest.raises(NmtError, match="nmt measure m"):
        report.main()
    columns = next(read_lines(layout.REPORTS / "scores.csv")).split(",")
    for column in [each for each in columns if each != "m" and not each.startswith(("farm", "twice"))]:
        set_params({"metrics": {column: CAT, "m": CAT}})
        with pytest.raises(NmtError, match="another figure"):
            check_metrics()


def python(code, *arguments):
    return CommandSettings(command=[sys.executable, "-c", code, *arguments, "{output}"])


def test_arguments_and_text_reach_a_program_as_they_are(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    odd = ["$HOME; touch x", "{other} {0} {", "*", "~", ""]
    code = "import sys; print(sys.argv[2:-1], open(sys.argv[1][4:]).read(), file=sys.stderr); print(' 1e-2 ')"
    segment = Triple("`touch x` {output}", "b", "c")
    assert list(run_program(python(code, "--s={source}", *odd), [segment])) == [(segment, 0.01)]
    assert capsys.readouterr().err.strip() == f"{odd} {segment.source}"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('1\\n2'); sys.exit(3)", "failed with exit status 3"),
        ("import os; os.kill(os.getpid(), 9)", "was killed by signal 9"),
        ("pass", "given 2 lines and printed 0"),
        ("print('1\\n2\\n3')", "given 2 lines and printed 3"),
        ("print('1\\nnan')", "'nan' on line 2"),
        ("print('-inf\\n1')", "'-inf' on line 1"),
        ("print('1\\n\\n2')", "'' on line 2"),
        ("sys.stdout.buffer.write(b'Loading \\xff\\n1\\n2')", "'Loading .' on line 1"),
    ],
)
def test_a_faulty_program_is_named_with_its_last_words(code, message):
    noisy = f"import sys; print('.\\n' * 10**5 + 'why'.upper(), file=sys.stderr, flush=True); {code}"
    with pytest.raises(NmtError, match=rf"(?s){message}.*WHY$") as error:
        run_program(python(noisy), [Triple("a", "b", "c")] * 2)
    assert len(str(error.value)) < 500


def test_the_example_finds_the_package_that_has_its_own_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "docs/examples/comet.py", ".")
    write_text(Path("site/torch.py"), "class cuda: is_available = bool")
    package = """from types import SimpleNamespace as Object
print("Welcome")
download_model = str
def predict(samples, batch_size, gpus):
    return Object(scores=[int(each["src"] + each["mt"] + each["ref"]) for each in samples])
def load_from_checkpoint(path):
    return Object(predict=predict)
"""
    write_text(Path("site/comet/__init__.py"), package)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([".", "site"]))
    settings = CommandSettings(command=[sys.executable, "comet.py", *FILES])
    assert [score for _, score in run_program(settings, [Triple(*"123"), Triple("4", "", "6")])] == [123, 46]


@pytest.fixture
def encoder(tmp_path):
    """A masked language model, as those come without a pooler."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    hf.BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}, model_max_length=12).save_pretrained(
        folder := tmp_path / "encoder"
    )
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
    torch.manual_seed(0)
    config = hf.BertConfig(vocab_size=len(pieces), max_position_embeddings=12, initializer_range=0.3, **sizes)
    hf.BertForMaskedLM(config).save_pretrained(folder)
    return folder


def bertscores(folder, pairs, **keys):
    segments = [Triple("", *pair) for pair in pairs]
    found = dict(bert.bertscore(BertScoreSettings(hub=str(folder), **keys), segments, "test"))
    return [found[each] for each in segments]


@pytest.mark.parametrize("layer", [None, 1])
def test_bertscore_is_that_of_a_plain_double_loop(encoder, monkeypatch, layer):
    tokenizer = hf.AutoTokenizer.from_pretrained(encoder)
    model = hf.BertModel.from_pretrained(encoder, num_hidden_layers=layer or 2)

    def states(text):
        tokens = tokenizer.convert_tokens_to_ids(["[CLS]", *tokenizer.tokenize(text)[:10], "[SEP]"])
        return model(torch.tensor([tokens])).last_hidden_state[0].detach()

    def matched(one, other):
        return np.mean([max(float(torch.cosine_similarity(a, b, 0)) for b in states(other)) for a in states(one)[1:-1]])

    expected = [2 / (1 / matched(output, reference) + 1 / matched(reference, output)) for output, reference in PAIRS]
    monkeypatch.setattr(bert, "SEGMENTS_AT_ONCE", 4)
    monkeypatch.setattr(bert, "BATCH_TOKENS", 8)
    assert bertscores(encoder, PAIRS, layer=layer) == pytest.approx(expected, abs=1e-5)


def test_a_blank_line_has_a_bertscore_of_zero(encoder):
    assert bertscores(encoder, [("", "ein haus"), ("haus", "\u200b"), ("haus", "haus")]) == pytest.approx([0, 0, 1])


def test_no_code_runs_from_a_models_folder(encoder, tmp_path):
    write_text(encoder / "own.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    write_text(encoder / "config.json", json.dumps(read_json(encoder / "config.json") | own))
    with pytest.raises(NmtError, match="cannot open"):
        bertscores(encoder, PAIRS)
    assert not (tmp_path / "ran").exists()


def test_a_model_that_would_give_noise_is_refused(encoder):
    with pytest.raises(NmtError, match="has 2 layers"):
        bertscores(encoder, PAIRS, layer=3)
    write_json(encoder / "config.json", read_json(encoder / "config.json") | {"num_hidden_layers": 3})
    with pytest.raises(NmtError, match="lacks 16 of its weights"):
        bertscores(encoder, PAIRS)
    remove(encoder / "tokenizer.json")
    with pytest.raises(NmtError, match="tokeniser is missing"):
        bertscores(encoder, PAIRS)


def test_a_translation_models_encoder_serves_the_stage(scored, hub_folder):
    set_params({"metrics.m": {"hub": str(hub_folder("t5"))}})
    write_lines(layout.translation("other", "test"), ["bb", ""])
    measure.main("m")
    assert numbers("other", "test") == [pytest.approx([1, 0])]
    assert "t5@" in load_scores("m").signature


def test_the_multilingual_minilm_prefers_a_paraphrase_to_shared_words():
    try:
        folder = fetch(BertScoreSettings(hub=MODEL).model)
    except NmtError as error:
        pytest.skip(str(error))
    outputs = ["Der Wagen fährt sehr rasch.", "Das Brot ist sehr trocken."]
    paraphrase, other = bertscores(folder, [(each, "Das Auto ist sehr schnell.") for each in outputs])
    assert paraphrase > other + 0.2


def test_the_benchmarks_tau_is_that_of_counting_pairs():
    one, other = np.random.default_rng(0).integers(4, size=(2, 30))
    pairs = [(a - b, c - d) for (a, c), (b, d) in combinations(zip(one, other, strict=True), 2)]
    agree, disagree = sum(x * y > 0 for x, y in pairs), sum(x * y < 0 for x, y in pairs)
    untied = sum(x != 0 for x, _ in pairs) * sum(y != 0 for _, y in pairs)
    assert tau_b(one, other) == pytest.approx((agree - disagree) / untied**0.5)
