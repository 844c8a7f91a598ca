"""Translating segments so that each keeps what it must."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from nmt.markup.protection import Protection
from nmt.markup.spans import replace_spans
from nmt.search.request import Hypothesis, Request
from nmt.search.settings import SearchOptions
from nmt.translation import casing
from nmt.translation.engines.interface import Engine
from nmt.translation.outputs import Note, Translation
from nmt.translation.stand_in_style import StandInStyle
from nmt.translation.stand_ins import LETTER, Draft, make_draft

COPIED = Note("copied", "could not be translated with its placeholders and markup intact, so part of it was copied")


@dataclass
class Segment:
    text: str
    protection: Protection
    notes: list[Note]  # its line's
    found: list[Translation] = field(default_factory=list)  # empty if it is to be copied

    def copy(self) -> str:
        return replace_spans(self.text, self.protection.terms(self.text))

    def translatable(self) -> bool:
        terms = self.protection.terms(self.text)
        return bool(LETTER.search(replace_spans(self.protection.prose(self.text), [(span, "") for span, _ in terms])))


class SegmentTranslator:
    """Spans and numbers are constraints from the start. A segment without any is the model's own work.

    Search cannot know what a user's pattern matches, and a glossary term reads best if the model chooses it by
    itself. So outputs are checked, and a segment that fails is searched again with stricter constraints.
    """

    def __init__(self, engine: Engine, options: SearchOptions) -> None:
        self.engine, self.options, self.vocab, self.languages = engine, options, engine.vocab, engine.languages
        self._style = StandInStyle(self.vocab)

    def __call__(self, segments: Sequence[Segment]) -> None:
        """Fills in each one's `found`."""
        if not self.options.protect:
            self._attempt([segment for segment in segments if segment.text], strict=False)
            return
        failed = self._attempt([segment for segment in segments if segment.translatable()], strict=False)
        for segment in self._attempt(failed, strict=True):
            segment.found = [each for each in segment.found if self._fit(segment, each.text, perfect=False)]
            if not segment.found:
                segment.notes.append(COPIED)

    def _attempt(self, segments: Sequence[Segment], strict: bool) -> list[Segment]:
        """Returns those that have an output with a fault."""
        if not segments:
            return []
        drafts, recasings = zip(*(self._draft(segment, strict) for segment in segments), strict=True)
        sources = self.vocab.encode([draft.source for draft in drafts])
        requests = [Request(tokens, draft.constraints) for tokens, draft in zip(sources, drafts, strict=True)]
        failed = []
        results = self.engine.search(requests, self.options)
        for segment, draft, recase, found in zip(segments, drafts, recasings, results, strict=True):
            if lost := self.vocab.unspellable(draft.source):
                segment.notes.append(
                    Note("unreadable", f"holds {_some(lost)}, which the model cannot read; it may be missing")
                )
            restored = [self._restore(segment, draft, recase, each, strict) for each in found]
            segment.found = [translation for translation, _ in restored]
            if not (restored and all(fit for _, fit in restored)):
                failed.append(segment)
        return failed

    def _draft(self, segment: Segment, strict: bool) -> tuple[Draft, Callable[[str], str]]:
        """With what to do to the case of its translation."""
        if not self.options.protect:
            return Draft(segment.text), str
        draft = make_draft(segment.text, segment.protection, self.languages, self._style, strict)
        prose = segment.protection.prose(segment.text)
        if not casing.is_shouted(prose, self.vocab, self.languages.source):
            return draft, str
        source = casing.lower(draft.source, self.vocab, self.languages.source)
        source = re.sub(r"^\w", lambda first: casing.upper(first[0], self.languages.source), source)
        recase = partial(casing.upper, language=self.languages.target)
        return Draft(source, draft.constraints, draft.before, draft.after), recase

    def _restore(
        self, segment: Segment, draft: Draft, recase: Callable[[str], str], found: Hypothesis, strict: bool
    ) -> tuple[Translation, bool]:
        output = self.vocab.decode(found.tokens)
        text = draft.restore(output, recase)
        fit = not self.options.protect or self._fit(segment, text)
        if not fit and draft.constraints:
            text = draft.restore(output, recase, spaced=True)
            if strict:
                invented = segment.protection.check(segment.text, text).invented
                text = replace_spans(text, [(span, "") for span in invented]).strip()
            fit = self._fit(segment, text)
        return Translation(text, found.score, found.log_probability, found.finished, found.cut_off), fit

    def _fit(self, segment: Segment, output: str, perfect: bool = True) -> bool:
        verdict = segment.protection.check(segment.text, output)
        visible = output.strip("\u200b\u200c\u200d\u00ad\u2060 ") or self.options.length == "none"
        return bool(visible) and (verdict.perfect if perfect else verdict.intact)


def _some(characters: Sequence[str]) -> str:
    """Too few to give the text away, as a warning reaches the report."""
    return " ".join(sorted(characters)[:3]) + " and others" * (len(characters) > 3)
