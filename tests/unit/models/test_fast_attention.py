"""The faster attention of a search on a CPU gives what torch's own kernel does."""

import pytest
import torch

from nmt.models.fast_attention import has_many_small_heads
from nmt.models.transformer import attend


@pytest.mark.parametrize("query_len", [1, 5])
@pytest.mark.parametrize("key_len", [1, 3, 12, 13, 16, 40])
@pytest.mark.parametrize("padded", [False, True])
def test_attention_with_many_small_heads_is_the_plain_one(query_len, key_len, padded):
    torch.manual_seed(0)
    queries = torch.randn(60, query_len, 4, 32).transpose(1, 2)
    keys, values = torch.randn(2, 60, key_len, 4, 32).transpose(2, 3)
    lengths = torch.randint(1, key_len + 1, (60, 1, 1, 1))
    mask = torch.where(torch.arange(key_len) < lengths, 0, -torch.inf) if padded else None
    assert has_many_small_heads(queries, keys)
    expected = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, mask)
    torch.testing.assert_close(attend(queries, keys, values, mask), expected)
