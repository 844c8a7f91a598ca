"""Text in, text out, with one model or an ensemble."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from more_itertools import chunked

from nmt.base.errors import NmtError
from nmt.base.settings import validate
from nmt.ensembles.averaging import average
from nmt.ensembles.interpolation import MIXES, Interpolation, check_compatible
from nmt.ensembles.settings import Method, shares
from nmt.models.folder import Model
from nmt.models.hardware import choose_device, choose_dtype, out_of_memory_names
from nmt.models.interface import Decoder, shift_right
from nmt.models.padding import pad
from nmt.models.settings import Device, Precision
from nmt.search.forced import token_log_probabilities
from nmt.search.methods import Searcher
from nmt.search.pieces import MAX_SOURCE_TOKENS, cut_source
from nmt.search.problem import Hypothesis
from nmt.search.settings import SearchOptions

Folder = str | os.PathLike[str]
BATCHES_AHEAD = 8  # how much input is read, and sorted by length, before any output
MAX_PAIR_TOKENS = 2048


@dataclass(frozen=True)
class Translation:
    text: str
    score: float  # what the search ranked it by
    log_probability: float
    finished: bool | None = None  # exact search only: whether it is proven best


@dataclass(frozen=True)
class PairScore:
    log_probability: float
    tokens: list[str]  # the target's, then the end token
    token_log_probabilities: list[float]


@dataclass(frozen=True)
class Attention:
    source: list[str]
    target: list[str]
    weights: list[list[float]]  # a row for each target token; each sums to 1


class Translator:
    """Made by `Translator.load`. The `options` of its methods are the fields of `SearchOptions`."""

    def __init__(
        self,
        models: Sequence[Model],
        method: Method = "linear",
        weights: Sequence[float] | None = None,
        device: Device = "auto",
        precision: Precision = "auto",
    ) -> None:
        if not models:
            raise NmtError("Name at least one model folder.")
        check_compatible(models)
        mixture = shares(None if weights is None else list(weights), len(models))
        if validate(Method, method, "method") == "average":
            models = [average(models, mixture)]
        self.device = choose_device(validate(Device, device, "device"))
        dtype = choose_dtype(validate(Precision, precision, "precision"), self.device)
        self.vocab, self._length_counts = models[0].vocab, models[0].length_counts
        self.languages = models[0].languages
        self.networks = [model.network.to(self.device, dtype).eval() for model in models]
        self.decoder: Decoder = self.networks[0]
        if len(models) > 1:
            self.decoder = Interpolation(self.networks, MIXES[method], torch.tensor(mixture, device=self.device))

    @classmethod
    def load(
        cls,
        *folders: Folder | Sequence[Folder],
        method: Method = "linear",
        weights: Sequence[float] | None = None,
        device: Device = "auto",
        precision: Precision = "auto",
    ) -> "Translator":
        """Open one model folder, or several (one by one, or as a list) as an ensemble."""
        paths = [path for each in folders for path in ([each] if isinstance(each, str | os.PathLike) else each)]
        return cls([Model.load(Path(path)) for path in paths], method, weights, device, precision)

    def translate(self, lines: Iterable[str], **options: Any) -> list[str]:
        """The best translation of each line."""
        return [translations[0].text for translations in self.search(lines, **options)]

    def search(self, lines: Iterable[str], **options: Any) -> Iterator[list[Translation]]:
        """Each line's `n_best` translations with their scores, in order, reading only a few batches ahead."""
        if isinstance(lines, str):
            raise NmtError("Give a list of lines, not one string.")
        searcher = Searcher(
            self.decoder, self.vocab, self._length_counts, self.device, validate(SearchOptions, options)
        )
        return self._stream(lines, searcher)

    def score(self, sources: Sequence[str], targets: Sequence[str], batch_size: int = 128) -> list[PairScore]:
        """log P(target | source) for each pair, in all and token by token."""
        if len(sources) != len(targets):
            raise NmtError(f"There are {len(sources)} sources but {len(targets)} targets.")
        source_ids, target_ids = _whole(sources, self.vocab.encode), _whole(targets, self.vocab.encode_targets)
        scores = token_log_probabilities(self.decoder, source_ids, target_ids, batch_size, self.device)
        return [PairScore(sum(row), self._pieces(target), row) for target, row in zip(target_ids, scores, strict=True)]

    @torch.no_grad()
    def attention(self, source: str, target: str | None = None) -> Attention | None:
        """Where the model looks while it writes `target`, by default its own translation.

        An ensemble gives the mean of its members that have attention; with none, the result is None.
        """
        [source_ids] = _whole([source], self.vocab.encode)
        [target_ids] = _whole(self.translate([source]) if target is None else [target], self.vocab.encode_targets)
        special = self.vocab.special
        inputs = pad([source_ids], special, self.device), shift_right(pad([target_ids], special, self.device), special)
        maps = [weights[0].float() for network in self.networks if (weights := network.alignment(*inputs)) is not None]
        return (
            Attention(self._pieces(source_ids), self._pieces(target_ids), torch.stack(maps).mean(0).tolist())
            if maps
            else None
        )

    def _stream(self, lines: Iterable[str], searcher: Searcher) -> Iterator[list[Translation]]:
        batch_size = searcher.options.batch_size
        for chunk in chunked(enumerate(lines, 1), 1 if batch_size == 1 else BATCHES_AHEAD * batch_size):
            cuts = [list(cut_source(tokens, self.vocab)) for tokens in self.vocab.encode([line for _, line in chunk])]
            with out_of_memory_names("the batch size (decode.batch_size, --batch-size)"):
                results = iter(searcher([piece for pieces in cuts for piece in pieces]))
            for (number, _), pieces in zip(chunk, cuts, strict=True):
                if len(pieces) > 1:
                    warnings.warn(
                        f"Line {number} has more than {MAX_SOURCE_TOKENS} tokens; "
                        f"it was translated in {len(pieces)} pieces.",
                        stacklevel=2,
                    )
                ranks = zip(*islice(results, len(pieces)), strict=False)
                yield [self._join(parts) for parts in ranks] or [Translation("", 0.0, 0.0)]

    def _join(self, parts: Sequence[Hypothesis]) -> Translation:
        return Translation(
            " ".join(filter(None, (self.vocab.decode(part.tokens) for part in parts))),
            fmean(part.score for part in parts),
            sum(part.log_probability for part in parts),
            None if parts[0].finished is None else all(part.finished for part in parts),
        )

    def _pieces(self, tokens: list[int]) -> list[str]:
        return [self.vocab.pieces[token] for token in (*tokens, self.vocab.special.end)]


def _whole(lines: Sequence[str], encode: Callable[[Sequence[str]], list[list[int]]]) -> list[list[int]]:
    rows = encode(lines)
    for line, row in zip(lines, rows, strict=True):
        if len(row) > MAX_PAIR_TOKENS:
            raise NmtError(
                f"{line[:40]!r}… has {len(row):,} tokens; the limit for scoring and attention is {MAX_PAIR_TOKENS:,}."
            )
    return rows
