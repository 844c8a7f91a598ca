"""Cuts a line into pieces that a model can translate, and joins their translations again."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from nmt.base.languages import SCRIPTS_WITH_UNSPACED_SENTENCES, UNSPACED_CHARACTER, script_of
from nmt.data.preparation.tokenizer import Speller
from nmt.translation.outputs import Note, Translation

MAX_SOURCE_TOKENS = 256  # a longer sentence is cut into pieces
PIECE_TOKENS = 64  # the most for such a piece: models are trained on sentences, and do best near their length


def cut_line(
    line: str, sentence_ends: Sequence[int], vocab: Speller, masked: str | None = None
) -> tuple[list[str], list[Note]]:
    """Returns a line's sentences, with any that is too long cut into pieces, and a note if there was such a one.

    `masked` is the line with a NUL for each character of what must not be cut through, such as a placeholder.
    """
    masked = line if masked is None else masked
    pieces: list[str] = []
    forced_pieces = 0
    for start, end in pairwise([0, *sentence_ends]):
        ends = list(piece_ends(masked[start:end], vocab))
        pieces += [line[start + first : start + last] for first, last in pairwise([0, *ends])]
        if len(ends) > 1:
            forced_pieces += len(ends)
    if not forced_pieces:
        return pieces, []
    text = f"has more than {MAX_SOURCE_TOKENS} tokens; it was translated in {forced_pieces} pieces"
    return pieces, [Note("long", text)]


def piece_ends(text: str, vocab: Speller) -> Iterator[int]:
    """Yields where the pieces of a text end. A text within the limit is one piece.

    A longer one is cut after a sentence, else between words, else between characters, but never in a run of NULs.
    """

    def quality_of_cut(place: int) -> tuple[bool, bool, int]:
        before, ends_word = text[place - 1], text[place] == " "
        ends_sentence = before in "。！？" or (ends_word and before in ".!?")
        return ends_sentence, ends_word, place

    def count_tokens(part: str) -> int:
        return len(vocab.encode([re.sub("\0+", "{x}", part)])[0])  # the model sees about as much of a masked span

    tokens, start = count_tokens(text), 0
    while tokens > MAX_SOURCE_TOKENS and start < len(text):
        # Start from the characters of about two pieces, and shrink them until they fit into one.
        end = min(len(text), start + 2 * PIECE_TOKENS * len(text) // tokens)
        while count_tokens(text[start:end]) > PIECE_TOKENS:
            end = start + (end - start) * 3 // 4
        if end < len(text):
            end = max(range(start + 1, end + 1), key=quality_of_cut)
        while text[end - 1 : end + 1] == "\0\0":
            end += 1
        yield end
        start = end
    if start < len(text):
        yield len(text)


def nth_best(translations: Sequence[Translation], rank: int) -> Translation | None:
    """Returns a piece's translation of this rank, or its last if it has fewer, or None if it has none."""
    return translations[min(rank, len(translations) - 1)] if translations else None


def join_texts(translations: Sequence[str], pieces: Sequence[str], language: str) -> str:
    """Joins the translations of a line's `pieces`, with spaces where the target `language` writes them."""
    text = translations[0] if translations else ""
    for (before, after), translation in zip(pairwise(pieces), translations[1:], strict=True):
        text += f" {translation}" if _needs_space(before, after, language) else translation
    return text.strip()


def combine(text: str, parts: Sequence[Translation | None]) -> Translation:
    """Returns the translation of a whole line, with the mean score and the total log-probability of its parts."""
    present = [part for part in parts if part is not None]
    proofs = [part.finished for part in present if part.finished is not None]
    finished, cut_off = all(proofs) if proofs else None, any(part.cut_off for part in present)
    if any(part.score is None for part in present):
        return Translation(text, None, None, finished, cut_off)
    # A sentence from a memory has a log-probability of 0, and must not make the model's sentences look surer.
    by_model = [part for part in present if part.log_probability] or present
    score = fmean([part.score or 0.0 for part in by_model] or [0.0])
    log_probability = sum((part.log_probability or 0.0 for part in present), 0.0)
    retried, traces = any(part.retried for part in present), tuple(trace for part in present for trace in part.traces)
    return Translation(text, score, log_probability, finished, cut_off, retried=retried, traces=traces)


def _needs_space(before: str, after: str, language: str) -> bool:
    """Tells whether a space goes between the translations of two pieces of a source."""
    had_space = before[-1].isspace() or after[0].isspace()
    if before.rstrip().endswith((">", "|")) or after.lstrip().startswith(("<", "|")):
        return had_space  # beside a tag or a table's bar, the spacing is layout
    if script_of(language) in SCRIPTS_WITH_UNSPACED_SENTENCES:
        return False
    return had_space or bool(UNSPACED_CHARACTER.search(before[-2:] + after[0]))
