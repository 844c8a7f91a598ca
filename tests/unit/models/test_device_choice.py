"""Choosing a device. The GPUs are made up; tests/integration/test_cuda.py needs a real one."""

import pytest
import torch

from nmt.console.errors import NmtError
from nmt.models.hardware import choose_device

RELEASED = ["sm_75", "sm_80", "sm_86", "sm_90a", "sm_100"]


@pytest.mark.parametrize(
    ("built", "card", "runs"),
    [
        (RELEASED, (6, 1), False),
        (RELEASED, (7, 0), False),
        (RELEASED, (7, 5), True),
        (RELEASED, (8, 9), True),
        (RELEASED, (9, 0), True),
        (RELEASED, (12, 0), False),
        ([*RELEASED, "compute_100"], (12, 0), True),
        (["gfx942"], (9, 4), True),
    ],
)
def test_a_card_without_kernels_is_passed_over(monkeypatch, built, card, runs):
    answers = {"is_available": True, "get_arch_list": built, "get_device_capability": card, "get_device_name": "a card"}
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    assert choose_device("auto").type == ("cuda" if runs else "cpu")
    assert choose_device("cpu").type == "cpu"
    if not runs:
        with pytest.raises(NmtError, match=f"no kernels for a card .sm_{card[0]}{card[1]}"):
            choose_device("cuda")
