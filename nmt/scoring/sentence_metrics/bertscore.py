"""Computes BERTScore (Zhang et al. 2020), which compares an output and its reference by their token embeddings.

An encoder embeds both texts, and each token is matched with the most similar one in the other text. Precision is the
mean cosine of the output's tokens, and recall that of the reference's. The score is their F1, from 0 to 1.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from more_itertools import chunked, map_reduce
from torch import Tensor

from nmt.backends.hub.files import fetch
from nmt.backends.hub.transformers_calls import reading
from nmt.console.errors import NmtError
from nmt.console.progress import track
from nmt.models.hardware import choose_device
from nmt.models.threads import Threads, one_core
from nmt.scoring.sentence_metrics.settings import BertScoreSettings, Triple

SEGMENTS_AT_ONCE = 512  # their tokens' states are all in memory
BATCH_TOKENS = 2048
TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model")

# Each token's embedding, of unit length, (tokens, dim); and a mask, (tokens,), that is False for special tokens.
Encoded = tuple[Tensor, Tensor]


def bertscore(settings: BertScoreSettings, segments: Sequence[Triple], label: str) -> Iterator[tuple[Triple, float]]:
    """Yields each segment with its score. They are sorted by reference, so that its outputs share its encoding."""
    encoder = Encoder(settings)
    ordered = sorted(segments, key=lambda segment: (len(segment.reference), segment.reference))
    for chunk in chunked(track(ordered, label, unit="lines"), SEGMENTS_AT_ONCE):
        encoded = dict(encoder.encode(text for segment in chunk for text in (segment.output, segment.reference)))
        for segment in chunk:
            yield segment, _f1(encoded[segment.output], encoded[segment.reference])


@one_core()
def _f1(output: Encoded, reference: Encoded) -> float:
    """Returns the F1 of two encoded texts, or 0 if one is blank.

    As in the authors' package, a special token can be another token's match, but needs no match itself.
    """
    (output_states, output_mask), (reference_states, reference_mask) = output, reference
    if not (output_mask.any() and reference_mask.any()):
        return 0.0
    cosines = output_states @ reference_states.T  # (output_len, reference_len)
    precision = float(cosines[output_mask].amax(1).mean())
    recall = float(cosines[:, reference_mask].amax(0).mean())
    return 2 * precision * recall / (precision + recall) if min(precision, recall) > 0 else 0.0


class Encoder:
    """Embeds texts with one layer of a pretrained encoder."""

    def __init__(self, settings: BertScoreSettings) -> None:
        self.name, self.device = settings.hub, choose_device(settings.device)
        self.tokenizer, self.model = _open(settings)
        self.model.to(self.device)
        layers = self.model.config.num_hidden_layers
        self.layer = layers if settings.layer is None else settings.layer
        if self.layer > layers:
            raise NmtError(f"{self.name} has {layers} layers, so layer cannot be {self.layer}.")
        # Not every tokeniser states its limit, and RoBERTa's kind has two positions that no token may take.
        stated, positions = self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 514)
        self.limit = stated if stated <= positions else positions - 2

    def encode(self, texts: Iterable[str]) -> Iterator[tuple[str, Encoded]]:
        """Yields each distinct text with its embeddings. A batch holds texts of one length, so it needs no padding."""
        distinct = list(dict.fromkeys(texts))
        split = self.tokenizer(distinct, truncation=True, max_length=self.limit, return_special_tokens_mask=True)
        tokens, special = split["input_ids"], split["special_tokens_mask"]
        rows_by_length = map_reduce(range(len(distinct)), lambda row: len(tokens[row]))
        batches = [
            batch
            for length, rows in rows_by_length.items()
            for batch in chunked(rows, max(1, BATCH_TOKENS // (length or 1)))
        ]
        with Threads(self.device) as threads:  # a core for each batch, so that their number changes no score
            found = threads.map(self._states, [[tokens[row] for row in batch] for batch in batches])
        for batch, states in zip(batches, found, strict=True):
            for row, embeddings in zip(batch, states, strict=True):
                yield distinct[row], (embeddings, torch.tensor(special[row]) == 0)

    @torch.inference_mode()
    def _states(self, rows: list[list[int]]) -> Tensor:
        """Returns the chosen layer's states at unit length, on the CPU. (batch, tokens, dim)"""
        if not rows[0]:
            return torch.empty(len(rows), 0, 0)
        tokens = torch.tensor(rows, device=self.device)
        found = self.model(input_ids=tokens, attention_mask=torch.ones_like(tokens), output_hidden_states=True)
        states = found.hidden_states[self.layer]
        if not states.isfinite().all():
            raise NmtError(f"{self.name} computes numbers that are not finite; its weights may be damaged.")
        return torch.nn.functional.normalize(states, dim=-1).cpu()


def _open(settings: BertScoreSettings) -> tuple[Any, Any]:
    """Loads the tokeniser and the encoder, without running any code from their folder."""
    folder, name = fetch(settings.model), settings.hub
    # Without its files, `transformers` makes up a tokeniser that knows no words.
    if not any(any(folder.glob(pattern)) for pattern in TOKENIZER_FILES):
        raise NmtError(f"{name} is not a whole model folder: its tokeniser is missing.")
    from transformers import AutoModel, AutoTokenizer

    with reading(name):
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model, report = AutoModel.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, weights_only=True, output_loading_info=True
        )
    # Missing weights would be random. But many models come without a pooler, which no token's state passes through.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise NmtError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return tokenizer, model.get_encoder() if model.config.is_encoder_decoder else model
