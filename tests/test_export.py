import json

import pytest
from sentencepiece import SentencePieceProcessor

from nmt import Translator
from nmt.base.files import read_lines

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


def test_a_recurrent_model_and_an_existing_folder_are_refused(nmt, trained, tmp_path):
    assert "only Transformers" in nmt("export", trained / "models/attention", tmp_path / "new").err
    assert "already exists" in nmt("export", trained / "models/transformer", tmp_path).err
