"""The base of the engines that have the model's vocabulary: they encode a sentence, search, and decode the outputs."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nmt.base.carry_over import best_informed
from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.directions import Direction
from nmt.search.request import Hypothesis, Request
from nmt.search.settings import SearchOptions
from nmt.translation.engine import Engine, SentenceRequest
from nmt.translation.outputs import Note, Result, Translation
from nmt.translation.target_language import WRONG_LANGUAGE, foreign_tokens_of, search_in_target_language

CHARACTERS_SHOWN = 3  # too few to give the text away, as a warning reaches the report


class SearchEngine(Engine):
    """Translates by searching among the tokens of a vocabulary. A subclass supplies `search`."""

    vocab: Tokenizer
    forces_constraints = copies_failures = True
    foreign_tokens: frozenset[int] = frozenset()  # those that only the model's other target languages have

    @abstractmethod
    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        """Returns each request's `n_best` outputs, best first. Its constraints accept every one."""

    def translate(self, requests: Sequence[SentenceRequest], options: SearchOptions) -> list[Result]:
        sources = self.vocab.encode([request.text for request in requests])
        requests = [replace(request, tokens=tokens) for request, tokens in zip(requests, sources, strict=True)]
        search = partial(self.search, options=options)
        found, in_wrong_language = search_in_target_language(search, requests, self.foreign_tokens, self.vocab)
        results = []
        for index, (request, outputs) in enumerate(zip(requests, found, strict=True)):
            notes = []
            if lost := self.vocab.unspellable(request.text):
                notes.append(_unreadable(lost))
            if index in in_wrong_language:
                notes.append(WRONG_LANGUAGE)
            results.append(Result([self._decode(output) for output in outputs], notes))
        return results

    def count_target_tokens(self, translation: str) -> int:
        return len(self.vocab.encode_targets([translation])[0])

    def _learn_languages(self, directions: Sequence[Direction]) -> None:
        """Takes over what training measured, from the direction of the model or of each member of an ensemble."""
        self.carry_over_counts = best_informed(direction.measured.carry_over for direction in directions)
        self.training_sources = SourceText.joined([direction.sources(self.vocab) for direction in directions])
        self.foreign_tokens = foreign_tokens_of(directions)

    def _decode(self, output: Hypothesis) -> Translation:
        text = self.vocab.decode(output.tokens)
        return Translation(text, output.score, output.log_probability, output.finished, output.cut_off)


def _unreadable(characters: str) -> Note:
    """Returns the note for a source with characters that the vocabulary lacks."""
    shown = " ".join(sorted(characters)[:CHARACTERS_SHOWN])
    if len(characters) > CHARACTERS_SHOWN:
        shown += " and others"
    return Note("unreadable", f"holds {shown}, which the model cannot read; it may be missing")
