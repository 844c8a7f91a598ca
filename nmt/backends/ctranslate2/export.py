"""A model in CTranslate2's format."""

import json
from pathlib import Path
from typing import Any

import torch
from ctranslate2.specs import Activation, TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec

from nmt.backends.ctranslate2.hub_export import hub_spec
from nmt.backends.hub.network import HubNetwork
from nmt.base.files import atomic_folder, write_json
from nmt.console.errors import NmtError
from nmt.models.folder import Model
from nmt.models.positions import ROTARY_BASE, sinusoids
from nmt.models.settings import TransformerSettings
from nmt.models.transformer import Transformer
from nmt.translation.engine import model_obstacle
from nmt.translation.loading import find_models
from nmt.translation.settings import LoadOptions

POSITIONS = 2048


def export_ctranslate2(folder: Path, output: Path) -> None:
    """Also writes the vocabulary, the tokens that our own searches never choose, and any tags."""
    names, _ = find_models([folder], LoadOptions())
    if obstacle := model_obstacle(names):
        raise NmtError(obstacle)
    if not isinstance(place := names[0].locate(), Path):
        raise NmtError(f"{folder} is a Hub model. Run it with nmt translate --engine ctranslate2, which converts it.")
    model = Model.load(place)
    with atomic_folder(output) as scratch:
        write_ctranslate2(model, scratch)
        suppressed = [[model.vocab.pieces[token]] for token in model.vocab.unprintable]
        (scratch / "suppress.json").write_text(json.dumps(suppressed))
        tags = {each.languages.target: each.frame.before for each in model.directions if each.frame.before}
        if tags:
            write_json(scratch / "tags.json", {key: [model.vocab.pieces[each] for each in tags[key]] for key in tags})


def write_ctranslate2(model: Model, folder: Path, quantize: bool = False, framed: bool = False) -> None:
    """With `framed`, whoever runs it gives the source's end token and the start token. Quantising spoils `model`."""
    vocab, pieces = model.vocab, model.vocab.pieces
    spec = hub_spec(model.network) if isinstance(model.network, HubNetwork) else _own_spec(model)
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.unk_token, spec.config.eos_token = pieces[vocab.special.unknown], pieces[vocab.special.end]
    spec.config.bos_token = pieces[vocab.special.start]
    spec.config.decoder_start_token = None if framed else spec.config.bos_token
    spec.config.add_source_eos = not framed
    spec.validate()
    spec.optimize("int8" if quantize else None)
    spec.save(str(folder))
    vocab.save(folder)


def _own_spec(model: Model) -> TransformerSpec:
    settings = model.architecture
    assert isinstance(settings, TransformerSettings) and isinstance(model.network, Transformer)
    weights = model.network.state_dict()

    def linear(spec: Any, *names: str) -> None:
        spec.weight = torch.cat([weights[f"{name}.weight"] for name in names]).numpy()

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"].numpy(), weights[f"{name}.bias"].numpy()

    def attention(spec: Any, name: str, *fused: tuple[str, ...]) -> None:
        norm(spec.layer_norm, f"{name}.norm")
        for part, names in zip(spec.linear, [*fused, ("out",)], strict=True):
            linear(part, *(f"{name}.{each}" for each in names))

    options = {
        "num_heads": settings.heads,
        "activation": Activation.SWISH if settings.gated else Activation.RELU,
        "ffn_glu": settings.gated,
        "rotary_dim": settings.width // settings.heads if settings.positions == "rotary" else None,
        "rotary_base": ROTARY_BASE,
    }
    spec = TransformerSpec(
        TransformerEncoderSpec(settings.layers, **options),
        TransformerDecoderSpec(settings.decoder_layers or settings.layers, **options),
    )
    for name, stack, last_norm in (("encoder", spec.encoder, "memory_norm"), ("decoder", spec.decoder, "output_norm")):
        if hasattr(stack, "position_encodings"):  # a rotary encoder must have them too, and does not use them
            stack.position_encodings.encodings = sinusoids(0, POSITIONS, settings.width, torch.device("cpu")).numpy()
        norm(stack.layer_norm, last_norm)
        for index, layer in enumerate(stack.layer):
            attention(layer.self_attention, f"{name}.{index}.attention", ("query", "key", "value"))
            if name == "decoder":
                attention(layer.attention, f"{name}.{index}.cross", ("query",), ("key", "value"))
            norm(layer.ffn.layer_norm, f"{name}.{index}.feedforward.norm")
            linear(layer.ffn.linear_0, f"{name}.{index}.feedforward.{'gate' if settings.gated else 'up'}")
            if settings.gated:
                linear(layer.ffn.linear_0_noact, f"{name}.{index}.feedforward.up")
            linear(layer.ffn.linear_1, f"{name}.{index}.feedforward.down")
    for tied in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        tied.weight = weights["embedding"].numpy()
    spec.config.layer_norm_epsilon = model.network.output_norm.eps
    return spec
