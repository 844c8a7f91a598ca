"""Cutting a source that is too long for a model into pieces that are not."""

from collections.abc import Iterator

from nmt.preparation.tokenizer import WORD_START, Tokenizer

MAX_SOURCE_TOKENS = 256
PIECE_TOKENS = 64  # models are trained on sentences, and do best near their length


def cut_source(tokens: list[int], vocab: Tokenizer) -> Iterator[list[int]]:
    """A source past the limit is cut after a sentence, else between words, else between characters."""

    def quality(place: int) -> tuple[bool, bool, bool, int]:
        before, after = vocab.pieces[tokens[place - 1]], vocab.pieces[tokens[place]]
        new_word = after.startswith(WORD_START)
        inside_character = after.startswith(("<0x8", "<0x9", "<0xA", "<0xB"))
        return before[-1] in "。！？" or (new_word and before[-1] in ".!?"), new_word, not inside_character, place

    start = 0
    while len(tokens) > MAX_SOURCE_TOKENS and len(tokens) - start > PIECE_TOKENS:
        end = max(range(start + 1, start + PIECE_TOKENS + 1), key=quality)
        yield tokens[start:end]
        start = end
    if tokens:
        yield tokens[start:]
