"""The core translator, which turns lines of text into their translations.

A line is normalised and goes to the engine, which encodes it, searches and decodes the best outputs. Two kinds of
line need more. One that the model cannot read is copied, so that the model invents nothing. One that is far longer
than a sentence is translated in pieces, which are joined again.

Protection and the translation memory wrap this translator, and it knows nothing of them.
"""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from more_itertools import split_into

from nmt.base.text import normalize
from nmt.search.settings import SearchOptions
from nmt.translation.engine import Engine, SentenceRequest
from nmt.translation.long_lines import combine, cut_line, join_texts, nth_best
from nmt.translation.outputs import Note, Result, Translation
from nmt.translation.readability import Readability

CUT_OFF = Note("cut off", "was cut off at the length limit (max_length)")

Text = TypeVar("Text")  # a text to translate, in whatever form a layer holds it


class LineTranslator(Protocol):
    """The interface of the core translator, and of every layer that wraps it."""

    def translate(self, lines: Sequence[str]) -> list[Result]:
        """Returns a result for each line, in order. Each has at least one translation."""


class CoreTranslator:
    """Translates lines with an engine. A line is one sentence, unless `sentence_ends` says where its sentences end."""

    def __init__(
        self, engine: Engine, options: SearchOptions, sentence_ends: Callable[[str], list[int]] | None = None
    ) -> None:
        self.engine, self.options, self._sentence_ends = engine, options, sentence_ends
        self.readability = Readability(engine.training_sources, engine.languages.source)

    def translate(self, lines: Sequence[str]) -> list[Result]:
        refusals = [refusal(line, self.readability.fault_of_line(line)) for line in lines]
        results = translate_the_rest(lines, refusals, self._translate_in_pieces)
        return [finish_line(result) for result in results]

    def translate_sentences(self, requests: Sequence[SentenceRequest]) -> list[Result]:
        """Translates sentences that are ready for the model. A layer that prepares them itself enters here."""
        return self.engine.translate(requests, self.options) if requests else []

    def _translate_in_pieces(self, lines: Sequence[str]) -> list[Result]:
        """Translates the pieces of all lines in one call, so that they share batches. Most lines are one piece."""
        cut_lines = [self._cut(normalize(line)) for line in lines]
        texts = [piece.strip() for pieces, _ in cut_lines for piece in pieces]
        results = translate_the_rest(texts, [self._without_model(text) for text in texts], self._ask_model)
        results_by_line = split_into(results, [len(pieces) for pieces, _ in cut_lines])
        return [self._join(pieces, own, notes) for (pieces, notes), own in zip(cut_lines, results_by_line, strict=True)]

    def _cut(self, line: str) -> tuple[list[str], list[Note]]:
        ends = self._sentence_ends(line) if self._sentence_ends else [len(line)]
        return cut_line(line, ends, self.engine.vocab)

    def _without_model(self, piece: str) -> Result | None:
        """Returns the result for a piece that is empty or unreadable, and None if the model is to translate it."""
        return refusal(piece, self.readability.fault_of_sentence(piece)) if piece else Result([], [])

    def _ask_model(self, pieces: Sequence[str]) -> list[Result]:
        return self.translate_sentences([SentenceRequest(text=piece, original=piece) for piece in pieces])

    def _join(self, pieces: Sequence[str], results: Sequence[Result], notes: Sequence[Note]) -> Result:
        """Puts a line together again. Its n-th best translation is made of the n-th best of each piece."""
        translations = []
        for rank in range(max([1, *(len(result.translations) for result in results)])):
            parts = [nth_best(result.translations, rank) for result in results]
            texts = [part.text if part else piece.strip() for part, piece in zip(parts, pieces, strict=True)]
            translations.append(combine(join_texts(texts, pieces, self.engine.languages.target), parts))
        return Result(translations, [*notes, *(note for result in results for note in result.notes)])


def refusal(text: str, fault: Note | None) -> Result | None:
    """Returns a copy of a text that the model cannot read, with the reason. A text with no fault gives None."""
    return Result([Translation.copied(text)], [fault]) if fault else None


def translate_the_rest(
    texts: Sequence[Text], known: Sequence[Result | None], translate: Callable[[list[Text]], list[Result]]
) -> list[Result]:
    """Returns a result for each text: the `known` one if there is one, and otherwise what `translate` gives."""
    rest = [text for text, result in zip(texts, known, strict=True) if result is None]
    translated = iter(translate(rest) if rest else [])
    return [next(translated) if result is None else result for result in known]


def finish_line(result: Result) -> Result:
    """Returns a line's result as the user gets it, with each note once."""
    translations, notes = result.translations, list(dict.fromkeys(result.notes))
    kinds = {note.kind for note in notes}
    if "failed" in kinds:  # a part of a line must not pass for the whole
        translations = [Translation("", None, None)]
    if "refused" in kinds:  # it would be wrong to say that the line was translated in pieces
        notes = [note for note in notes if note.kind != "long"]
    if translations[0].cut_off:
        notes.append(CUT_OFF)
    return Result(translations, notes)
