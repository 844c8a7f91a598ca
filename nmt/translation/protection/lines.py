"""From lines to segments and back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from statistics import fmean

from nmt.base.languages import base_language
from nmt.search.settings import SearchOptions
from nmt.translation.engine import Engine, sources_of
from nmt.translation.outputs import Note, Translation
from nmt.translation.protection.markup.decorations import (
    Decoration,
    double_apostrophes,
    doubles_apostrophes,
    find_lead,
    undouble_apostrophes,
)
from nmt.translation.protection.markup.literals import CODE
from nmt.translation.protection.markup.numbers import ORDINALS_WITH_A_DOT
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.sentence_ends import sentence_ends
from nmt.translation.protection.markup.spans import Span, mask_spans, replace_spans
from nmt.translation.protection.segments import COPY_SCORE, Segment, SegmentTranslator
from nmt.translation.readability import Readability
from nmt.translation.sentences import MAX_SOURCE_TOKENS, joiner, piece_ends, tidy

UNREADABLE_CHOICE = Note("copied", "has an ICU plural or select that is malformed or too deep, which was copied")


@dataclass
class SourceLine:
    text: str
    protection: Protection
    notes: list[Note] = field(default_factory=list)
    indent: str = ""  # of an item of a nested list
    doubles: bool = False  # its apostrophes


class LineTranslator:
    def __init__(self, engine: Engine, options: SearchOptions) -> None:
        self.vocab, self.languages, self.options = engine.vocab, engine.languages, options
        self._translate_segments = SegmentTranslator(engine, options)
        self._readability = Readability(sources_of(engine), self.languages.source)
        self._numbered = not ORDINALS_WITH_A_DOT.fullmatch(base_language(self.languages.source))

    def __call__(self, lines: Sequence[SourceLine]) -> list[list[Translation]]:
        """Each line's `n_best` translations. What the model cannot read is copied, and its line gets a note."""
        faults = [self._readability.fault_of_line(line.text, line.protection) for line in lines]
        made = iter(self._translate([line for line, fault in zip(lines, faults, strict=True) if not fault]))
        found = []
        for line, fault in zip(lines, faults, strict=True):
            if fault:
                line.notes.append(fault)
            found.append([Translation(line.text, COPY_SCORE, COPY_SCORE)] if fault else next(made))
        return found

    def _translate(self, lines: Sequence[SourceLine]) -> list[list[Translation]]:
        for line in lines:
            self._prepare(line)
        inner = self._translate_branches(lines)
        cuts = [list(self._cut(line)) for line in lines]
        frames = [[self._frame(text.strip(), line) for text in texts] for line, texts in zip(lines, cuts, strict=True)]
        segments = [
            [Segment(frame.text, line.protection, line.notes) for frame in own]
            for line, own in zip(lines, frames, strict=True)
        ]
        readable = []
        for segment in chain.from_iterable(segments):
            if fault := self._readability.fault_of_sentence(segment.text, segment.protection):
                segment.notes[:] = [*(note for note in segment.notes if note.kind != "long"), fault]
                segment.found = [Translation(segment.copy(), COPY_SCORE, COPY_SCORE)]
            else:
                readable.append(segment)
        self._translate_segments(readable)
        return [self._join(*each) for each in zip(lines, cuts, frames, segments, inner, strict=True)]

    def _prepare(self, line: SourceLine) -> None:
        indent = line.text.removesuffix(line.text.lstrip(" \t"))
        line.text = tidy(line.text, self._spans(line))
        if self.options.protect:
            prose = line.protection.prose(line.text)
            line.indent = indent if find_lead(prose, self._numbered) else ""
            # Beside a placeholder they are a message format's syntax, whatever the training pairs do with them.
            is_syntax = line.protection.carry_over.doubles_apostrophes or bool(self._spans(line))
            line.doubles = is_syntax and doubles_apostrophes(prose)
            if line.doubles:
                line.text = undouble_apostrophes(line.text, mask_spans(line.text, self._spans(line)))

    def _frame(self, text: str, line: SourceLine) -> Decoration:
        if not self.options.protect:
            return Decoration(text, text)
        prose = mask_spans(text, line.protection.outer_spans(text))
        return Decoration.take_off(text, prose, self._numbered, self._is_word, line.protection.carry_over.forces)

    def _is_word(self, text: str) -> bool:
        """A common one is one token, and so are most pairs of letters."""
        return len(text) > 2 and len(self.vocab.encode([text])[0]) == 1

    def _spans(self, line: SourceLine) -> list[Span]:
        return line.protection.outer_spans(line.text) if self.options.protect else []

    def _translate_branches(self, lines: Sequence[SourceLine]) -> list[list[Translation]]:
        """Translate the branches of ICU choices where they stand. To its sentence, a choice is then one more span."""
        branches = [[each for span in self._spans(line) for each in line.protection.branches(span)] for line in lines]
        inner = [
            SourceLine(branch.text, inside, line.notes)
            for line, own in zip(lines, branches, strict=True)
            for branch, inside in own
        ]
        results = iter(self(inner) if inner else ())
        found = [[next(results)[0] for _ in own] for own in branches]
        for line, own, translations in zip(lines, branches, found, strict=True):
            texts = [with_edges(branch.text, each.text) for (branch, _), each in zip(own, translations, strict=True)]
            line.text = replace_spans(line.text, [(branch, text) for (branch, _), text in zip(own, texts, strict=True)])
            if any(span.kind == "choice" and not any(line.protection.branches(span)) for span in self._spans(line)):
                line.notes.append(UNREADABLE_CHOICE)
                translations.append(Translation("", COPY_SCORE, COPY_SCORE))
        return found

    def _cut(self, line: SourceLine) -> Iterator[str]:
        text, spans, pieces = line.text, self._spans(line), 0
        if self.options.protect:
            prose = mask_spans(text, spans)
            code = [each for each in line.protection.literals(text) if each.kind in CODE and prose[each.start] != "\0"]
            spans = [*find_lead(prose, self._numbered), *spans, *code]
        carry_over, split = line.protection.carry_over, self.options.split
        if split is None:
            split = self.options.protect and carry_over.splits_sentences
        ends = sentence_ends(text, spans, self.languages.source, carry_over.own_stops) if split else [len(text)]
        whole = mask_spans(text, spans)
        whole = mask_spans(whole, line.protection.numbers(whole))
        for start, end in pairwise([0, *ends]):
            bounds = [0, *piece_ends(whole[start:end], self.vocab)]
            pieces += len(bounds) - 1 if len(bounds) > 2 else 0
            yield from (text[start + first : start + last] for first, last in pairwise(bounds))
        if pieces:
            line.notes.append(
                Note("long", f"has more than {MAX_SOURCE_TOKENS} tokens; it was translated in {pieces} pieces")
            )

    def _join(
        self,
        line: SourceLine,
        cuts: Sequence[str],
        frames: Sequence[Decoration],
        segments: Sequence[Segment],
        inner: Sequence[Translation],
    ) -> list[Translation]:
        """The n-th best of a line is made of its segments' n-th best."""
        joiners, protection = ["", *(joiner(*pair, self.languages.target) for pair in pairwise(cuts))], line.protection
        found = []
        for rank in range(max([1, *(len(segment.found) for segment in segments)])):
            parts = [segment.found[: rank + 1][-1] if segment.found else None for segment in segments]
            texts = [
                frame.put_back(part.text if part else segment.copy(), protection.words)
                for part, frame, segment in zip(parts, frames, segments, strict=True)
            ]
            text = "".join(gap + text for gap, text in zip(joiners, texts, strict=False)).strip()
            whole = _total(text, [*filter(None, parts), *inner])
            checked = len(texts) == 1 and frames[0].text == frames[0].whole  # as a segment
            if self.options.protect and not checked and not protection.check(line.text, text).intact:
                whole = replace(whole, text=" ".join(filter(None, texts)))
                if not protection.check(line.text, whole.text).intact:
                    whole = Translation(line.text, COPY_SCORE, COPY_SCORE)
                    line.notes.append(self._translate_segments.failure())
            text = double_apostrophes(whole.text, protection.prose(whole.text)) if line.doubles else whole.text
            found.append(replace(whole, text=line.indent + text))
        # A part of a line must not pass for the whole.
        return [Translation("", None, None)] if any(note.kind == "failed" for note in line.notes) else found


def with_edges(source: str, translation: str) -> str:
    """The translation between the whitespace that the source starts and ends with."""
    core = source.strip()
    return source.replace(core, translation.lstrip(" \t"), 1) if core else source


def _total(text: str, parts: Sequence[Translation]) -> Translation:
    proven = [part.finished for part in parts if part.finished is not None]
    scored = all(part.score is not None for part in parts)
    # A sentence from a memory has no log-probability, and must not make the model's sentences beside it look surer.
    written = [part for part in parts if part.log_probability] or parts
    return Translation(
        text,
        fmean([part.score or 0.0 for part in written] or [0.0]) if scored else None,
        sum((part.log_probability or 0.0 for part in parts), 0.0) if scored else None,
        all(proven) if proven else None,
        any(part.cut_off for part in parts),
    )
