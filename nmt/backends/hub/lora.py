"""LoRA: tunes a large model by adding a small trainable product B·A to each linear layer's frozen weight W.

A and B have a low rank, so few parameters are learnt. Saving merges them into W + B·A, which gives a plain model.
"""

from typing import Any

import torch
from torch import nn

from nmt.models.interface import Weights


def add_adapters(model: Any, rank: int) -> None:
    """Adds adapters to every linear layer but the output layer, in place.

    All other weights are frozen, so they need no gradient, no optimiser's state and no saving.
    """
    from peft import LoraConfig, inject_adapter_in_model

    names = [name for name, module in model.named_modules() if isinstance(module, nn.Linear) and name != "lm_head"]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names), model)


@torch.no_grad()
def merged_weights(model: Any) -> Weights:
    """Returns the weights of a model without adapters that computes the same. `model` stays as it is."""
    weights = {
        name.replace(".base_layer", ""): weight for name, weight in model.state_dict().items() if ".lora_" not in name
    }
    for name, module in model.named_modules():
        if hasattr(module, "base_layer"):
            weights[f"{name}.weight"] = module.get_delta_weight("default").add_(module.base_layer.weight)
    return weights
