"""Describes a Hub model in CTranslate2's terms: a specification, with a place for every weight.

CTranslate2's own converter would undo some of the tuning, as it drops the embedding of Marian's start token.
"""

from typing import Any

import numpy as np
import torch
from ctranslate2.specs import Activation, TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec
from torch import nn

from nmt.backends.hub.layers import HubAttention, Stack, T5Stack
from nmt.backends.hub.network import HubNetwork
from nmt.console.errors import NmtError

ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_new": Activation.GELUTanh,
    "silu": Activation.SWISH,
    "swish": Activation.SWISH,
}


def hub_spec(network: HubNetwork) -> TransformerSpec:
    """Returns the specification, filled with the network's weights."""
    spec = TransformerSpec(
        _stack(TransformerEncoderSpec, network.encoder), _stack(TransformerDecoderSpec, network.decoder)
    )
    weight, bias = network.output_layer()
    spec.decoder.projection.weight = weight.detach().numpy()
    if bias is not None:
        spec.decoder.projection.bias = bias.detach().numpy()
    if isinstance(network.decoder, T5Stack):
        spec.decoder.scale_outputs = network.decoder.output_scale
    spec.config.layer_norm_epsilon = getattr(network.model.config, "layer_norm_epsilon", 1e-5)
    return spec


def _stack(spec_class: Any, stack: Stack) -> Any:
    """Returns the specification of the encoder or of the decoder."""
    module, first, is_t5 = stack.module, stack.layers[0], isinstance(stack, T5Stack)
    activation = module.config.dense_act_fn if is_t5 else module.config.activation_function
    if activation not in ACTIVATIONS:
        raise NmtError(f"CTranslate2 lacks this model's activation, {activation}.")
    spec = spec_class(
        len(stack.layers),
        first.attention.heads,
        pre_norm=stack.norms_first,
        activation=ACTIVATIONS[activation],
        layernorm_embedding=hasattr(module, "layernorm_embedding"),
        relative_attention_bias=is_t5,
        rms_norm=is_t5,
        ffn_glu=first.feedforward.gated is not None,
    )
    embeddings = spec.embeddings if first.cross else spec.embeddings[0]  # an encoder has a list of them
    embeddings.weight = _array(module.embed_tokens.weight)
    spec.scale_embeddings = float(getattr(module, "embed_scale", getattr(module.embed_tokens, "embed_scale", 1)))
    if not isinstance(stack, T5Stack):
        spec.position_encodings.encodings = _array(stack.positions())
    if stack.norms_first:
        _norm(spec.layer_norm, module.final_layer_norm if is_t5 else module.layer_norm)
    if hasattr(module, "layernorm_embedding"):
        _norm(spec.layernorm_embedding, module.layernorm_embedding)
    for part, layer in zip(spec.layer, stack.layers, strict=True):
        own, cross, feedforward = layer.attention, layer.cross, layer.feedforward
        _attention(part.self_attention, own, [own.query, own.key, own.value])
        if isinstance(stack, T5Stack):
            part.self_attention.relative_attention_bias = _array(stack.biased.relative_attention_bias.weight)
            part.self_attention.relative_attention_max_distance = np.int32(stack.biased.relative_attention_max_distance)
        if cross:
            _attention(part.attention, cross, [cross.query], [cross.key, cross.value])
        _norm(part.ffn.layer_norm, feedforward.norm)
        _linear(part.ffn.linear_0, feedforward.up)
        _linear(part.ffn.linear_1, feedforward.down)
        if feedforward.gated:
            _linear(part.ffn.linear_0_noact, feedforward.gated)
    return spec


def _attention(spec: Any, attention: HubAttention, *fused: list[Any]) -> None:
    """Fills an attention layer. Each item of `fused` holds the projections that CTranslate2 keeps as one matrix."""
    spec.queries_scale = attention.scale
    _norm(spec.layer_norm, attention.norm)
    for part, modules in zip(spec.linear, [*fused, [attention.out]], strict=True):
        _linear(part, *modules)


def _linear(spec: Any, *modules: Any) -> None:
    spec.weight = _array(torch.cat([module.weight for module in modules]))
    if modules[0].bias is not None:
        spec.bias = _array(torch.cat([module.bias for module in modules]))


def _norm(spec: Any, module: Any) -> None:
    spec.gamma = _array(module.weight)
    if isinstance(module, nn.LayerNorm):
        spec.beta = _array(module.bias)


def _array(weight: torch.Tensor) -> Any:
    return weight.detach().numpy()
