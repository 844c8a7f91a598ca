"""The made-up language of nmt/data/corpus/toy.py, with one token for each word."""

from collections.abc import Iterable

from nmt.data.corpus import toy
from nmt.data.corpus.settings import CorpusSettings

SPECIAL_NAMES = ["PAD", "UNKNOWN", "START", "END"]  # in the order of their ids in our vocabularies


class ToyCorpus:
    """Holds the pairs `train` and `val`. Each sentence is a list of token ids, without any special token."""

    def __init__(self) -> None:
        corpus = toy.read(CorpusSettings(name="toy", source="en", target="de"), "corpus")
        train, val = (list(corpus[split][0].rows()) for split in ("train", "val"))
        self.words = SPECIAL_NAMES + sorted({word for pair in train for sentence in pair for word in sentence.split()})
        self.vocab_size = len(self.words)
        self.train = [(self.tokens(source), self.tokens(target)) for source, target in train]
        self.val = [(self.tokens(source), self.tokens(target)) for source, target in val]

    def tokens(self, sentence: str) -> list[int]:
        return [self.words.index(word) for word in sentence.split()]

    def text(self, tokens: Iterable[int]) -> str:
        return " ".join(self.words[token] for token in tokens)
