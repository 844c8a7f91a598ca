"""Learns a subword vocabulary from the experiment's training text.

SentencePiece does the learning. With byte-pair encoding (BPE), the default, it starts from single characters and keeps
merging the most frequent pair of neighbouring tokens: `l o w` becomes `lo w` and then `low`. It stops when the
vocabulary has the size that was asked for.

This module decides what SentencePiece is given: which text, how much of each language, and which size.
"""

import io
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Annotated, Literal

import sentencepiece
from more_itertools import flatten, map_reduce
from pydantic import Field, PositiveInt

from nmt.base import params
from nmt.base.files import read_lines
from nmt.base.languages import UNSPACED_CHARACTER
from nmt.base.sets import CORPUS, training_text
from nmt.base.settings import OrAuto, Settings
from nmt.base.text import ParallelText
from nmt.console.errors import NmtError
from nmt.data.preparation.vocab import RESERVED, Vocabulary

EVENNESS = 0.3  # a language's share of the sample grows with this power of its size, as in XLM-R

# These decide how many subwords, or tokens of more than one character, `vocab_size: auto` gives.
BYTES_FOR_A_SUBWORD = 25  # a small corpus gets one subword for this much text, as rarer ones could not be learned
USUAL_SUBWORDS, MOST_SUBWORDS = 6000, 32_000
SUBWORDS_FOR_WORDS = 40  # where each line is one word, a model does best on little more than its letters


class TokenizeSettings(Settings):
    """The keys of `tokenize` in params.yaml."""

    vocab_size: Annotated[Annotated[int, Field(gt=0, le=1_000_000)] | Literal["auto"], OrAuto] = 4000
    type: Literal["bpe", "unigram", "char"] = "bpe"
    sample: PositiveInt = 500_000  # the most lines that it is learned from
    data: Annotated[list[str], Field(min_length=1)] | None = None  # the sets it is learned from

    def texts(self) -> list[ParallelText]:
        """Returns the training sets that the vocabulary is learned from.

        Unless `data` names them, they are the corpus and each entry of `data` that has another language. An entry in
        the corpus's own languages is left out, so that adding one to an experiment retrains no model.
        """
        if self.data:
            return list(map(training_text, self.data))
        corpus, *entries = map(training_text, [CORPUS, *params.section("data")])
        return [corpus, *(text for text in entries if not text.languages.among([corpus.languages]))]


@dataclass(frozen=True)
class TextSize:
    """The facts about the training text from which `vocab_size: auto` works out a size."""

    bytes_per_side: float
    single_words: bool  # whether it pairs words, as in pronunciation or inflection, and not sentences

    @classmethod
    def of(cls, texts: Sequence[ParallelText]) -> "TextSize":
        """Measures the training splits of these sets."""

        def pairs_words(text: ParallelText) -> bool:
            return any(_has_single_words(read_lines(path)) for path in text.paths("train"))

        total_bytes = sum(path.stat().st_size for text in texts for path in text.paths("train"))
        return cls(total_bytes / 2, single_words=all(map(pairs_words, texts)))

    def subwords(self) -> int:
        """Returns how many tokens of several characters suit this text. docs/settings.md states the rule."""
        if self.single_words:
            return SUBWORDS_FOR_WORDS
        for_large_text = max(USUAL_SUBWORDS, 2 * math.sqrt(self.bytes_per_side))
        for_small_text = self.bytes_per_side / BYTES_FOR_A_SUBWORD
        return round(min(for_small_text, for_large_text, MOST_SUBWORDS))


def _has_single_words(lines: Iterable[str]) -> bool:
    """Tells whether the lines average under 1.5 words. Four characters of a script without spaces count as a word."""
    counts = [max(len(line.split()), len(UNSPACED_CHARACTER.findall(line)) / 4) for line in lines]
    return sum(counts) < 1.5 * len(counts)


def learn_from_experiment(settings: TokenizeSettings, seed: int) -> Vocabulary:
    """Learns the vocabulary that `tokenize`, or a model's own `tokenize`, describes."""
    texts = settings.texts()
    training_files = [path for text in texts for path in text.paths("train")]
    files_by_language = map_reduce(training_files, lambda path: path.suffix)
    lines: Iterable[str]
    if len(files_by_language) == 2:  # the two languages of one pair have equally many lines already
        lines = (line for text in texts for pair in text.pairs("train") for line in pair)
    else:
        by_language = {language: flatten(map(read_lines, paths)) for language, paths in files_by_language.items()}
        lines = evened_out(by_language, settings.sample, seed)
    subwords = TextSize.of(texts).subwords() if settings.vocab_size == "auto" else 0
    return learn_vocabulary(lines, settings, seed, subwords)


def learn_vocabulary(lines: Iterable[str], settings: TokenizeSettings, seed: int, subwords: int = 0) -> Vocabulary:
    """Learns a vocabulary from a seeded sample of `lines`.

    With `vocab_size: auto`, it has a token for each character of the sample, and `subwords` longer ones. A small corpus
    may give fewer tokens than were asked for.
    """
    sample, _ = _sample_lines(lines, settings.sample, random.Random(seed))
    characters = {" "}.union(*sample)
    smallest = RESERVED + len(characters)
    size = smallest + subwords if settings.vocab_size == "auto" else settings.vocab_size
    if size < smallest:
        raise NmtError(
            f"tokenize.vocab_size is {size}, but this corpus needs at least {smallest}: "
            f"{len(characters)} characters and {RESERVED} reserved tokens."
        )
    model = io.BytesIO()  # with no file names involved, none is recorded in the model
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample),
        model_writer=model,
        model_type=settings.type,
        vocab_size=size,
        hard_vocab_limit=False,  # a small corpus gives a smaller vocabulary, and not an error
        character_coverage=1.0,  # every character of the sample gets a token
        byte_fallback=True,  # any other character is spelled in bytes
        normalization_rule_name="identity",  # the text is normalised already
        max_sentence_length=2**22,  # bytes, so that no line is skipped
        pad_id=Vocabulary.special.pad,
        unk_id=Vocabulary.special.unknown,
        bos_id=Vocabulary.special.start,
        eos_id=Vocabulary.special.end,
        num_threads=1,
        minloglevel=2,
    )
    return Vocabulary(model.getvalue())


def evened_out(languages: Mapping[str, Iterable[str]], size: int, seed: int) -> list[str]:
    """Returns a sample of at most about `size` lines, in which small languages have more than their natural share.

    The lines of a small language are repeated, so that it gets subwords too. A language with a tenth of the lines of
    the largest one gets half as many lines as that one, as 0.1 ** EVENNESS is 0.5.
    """
    generator = random.Random(seed)
    samples, line_counts = zip(*(_sample_lines(lines, size, generator) for lines in languages.values()), strict=True)
    shares = [(count / max(line_counts)) ** EVENNESS for count in line_counts]
    lines_of_largest = min(max(line_counts), size / sum(shares))
    chosen: list[str] = []
    for sample, share in zip(samples, shares, strict=True):
        shuffled = generator.sample(sample, len(sample))
        chosen += islice(cycle(shuffled), max(1, int(lines_of_largest * share)))
    return chosen


def _sample_lines(lines: Iterable[str], size: int, generator: random.Random) -> tuple[list[str], int]:
    """Returns a uniform sample of `size` lines, and the number of all lines.

    It reads them once and keeps only the sample in memory (reservoir sampling).
    """
    sample: list[str] = []
    count = -1
    for count, line in enumerate(lines):
        if count < size:
            sample.append(line)
        elif (slot := generator.randrange(count + 1)) < size:
            sample[slot] = line
    return sample, count + 1
