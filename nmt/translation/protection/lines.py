"""The layer that protection puts around the core translator. It cuts lines into segments, and joins them again.

On the way in, it translates the branches of ICU choices, cuts a line into sentences, and takes off each one's
decoration (a bullet, a menu's accelerator, an ellipsis). segments.py translates what is left. On the way out, the
decoration is put back and the whole line is checked once more.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from nmt.base.languages import base_language
from nmt.base.text import normalize
from nmt.search.settings import SearchOptions
from nmt.translation.core import CoreTranslator, finish_line, refusal, translate_the_rest
from nmt.translation.engine import Engine
from nmt.translation.long_lines import combine, cut_line, join_texts, nth_best
from nmt.translation.outputs import Note, Result, Translation
from nmt.translation.protection.markup.carry_over import CarryOver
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
from nmt.translation.protection.segments import Segment, SegmentTranslator

UNREADABLE_CHOICE = Note("copied", "has an ICU plural or select that is malformed or too deep, which was copied")


@dataclass
class Line:
    """Holds a line, or a branch of an ICU choice, while it is taken apart and translated."""

    text: str
    protection: Protection
    notes: list[Note] = field(default_factory=list)
    indent: str = ""  # of an item of a nested list
    has_doubled_apostrophes: bool = False  # as ICU and Java messages do
    branches: list[Translation] = field(default_factory=list)  # of its ICU choices; they count in its scores
    pieces: list[str] = field(default_factory=list)  # as it was cut, with the spaces between them
    decorations: list[Decoration] = field(default_factory=list)  # one for each piece
    segments: list[Segment] = field(default_factory=list)  # each piece without its decoration

    def spans(self) -> list[Span]:
        return self.protection.outer_spans(self.text)


class ProtectedTranslator:
    """Wraps the core translator, so that what is not prose comes through unchanged."""

    def __init__(self, core: CoreTranslator) -> None:
        self.protection = protection_for(core.engine, core.options)
        self._vocab, self._languages, self._readability = core.engine.vocab, core.engine.languages, core.readability
        self._segments = SegmentTranslator(core)
        self._splits = self.protection.carry_over.splits_sentences if core.options.split is None else core.options.split
        # Whether "1. " starts an item of a list. Some languages write ordinals so.
        self._has_numbered_lists = not ORDINALS_WITH_A_DOT.fullmatch(base_language(self._languages.source))

    def translate(self, lines: Sequence[str]) -> list[Result]:
        return [finish_line(result) for result in self._translate([Line(text, self.protection) for text in lines])]

    def _translate(self, lines: Sequence[Line]) -> list[Result]:
        refusals = [
            refusal(line.text, self._readability.fault_of_line(line.text, line.protection.words)) for line in lines
        ]
        return translate_the_rest(lines, refusals, self._translate_readable)

    def _translate_readable(self, lines: Sequence[Line]) -> list[Result]:
        for line in lines:
            self._tidy(line)
        self._translate_branches(lines)
        for line in lines:
            self._cut(line)
        readable = []
        for segment in (segment for line in lines for segment in line.segments):
            if fault := self._readability.fault_of_sentence(segment.text, segment.protection.words):
                segment.notes.append(fault)
                segment.translations = [Translation.copied(segment.untranslated())]
            else:
                readable.append(segment)
        self._segments.translate(readable)
        return [self._join(line) for line in lines]

    def _tidy(self, line: Line) -> None:
        """Normalises the line's prose, and takes off its indent and the doubling of its apostrophes."""
        indent = indent_of(line.text)
        line.text = _normalize_around(line.text, line.spans())
        prose = line.protection.prose(line.text)
        if find_lead(prose, self._has_numbered_lists):
            line.indent = indent
        # Beside a placeholder they are a message format's syntax, whatever the training pairs do with them.
        is_syntax = line.protection.carry_over.doubles_apostrophes or bool(line.spans())
        line.has_doubled_apostrophes = is_syntax and doubles_apostrophes(prose)
        if line.has_doubled_apostrophes:
            line.text = undouble_apostrophes(line.text, mask_spans(line.text, line.spans()))

    def _translate_branches(self, lines: Sequence[Line]) -> None:
        """Translates the branches of ICU choices where they stand. To its sentence, a choice is then one more span."""
        branches_by_line = [
            [branch for span in line.spans() for branch in line.protection.branches(span)] for line in lines
        ]
        as_lines = [Line(span.text, protection) for branches in branches_by_line for span, protection in branches]
        results = iter(self._translate(as_lines))
        for line, branches in zip(lines, branches_by_line, strict=True):
            edits = []
            for span, _ in branches:
                translations, notes = next(results)
                edits.append((span, with_edges(span.text, translations[0].text)))
                line.branches.append(translations[0])
                line.notes += notes
            line.text = replace_spans(line.text, edits)
            if any(span.kind == "choice" and not any(line.protection.branches(span)) for span in line.spans()):
                line.notes.append(UNREADABLE_CHOICE)
                line.branches.append(Translation.copied(""))

    def _cut(self, line: Line) -> None:
        """Fills in the line's pieces and segments. No cut goes through a span, code or a number."""
        text, protection, spans = line.text, line.protection, line.spans()
        prose = mask_spans(text, spans)
        code = [span for span in protection.literals(text) if span.kind in CODE and prose[span.start] != "\0"]
        whole_parts = [*find_lead(prose, self._has_numbered_lists), *spans, *code]
        ends = [len(text)]
        if self._splits:
            ends = sentence_ends(text, whole_parts, self._languages.source, protection.carry_over.own_stops)
        masked = mask_spans(text, whole_parts)
        masked = mask_spans(masked, protection.numbers(masked))
        line.pieces, notes = cut_line(text, ends, self._vocab, masked)
        line.notes += notes
        line.decorations = [self._take_off_decoration(piece.strip(), protection) for piece in line.pieces]
        line.segments = [Segment(decoration.text, protection, line.notes) for decoration in line.decorations]

    def _take_off_decoration(self, text: str, protection: Protection) -> Decoration:
        prose = mask_spans(text, protection.outer_spans(text))
        return Decoration.take_off(text, prose, self._has_numbered_lists, self._is_word, protection.carry_over.forces)

    def _is_word(self, text: str) -> bool:
        """Tells whether a text is a common word. Those are one token, but so are most pairs of letters."""
        return len(text) > 2 and len(self._vocab.encode([text])[0]) == 1

    def _join(self, line: Line) -> Result:
        """Puts a line together again. Its n-th best translation is made of the n-th best of each segment."""
        translations = []
        for rank in range(max([1, *(len(segment.translations) for segment in line.segments)])):
            parts = [nth_best(segment.translations, rank) for segment in line.segments]
            texts = [
                decoration.put_back(part.text if part else segment.untranslated(), line.protection.words)
                for part, decoration, segment in zip(parts, line.decorations, line.segments, strict=True)
            ]
            whole = combine(join_texts(texts, line.pieces, self._languages.target), [*parts, *line.branches])
            whole = self._kept_intact(line, whole, texts)
            text = whole.text
            if line.has_doubled_apostrophes:
                text = double_apostrophes(text, line.protection.prose(text))
            translations.append(replace(whole, text=line.indent + text))
        return Result(translations, line.notes)

    def _kept_intact(self, line: Line, whole: Translation, texts: Sequence[str]) -> Translation:
        """Checks a joined translation, as joining may break a span. It then tries spaces, and then copies."""
        was_checked_as_segment = len(texts) == 1 and line.decorations[0].text == line.decorations[0].whole
        if was_checked_as_segment or line.protection.check(line.text, whole.text).intact:
            return whole
        spaced = " ".join(filter(None, texts))
        if line.protection.check(line.text, spaced).intact:
            return replace(whole, text=spaced)
        line.notes.append(self._segments.not_intact)
        return Translation.copied(line.text)


