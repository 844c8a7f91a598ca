"""What turns a source into its translations: any engine does that with text, and one of our own by a search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

from nmt.base.carry_over import best_informed
from nmt.base.repetition import loops
from nmt.base.text import Languages, Pair
from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.tokenizer import Speller, Tokenizer
from nmt.models.directions import Direction
from nmt.search.constrained.constraints import Constraints
from nmt.search.request import Guide, Hypothesis, Request
from nmt.search.settings import Length, Search, SearchOptions
from nmt.translation.outputs import Translation
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.placing import with_stand_ins, without_stand_ins

if TYPE_CHECKING:
    from nmt.translation.torch_engine import TorchEngine

# A forced output is held against a free one if its tokens' mean log-probability is below this.
IMPROBABLE = -1.0
# It is babble if it is this many times as long as the free one, and that mean is lower by this much.
BABBLE_RATIO, BABBLE_GAP = 1.25, 0.25


class Cost(NamedTuple):
    """Holds what one request to a language model took."""

    tokens_in: int | None  # if the server says
    tokens_out: int | None
    will_be_repeated: bool  # whether its question got no translation, and so goes to the server again in the next run


Meter = dict[str, Cost]  # by request


@dataclass(frozen=True)
class Question:
    text: str  # a segment as it was written
    source: str  # as the model is to see it, with stand-ins
    constraints: Constraints | None = None
    no_repeats: bool = False  # for a source whose first output went round in circles
    terms: Sequence[Pair] = ()  # of the glossary
    guide: Guide | None = None  # from a memory, with stand-ins too


@dataclass(frozen=True)
class Answer:
    found: list[Translation]  # up to `n_best`, best first, still with stand-ins; the constraints accept every one
    fault: str = ""  # if there is none; completes "It has no translation, as …"
    wrong_language: bool = False  # whether the best still has words of another of the model's languages


class Engine(Protocol):
    name: str
    hardware: str  # that a time was measured on
    languages: Languages
    copies_failures: bool  # whether a segment that it cannot keep intact is copied; otherwise its line stays empty
    meter: Meter | None  # if given one, an engine that is paid for fills it

    @property
    def vocab(self) -> Speller: ...

    @property
    def in_torch(self) -> "TorchEngine":
        """The same models in torch, which alone can score and show attention; or else an error."""

    def translate(self, questions: Sequence[Question], options: SearchOptions) -> list[Answer]: ...


class SearchEngine(ABC):
    """An engine that has the model's vocabulary, and searches among its tokens."""

    vocab: Tokenizer
    copies_failures = True
    meter: Meter | None = None
    sources: SourceText | None = None
    carry_over = CarryOver()
    foreign_tokens: frozenset[int] = frozenset()  # those that only the model's other target languages have

    @abstractmethod
    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        """Each request's `n_best` outputs, best first. Its constraints accept every one."""

    def translate(self, questions: Sequence[Question], options: SearchOptions) -> list[Answer]:
        """Searches under each question's constraints. Where that gives babble, placing.py says what is done instead."""
        answers = self._answer(questions, options)
        suspects = {
            index: question.constraints
            for index, (question, answer) in enumerate(zip(questions, answers, strict=True))
            if question.constraints and question.constraints.items and self._may_be_babble(question, answer)
        }
        free_questions = [
            replace(
                questions[index],
                source=without_stand_ins(questions[index].source, constraints),
                constraints=Constraints([], "".join(constraints.reserved)),
            )
            for index, constraints in suspects.items()
        ]
        free_answers = self._answer(free_questions, options) if suspects else []
        for (index, constraints), free in zip(suspects.items(), free_answers, strict=True):
            source = questions[index].source
            placed = [replace(found, text=with_stand_ins(found.text, source, constraints)) for found in free.found]
            if placed and self._is_babble(source, answers[index].found[0], free.found[0], placed[0], options):
                answers[index] = replace(free, found=placed)
        return answers

    def _may_be_babble(self, question: Question, answer: Answer) -> bool:
        if not answer.found:
            return False
        best = answer.found[0]
        # The words that a memory gives are improbable to the model, and sound all the same.
        improbable = not question.guide and self._mean_log_probability(best) < IMPROBABLE
        return improbable or _runs_away(question.source, best)

    def _is_babble(
        self, source: str, forced: Translation, free: Translation, placed: Translation, options: SearchOptions
    ) -> bool:
        """Judges a forced output by the free one, which is given also with the stand-ins `placed` in it."""
        if options.max_length and self._length(placed) > options.max_length:
            return False
        if _runs_away(source, forced) and not _runs_away(source, placed):
            return True
        gap = self._mean_log_probability(free) - self._mean_log_probability(forced)
        return gap > BABBLE_GAP and self._length(forced) > BABBLE_RATIO * self._length(placed)

    def _mean_log_probability(self, output: Translation) -> float:
        return (output.log_probability or 0.0) / (self._length(output) + 1)  # with the end token

    def _length(self, output: Translation) -> int:
        return len(self.vocab.encode_targets([output.text])[0])

    def _answer(self, questions: Sequence[Question], options: SearchOptions) -> list[Answer]:
        sources = zip(self.vocab.encode([each.source for each in questions]), questions, strict=True)
        requests = [Request(tokens, each.constraints, each.no_repeats, each.guide) for tokens, each in sources]
        found = self.search(requests, options)
        if not self.foreign_tokens:
            return [Answer(list(map(self._as_text, outputs))) for outputs in found]
        return self._in_target_language(questions, requests, found, options)

    def _learn_languages(self, directions: Sequence[Direction]) -> None:
        """Take over what training measured, from the direction of the model or of each member of an ensemble."""
        self.carry_over = CarryOver(best_informed(direction.measured.carry_over for direction in directions))
        self.sources = SourceText.joined([direction.sources(self.vocab) for direction in directions])
        # A member of one target has no foreign tokens, and no opinion on them.
        opinions = [frozenset(own) for direction in directions if (own := direction.measured.foreign_tokens)]
        self.foreign_tokens = frozenset.intersection(*opinions) if opinions else frozenset()

    def _in_target_language(
        self,
        questions: Sequence[Question],
        requests: Sequence[Request],
        found: Sequence[list[Hypothesis]],
        options: SearchOptions,
    ) -> list[Answer]:
        """Search again, avoiding all foreign tokens, for each source whose outputs have one.

        Where a model has seen too little of a language, it fills the gaps with the words of a related one.
        """
        retries = {}
        for index, outputs in enumerate(found):
            if written := self.foreign_tokens.intersection(token for output in outputs for token in output.tokens):
                given = self._given_tokens(questions[index], requests[index])
                if written - given:
                    retries[index] = replace(requests[index], avoided=self.foreign_tokens - given)
        answers = [Answer(list(map(self._as_text, outputs))) for outputs in found]
        for (index, request), outputs in zip(
            retries.items(), self.search(list(retries.values()), options), strict=True
        ):
            if outputs:
                still_wrong = not request.avoided.isdisjoint(outputs[0].tokens)
                answers[index] = Answer(list(map(self._as_text, outputs)), wrong_language=still_wrong)
        return answers

    def _given_tokens(self, question: Question, request: Request) -> set[int]:
        """The tokens that an output may take from its source, as in a name, or from the glossary or the memory."""
        texts = [translation for _, translation in question.terms]
        texts += [target for _, target in question.guide.examples] if question.guide else []
        return set(request.tokens).union(*self.vocab.encode_targets(texts))

    def _as_text(self, found: Hypothesis) -> Translation:
        text = self.vocab.decode(found.tokens)
        return Translation(text, found.score, found.log_probability, found.finished, found.cut_off)


def sources_of(engine: Engine) -> SourceText | None:
    """What an engine's model can read. Nothing is known of that for a language model behind an endpoint."""
    return engine.sources if isinstance(engine, SearchEngine) else None


def carry_over_of(engine: Engine) -> CarryOver:
    """What an engine's model must keep. A language model behind an endpoint gets the rules that need no counts."""
    return engine.carry_over if isinstance(engine, SearchEngine) else CarryOver()


def _runs_away(source: str, output: Translation) -> bool:
    return output.cut_off or loops(source, output.text)


def search_obstacle(search: Search, length: Length) -> str | None:
    """Its sampling is left out because a seed would not give one result."""
    if search not in ("greedy", "beam"):
        return f"CTranslate2 runs only greedy and beam search, not {search}."
    return "CTranslate2 has no length prior." if (search, length) == ("beam", "prior") else None
