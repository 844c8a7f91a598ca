"""Compares a student's result with the right one, and with what the classic mistakes give."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from nmt.data.preparation.vocab import Vocabulary

SPECIAL = Vocabulary.special
CPU = torch.device("cpu")
TOLERANCE = 1e-4  # far above what another order of the same operations changes


class Mistake(Exception):
    """Is raised for a wrong answer. The message tells the student what went wrong, and what to do."""


def require(holds: object, message: str) -> None:
    if not holds:
        raise Mistake(message)


def require_type(found: Any, kind: type | tuple[type, ...], wanted: str) -> None:
    """Requires that the student's code returned a `kind`, which `wanted` puts in words."""
    require(found is not None, f"It returns nothing, but should return {wanted}. Is `return` missing?")
    require(isinstance(found, kind), f"It should return {wanted}, but returns a value of type {type(found).__name__}.")


def require_parts(found: Any, *parts: str) -> None:
    """Requires that the student's code returned these parts, as a tuple."""
    wanted = f"({', '.join(parts)})"
    require_type(found, (tuple, list), wanted)
    require(len(found) == len(parts), f"It should return {wanted}, but returns {len(found)} values.")


def require_shape(found: Any, what: str, axes: str, expected: Tensor) -> None:
    """Requires that `what` the student's code returned is a tensor with the shape of the `expected` one."""
    require_type(found, Tensor, f"{what} as a tensor ({axes})")
    shapes = f"here {tuple(expected.shape)}, but it is {tuple(found.shape)}"
    require(found.shape == expected.shape, f"The shape of {what} should be ({axes}), {shapes}.")


def require_gradient(found: Tensor, what: str) -> None:
    require(
        found.requires_grad,
        f"No gradient flows back from {what}, so nothing could learn. Do not use .item(), .tolist() or .detach() here.",
    )


def is_close(found: Any, expected: Any) -> bool:
    """Tells whether two numbers, lists of numbers or tensors are the same, but for rounding."""
    found, expected = (torch.as_tensor(value).detach().double() for value in (found, expected))
    return found.shape == expected.shape and torch.allclose(found, expected, TOLERANCE, TOLERANCE, equal_nan=True)


def compare(found: Any, expected: Any, classic: Mapping[str, Any], otherwise: str) -> None:
    """Requires that `found` is as `expected`. `classic` has the message of each known mistake, and what it gives."""
    if not is_close(found, expected):
        raise Mistake(next((message for message, wrong in classic.items() if is_close(found, wrong)), otherwise))
