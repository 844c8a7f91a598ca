"""One step of a recurrent layer, written out. It computes what `nn.RNN`, `nn.GRU` and `nn.LSTM` do, with their weights.

Those are made for whole sentences. On a CPU they spend most of a single step on preparing for it, and a search takes
only single steps.
"""

import torch
from torch import Tensor, nn

from nmt.models.fast_linear import linear


def step_cell(layer: nn.RNNBase, inputs: Tensor, state: Tensor) -> Tensor:
    """Returns the `state` (parts, rows, width) after `inputs` (rows, width). Its first part is the layer's output."""
    [[input_weight, state_weight, input_bias, state_bias]] = layer.all_weights
    from_input = linear(inputs, input_weight, input_bias)  # (rows, gates × width)
    from_state = linear(state[0], state_weight, state_bias)

    if isinstance(layer, nn.LSTM):
        input_gate, forget_gate, candidate, output_gate = (from_input + from_state).chunk(4, -1)
        cell = forget_gate.sigmoid() * state[1] + input_gate.sigmoid() * _tanh(candidate)
        return torch.stack([output_gate.sigmoid() * _tanh(cell), cell])

    if isinstance(layer, nn.GRU):
        gates = 2 * layer.hidden_size
        reset_gate, update_gate = (from_input[:, :gates] + from_state[:, :gates]).sigmoid().chunk(2, -1)
        candidate = _tanh(from_input[:, gates:] + reset_gate * from_state[:, gates:])
        return torch.lerp(candidate, state[0], update_gate)[None]

    return _tanh(from_input + from_state)[None]


def _tanh(values: Tensor) -> Tensor:
    """Returns tanh x as 2 sigmoid(2x) - 1. On AMD's CPUs, torch's own tanh takes several times as long."""
    return 2 * (2 * values).sigmoid() - 1
