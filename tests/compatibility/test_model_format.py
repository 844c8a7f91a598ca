"""The model folder, written and computed from docs/developers/model-format.md alone. Version 1 must always load."""

import hashlib
import inspect
import io
import json
import shutil
import textwrap
from dataclasses import replace

import pytest
import sentencepiece
import torch
from safetensors.torch import save_file
from torch import nn

from nmt import NmtError, Translator
from nmt.data.preparation.vocab import Vocabulary
from nmt.models import positions, rnn, tied, transformer
from nmt.models.config import FILES, read_config
from nmt.models.folder import Model
from tests.support import ARCHITECTURES, network

WIDTH, SOURCE, TARGET = 8, "a cab", "bad dab"


def write_folder(folder, architecture, shapes):
    """Returns the weights, and the pair's token ids: source, decoder input and decoder output."""
    vocab = io.BytesIO()
    ids = {"pad_id": 0, "unk_id": 1, "bos_id": 2, "eos_id": 3}
    options = {"model_type": "bpe", "vocab_size": 268, "byte_fallback": True, "normalization_rule_name": "identity"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([SOURCE, TARGET]), model_writer=vocab, **ids, **options
    )
    (folder / "vocab.model").write_bytes(vocab.getvalue())
    (folder / "lengths.json").write_text('{"2": {"3": 1}}')
    config = {
        "format_version": 1,
        "architecture": architecture | {"width": WIDTH, "dropout": 0.1},
        "languages": {"source": "en", "target": "de", "pretokenized": False},
        "vocab_sha256": hashlib.sha256(vocab.getvalue()).hexdigest(),
        "origin": "any text",
    }
    (folder / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    shapes |= {"embedding": (268, WIDTH)} | norm_shapes("output_norm") | norm_shapes("memory_norm")
    weights = {name: torch.randn(shape) / 2 for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    source, target = sentencepiece.SentencePieceProcessor(model_proto=vocab.getvalue()).encode([SOURCE, TARGET])
    return weights, [*source, 3], [2, *target], [*target, 3]


def norm_shapes(name):
    return {f"{name}.weight": (WIDTH,), f"{name}.bias": (WIDTH,)}


def norm(weights, name, values):
    return nn.functional.layer_norm(values, [WIDTH], weights[f"{name}.weight"], weights[f"{name}.bias"])


def assert_loads_and_scores(folder, weights, hidden, target):
    log_probs = (norm(weights, "output_norm", hidden) @ weights["embedding"].T).log_softmax(-1)
    translator = Translator.load(folder, device="cpu", precision="fp32")
    [score] = translator.score([SOURCE], [TARGET])
    assert score.token_log_probabilities == pytest.approx(log_probs[range(len(target)), target].tolist(), abs=1e-4)
    assert translator.translate([SOURCE], length="prior")[0]


def test_a_version_1_transformer(tmp_path):
    shapes = {}
    for block in ("encoder.0.attention", "decoder.0.attention", "decoder.0.cross"):
        shapes |= norm_shapes(f"{block}.norm")
        shapes |= {f"{block}.{part}.weight": (WIDTH, WIDTH) for part in ("query", "key", "value", "out")}
    for block in ("encoder.0.feedforward", "decoder.0.feedforward"):
        shapes |= norm_shapes(f"{block}.norm") | {
            f"{block}.up.weight": (12, WIDTH),
            f"{block}.down.weight": (WIDTH, 12),
        }
    architecture = {"arch": "transformer", "layers": 1, "decoder_layers": None, "heads": 2, "feedforward": 12}
    weights, source, previous, target = write_folder(tmp_path, architecture, shapes)

    def embed(tokens):
        angles = torch.tensor([[p / 10_000 ** (2 * i / WIDTH) for i in range(WIDTH // 2)] for p in range(len(tokens))])
        return weights["embedding"][tokens] * WIDTH**0.5 + torch.cat([angles.sin(), angles.cos()], 1)

    def attend(block, states, memory=None, mask=None):
        layer, asking = nn.MultiheadAttention(WIDTH, 2, bias=False), norm(weights, f"{block}.norm", states)
        fused = torch.cat([weights[f"{block}.{part}.weight"] for part in ("query", "key", "value")])
        layer.load_state_dict({"in_proj_weight": fused, "out_proj.weight": weights[f"{block}.out.weight"]})
        memory = asking if memory is None else memory
        return states + layer(asking, memory, memory, attn_mask=mask)[0]

    def feed(block, states):
        inner = (norm(weights, f"{block}.norm", states) @ weights[f"{block}.up.weight"].T).relu()
        return states + inner @ weights[f"{block}.down.weight"].T

    memory = norm(weights, "memory_norm", feed("encoder.0.feedforward", attend("encoder.0.attention", embed(source))))
    causal = nn.Transformer.generate_square_subsequent_mask(len(previous))
    states = attend("decoder.0.cross", attend("decoder.0.attention", embed(previous), mask=causal), memory)
    assert_loads_and_scores(tmp_path, weights, feed("decoder.0.feedforward", states), target)


@pytest.mark.parametrize(("attention", "readout"), [("dot", True), ("additive", False)])
def test_a_version_1_recurrent_model(tmp_path, attention, readout):
    sizes = {"encoder.0.rightward": WIDTH // 2, "encoder.0.leftward": WIDTH // 2, "decoder.0": WIDTH}
    layers = {name: nn.LSTM(WIDTH, size) for name, size in (sizes | ({"readout": WIDTH} if readout else {})).items()}
    layers |= {"encoder.0.bridge": nn.Linear(WIDTH, WIDTH), "combine": nn.Linear(2 * WIDTH, WIDTH)}
    layers["attention.key"] = nn.Linear(WIDTH, WIDTH, bias=False)
    shapes = {}
    if attention == "additive":
        layers["attention.query"], shapes["attention.energy"] = nn.Linear(WIDTH, WIDTH), (WIDTH,)
    shapes |= {
        f"{name}.{key}": each.shape for name, layer in layers.items() for key, each in layer.state_dict().items()
    }
    architecture = {"arch": "rnn", "cell": "lstm", "layers": 1, "bidirectional": True}
    architecture |= {"attention": attention, "readout": readout}
    weights, source, previous, target = write_folder(tmp_path, architecture, shapes)
    for name, layer in layers.items():
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})

    embedded, inputs = (weights["embedding"][tokens] * WIDTH**0.5 for tokens in (source, previous))
    right, left = layers["encoder.0.rightward"](embedded)[0], layers["encoder.0.leftward"](embedded.flip(0))[0].flip(0)
    first = layers["encoder.0.bridge"](torch.cat([right[-1], left[0]])).tanh()[None]
    memory = norm(weights, "memory_norm", torch.cat([right, left], 1) + embedded / 2)
    states, keys = layers["decoder.0"](inputs, (first, first))[0], layers["attention.key"](memory)
    scores = states @ keys.T / WIDTH**0.5
    if attention == "additive":
        scores = (layers["attention.query"](states)[:, None] + keys).tanh() @ weights["attention.energy"]
    mixed = layers["combine"](torch.cat([states, scores.softmax(1) @ memory], 1))
    assert_loads_and_scores(tmp_path, weights, mixed + layers["readout"](mixed)[0] if readout else mixed.tanh(), target)


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained / "models/attention", tmp_path / "model")


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_or_missing_file_is_named(folder, name):
    for share in (0.5, 0):
        content = (folder / name).read_bytes()
        (folder / name).write_bytes(content[: int(share * len(content))])
        with pytest.raises(NmtError, match=f"{name} is truncated"):
            Translator.load(folder)
    (folder / name).unlink()
    with pytest.raises(NmtError, match=f"missing {name}"):
        Translator.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "config.json").write_text('{"format_version": 5}')
    with pytest.raises(NmtError, match="newer format"):
        Translator.load(folder)


def test_a_pickle_is_not_loaded(folder):
    torch.save(Translator.load(folder).networks[0].state_dict(), folder / "model.safetensors")
    with pytest.raises(NmtError, match="damaged"):
        Translator.load(folder)


def test_version_2_opens_without_a_probe_and_version_3_does_not(folder):
    expected = Translator.load(folder).score([SOURCE], [TARGET])
    config = json.loads((folder / "config.json").read_text())
    del config["probe"], config["code_sha256"], config["measured"]
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 2}))
    assert Translator.load(folder).score([SOURCE], [TARGET]) == expected
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 3}))
    with pytest.raises(NmtError, match=r"config\.json .*damaged"):
        Translator.load(folder)


