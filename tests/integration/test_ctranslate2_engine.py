"""The engine ctranslate2, against our own search."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from nmt import NmtError, Translator
from nmt.base import layout
from nmt.base.checksums import checksum_on_first_use
from nmt.base.files import read_lines
from nmt.search.request import Request
from nmt.search.settings import DecodeSettings, SearchOptions
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.whole_sets import open_for
from tests.hub_models import EN_DE, FAMILIES, SOURCES, TARGETS, memorize, opened, tune

pytest.importorskip("ctranslate2")
RAW = {"protect": False}


@pytest.fixture
def model(trained):
    return trained / "models/transformer"


@pytest.fixture
def lines(trained):
    return list(read_lines(trained / "data/clean/test.en"))[:30]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NMT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/ctranslate2"


def both(name, **keywords):
    loading = {"device": "cpu", "precision": "fp32"} | keywords
    return Translator.load(name, engine="ctranslate2", **loading), Translator.load(name, **loading)


def best(translator, lines, **options):
    return [found[0] for found in translator.search(lines, **options)]


def assert_agree(theirs, ours, lines, **options):
    """CTranslate2 shares out the probability of forbidden tokens, so its scores are a little higher."""
    for found, expected in zip(best(theirs, lines, **options), best(ours, lines, **options), strict=True):
        assert found.text == expected.text
        assert found.log_probability == pytest.approx(expected.log_probability, abs=0.25)
        assert found.score / found.log_probability == pytest.approx(expected.score / expected.log_probability)
    assert "in_torch" not in vars(theirs.engine)


@pytest.mark.parametrize("options", [{"search": "greedy"}, {"beam": 1, "alpha": 0.5}, {"beam": 1, "length": "none"}])
def test_our_transformer_gives_the_same_output(model, lines, options):
    assert_agree(*both(model), lines, **RAW, **options)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tuned_hub_model_gives_the_same_output_and_probabilities(hub_folder, family, tmp_path):
    tuned = opened(hub_folder(family), dropout=0.0)
    memorize(tuned)
    tuned.save(tmp_path)
    theirs, ours = both(tmp_path)
    assert_agree(theirs, ours, SOURCES, search="greedy", **RAW)
    assert_agree(theirs, ours, SOURCES[1:2], beam=1, **RAW)

    # An unlikely pair shows any slip in the conversion.
    vocab, frame = tuned.vocab, tuned.direction.frame
    source = [*frame.before, *vocab.encode(SOURCES)[2], vocab.special.end, *frame.after]
    sides = (
        [[vocab.pieces[token] for token in side]] for side in (source, frame.lead + vocab.encode_targets(TARGETS)[0])
    )
    [found] = theirs.engine._translator.score_batch(*sides)
    [expected] = ours.score(SOURCES[2:3], TARGETS[:1])
    assert found.log_probs[len(frame.lead) - 1 :] == pytest.approx(expected.token_log_probabilities, abs=2e-3)


def test_int8_is_smaller_and_nearly_the_same(model, lines, cache):
    exact = Translator.load(model, engine="ctranslate2", device="cpu").translate(lines, **RAW)
    rough = Translator.load(model, engine="ctranslate2", device="cpu", precision="int8").translate(lines, **RAW)
    assert sum(map(str.__eq__, exact, rough)) >= 0.8 * len(lines)
    small, large = sorted(path.stat().st_size for path in cache.glob("*/model.bin"))
    assert small < 0.8 * large


def test_an_n_best_list_is_ranked_and_distinct(model, lines):
    for found in both(model)[0].search(lines[:5], n_best=3, **RAW):
        scores = [each.score for each in found]
        assert len(set(scores)) == 3 and scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("family", ["t5", "nllb"])
def test_each_output_stops_at_its_own_limit(hub_folder, family):
    theirs, ours = both(hub_folder(family), source_language="en", target_language="de")
    requests, options = [Request(tokens) for tokens in ours.vocab.encode(SOURCES)], SearchOptions(search="greedy")
    found = [outputs for _, outputs in sorted(theirs.engine._search_freely(requests, options))]
    assert [(len(each.tokens), each.cut_off) for [each] in found] == [(2 * len(r.tokens) + 10, True) for r in requests]


def test_lines_that_break_protection_go_through_our_own_search(model, lines):
    theirs, ours = both(model)
    marked = [line.replace(" ", " {count} ", 1) for line in lines[:4]]
    assert not any("{count}" in output for output in theirs.translate(marked, **RAW))
    outputs = theirs.translate([*marked, *lines[:4]], search="greedy")
    assert all(Protection().check(*pair).intact for pair in zip(marked, outputs, strict=False))
    assert outputs == ours.translate([*marked, *lines[:4]], search="greedy")


@pytest.mark.parametrize("family", [None, "t5"])
def test_two_processes_convert_once_and_the_next_needs_no_torch(model, hub_folder, family, cache):
    # It is printed at the exit, as the command fails if the random model's output is cut off.
    code = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules))"
    code += "; from nmt.cli.main import app; app()"
    name = [hub_folder(family), "--prefix", ""] if family else [model]
    command = [sys.executable, "-c", code, "translate", *name, "--engine", "ctranslate2", "--no-protect"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    processes = [subprocess.Popen(command, env=environment, **pipes) for _ in range(2)]
    results = [process.communicate("the dog\n") for process in processes]
    assert sum("Converting" in errors for _, errors in results) == 1
    outputs, used_torch = zip(*(output.splitlines() for output, _ in results), strict=True)
    assert outputs[0] == outputs[1] != ""
    assert sorted(used_torch) == ["False", "True"]


def test_torch_keeps_its_threads(model):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        Translator.load(model, engine="ctranslate2", device="cpu").translate(["the dog"])
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


def test_the_cache_is_keyed_by_content_and_shared_by_directions(hub_folder, tmp_path, cache):
    def stored(folder, target):
        translator = Translator.load(folder, engine="ctranslate2", source_language="en", target_language=target)
        assert translator.languages.target == target
        return len(list(cache.glob("*/model.bin"))), translator.vocab.pieces[translator.engine._frame.lead[-1]]

    copy = shutil.copytree(hub_folder("nllb"), tmp_path / "copy")
    assert stored(hub_folder("nllb"), "de") == (1, "deu_Latn")
    assert stored(copy, "fr") == (1, "fra_Latn")
    tune(tuned := opened(copy))
    tuned.save(changed := tmp_path / "changed")
    shutil.copy(changed / "model.safetensors", copy)
    assert stored(copy, "de") == (2, "deu_Latn")


def test_an_edit_to_the_code_that_converts_sets_the_copy_aside(model, tmp_path, monkeypatch, capsys):
    package = shutil.copytree(layout.PACKAGE, tmp_path / "nmt", ignore=shutil.ignore_patterns("__pycache__"))

    def converts():
        checksum_on_first_use.cache_clear()  # as in a new process
        Translator.load(model, engine="ctranslate2", device="cpu")
        return "Converting" in capsys.readouterr().err

    assert converts()
    monkeypatch.setattr(layout, "PACKAGE", package)
    for name in (
        "backends/ctranslate2/export.py",
        "models/transformer.py",
        "backends/hub/layers.py",
        "data/preparation/vocab.py",
    ):
        assert not converts()
        (package / name).write_text((package / name).read_text() + "# edited\n")
        assert converts()
    (package / "search/beam.py").write_text("# edited\n")
    assert not converts()


def test_a_converted_model_still_refuses_other_languages(hub_folder):
    Translator.load(hub_folder("t5"), engine="ctranslate2", source_language="en", target_language="de")
    with pytest.raises(NmtError, match="needs fine-tuning"):
        Translator.load(hub_folder("t5"), engine="ctranslate2", source_language="de", target_language="en")


def test_what_it_cannot_do_is_refused(nmt, trained, model):
    for arguments, cause in [
        ([trained / "models/attention"], "has the architecture rnn"),
        ([trained / "ensembles/linear"], "not an ensemble"),
        ([model, model], "not an ensemble"),
        ([model, "--search", "mbr"], "not mbr"),
        ([model, "--length", "prior"], "no length prior"),
    ]:
        result = nmt("translate", *arguments, "--engine", "ctranslate2", stdin=b"the dog\n")
        assert result.code == 1 and cause in result.err
    assert "needs the engine ctranslate2" in nmt("translate", model, "--precision", "int8").err


def test_the_pipeline_falls_back_with_a_note(trained, model, capsys):
    for folders, search, falls_back in [
        ([model], "beam", False),
        ([model], "sample", True),
        ([model, model], "beam", True),
        ([trained / "ensembles/averaged"], "beam", False),
        ([trained / "ensembles/linear"], "beam", True),
        ([trained / "models/attention"], "beam", True),
    ]:
        translator = open_for(folders, EN_DE, DecodeSettings(engine="ctranslate2", precision="int8", search=search))
        assert translator.engine.name == ("torch" if falls_back else "ctranslate2")
        assert ("Going on with the engine torch" in capsys.readouterr().err) == falls_back
