import json
from dataclasses import replace

import pytest
import torch
from sentencepiece import SentencePieceProcessor

from nmt import Translator
from nmt.base.files import read_lines
from nmt.models.folder import Model, build_network
from nmt.models.settings import TransformerSettings

ctranslate2 = pytest.importorskip("ctranslate2")


def test_ctranslate2_gives_our_greedy_output_and_scores(nmt, trained, tmp_path):
    model, exported = trained / "models/transformer", tmp_path / "exported"
    assert nmt("export", model, exported).code == 0
    lines = list(read_lines(trained / "data/clean/test.en"))
    ours = [best for [best] in Translator.load(model, device="cpu", precision="fp32").search(lines, search="greedy")]

    vocab = SentencePieceProcessor(str(exported / "vocab.model"))
    sources, theirs = vocab.encode(lines, out_type=str), ctranslate2.Translator(str(exported))
    suppress = json.loads((exported / "suppress.json").read_text())
    outputs = [each.hypotheses[0] for each in theirs.translate_batch(sources, beam_size=1, suppress_sequences=suppress)]
    assert vocab.decode(outputs) == [each.text for each in ours]
    totals = [sum(each.log_probs) for each in theirs.score_batch(sources, outputs)]
    assert totals == pytest.approx([each.log_probability for each in ours], abs=1e-3)


@pytest.mark.parametrize(("positions", "gated"), [("rotary", False), ("sinusoidal", True), ("rotary", True)])
def test_ctranslate2_agrees_on_rotary_positions_and_gates(nmt, trained, tmp_path, positions, gated):
    torch.manual_seed(0)
    model = Model.load(trained / "models/transformer")
    settings = TransformerSettings(width=32, feedforward=48, positions=positions, gated=gated)
    network = build_network(settings, len(model.vocab))
    for name, weight in network.named_parameters():
        if "query" in name:  # sharp attention depends more on positions
            weight.data *= 8
    replace(model, network=network, architecture=settings).save(tmp_path)
    assert nmt("export", tmp_path, tmp_path / "exported").code == 0

    sides = [list(read_lines(trained / f"data/clean/test.{language}"))[:10] for language in ("en", "de")]
    ours = Translator.load(tmp_path, device="cpu", precision="fp32").score(*sides)
    vocab = SentencePieceProcessor(str(tmp_path / "vocab.model"))
    theirs = ctranslate2.Translator(str(tmp_path / "exported")).score_batch(
        *(vocab.encode(lines, out_type=str) for lines in sides)
    )
    assert [sum(each.log_probs) for each in theirs] == pytest.approx([each.log_probability for each in ours], abs=1e-3)


def test_of_the_ensembles_only_an_average_is_exported(nmt, trained, tmp_path):
    assert "not an ensemble" in nmt("export", trained / "ensembles/linear", tmp_path / "new").err
    assert nmt("export", trained / "ensembles/averaged", tmp_path / "new").code == 0
    ctranslate2.Translator(str(tmp_path / "new"))


def test_a_recurrent_model_and_an_existing_folder_are_refused(nmt, trained, tmp_path):
    assert "has the architecture rnn" in nmt("export", trained / "models/attention", tmp_path / "new").err
    assert "already exists" in nmt("export", trained / "models/transformer", tmp_path).err
