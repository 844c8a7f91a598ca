"""Checks that an output which copies from a near match still shows how its source differs from the match's.

Say the memory has "Files will be deleted" → "Dateien werden gelöscht", and the source is "Files will not be deleted".
A word of an output *depends on* a change of the source by the log-probability that the model takes from it when the
change is undone. Without "not", the word "nicht" becomes far less likely, so it shows that word. No word of "Dateien
werden gelöscht" does, and the whole is likelier for the match's source than for ours, so that output is refused.

The model cannot judge words that it has never seen, so the memory's pairs are asked as well which words go together.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder
from nmt.search.forced import token_log_probabilities
from nmt.search.lexicon import Lexicon
from nmt.search.request import Hypothesis
from nmt.translation.memory.copying.affinity import Affinity
from nmt.translation.memory.copying.match_tokens import FORCED_BATCH
from nmt.translation.memory.differences import further_words, is_reworded, plain_words, repeats_match, without_each
from nmt.translation.memory.index import STEM, Match, NearMatches, similarity, stems_of

# Both were chosen on the validation sets of `python -m bench.memory`.
DEPENDS = 2.0  # a word depends on a change if its log-probability differs by this much
GO_TOGETHER = 0.3  # the affinity from which a source word and a target word are taken to translate each other

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class GuidedSentence:
    """Holds a source that is translated with the help of near matches."""

    source: str
    near: NearMatches
    unguided: Hypothesis  # the model's best output without the memory

    @cached_property
    def affinity(self) -> Affinity:
        """Returns which source words go with which target words, by all the pairs that are close to it."""
        pairs = [*self.near.matches, *self.near.others]
        return Affinity(pairs, [stems_of(pair.target) for pair in pairs])


@dataclass(frozen=True, eq=False)
class Candidate:
    """Holds an output that was found with the memory's help."""

    sentence: GuidedSentence
    output: Hypothesis
    text: str

    @cached_property
    def matches(self) -> list[Match]:
        """Returns those to check it against: the closest, and the one whose translation it is most like."""
        matches = self.sentence.near.matches
        followed = max(matches, key=lambda match: similarity(self.text, match.target))
        return [match for match in dict.fromkeys([matches[0], followed]) if is_reworded(self.sentence.source, match)]


class Contrast(NamedTuple):
    """Asks how much likelier an output is given one source than given another."""

    output: Tokens
    source: str
    other_source: str


class Checker:
    """Checks the candidates of one batch. It keeps the model's scores, as several checks ask for the same."""

    def __init__(self, decoder: Decoder, vocab: Tokenizer, lexicon: Lexicon, device: torch.device) -> None:
        self._decoder, self._vocab, self._lexicon, self._device = decoder, vocab, lexicon, device
        self._word_scores: dict[tuple[Tokens, str], list[float]] = {}  # by output and source

    def faithful(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Returns those that hide no change, in order. The cheaper checks come first."""
        candidates = [candidate for candidate in candidates if not _keeps_old_words(candidate)]
        return self._showing_added_words(self._fitting_own_source(candidates))

    def _fitting_own_source(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Returns those that fit their source better than a match's, and have no word that depends on a removed one."""
        asked = [(candidate, match) for candidate in candidates for match in candidate.matches]
        gains = self._gains([_contrast(candidate, candidate.output, match.source) for candidate, match in asked])
        refused = set()
        for (candidate, match), (*of_words, of_end) in zip(asked, gains, strict=True):
            fits_match_better = sum(of_words) + of_end < 0
            removed_words = further_words(match.source, candidate.sentence.source)
            if fits_match_better or (removed_words and min(of_words, default=0) < -DEPENDS):
                refused.add(candidate)
        return [candidate for candidate in candidates if candidate not in refused]

    def _showing_added_words(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Returns those in which some word depends on each added word.

        An article may need no translation, so a weak dependence will do where the model's own output has no stronger.
        """
        asked = [
            (candidate, shorter)
            for candidate in candidates
            for shorter in without_each(candidate.sentence.source, _unaccounted_words(candidate))
        ]
        gains = self._gains([_contrast(candidate, candidate.output, shorter) for candidate, shorter in asked])
        weak = [
            (candidate, shorter, max(by_word))
            for (candidate, shorter), by_word in zip(asked, gains, strict=True)
            if max(by_word) < DEPENDS
        ]
        unguided_gains = self._gains(
            [_contrast(candidate, candidate.sentence.unguided, shorter) for candidate, shorter, _ in weak]
        )
        refused = {
            candidate for (candidate, _, gain), by_word in zip(weak, unguided_gains, strict=True) if gain < max(by_word)
        }
        return [candidate for candidate in candidates if candidate not in refused]

    def _gains(self, contrasts: Sequence[Contrast]) -> list[list[float]]:
        """Returns, for each word of each output and then its end, the difference between its two log-probabilities."""
        self._score((output, source) for output, *sources in contrasts for source in sources)
        scores = self._word_scores
        return [
            [ours - theirs for ours, theirs in zip(scores[output, source], scores[output, other], strict=True)]
            for output, source, other in contrasts
        ]

    def _score(self, pairs: Iterable[tuple[Tokens, str]]) -> None:
        """Stores the log-probability of each word of each output, given its source, unless that is known already."""
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._word_scores]
        if not new:
            return
        outputs, sources = [output for output, _ in new], self._vocab.encode([source for _, source in new])
        rows = token_log_probabilities(self._decoder, sources, outputs, FORCED_BATCH, self._device)
        for (output, source), (*of_tokens, of_end) in zip(new, rows, strict=True):
            of_words: list[float] = []
            for token, score in zip(output, of_tokens, strict=True):
                if of_words and token in self._lexicon.inside_words:
                    of_words[-1] += score
                else:
                    of_words.append(score)
            self._word_scores[output, source] = [*of_words, of_end]


def _contrast(candidate: Candidate, output: Hypothesis, other_source: str) -> Contrast:
    return Contrast(tuple(output.tokens), candidate.sentence.source, other_source)


def _keeps_old_words(candidate: Candidate) -> bool:
    """Tells whether it repeats a match's translation, or keeps what the memory says translates a removed word."""
    sentence = candidate.sentence
    if any(repeats_match(sentence.source, candidate.text, match) for match in sentence.near.matches):
        return True
    written = Counter(plain_words(candidate.text))
    for match in candidate.matches:
        known = Counter(plain_words(match.target))
        for removed in further_words(match.source, sentence.source):
            word = _translation_among(list(known), removed, sentence)
            if word and written[word] >= known[word]:
                return True
    return False


def _translation_among(words: list[str], removed: str, sentence: GuidedSentence) -> str | None:
    """Returns the word that translates a removed one, if the memory shows which. A name translates itself."""
    if removed in words:
        return removed
    stems = [word[:STEM] for word in words]
    with_removed = sentence.affinity([removed[:STEM]], stems)
    if with_removed.max(initial=0) < GO_TOGETHER:
        return None
    best = int(with_removed.argmax())
    [with_present] = sentence.affinity(stems_of(sentence.source), [stems[best]])
    return words[best] if with_removed[best] > with_present else None


def _unaccounted_words(candidate: Candidate) -> set[str]:
    """Returns the source's added words, but for those that the memory says one of the output's new words translates."""
    sentence, unaccounted = candidate.sentence, set()
    for match in candidate.matches:
        new_stems = [word[:STEM] for word in further_words(candidate.text, match.target)]
        for added in further_words(sentence.source, match.source):
            if sentence.affinity([added[:STEM]], new_stems).max(initial=0) < GO_TOGETHER:
                unaccounted.add(added)
    return unaccounted
