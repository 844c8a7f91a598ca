"""Tokens that are spelled alike mostly mean alike: `▁Temperatur`, `temperatur` and `▁temperature`.

To a network they are unrelated numbers. So each token's embedding is trained as its own vector plus those of its
features of spelling, and a rare token learns from its relatives. Only the sum is kept, so the model stays as small.
"""

import re
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nmt.data.preparation.tokenizer import WORD_START

RUNS = (3, 4)  # of letters
_NO_TEXT = re.compile("<.+>")  # special tokens and bytes


def features_of(piece: str) -> set[tuple[object, ...]]:
    if _NO_TEXT.fullmatch(piece):
        return set()
    text = piece.removeprefix(WORD_START)
    plain = text.lower()
    runs = {("run", plain[start : start + size]) for size in RUNS for start in range(len(plain) - size + 1)}
    return {("text", plain), ("ending", plain[-2:]), ("kind", text != piece, text[:1].isupper(), text.isalpha()), *runs}


class Spelling:
    """The sparse matrix (tokens, features) of the features that several tokens share. Its rows have length 1, or 0."""

    def __init__(self, pieces: Sequence[str], device: torch.device) -> None:
        own = list(map(features_of, pieces))
        shared = sorted(each for each, count in Counter(each for row in own for each in row).items() if count > 1)
        numbers = {each: number for number, each in enumerate(shared)}
        rows = [sorted(numbers[each] for each in row if each in numbers) for row in own]
        self.features, self._sizes = len(shared), torch.tensor(list(map(len, rows)), device=device)
        tokens = torch.repeat_interleave(self._sizes)
        features = torch.tensor([each for row in rows for each in row], dtype=torch.long, device=device)
        shares, order = self._sizes[tokens] ** -0.5, features.argsort(stable=True)
        self._by_token = features, self._sizes.cumsum(0) - self._sizes, shares
        counts = features.bincount(minlength=self.features)
        self._by_feature = tokens[order], counts.cumsum(0) - counts, shares[order]

    def to_tokens(self, table: Tensor) -> Tensor:
        """From (features, width) to (tokens, width)."""
        return _product(*self._by_token, table)

    def to_features(self, table: Tensor) -> Tensor:
        """The transpose, which takes the tokens' gradient to the features'."""
        return _product(*self._by_feature, table)

    @torch.no_grad()
    def relate(self, embedding: Tensor) -> None:
        """Make half of each random row's variance that of its features."""
        drawn = embedding.std() * torch.randn(self.features, embedding.shape[1])
        related = (embedding + self.to_tokens(drawn)) * 0.5**0.5
        embedding.copy_(related.where(self._sizes[:, None] > 0, embedding))


def _product(columns: Tensor, row_starts: Tensor, values: Tensor, table: Tensor) -> Tensor:
    return nn.functional.embedding_bag(columns, table, row_starts, mode="sum", per_sample_weights=values)
