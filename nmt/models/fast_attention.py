"""Attention that is faster in a search on a CPU. It computes what `transformer.attend` does, so you may skip this file.

A search of a batch attends with thousands of heads at once, each over a dozen keys. Torch's fused kernel is made for
long texts, and here spends its time on setting up each head. Two batched matrix products take about half as long.
"""

import torch
from torch import Tensor

FEWEST_QUERIES = 200  # over all heads; for fewer, the fused kernel's single call is cheaper
MOST_KEYS = 64  # for more, it is as fast, and needs less memory
VECTOR_SIZE = 16  # torch's softmax along the last axis is slow for rows that do not fill a CPU's vector register
SMALLEST_FAST_PRODUCT = 400  # in multiplications; torch computes smaller matrix products by a plain loop


def has_many_small_heads(queries: Tensor, keys: Tensor) -> bool:
    """Tells whether `attend_with_small_heads` is the faster way for these, as it can be in fp32 on a CPU."""
    is_suitable_size = queries.shape[:-1].numel() >= FEWEST_QUERIES and keys.shape[2] <= MOST_KEYS
    return is_suitable_size and queries.is_cpu and queries.dtype == torch.float32


def attend_with_small_heads(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """Returns softmax(QKᵀ / √d + mask) V. The shapes are those of `transformer.attend`."""
    _, heads, query_len, head_size = queries.shape
    key_len = keys.shape[2]
    if mask is None and query_len == 1 and key_len * head_size < SMALLEST_FAST_PRODUCT:
        # One product serves all the heads of a row, and a mask keeps each head's query to that head's keys.
        own_keys = torch.eye(heads).log().repeat_interleave(key_len, dim=1)  # (heads, heads × key_len): 0 or -inf
        return _attend(queries.flatten(1, 2), keys.flatten(1, 2), values.flatten(1, 2), own_keys)[:, :, None]
    return _attend(queries, keys, values, mask)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    scores = (queries @ keys.mT).mul_(queries.shape[-1] ** -0.5)  # (..., query_len, key_len)
    if mask is not None:
        scores += mask
    if scores.shape[-1] >= VECTOR_SIZE:
        return scores.softmax(-1) @ values
    return scores.movedim(-1, 0).softmax(0).movedim(0, -1).contiguous() @ values
