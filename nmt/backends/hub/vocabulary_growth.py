"""Grows a model's vocabulary to fit the pairs that it is tuned on.

It gains a token for each language that it lacks, and for each character that its tokeniser would drop or change.
A new token's embedding starts from those of its relatives: `ã` from `a`, `²` from `2`, and a language from the others.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from nmt.backends.hub.language_tokens import SIDES, language_tokens, macrolanguage, tag_of
from nmt.backends.hub.new_rows import token_tables
from nmt.backends.hub.settings import HubSettings
from nmt.backends.hub.tokenizer import PLAIN_MARKS, HubTokenizer
from nmt.backends.hub.tokenizer_files import with_tokens
from nmt.base.text import Pair, normalize
from nmt.data.preparation.tokenizer import WORD_START

# A new row starts halfway from the mean row to its relatives'. A copy would be as probable as they are, and spoil
# the translations of the starting weights.
LIKENESS = 0.5
NOISE = 0.2  # of the old rows' spread, so that `ã` and `á` can be told apart from the first update


@dataclass(frozen=True)
class Growth:
    """The tokeniser after growing, and what it has gained."""

    tokenizer: Any
    tokens: list[int] = field(default_factory=list)  # the ids of all that is new
    languages: list[str] = field(default_factory=list)  # the new language tokens
    characters: dict[str, int] = field(default_factory=dict)  # those that it now keeps, with their counts in the pairs


def grow(tokenizer: Any, model: Any, directions: Sequence[HubSettings], pairs: Iterable[Pair]) -> Growth:
    """Adds to `model`, in place, the tokens that these directions and pairs need. `tokenizer` stays as it is."""
    words = {side: Counter[str]() for side in SIDES}
    for pair in pairs:
        for side, text in zip(SIDES, pair, strict=True):
            words[side].update(normalize(text).split(" "))
    for settings in directions:
        words["source"].update((settings.prefix or "").split())

    vocab = HubTokenizer.of(tokenizer, len(model.lm_head.weight), tokenizer.pad_token_id)
    characters = _lost_characters(vocab, words)
    known = language_tokens(tokenizer)
    needed = (token for settings in directions for token in (settings.source_token, settings.target_token))
    languages = [token for token in dict.fromkeys(needed) if token and token not in known]
    lacks_pieces = (vocab.unspellable(word, side == "target") for side in SIDES for word in words[side])
    if not (characters or languages or any(lacks_pieces)):
        return Growth(tokenizer)

    extended = with_tokens(tokenizer, list(characters), languages, words)
    old, new = _ids(tokenizer), _ids(extended)
    relatives = {}  # for each new token, the old ones that its embedding starts from
    for piece in sorted(new.keys() - old.keys(), key=lambda piece: new[piece]):
        if piece in languages:
            relatives[new[piece]] = [old[other] for other in _kindred_languages(tag_of(piece, tokenizer), known)]
        else:
            relatives[new[piece]] = _similar_tokens(piece, old)
    moved = {new[piece]: token for piece, token in old.items() if new[piece] != token}
    _grow_tables(model, max(len(model.lm_head.weight), max(new.values()) + 1), moved, relatives)
    return Growth(extended, list(relatives), languages, characters)


def _lost_characters(vocab: HubTokenizer, words: dict[str, Counter[str]]) -> dict[str, int]:
    """Counts the characters that the tokeniser does not keep, in the order of their code points."""
    lost = Counter[str]()
    for side in SIDES:
        counts = Counter[str]()
        for word, count in words[side].items():
            for character in word:
                counts[character] += count
        del counts[WORD_START]  # it stands for a space in every token, so it cannot be one
        lost.update({character: count for character, count in counts.items() if not vocab.keeps(character, side)})
    return dict(sorted(lost.items()))


def _ids(tokenizer: Any) -> dict[str, int]:
    """Returns every token's id. M2M100 leaves its languages out of `get_vocab`."""
    return dict(tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {}))


def _kindred_languages(tag: str, known: dict[str, str]) -> list[str]:
    """Returns the tokens of a language's other scripts and varieties, or else those of all languages."""
    return [token for token, other in known.items() if macrolanguage(other) == macrolanguage(tag)] or list(known)


def _similar_tokens(piece: str, ids: dict[str, int]) -> list[int]:
    """Returns the tokens that spell a piece in its plainest form, as far as there are any."""
    plain = next((plain for plain, marks in PLAIN_MARKS.items() if piece in marks), None)
    plain = (plain or unicodedata.normalize("NFKD", piece)).replace(" ", WORD_START)
    return [ids[plain]] if plain in ids else [ids[character] for character in plain if character in ids]


@torch.no_grad()
def _grow_tables(model: Any, size: int, moved: dict[int, int], relatives: dict[int, list[int]]) -> None:
    """Gives each table `size` rows. `moved` maps a token's new id to its old one, `relatives` a new token to old ids.

    `resize_token_embeddings` would tie an output layer that is its own, as mT5's is, to the embedding.
    """
    generator = torch.Generator().manual_seed(0)

    def grown(old: Tensor) -> Tensor:
        """Returns the table (old size, width) with its new rows: (size, width)."""
        mean, spread = old.mean(0), old.std(0)
        new = torch.cat([old, mean.expand(size - len(old), -1)])
        new[list(moved)] = old[list(moved.values())]
        for token, similar in relatives.items():
            start = mean.lerp(old[similar].mean(0), LIKENESS) if similar else mean
            new[token] = start + NOISE * spread * torch.randn(len(mean), generator=generator)
        return new

    for table in token_tables(model):
        table.data = grown(table.data)
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias = grown(model.final_logits_bias.T).T.contiguous()
    model.config.vocab_size = size
    if hasattr(model.config, "decoder_vocab_size"):
        model.config.decoder_vocab_size = size
