"""Searching for the translations of pieces of prose, and keeping those that may be written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nmt.apps.localization.messages.bad_output import flaw_of, in_other_language, is_copy, keeps_english_ordinal
from nmt.apps.localization.messages.pieces import Piece, Unfit
from nmt.base.languages import base_language
from nmt.base.text import Languages
from nmt.console.progress import track
from nmt.data.preparation.vocab import Vocabulary
from nmt.translation.outputs import FAILED, Note, Translation
from nmt.translation.translator import Translator

COPY = "its translation would be a copy of the source"
BY_NOTE = {
    "copied": "the model could not keep its placeholders and markup",
    "unreadable": "it holds characters that the model cannot read",
    "wrong language": "the model wrote words of another of its languages",
}


@dataclass(frozen=True)
class Candidates:
    """The sound translations of one text, best first, and what was wrong with the model's first choice."""

    found: Sequence[Translation] = ()
    reason: str = ""
    final: bool = False  # whether its next choice would be no better, but only harder to tell from a translation

    def choose(self, piece: Piece, among: int, languages: Languages) -> tuple[str, Translation]:
        """The shortest of the best few, with nothing hidden in it any more."""
        numbers = [each for each in piece.hidden if each.isdigit() and base_language(languages.target) != "en"]
        restored = [
            (text, each)
            for each in self.found
            if not any(keeps_english_ordinal(number, each.text) for number in numbers)
            and (text := piece.restore(each.text))
        ]
        if not restored:
            raise Unfit(self.reason or "the model could not translate the words around its placeholders")
        return min(restored[:among], key=lambda pair: len(pair[0]))


def find_candidates(
    translator: Translator, texts: Sequence[str], options: Mapping[str, Any], earlier: Mapping[str, Candidates]
) -> dict[str, Candidates]:
    """The `earlier` ones of each text stay first."""
    label, languages = "Searching again" if earlier else "Translating", translator.languages
    results = list(track(translator.search_quietly(texts, **options), label, len(texts)))
    outputs = list(dict.fromkeys(each.text for found, _ in results for each in found))
    # The translator keeps one of our models from its other targets, which leaves the source's language to slip into.
    # A Hub model may know many.
    rivals = [languages.source] if isinstance(translator.vocab, Vocabulary) else None
    foreign = dict(zip(outputs, in_other_language(outputs, languages.target, rivals=rivals), strict=True))

    def sift(text: str, found: Sequence[Translation], notes: Sequence[Note]) -> Candidates:
        def final_flaw(output: str) -> str | None:
            if is_copy(text, output, languages):
                return COPY
            return f"the model did not write {languages.target}" if foreign[output] and output != text else None

        kept, (best, *others) = earlier.get(text, Candidates()).found, found
        noted = next((BY_NOTE[note.kind] for note in notes if note.kind in BY_NOTE), None)
        noted = next((note.text.removeprefix(FAILED) for note in notes if note.kind == "failed"), noted)
        noted = next((f"it {note.cause}" for note in notes if note.kind == "refused"), noted)
        if reason := noted or final_flaw(best.text):
            return Candidates(kept, reason, final=True)
        # A word may be the same in both languages, but not as the model's second choice.
        others = [each for each in others if each.text.casefold().strip(".") != text.casefold().strip(".")]
        sound = [each for each in (best, *others) if not (flaw_of(text, each) or final_flaw(each.text))]
        return Candidates([*kept, *sound], flaw_of(text, best) or "")

    return {text: sift(text, *result) for text, result in zip(texts, results, strict=True)}