def protection_for(engine: Engine, options: SearchOptions) -> Protection:
    """Returns the rules of what to keep, from the user's patterns and glossary and from the model's training pairs."""
    languages, glossary = engine.languages, options.glossary or []
    if not isinstance(glossary, list):
        from nmt.data.corpus.glossary import glossary_for_model  # its readers are slow to import

        glossary = glossary_for_model(Path(glossary), languages)
    carry_over = CarryOver(engine.carry_over_counts)
    return Protection(options.patterns, glossary, languages.pretokenized, languages, carry_over)


def sentence_splitter(engine: Engine) -> Callable[[str], list[int]]:
    """Returns the function that finds where sentences end, for a user who wants `split` and nothing else of this."""
    own_stops = CarryOver(engine.carry_over_counts).own_stops
    return lambda line: sentence_ends(line, [], engine.languages.source, own_stops)


def indent_of(line: str) -> str:
    """Returns the spaces and tabs that a line starts with."""
    return line.removesuffix(line.lstrip(" \t"))


def with_edges(source: str, translation: str) -> str:
    """Returns the translation between the whitespace that the source starts and ends with."""
    core = source.strip()
    return source.replace(core, translation.lstrip(" \t"), 1) if core else source


def _normalize_around(line: str, spans: Sequence[Span]) -> str:
    """Returns the line normalised, but for the `spans`, which stay as they are."""
    bounds = [0, *(place for span in spans for place in (span.start, span.end)), len(line)]
    parts = [line[start:end] for start, end in pairwise(bounds)]  # prose and spans in turn
    parts[::2] = [normalize(f"|{prose}|")[1:-1] for prose in parts[::2]]  # the bars keep a space beside a span
    return "".join(parts).strip()
