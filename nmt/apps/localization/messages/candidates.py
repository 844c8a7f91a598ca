"""Searches for the translations of pieces of prose, and keeps the candidates that are fit to be written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nmt.apps.localization.messages.bad_output import flaw_of, in_other_language, is_copy, keeps_english_ordinal
from nmt.apps.localization.messages.pieces import CannotFill, Piece
from nmt.base.languages import base_language
from nmt.base.text import Languages
from nmt.console.progress import track
from nmt.data.preparation.vocab import Vocabulary
from nmt.translation.outputs import FAILED, Note, Translation
from nmt.translation.translator import Translator

COPY = "its translation would be a copy of the source"
# Why an entry stays empty, by the kind of the note that the translator gives with its output.
REASON_BY_NOTE = {
    "copied": "the model could not keep its placeholders and markup",
    "unreadable": "it holds characters that the model cannot read",
    "wrong language": "the model wrote words of another of its languages",
}


@dataclass(frozen=True)
class Candidates:
    """The acceptable translations of one text, best first, and what was wrong with the model's first choice."""

    found: Sequence[Translation] = ()
    reason: str = ""
    final: bool = False  # whether to give up, as the next choice would be no better, only harder to catch

    def choose(self, piece: Piece, among: int, languages: Languages) -> tuple[str, Translation]:
        """Returns the shortest of the best `among` candidates with its stand-ins restored, and that candidate."""
        is_english = base_language(languages.target) == "en"
        examples = [] if is_english else [stand_in for stand_in in piece.hidden if stand_in.isdigit()]
        restored = []
        for candidate in self.found:
            text = piece.restore(candidate.text)
            if text and not any(keeps_english_ordinal(number, candidate.text) for number in examples):
                restored.append((text, candidate))
        if not restored:
            raise CannotFill(self.reason or "the model could not translate the words around its placeholders")
        return min(restored[:among], key=lambda pair: len(pair[0]))


def find_candidates(
    translator: Translator, texts: Sequence[str], options: Mapping[str, Any], earlier: Mapping[str, Candidates]
) -> dict[str, Candidates]:
    """Translates the texts, and returns the candidates of each. Those of an `earlier` search stay first."""
    label, languages = "Searching again" if earlier else "Translating", translator.languages
    results = list(track(translator.search_quietly(texts, **options), label, len(texts), "texts"))
    outputs = list(dict.fromkeys(output.text for found, _ in results for output in found))
    # The translator keeps one of our models from its other targets, which leaves the source's language to slip into.
    # A Hub model may know many.
    rivals = [languages.source] if isinstance(translator.vocab, Vocabulary) else None
    foreign = dict(zip(outputs, in_other_language(outputs, languages.target, rivals=rivals), strict=True))

    def sift(text: str, found: Sequence[Translation], notes: Sequence[Note]) -> Candidates:
        """Keeps the acceptable outputs of one text."""

        def final_flaw(output: str) -> str | None:
            """Returns a flaw that would make the search's other candidates suspect too."""
            if is_copy(text, output, languages):
                return COPY
            return f"the model did not write {languages.target}" if foreign[output] and output != text else None

        kept = earlier.get(text, Candidates()).found
        best, *others = found
        if reason := _reason_in(notes) or final_flaw(best.text):
            return Candidates(kept, reason, final=True)
        # A word may be the same in both languages, but not as the model's second choice.
        others = [other for other in others if other.text.casefold().strip(".") != text.casefold().strip(".")]
        acceptable = [output for output in (best, *others) if not (flaw_of(text, output) or final_flaw(output.text))]
        return Candidates([*kept, *acceptable], flaw_of(text, best) or "")

    return {text: sift(text, *result) for text, result in zip(texts, results, strict=True)}


def _reason_in(notes: Sequence[Note]) -> str | None:
    """Returns the gravest reason that the translator's notes give against writing its output, if they give any."""
    reasons = [f"it {note.cause}" for note in notes if note.kind == "refused"]
    reasons += [note.text.removeprefix(FAILED) for note in notes if note.kind == "failed"]
    reasons += [REASON_BY_NOTE[note.kind] for note in notes if note.kind in REASON_BY_NOTE]
    return reasons[0] if reasons else None