def test_version_3_opens_without_what_was_measured_and_version_4_does_not(folder):
    expected = Translator.load(folder).score([SOURCE], [TARGET])
    config = json.loads((folder / "config.json").read_text())
    del config["measured"]
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 3}))
    assert Translator.load(folder).score([SOURCE], [TARGET]) == expected
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(NmtError, match=r"config\.json .*damaged"):
        Translator.load(folder)


def test_the_config_holds_each_other_files_checksum(folder):
    config = json.loads((folder / "config.json").read_text())
    others = [path for path in folder.iterdir() if path.is_file() and path.name != "config.json"]
    assert config["format_version"] == 4
    assert config["sha256"] == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in others}
    del config["sha256"]["model.safetensors"]
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(NmtError, match=r"config\.json .*damaged"):
        Translator.load(folder)


def test_weights_with_a_zeroed_stretch_are_refused(folder):
    content = bytearray((folder / "model.safetensors").read_bytes())
    start = len(content) // 2
    content[start : start + 4] = bytes(4)
    (folder / "model.safetensors").write_bytes(content)
    with pytest.raises(NmtError, match=r"model\.safetensors is truncated or damaged"):
        Translator.load(folder)


def test_the_probe_is_the_documented_one(folder):
    model = Model.load(folder)
    spread = [4 + 7919 * index % (len(model.vocab) - 4) for index in range(1, 65)]
    pairs = (spread[:24], spread[24:34]), (*model.vocab.encode(["The 2 dogs ran, Bo!"]), spread[44:54])
    expected = []
    for source, target in pairs:
        logits = (
            model.network(torch.tensor([[*source, 3]]), torch.tensor([[2, *target[:-1]]])) @ model.network.embedding.T
        )
        expected += logits[0].log_softmax(-1)[range(10), target].tolist()
    assert read_config(folder).probe.full == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "owner", "function", "old", "new"),
    [
        ("rotary", positions, "_rotations", "ROTARY_BASE", "220"),
        ("transformer", positions, "_angles", "first, first + count", "first + 1, first + 1 + count"),
        ("transformer", transformer, "sinusoids", "SINUSOID_BASE", "9_000"),
        ("transformer", tied.TiedNetwork, "embed", "**0.5", "**0.5 * 1.01"),
        ("transformer", transformer.FeedForward, "forward", "inner.relu()", "nn.functional.gelu(inner)"),
        ("transformer", transformer.EncoderLayer, "forward", "= states + ", "= 0.9 * states + "),
        ("transformer", transformer, "attend", "(queries, keys, values", "(queries * 1.05, keys, values"),
        ("transformer", tied.TiedNetwork, "padding_bias", "-torch.inf", "0"),
        ("transformer", transformer.KeyValueCache, "append", "[self.keys, ", "[self.keys * 1.05, "),
        ("transformer", transformer.TransformerState, "reorder", "+ origins)", "+ origins * 0)"),
        ("lstm", rnn.Rnn, "start", "alpha=0.5", "alpha=0.55"),
        ("lstm", rnn.DotAttention, "forward", "** -0.5", "** -0.45"),
        ("lstm", rnn.RecurrentLayer, "forward", ".tanh()", ".relu()"),
        ("gru", rnn.AdditiveAttention, "forward", ".tanh()", ".sigmoid()"),
        ("elman", tied.TiedNetwork, "embed", "**0.5", "**0.5 * 1.01"),
        ("transformer", Vocabulary, "encode", "normalize(line)", "normalize(line.lower())"),
    ],
)
def test_code_that_computes_something_else_is_refused(folder, monkeypatch, name, owner, function, old, new):
    model = Model.load(folder)
    replace(model, network=network(name, len(model.vocab)), architecture=ARCHITECTURES[name]).save(folder)
    Model.load(folder)
    original, edited = inspect.unwrap(getattr(owner, function)), {}
    exec(textwrap.dedent(inspect.getsource(original)).replace(old, new), original.__globals__, edited)
    monkeypatch.setattr(owner, function, edited[function])
    with pytest.raises(NmtError, match=r"differs .* test sentence"):
        Model.load(folder)


def test_the_probe_depends_on_the_saved_weights_alone(folder):
    model, before = Model.load(folder), (folder / "config.json").read_bytes()
    model.network.train()
    random_state = torch.get_rng_state()
    torch.set_num_threads(2)
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast("cpu"):
            model.save(folder)
            Model.load(folder)
    finally:
        torch.set_float32_matmul_precision("highest")
        torch.set_num_threads(1)
    assert (folder / "config.json").read_bytes() == before
    assert torch.get_rng_state().equal(random_state)


def test_an_average_has_a_probe_of_its_own(trained):
    assert Model.load(trained / "ensembles/averaged")
    assert all(
        read_config(trained / "ensembles/averaged").probe != read_config(member).probe
        for member in (trained / "models").glob("*/")
    )
