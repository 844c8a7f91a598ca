"""Scores references in the way that search scores its own outputs, so that the two can be compared.

The model does not see a line as it is written. Protection cuts it into sentences and hides their placeholders, so the
reference must be cut and masked to match:

    line         Cannot reach {host}. Try again.    reference    {host} ist weg. Versuche es erneut.
    the model    Cannot reach {name}.               must write   {name} ist weg.
    sees         Try again.                                      Versuche es erneut.

To be sure of that match, the line goes through the real translator, whose engine is replaced by one that answers with
the masked reference. If the translator then returns the reference itself at its first attempt, a model could have
written it so. Otherwise the reference gets no score, as when it lacks a placeholder or has more sentences.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from more_itertools import map_reduce, split_into

from nmt.base.text import normalize
from nmt.search.constrained.constraints import Constraints
from nmt.search.settings import SearchOptions
from nmt.translation.engine import Engine, EngineWrapper, SentenceRequest
from nmt.translation.outputs import Result, Translation
from nmt.translation.protection import casing
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.markup.decorations import Decoration, find_decoration
from nmt.translation.protection.markup.sentence_ends import sentence_ends
from nmt.translation.protection.stand_ins import MaskedRequest
from nmt.translation.translator import Translator

if TYPE_CHECKING:
    from nmt.translation.torch_engine import TorchEngine


class ForcedSentence(NamedTuple):
    """One sentence of a line as the model sees it, with what the model must write to give the reference."""

    request: SentenceRequest
    target: str


def score_references(
    engine: "TorchEngine", options: SearchOptions, lines: Sequence[str], references: Sequence[str]
) -> list[float | None]:
    """Returns the score that each line's translation would have if it were the reference, or None if it cannot be."""
    by_line = reference_pairs(engine, options, lines, references)
    sentences = [sentence for line in by_line for sentence in line]
    sources, targets = [sentence.request.text for sentence in sentences], [sentence.target for sentence in sentences]
    forced = engine.force(sources, targets, options)

    scores: list[float | None] = []
    for outputs in split_into(forced, map(len, by_line)):
        is_within_reach = outputs and not any(output.cut_off for output in outputs)
        # A translation's score is the mean of its sentences' too.
        scores.append(fmean(output.score for output in outputs) if is_within_reach else None)
    return scores


def reference_pairs(
    engine: Engine, options: SearchOptions, lines: Sequence[str], references: Sequence[str]
) -> list[list[ForcedSentence]]:
    """Returns the sentences of each line with their parts of its reference. A line has none if they do not match up."""
    answering = _ReferenceEngine(engine)
    layers = Translator(answering).assemble(options.model_copy(update={"memory": None}))

    def sentences_of(line: str, reference: str) -> list[ForcedSentence]:
        answering.expect(line, reference)
        try:
            [result] = layers.translate([line])
        except _OutOfReach:
            return []
        return answering.sentences if normalize(result.translations[0].text) == reference else []

    return [sentences_of(line, normalize(reference)) for line, reference in zip(lines, references, strict=True)]


class _OutOfReach(Exception):
    """Raised when no output of the model's first attempt at a line could become its reference."""


class _ReferenceEngine(EngineWrapper):
    """Answers the requests for one line with the sentences of its reference, and remembers them."""

    def __init__(self, inner: Engine) -> None:
        super().__init__(inner)
        self._own_stops = CarryOver(inner.carry_over_counts).own_stops
        self.expect("", "")

    def expect(self, line: str, reference: str) -> None:
        """Names the line whose requests come next."""
        self._line, self._reference = line, reference
        self.sentences: list[ForcedSentence] = []

    def translate(self, requests: Sequence[SentenceRequest], options: SearchOptions) -> list[Result]:
        parts = self._cut_reference() if len(requests) > 1 else [self._reference]
        is_retry = bool(self.sentences)
        if is_retry or len(parts) != len(requests):
            raise _OutOfReach
        for request, part in zip(requests, parts, strict=True):
            target = self._masked(part, request) if isinstance(request, MaskedRequest) else part
            breaks_constraints = request.constraints and not request.constraints.accepts(target)
            if not target or breaks_constraints or self.vocab.unspellable(target, target=True):
                raise _OutOfReach
            self.sentences.append(ForcedSentence(request, target))
        return [Result([Translation(sentence.target, 0.0, 0.0)], []) for sentence in self.sentences]

    def _cut_reference(self) -> list[str]:
        ends = sentence_ends(self._reference, [], self.languages.target, self._own_stops)
        return [self._reference[start:end].strip() for start, end in pairwise([0, *ends])]

    def _masked(self, sentence: str, request: MaskedRequest) -> str:
        """Does to a sentence of the reference what protection did to its source."""
        taken_off = _kinds_of_decoration(self._line) - _kinds_of_decoration(request.original)
        bare = Decoration.take_off(
            sentence, sentence, numbered=True, is_word=lambda _: False, forces=lambda span, _: span.kind in taken_off
        )
        text = bare.text.removeprefix(request.before).removesuffix(request.after)
        if request.constraints:
            text = _with_stand_ins(text, request.constraints)
        return casing.to_ordinary_case(text, self.vocab, self.languages.target) if request.was_in_capitals else text


def _kinds_of_decoration(text: str) -> set[str]:
    return {span.kind for span in find_decoration(text, numbered=True)}


def _with_stand_ins(text: str, constraints: Constraints) -> str:
    """Replaces what each constraint stands for by its stand-in, once for each constraint."""
    hidden = [item for item in constraints.items if item.text]
    if not hidden:
        return text
    unused = map_reduce(hidden, lambda item: item.text or "", lambda item: item.spellings[0], iter)
    longest_first = sorted(unused, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda found: next(unused[found[0]], found[0]), text)
