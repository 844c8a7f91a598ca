"""Translating segments so that each keeps what it must."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from nmt.base.repetition import loops
from nmt.search.settings import SearchOptions
from nmt.translation.engine import Answer, Engine, Question, sources_of
from nmt.translation.memory.guide import MemoryGuide
from nmt.translation.memory.index import Memory, NearMatches
from nmt.translation.memory.recall import drafted, recall
from nmt.translation.outputs import FAILED, Note, Translation
from nmt.translation.protection import casing
from nmt.translation.protection.hiding import Hiding, copied_pairs, first_word, inner_texts
from nmt.translation.protection.markup.protection import LETTER, CheckResult, Protection
from nmt.translation.protection.markup.quantities import has_unsure_number
from nmt.translation.protection.markup.spans import Span, mask_spans, replace_spans
from nmt.translation.protection.stand_in_style import StandInStyle
from nmt.translation.protection.stand_ins import Draft, make_draft

COPIED = Note("copied", "could not be translated with its placeholders and markup intact, so part of it was copied")
LOOPS = Note("cut off", "has a translation that repeats itself")
WRONG_LANGUAGE = Note("wrong language", "has a translation with words of another of the model's languages")
UNSURE_NUMBER = Note("number", "has a number that may be a quantity or a code, so check its dots and commas")
BROKEN = "the reply broke a placeholder or the markup"
COPY_SCORE = -1000.0  # below that of any translation, and yet a number in JSON


@dataclass(eq=False)
class Segment:
    text: str
    protection: Protection
    notes: list[Note]  # its line's
    found: list[Translation] = field(default_factory=list)  # empty if there is nothing to translate
    hiding: Hiding = field(default_factory=Hiding)  # in its next search
    looped: bool = False  # in any search so far
    troubles: list[Note] = field(default_factory=list)  # of its last search
    fault: str = ""  # why that found nothing, if the engine says
    recalled: NearMatches | None = None
    asked: Question | None = None  # in its last search
    answer: Answer = field(default_factory=lambda: Answer([]))

    def copy(self) -> str:
        return replace_spans(self.text, self.protection.terms(self.text))

    def translatable(self) -> bool:
        terms = [span for span, _ in self.protection.terms(self.text)]
        symbols = [span for span in self.protection.literals(self.text) if span.kind == "symbol"]
        rest = mask_spans(self.protection.words(self.text), terms + symbols)
        if self.protection.carry_over.copies_text_without_letters:
            return bool(LETTER.search(rest))
        return bool(rest.strip("\0 "))  # as for a model that writes numbers out in words


class SegmentTranslator:
    """Spans, code and numbers are constraints from the start. A segment without any is the model's own work.

    Search cannot know what a user's pattern matches, and a glossary term or a sign reads best if the model chooses it
    by itself. So outputs are checked, and a segment that fails is searched again with more hidden from the model:
    first what it lost, then all that must be kept, and at last each pair of tags, whose text is translated apart.
    """

    def __init__(self, engine: Engine, options: SearchOptions) -> None:
        self.engine, self.options, self.vocab, self.languages = engine, options, engine.vocab, engine.languages
        self._style = StandInStyle(self.vocab, sources_of(engine))

    def __call__(self, segments: Sequence[Segment]) -> None:
        """Fills in each one's `found`."""
        if self.options.protect:
            searched = [segment for segment in segments if segment.translatable() and not self._recall(segment)]
            self._protected(searched)
            self._redo_garbled(searched)
            for segment in searched:
                if has_unsure_number(segment.text, segment.protection, self.languages):
                    segment.notes.append(UNSURE_NUMBER)
        else:
            self._attempt([segment for segment in segments if segment.text and not self._recall(segment)])
        for segment in segments:
            segment.notes += [self.failure(segment.fault)] if segment.fault else segment.troubles

    def failure(self, fault: str = BROKEN) -> Note:
        return COPIED if self.engine.copies_failures else Note("failed", FAILED + fault)

    def _recall(self, segment: Segment) -> bool:
        """Notes its matches in the segment. True if one is its own, and so it needs no search."""
        if not isinstance(memory := self.options.memory, Memory):
            return False
        protection = segment.protection if self.options.protect else None
        segment.recalled = found = recall(memory, segment.text, protection, self.languages)
        own = (each.target for each in (found.matches if found else ()) if each.similarity == 1)
        fit = [text for text in own if not protection or protection.check(segment.text, text).perfect]
        segment.found = [Translation(text, 0.0, 0.0) for text in fit[:1]]
        return bool(fit)

    def _protected(self, segments: Sequence[Segment]) -> None:
        failed = self._attempt(segments)
        mendable = [segment for segment in failed if segment.looped or segment.hiding.literals]
        failed = [each for each in failed if not (each.looped or each.hiding.literals)] + self._attempt(mendable)
        for segment in failed:
            segment.hiding = Hiding(strict=True)
        failed = self._attempt(failed)
        self._translate_pairs(failed)
        self._attempt([segment for segment in failed if segment.hiding.pairs or segment.looped])
        for segment in failed:
            segment.found = [each for each in segment.found if self._is_usable(segment, each.text)]
            if not segment.found:
                segment.found = [Translation(segment.copy(), COPY_SCORE, COPY_SCORE)]
                segment.troubles = [self.failure()]
        translated = [each for each in segments if self.failure() not in each.troubles]
        self._redo_copied_pairs([each for each in translated if not each.hiding.pairs])

    def _redo_garbled(self, segments: Sequence[Segment]) -> None:
        """Forces what was left to the model, wherever the model tried to copy it and failed."""
        garbled = [segment for segment in segments if segment.protection.garbles(segment.text, segment.found[0].text)]
        for segment in garbled:
            segment.protection, segment.hiding = segment.protection.forcing_unknown(), Hiding()
        self._protected(garbled)

    def _redo_copied_pairs(self, segments: Sequence[Segment]) -> None:
        """A word that touches a bracket looks like a name, so models copy it. By itself it is translated."""
        copies = {
            (segment, rank): copied_pairs(segment.text, output.text, segment.protection)
            for segment in segments
            for rank, output in enumerate(segment.found)
        }
        inner = {(s, text): Segment(text, s.protection, []) for (s, _), own in copies.items() for _, text in own}
        if inner:
            self(list(inner.values()))
        sound = {
            key: each.found[0].text
            for key, each in inner.items()
            if each.found and not (each.notes or each.found[0].cut_off)
        }
        for (segment, rank), own in copies.items():
            news = [(span, sound.get((segment, text), text)) for span, text in own]
            if edits := [(span, new) for span, new in news if first_word(new) != first_word(span.text)]:
                text = replace_spans(segment.found[rank].text, edits)
                if segment.protection.check(segment.text, text).perfect:
                    segment.found[rank] = replace(segment.found[rank], text=text)

    def _translate_pairs(self, segments: Sequence[Segment]) -> None:
        inner = [
            [Segment(text, each.protection, each.notes) for text in inner_texts(each.text, each.protection)]
            for each in segments
        ]
        if any(inner):
            self([part for parts in inner for part in parts])
        for segment, parts in zip(segments, inner, strict=True):
            pairs = {part.text: part.found[0].text if part.found else part.copy() for part in parts}
            segment.hiding = replace(segment.hiding, pairs=pairs)

    def _attempt(self, segments: Sequence[Segment]) -> list[Segment]:
        """Returns those that have an output with a fault."""
        if not segments:
            return []
        drafts, recasings = zip(*map(self._draft, segments), strict=True)
        questions = zip(segments, map(self._question, segments, drafts), strict=True)
        # Hiding more may change nothing for a segment, and the same question would get the same answer.
        if new := {segment: question for segment, question in questions if question != segment.asked}:
            answers = self.engine.translate(list(new.values()), self.options)
            for segment, answer in zip(new, answers, strict=True):
                segment.asked, segment.answer = new[segment], answer
        return [attempt[0] for attempt in zip(segments, drafts, recasings, strict=True) if not self._accept(*attempt)]

    def _question(self, segment: Segment, draft: Draft) -> Question:
        terms = [(span.text, target) for span, target in segment.protection.terms(segment.text)]
        return Question(
            segment.text,
            draft.source,
            draft.constraints,
            segment.looped,
            terms,
            MemoryGuide(draft.recalled) if draft.recalled else None,
        )

    def _draft(self, segment: Segment) -> tuple[Draft, Callable[[str], str]]:
        """With what to do to the case of its translation."""
        if not self.options.protect:
            return Draft(segment.text, recalled=segment.recalled), str
        seen = segment.protection, self.languages, self._style, segment.hiding
        draft = make_draft(segment.text, *seen)
        if recalled := segment.recalled:
            matches = [drafted(match, make_draft(match.source, *seen)) for match in recalled.matches]
            draft = replace(draft, recalled=replace(recalled, matches=matches))
        words, recases = segment.protection.words(segment.text), segment.protection.carry_over.recases
        if not (recases and casing.is_shouted(words, self.vocab, self.languages.source)):
            return draft, str
        source = casing.lower(draft.source, self.vocab, self.languages.source)
        source = re.sub(r"^\w", lambda first: casing.upper(first[0], self.languages.source), source)
        return replace(draft, source=source), partial(casing.upper, language=self.languages.target)

    def _accept(self, segment: Segment, draft: Draft, recase: Callable[[str], str]) -> bool:
        """Notes the outputs in the segment, and what its next search must do better. True if it needs none."""
        found, segment.fault = segment.answer.found, segment.answer.fault
        segment.found, segment.troubles, fit = [], [], bool(found)
        if lost := self.vocab.unspellable(draft.source):
            text = f"holds {_some(lost)}, which the model cannot read; it may be missing"
            segment.troubles.append(Note("unreadable", text))
        if segment.answer.wrong_language:
            segment.troubles.append(WRONG_LANGUAGE)
        for each in found:
            text = draft.restore(each.text, recase)
            if self.options.protect:
                text, verdict = self._mend(segment, text, draft.restore(each.text, recase, spaced=True))
                lost_texts = segment.hiding.literals.union(span.text for span in verdict.lost)
                segment.hiding = replace(segment.hiding, literals=lost_texts)
                fit = fit and verdict.perfect and self._is_visible(text)
            segment.found.append(replace(each, text=text))
        if found and self.options.protect:
            looping = loops(draft.source, found[0].text) and not segment.protection.carry_over.expects_repeats
            segment.troubles += [LOOPS] * (looping and not found[0].cut_off)
            if looping or (found[0].cut_off and not self.options.max_length):  # the user's own limit is no fault
                segment.looped, fit = True, False
        return fit

    def _mend(self, segment: Segment, text: str, spaced: str) -> tuple[str, CheckResult]:
        """Put back the signs that the model wrote others for, take out what it invented, and part what it glued."""
        check = partial(segment.protection.check, segment.text)
        for each in dict.fromkeys((text, spaced)):
            version = replace_spans(each, [(span, "") for span in segment.protection.stray_braces(segment.text, each)])
            if (verdict := check(version)).perfect:
                break
            edits = _swapped_signs(segment.text, version, verdict)
            edits += [(span, "") for span in verdict.invented if segment.hiding.strict or span.kind == "mark"]
            if (verdict := check(version := replace_spans(version, edits).strip())).perfect:
                break
        return version, verdict

    def _is_usable(self, segment: Segment, output: str) -> bool:
        return self._is_visible(output) and segment.protection.check(segment.text, output).intact

    def _is_visible(self, output: str) -> bool:
        return bool(output.strip("\u200b\u200c\u200d\u00ad\u2060 ")) or self.options.length == "none"


def _swapped_signs(source: str, output: str, verdict: CheckResult) -> list[tuple[Span, str]]:
    """Each new symbol with the lost one that it stands for, if they are as many and stand beside the same digits."""

    def beside(text: str, sign: Span) -> list[str]:
        return re.findall(r"\d", text[max(sign.start - 2, 0) : sign.end + 2])

    lost = [span for span in verdict.lost if span.kind == "symbol"]
    alike = [beside(source, span) for span in lost] == [beside(output, span) for span in verdict.new_symbols]
    return [(new, old.text) for new, old in zip(verdict.new_symbols, lost, strict=True)] if alike else []


def _some(characters: Sequence[str]) -> str:
    """Too few to give the text away, as a warning reaches the report."""
    return " ".join(sorted(characters)[:3]) + " and others" * (len(characters) > 3)
