"""A Transformer in CTranslate2's format."""

import json
from pathlib import Path
from typing import Any

import torch
from ctranslate2.specs import TransformerSpec

from nmt.base.errors import NmtError
from nmt.base.files import atomic_folder
from nmt.models.folder import Model
from nmt.models.settings import TransformerSettings
from nmt.models.transformer import sinusoids

POSITIONS = 2048


def export_ctranslate2(folder: Path, output: Path) -> None:
    """Also writes the vocabulary, and in suppress.json the tokens that our own searches never choose."""
    model = Model.load(folder)
    settings = model.architecture
    if not isinstance(settings, TransformerSettings):
        raise NmtError(f"{folder} is a recurrent model; CTranslate2 runs only Transformers.")
    weights = model.network.state_dict()

    def linear(spec: Any, *names: str) -> None:
        spec.weight = torch.cat([weights[f"{name}.weight"] for name in names]).numpy()

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"].numpy(), weights[f"{name}.bias"].numpy()

    def attention(spec: Any, name: str, *fused: tuple[str, ...]) -> None:
        norm(spec.layer_norm, f"{name}.norm")
        for part, names in zip(spec.linear, [*fused, ("out",)], strict=True):
            linear(part, *(f"{name}.{each}" for each in names))

    spec = TransformerSpec.from_config(
        (settings.layers, settings.decoder_layers or settings.layers), settings.heads, pre_norm=True
    )
    for name, stack, last_norm in (("encoder", spec.encoder, "memory_norm"), ("decoder", spec.decoder, "output_norm")):
        stack.position_encodings.encodings = sinusoids(0, POSITIONS, settings.width, torch.device("cpu")).numpy()
        norm(stack.layer_norm, last_norm)
        for index, layer in enumerate(stack.layer):
            attention(layer.self_attention, f"{name}.{index}.attention", ("query", "key", "value"))
            if name == "decoder":
                attention(layer.attention, f"{name}.{index}.cross", ("query",), ("key", "value"))
            norm(layer.ffn.layer_norm, f"{name}.{index}.feedforward.norm")
            linear(layer.ffn.linear_0, f"{name}.{index}.feedforward.up")
            linear(layer.ffn.linear_1, f"{name}.{index}.feedforward.down")
    for tied in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        tied.weight = weights["embedding"].numpy()

    pieces = model.vocab.pieces
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = model.network.output_norm.eps
    spec.validate()
    spec.optimize()
    with atomic_folder(output) as scratch:
        spec.save(str(scratch))
        model.vocab.save(scratch)
        (scratch / "suppress.json").write_text(json.dumps([[pieces[token]] for token in model.vocab.unprintable]))
