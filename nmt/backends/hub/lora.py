"""Low-rank adapters on every linear layer but the output layer."""

from typing import Any

import torch
from torch import nn

from nmt.models.interface import Weights


def add_adapters(model: Any, rank: int) -> None:
    """In place. All other weights are frozen, so they need no gradient, no optimiser's state and no saving."""
    from peft import LoraConfig, inject_adapter_in_model

    names = [name for name, module in model.named_modules() if isinstance(module, nn.Linear) and name != "lm_head"]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names), model)


@torch.no_grad()
def merged_weights(model: Any) -> Weights:
    """The weights of a model without adapters that computes the same. `model` stays as it is."""
    weights = {
        name.replace(".base_layer", ""): each for name, each in model.state_dict().items() if ".lora_" not in name
    }
    for name, module in model.named_modules():
        if hasattr(module, "base_layer"):
            weights[f"{name}.weight"] = module.get_delta_weight("default").add_(module.base_layer.weight)
    return weights
