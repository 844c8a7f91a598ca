import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
from matplotlib.image import imread

from nmt.base.files import read_lines
from nmt.cli.main import STAGES
from nmt.translation.settings import LoadOptions
from tests.support import run

SENTENCE, TRANSLATION = b"the red cat sees a dog .", "la miu rubo un vau vidat ."


@pytest.fixture
def model(trained):
    return trained / "models/attention"


def test_only_lf_ends_a_line_and_a_bad_byte_costs_no_line(nmt, model):
    text = b"\xef\xbb\xbf" + SENTENCE + b"\r\n\na\rb\xe2\x80\xa8c\n\xff\n" + SENTENCE
    result = nmt("translate", model, "--beam", 3, "--batch-size", 2, "--precision", "fp32", stdin=text)
    assert result.code == 1 and "not UTF-8 in line 4," in result.err
    lines = result.out.split("\n")
    assert [bool(line) for line in lines] == [True, False, True, True, True, False]
    assert lines[0] == lines[4] == TRANSLATION


def test_json_lines_hold_ranked_scores(nmt, model, trained):
    arguments = [model, trained / "models/transformer", "--weights", "9,1", "--jsonl", "--n-best", 3]
    first, blank = map(json.loads, nmt("translate", *arguments, stdin=SENTENCE + b"\n\n").out.splitlines())
    assert first["text"] == first["n_best"][0]["text"] == TRANSLATION
    assert first["score"] > first["n_best"][1]["score"] > first["n_best"][2]["score"]
    assert blank["text"] == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--n-best", 2], "needs --jsonl"),
        (["--beam", 0], "beam"),
        (["--weights", "x"], "--weights"),
        (["no"], "missing"),
        (["de.po"], "nmt localize MODEL --input de.po"),
        ([__file__], "nmt translate MODEL < "),
        (["--pattern", "("], "not a regular expression"),
        (["--glossary", "none.csv"], "none.csv does not exist"),
    ],
)
def test_a_mistake_is_one_plain_line(nmt, model, arguments, message):
    result = nmt("translate", model, *arguments)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err


@pytest.mark.parametrize(
    ("command", "lacking"),
    [
        ("translate", ""),
        ("localize", ""),
        ("explain", "engine endpoint key_variable"),
        ("score", "engine endpoint key_variable"),
        ("attention", "method weights device precision engine endpoint key_variable"),
    ],
)
def test_help_lists_the_options_of_loading(nmt, command, lacking):
    shown = nmt(command, "--help").out
    assert {key for key in LoadOptions.model_fields if f"--{key.replace('_', '-')}" not in shown} == set(
        lacking.split()
    )


def test_every_command_takes_an_ensemble(nmt, trained, tmp_path):
    ensemble, source, catalogue = trained / "ensembles/loglinear", tmp_path / "in", tmp_path / "de.json"
    source.write_bytes(SENTENCE)
    (tmp_path / "en.json").write_text(json.dumps({"key": SENTENCE.decode()}))
    assert nmt("translate", ensemble, stdin=SENTENCE).out == TRANSLATION + "\n"
    assert nmt("localize", ensemble, "-i", tmp_path / "en.json", "-o", catalogue).code == 0
    assert json.loads(catalogue.read_text()) == {"key": TRANSLATION}
    assert json.loads(nmt("score", ensemble, "--source", source, "--target", source).out)["log_probability"] < 0
    assert nmt("attention", ensemble, "the cat", "-o", tmp_path / "map.png").code == 0


def test_a_closed_pipe_is_quiet(model):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "nmt", "translate", model]
    assert subprocess.run(command, input=b"the cat\n" * 50, stdout=writer, stderr=subprocess.PIPE).stderr == b""


def test_a_terminal_gets_a_prompt_and_each_answer_at_once(model):
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "nmt", "translate", model]
    with subprocess.Popen(
        command, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        os.write(keyboard, SENTENCE + b"\n")
        assert process.stdout.readline() == TRANSLATION + "\n"
        os.write(keyboard, b"\x04")
        assert "> " in process.stderr.read()
    assert process.returncode == 0


def test_a_blank_first_line_is_answered_at_once(model):
    command = [sys.executable, "-m", "nmt", "translate", model, "--batch-size", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"\n")
        assert select.select([process.stdout], [], [], 120)[0]
        assert process.stdout.readline() == b"\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_a_full_disk_is_one_plain_line(model):
    command = [sys.executable, "-m", "nmt", "translate", model]
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(command, input=SENTENCE, stdout=full, stderr=subprocess.PIPE, env=environment)
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"No space left" in result.stderr


def test_protection_has_its_flags(nmt, model, tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\ncat,Katze\n")
    line = b"the cat sees JIRA-7 and %s .\n"
    kept = nmt("translate", model, "--pattern", r"JIRA-\d", "--glossary", tmp_path / "terms.csv", stdin=line).out
    raw = nmt("translate", model, "--no-protect", stdin=line).out
    assert [(kept.count(each), raw.count(each)) for each in ("Katze", "JIRA-7", "%s")] == [(1, 0)] * 3


def test_score_prefers_the_right_translation(nmt, model, tmp_path):
    (tmp_path / "in").write_bytes((SENTENCE + b"\n") * 2)
    (tmp_path / "out").write_text(f"{TRANSLATION}\nkvak kvak .\n")
    result = nmt("score", model, "--source", tmp_path / "in", "--target", tmp_path / "out")
    right, wrong = map(json.loads, result.out.splitlines())
    assert right["log_probability"] == pytest.approx(sum(right["token_log_probabilities"]))
    assert right["log_probability"] > wrong["log_probability"] + 5


def test_bleu_is_sacrebleus(nmt, trained):
    files = trained / "translations/transformer/test.txt", trained / "data/clean/test.de"
    output, reference = (list(read_lines(path)) for path in files)
    expected, found = sacrebleu.corpus_bleu(output, [reference]), json.loads(nmt("bleu", *files, "--json").out)
    assert (found["bleu"], found["precisions"]) == (expected.score, expected.precisions)
    assert f"brevity penalty  {expected.bp:.3f}" in nmt("bleu", *files).out
    assert "has 60 lines but" in nmt("bleu", files[0], trained / "data/clean/train.de").err


def test_attention_is_drawn_and_its_text_is_not_mathematics(nmt, model, trained, tmp_path):
    assert nmt("attention", model, r"the $\cat$ sees", "-o", tmp_path / "map.png").code == 0
    assert imread(tmp_path / "map.png").std() > 0
    assert "no attention" in nmt("attention", trained / "models/plain", "cat", "-o", tmp_path / "no.png").err


def test_help_and_the_light_stages_import_no_torch():
    modules = ", ".join(f"stages.{name}" for name in STAGES)
    run("python", "-c", f"import sys, nmt.cli.main, nmt.report.build, {modules}; assert 'torch' not in sys.modules")
    assert " torch\n" not in run("python", "-X", "importtime", "-m", "nmt", "--help").stderr


def test_a_stage_runs_after_two_dashes(tmp_path):
    result = run("nmt", "--", "clean", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: There is no params.yaml")


def test_a_stage_has_help_and_says_when_there_is_no_experiment(tmp_path):
    assert "Usage: nmt train" in run("nmt", "train", "--help", cwd=tmp_path).stdout
    result = run("nmt", "clean", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: There is no params.yaml")


def test_init_refuses_an_unknown_recipe_and_a_used_folder(nmt, tmp_path):
    assert "back-translation, lab, multi30k" in nmt("init", tmp_path / "new", "--recipe", "best").err
    (tmp_path / "mine.txt").touch()
    assert "not empty" in nmt("init", tmp_path).err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
