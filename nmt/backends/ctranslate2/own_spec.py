"""Describes one of our own Transformers in CTranslate2's terms: a specification, with a place for every weight."""

from typing import Any

import torch
from ctranslate2.specs import Activation, TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec

from nmt.console.errors import NmtError
from nmt.models import transformer
from nmt.models.folder import Model
from nmt.models.positions import ROTARY_BASE, sinusoids
from nmt.models.settings import TransformerSettings

POSITIONS = 2048  # CTranslate2 wants a table of positions, so this is the longest sentence that it can take


def own_spec(model: Model) -> TransformerSpec:
    """Returns the specification, filled with the model's weights."""
    if not transformer.FUSED_ATTENTION:
        raise NmtError(
            "CTranslate2 knows only the standard attention formula, and FUSED_ATTENTION = False in "
            "nmt/models/transformer.py says that this code may have another. Use the engine torch."
        )
    settings = model.architecture
    assert isinstance(settings, TransformerSettings) and isinstance(model.network, transformer.Transformer)
    weights = model.network.state_dict()

    def linear(spec: Any, *names: str) -> None:
        spec.weight = torch.cat([weights[f"{name}.weight"] for name in names]).numpy()

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"].numpy(), weights[f"{name}.bias"].numpy()

    def attention(spec: Any, name: str, *fused: tuple[str, ...]) -> None:
        """Each item of `fused` names the projections that CTranslate2 keeps as one matrix."""
        norm(spec.layer_norm, f"{name}.norm")
        for part, names in zip(spec.linear, [*fused, ("out",)], strict=True):
            linear(part, *(f"{name}.{projection}" for projection in names))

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
