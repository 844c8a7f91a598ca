"""Letting tokens that are spelled alike share what they learn, as they mostly mean alike.

To a network, `▁Temperatur`, `temperatur` and `▁temperature` are unrelated numbers. So each token's embedding is trained
as its own vector plus a vector for each feature of its spelling, such as "holds `temp`" or "ends in `ur`". A rare token
then learns from its relatives. Only the sum is kept, so the model does not grow. `SpelledAdam` makes the updates.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt.data.preparation.tokenizer import WORD_START

NGRAM_SIZES = (3, 4)  # in letters
_NO_TEXT = re.compile("<.+>")  # special tokens and bytes


def features_of(piece: str) -> set[tuple[object, ...]]:
    """Returns a token's features: its text in lower case, its last two letters, its kind and its n-grams of letters."""
    if _NO_TEXT.fullmatch(piece):
        return set()
    text = piece.removeprefix(WORD_START)
    lower = text.lower()
    kind = ("kind", piece.startswith(WORD_START), text[:1].isupper(), text.isalpha())
    ngrams = {("run", lower[start : start + size]) for size in NGRAM_SIZES for start in range(len(lower) - size + 1)}
    return {("text", lower), ("ending", lower[-2:]), kind, *ngrams}


class SparseMatrix(NamedTuple):
    """A matrix that stores only the entries that are not zero, row after row."""

    columns: Tensor  # (entries,)
    values: Tensor  # (entries,)
    row_sizes: Tensor  # (rows,): how many of the entries each row has

    def times(self, table: Tensor) -> Tensor:
        """Returns the product (rows, width) with a dense `table` (columns, width)."""
        row_starts = self.row_sizes.cumsum(0) - self.row_sizes
        return nn.functional.embedding_bag(self.columns, table, row_starts, mode="sum", per_sample_weights=self.values)


class Spelling:
    """The matrix (tokens, features) that says which token has which feature.

    Only features that several tokens share are counted. A row has length 1, or is zero if the token has none.
    """

    def __init__(self, pieces: Sequence[str], device: torch.device) -> None:
        features_by_token = [features_of(piece) for piece in pieces]
        counts = Counter(feature for own in features_by_token for feature in own)
        shared = sorted(feature for feature, count in counts.items() if count > 1)
        column_of = {feature: column for column, feature in enumerate(shared)}
        rows = [sorted(column_of[feature] for feature in own if feature in column_of) for own in features_by_token]
        self.features = len(shared)

        row_sizes = torch.tensor([len(row) for row in rows], device=device)
        tokens = torch.repeat_interleave(row_sizes)  # the row of each entry
        columns = torch.tensor([column for row in rows for column in row], dtype=torch.long, device=device)
        values = row_sizes[tokens] ** -0.5
        self._matrix = SparseMatrix(columns, values, row_sizes)
        by_column = columns.argsort(stable=True)
        self._transposed = SparseMatrix(tokens[by_column], values[by_column], columns.bincount(minlength=self.features))

    def to_tokens(self, table: Tensor) -> Tensor:
        """Returns each token's weighted sum (tokens, width) of its features' vectors in `table` (features, width)."""
        return self._matrix.times(table)

    def to_features(self, table: Tensor) -> Tensor:
        """Multiplies by the transpose, which takes the tokens' gradient (tokens, width) to the features'."""
        return self._transposed.times(table)

    @torch.no_grad()
    def relate(self, embedding: Tensor) -> None:
        """Changes a new random embedding so that tokens which are spelled alike start alike.

        Half of each row's variance then comes from random vectors for its features.
        """
        feature_vectors = embedding.std() * torch.randn(self.features, embedding.shape[1])
        related = (embedding + self.to_tokens(feature_vectors)) * 0.5**0.5
        has_features = self._matrix.row_sizes[:, None] > 0
        embedding.copy_(torch.where(has_features, related, embedding))
