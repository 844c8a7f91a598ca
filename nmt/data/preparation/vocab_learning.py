"""Learning a vocabulary from the experiment's training text, at a size that the text decides unless one is given."""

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

# The number of tokens of more than one character, for `vocab_size: auto`.
BYTES_FOR_A_SUBWORD = 25  # in a small corpus: a rarer token could not be learned
USUAL_SUBWORDS, MOST_SUBWORDS = 6000, 32_000
SUBWORDS_FOR_WORDS = 40  # where each line is one word, a model does best on little more than its letters


class TokenizeSettings(Settings):
    vocab_size: Annotated[Annotated[int, Field(gt=0, le=1_000_000)] | Literal["auto"], OrAuto] = 4000
    type: Literal["bpe", "unigram", "char"] = "bpe"
    sample: PositiveInt = 500_000
    data: Annotated[list[str], Field(min_length=1)] | None = None  # the sets it is learned from

    def texts(self) -> list[ParallelText]:
        """Unless `data` names them: the corpus, and each entry of `data` that has another language.

        The other entries can then be added to an experiment without retraining any model.
        """
        if self.data:
            return list(map(training_text, self.data))
        corpus, *entries = map(training_text, [CORPUS, *params.section("data")])
        return [corpus, *(text for text in entries if not text.languages.among([corpus.languages]))]


@dataclass(frozen=True)
class TextSize:
    """What the size of a vocabulary follows from."""

    bytes_per_side: float
    single_words: bool  # whether it pairs words, as in pronunciation or inflection, and not sentences

    @classmethod
    def of(cls, texts: Sequence[ParallelText]) -> "TextSize":
        sides = [path for text in texts for path in text.paths("train")]
        words = all(any(_has_single_words(read_lines(path)) for path in text.paths("train")) for text in texts)
        return cls(sum(path.stat().st_size for path in sides) / 2, words)

    def subwords(self) -> int:
        """How many tokens of several characters suit this text. docs/settings.md prints the rule."""
        if self.single_words:
            return SUBWORDS_FOR_WORDS
        for_large_text = max(USUAL_SUBWORDS, 2 * math.sqrt(self.bytes_per_side))
        return round(min(self.bytes_per_side / BYTES_FOR_A_SUBWORD, for_large_text, MOST_SUBWORDS))


def _has_single_words(lines: Iterable[str]) -> bool:
    """Whether there are under 1.5 words to a line. Four characters of a script without spaces count as a word."""
    counts = [max(len(line.split()), len(UNSPACED_CHARACTER.findall(line)) / 4) for line in lines]
    return sum(counts) < 1.5 * len(counts)


def learn_from_experiment(settings: TokenizeSettings, seed: int) -> Vocabulary:
    """Learn the vocabulary that `tokenize`, or a model's own `tokenize`, describes."""
    texts = settings.texts()
    files = map_reduce((path for text in texts for path in text.paths("train")), lambda path: path.suffix)
    lines: Iterable[str]
    if len(files) == 2:  # the two languages of one pair are even as they are
        lines = (line for text in texts for pair in text.pairs("train") for line in pair)
    else:
        by_language = {language: flatten(map(read_lines, paths)) for language, paths in files.items()}
        lines = evened_out(by_language, settings.sample, seed)
    subwords = TextSize.of(texts).subwords() if settings.vocab_size == "auto" else 0
    return learn_vocabulary(lines, settings, seed, subwords)


def learn_vocabulary(lines: Iterable[str], settings: TokenizeSettings, seed: int, subwords: int = 0) -> Vocabulary:
    """Learn a vocabulary from a seeded sample of `lines`. A small corpus may give fewer tokens than asked for.

    With `vocab_size: auto`, it has the sample's characters and as many `subwords`.
    """
    sample, _ = _reservoir(lines, settings.sample, random.Random(seed))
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
        hard_vocab_limit=False,
        character_coverage=1.0,
        byte_fallback=True,
        normalization_rule_name="identity",
        max_sentence_length=1 << 22,
        pad_id=Vocabulary.special.pad,
        unk_id=Vocabulary.special.unknown,
        bos_id=Vocabulary.special.start,
        eos_id=Vocabulary.special.end,
        num_threads=1,
        minloglevel=2,
    )
    return Vocabulary(model.getvalue())


def evened_out(languages: Mapping[str, Iterable[str]], size: int, seed: int) -> list[str]:
    """About `size` lines at most, among which those of a small language are repeated, so that it gets words too."""
    generator = random.Random(seed)
    drawn = [_reservoir(lines, size, generator) for lines in languages.values()]
    largest = max(count for _, count in drawn)
    shares = [(count / largest) ** EVENNESS for _, count in drawn]
    most = min(largest, size / sum(shares))
    return [
        line
        for (sample, _), share in zip(drawn, shares, strict=True)
        for line in islice(cycle(generator.sample(sample, len(sample))), max(1, int(most * share)))
    ]


def _reservoir(lines: Iterable[str], size: int, generator: random.Random) -> tuple[list[str], int]:
    """A uniform sample of `size` lines, in one pass, and the number of all."""
    sample: list[str] = []
    count = -1
    for count, line in enumerate(lines):
        if count < size:
            sample.append(line)
        elif (slot := generator.randrange(count + 1)) < size:
            sample[slot] = line
    return sample, count + 1
