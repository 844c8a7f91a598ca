"""Translates segments so that each keeps what it must: it checks each output, and tries again if that fails.

A part of the source is *forced* if the search must write it, and *hidden* if the model also sees only a stand-in for
it. A segment with nothing forced is the model's own work. But search cannot know what a user's pattern matches, and a
glossary term or a sign reads best if the model chooses it by itself. So the first attempt hides little, and each later
one hides more of the segments that failed:

1. Spans, code and what the model cannot read are hidden. Numbers are forced, but mostly not hidden (hiding.py).
2. The signs and names that the first output lost are hidden too. If it went round in circles, repeats are forbidden.
3. Everything that must be kept is hidden, including the numbers and the glossary's terms.
4. Each pair of tags is hidden whole, and the text inside it is translated apart.

A segment that has no intact translation even then is copied, with a note. Two faults that leave a translation intact
are mended after these four attempts, by translating again:

- the model left the text inside a pair of tags untranslated (`_redo_copied_pairs`);
- it tried to copy a word and garbled it (`_redo_garbled`, which starts the attempts anew).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nmt.base.repetition import loops
from nmt.translation.core import CoreTranslator
from nmt.translation.outputs import FAILED, Note, Result, Translation
from nmt.translation.protection.hiding import Hiding
from nmt.translation.protection.markup.protection import LETTER, Protection
from nmt.translation.protection.markup.quantities import has_unsure_number
from nmt.translation.protection.markup.spans import mask_spans, replace_spans
from nmt.translation.protection.mending import mend
from nmt.translation.protection.placing import translate_or_place
from nmt.translation.protection.stand_in_style import StandInStyle
from nmt.translation.protection.stand_ins import MaskedRequest, Masker
from nmt.translation.protection.tag_pairs import copied_pairs, first_word, inner_texts

COPIED = Note("copied", "could not be translated with its placeholders and markup intact, so part of it was copied")
BROKEN_REPLY = Note("failed", FAILED + "the reply broke a placeholder or the markup")
LOOPS = Note("cut off", "has a translation that repeats itself")
UNSURE_NUMBER = Note("number", "has a number that may be a quantity or a code, so check its dots and commas")
_INVISIBLE = "\u200b\u200c\u200d\u00ad\u2060 "


@dataclass(eq=False)
class Segment:
    """Holds a sentence, or a smaller part of a line, through all the attempts at translating it."""

    text: str
    protection: Protection
    notes: list[Note]  # those of its line, to which it adds
    translations: list[Translation] = field(default_factory=list)  # empty if there is nothing to translate
    hiding: Hiding = field(default_factory=Hiding)  # for the next attempt
    looped: bool = False  # whether any output so far went round in circles
    last_request: MaskedRequest | None = None
    last_result: Result = field(default_factory=lambda: Result([], []))  # still with stand-ins
    last_notes: list[Note] = field(default_factory=list)  # only those of the last attempt reach the line

    @property
    def is_from_memory(self) -> bool:
        """Tells whether its translation is a person's, which is taken as it is."""
        return any(translation.match == 1 for translation in self.last_result.translations)

    def untranslated(self) -> str:
        """Returns the text that stands for a translation if there is none. Only the glossary's terms are replaced."""
        return replace_spans(self.text, self.protection.terms(self.text))

    def needs_model(self) -> bool:
        """Tells whether there is anything to translate besides spans, code, signs and the glossary's terms."""
        terms = [span for span, _ in self.protection.terms(self.text)]
        symbols = [span for span in self.protection.literals(self.text) if span.kind == "symbol"]
        rest = mask_spans(self.protection.words(self.text), terms + symbols)
        if self.protection.carry_over.copies_text_without_letters:
            return bool(LETTER.search(rest))
        return bool(rest.strip("\0 "))  # as for a model that writes numbers out in words


class SegmentTranslator:
    """Makes the attempts at segments. Each attempt takes all of them that need it in one call, to share batches."""

    def __init__(self, core: CoreTranslator) -> None:
        self._core, self._options, self._languages = core, core.options, core.engine.languages
        self._style = StandInStyle(core.engine.vocab, core.engine.training_sources)
        self.not_intact = COPIED if core.engine.copies_failures else BROKEN_REPLY

    def translate(self, segments: Sequence[Segment]) -> None:
        """Fills in each segment's `translations`, and adds to its line's notes."""
        searched = [segment for segment in segments if segment.needs_model()]
        self._make_attempts(searched)
        by_model = [segment for segment in searched if not segment.is_from_memory]
        self._redo_garbled(by_model)
        for segment in by_model:
            if has_unsure_number(segment.text, segment.protection, self._languages):
                segment.notes.append(UNSURE_NUMBER)
        for segment in segments:
            segment.notes += segment.last_notes

    def _make_attempts(self, segments: Sequence[Segment]) -> None:
        """Makes the four attempts that the top of this file lists, each at the segments that have failed so far."""
        # Attempt 1 hides only what it must. It notes in each segment's `hiding` what the output lost.
        failed = self._attempt(segments)

        # Attempt 2 hides what was lost, and forbids repeats after a loop.
        worth_a_retry = [segment for segment in failed if segment.looped or segment.hiding.literals]
        others = [segment for segment in failed if not (segment.looped or segment.hiding.literals)]
        failed = others + self._attempt(worth_a_retry)

        # Attempt 3 hides all that must be kept.
        for segment in failed:
            segment.hiding = Hiding(strict=True)
        failed = self._attempt(failed)

        # Attempt 4 hides each pair of tags whole.
        self._translate_inside_pairs(failed)
        self._attempt([segment for segment in failed if segment.hiding.pairs or segment.looped])

        # What is still broken is copied. In the rest, the model may have left the text inside tags untranslated.
        copied = {segment for segment in failed if not self._keep_usable(segment)}
        translated = [segment for segment in segments if segment not in copied and not segment.is_from_memory]
        self._redo_copied_pairs([segment for segment in translated if not segment.hiding.pairs])

    def _attempt(self, segments: Sequence[Segment]) -> list[Segment]:
        """Translates each segment with its present `hiding`. Returns those that have an output with a fault."""
        requests = {segment: self._request(segment) for segment in segments}
        # Hiding more may change nothing for a segment, and the same request would get the same result.
        changed = {segment: request for segment, request in requests.items() if request != segment.last_request}
        for segment, result in zip(changed, translate_or_place(self._core, list(changed.values())), strict=True):
            segment.last_result = result.as_retry() if segment.last_request else result
            segment.last_request = changed[segment]
        return [segment for segment, request in requests.items() if not self._accept(segment, request)]

    def _request(self, segment: Segment) -> MaskedRequest:
        masker = Masker(segment.protection, self._languages, self._style, segment.hiding)
        return masker.request_for(segment.text, no_repeats=segment.looped)

    def _accept(self, segment: Segment, request: MaskedRequest) -> bool:
        """Restores and checks the last outputs. Tells whether they are sound, and if not, notes what to do better."""
        outputs = segment.last_result.translations
        segment.translations, segment.last_notes = [], list(segment.last_result.notes)
        if segment.is_from_memory:
            segment.translations = list(outputs)
            return True
        is_sound = bool(outputs)
        for output in outputs:
            versions = request.restore(output.text), request.restore(output.text, spaced=True)
            text, verdict = mend(segment.text, versions, segment.protection, segment.hiding.strict)
            lost = segment.hiding.literals.union(span.text for span in verdict.lost)
            segment.hiding = replace(segment.hiding, literals=lost)
            segment.translations.append(replace(output, text=text))
            is_sound = is_sound and verdict.perfect and self._is_visible(text)
        if outputs:
            best = outputs[0]
            repeats = loops(request.text, best.text) and not segment.protection.carry_over.expects_repeats
            if repeats and not best.cut_off:
                segment.last_notes.append(LOOPS)
            if repeats or (best.cut_off and not self._options.max_length):  # the user's own limit is no fault
                segment.looped, is_sound = True, False
        return is_sound

    def _keep_usable(self, segment: Segment) -> bool:
        """Drops the translations that would break a program. If none is left, it copies the text and returns False."""
        segment.translations = [
            translation
            for translation in segment.translations
            if self._is_visible(translation.text) and segment.protection.check(segment.text, translation.text).intact
        ]
        if segment.translations:
            return True
        segment.translations = [Translation.copied(segment.untranslated())]
        segment.last_notes = [note for note in segment.last_notes if note.kind == "failed"] or [self.not_intact]
        return False

    def _is_visible(self, output: str) -> bool:
        """Tells whether an output has any text. Without a length rule, an empty one is a fair result."""
        return bool(output.strip(_INVISIBLE)) or self._options.length == "none"

    def _translate_inside_pairs(self, segments: Sequence[Segment]) -> None:
        """Translates the text inside each pair of tags by itself, so that the next attempt can hide the whole pair."""
        insides = {
            segment: [
                Segment(text, segment.protection, segment.notes)
                for text in inner_texts(segment.text, segment.protection)
            ]
            for segment in segments
        }
        if any(insides.values()):
            self.translate([part for parts in insides.values() for part in parts])
        for segment, parts in insides.items():
            pairs = {
                part.text: part.translations[0].text if part.translations else part.untranslated() for part in parts
            }
            segment.hiding = replace(segment.hiding, pairs=pairs)

    def _redo_garbled(self, segments: Sequence[Segment]) -> None:
        """Forces what was left to the model, wherever the model tried to copy it and failed, as `IPv4` for `IPv6`."""
        garbled = [
            segment for segment in segments if segment.protection.garbles(segment.text, segment.translations[0].text)
        ]
        for segment in garbled:
            segment.protection, segment.hiding = segment.protection.forcing_unknown(), Hiding()
        self._make_attempts(garbled)

    def _redo_copied_pairs(self, segments: Sequence[Segment]) -> None:
        """Translates by itself the text inside a pair of tags that the model left untranslated.

        A word that touches a bracket looks like a name, so models often copy it.
        """
        copies = {
            (segment, rank): copied_pairs(segment.text, translation.text, segment.protection)
            for segment in segments
            for rank, translation in enumerate(segment.translations)
        }
        insides = {
            (segment, text): Segment(text, segment.protection, [])
            for (segment, _), pairs in copies.items()
            for _, text in pairs
        }
        if insides:
            self.translate(list(insides.values()))
        sound = {
            key: inside.translations[0].text
            for key, inside in insides.items()
            if inside.translations and not (inside.notes or inside.translations[0].cut_off)
        }
        for (segment, rank), pairs in copies.items():
            replacements = [(span, sound.get((segment, text), text)) for span, text in pairs]
            if edits := [(span, new) for span, new in replacements if first_word(new) != first_word(span.text)]:
                text = replace_spans(segment.translations[rank].text, edits)
                if segment.protection.check(segment.text, text).perfect:
                    segment.translations[rank] = replace(segment.translations[rank], text=text)
