"""What a model knows of each direction that it translates in. It needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from nmt.base.languages import distance, nearest
from nmt.base.text import Languages
from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.data.preparation.vocab import Vocabulary
from nmt.models.config import LengthCounts, Measured


@dataclass(frozen=True)
class Frame:
    """The tokens around a sentence that tell a network its task: a tag, a prefix or language tokens."""

    before: list[int] = field(default_factory=list)  # the source
    after: list[int] = field(default_factory=list)  # the source's end token
    # What the decoder reads before it chooses anything, in the place of the vocabulary's start token.
    lead: list[int] = field(default_factory=list)

    def around(self, source: Sequence[int], end: int) -> list[int]:
        """From a source's tokens to the encoder's input, in training and ever after, on every engine."""
        return [*self.before, *source, end, *self.after]


@dataclass(frozen=True)
class Direction:
    languages: Languages
    frame: Frame = field(default_factory=Frame)
    length_counts: LengthCounts = field(default_factory=dict)
    measured: Measured = field(default_factory=Measured)

    def sources(self, vocab: Tokenizer) -> SourceText:
        """What the model can read: as training measured it, or else as its vocabulary shows."""
        return self.measured.sources or SourceText.from_vocabulary(vocab.pieces, self.languages.source)


def tagged(wanted: Sequence[Languages], vocab: Vocabulary, parent: Sequence[Direction] = ()) -> list[Direction]:
    """The directions of one of our own models: with several targets, each has a tag.

    What starts from a `parent` keeps its tags, even for one target, and its lengths. What was measured for the
    parent holds only for the same languages.
    """
    targets = sorted({each.target for each in wanted})
    inherited = {each.languages.target: each.frame.before for each in parent if each.frame.before}
    tags = _tags(targets, vocab, inherited) if inherited or targets[1:] else {}

    def lengths(languages: Languages) -> LengthCounts:
        own = {each.languages: each.length_counts for each in parent}
        return own.get(languages) or next(iter(own.values()), {})

    measured = {direction.languages: direction.measured for direction in parent}
    return [
        Direction(
            languages, Frame(tags.get(languages.target, [])), lengths(languages), measured.get(languages, Measured())
        )
        for languages in wanted
    ]


def _tags(targets: list[str], vocab: Vocabulary, inherited: Mapping[str, list[int]]) -> dict[str, list[int]]:
    """An inherited tag goes to the target whose name is nearest to its language's."""
    kept: dict[str, list[int]] = {}
    for language in sorted(inherited, key=lambda language: language not in targets):
        for heir in nearest({target: distance(language, target) for target in targets if target not in kept})[:1]:
            kept[heir] = inherited[language]
    free = (tag for tag in map(vocab.tag, count()) if tag not in inherited.values())
    return {target: kept.get(target) or next(free) for target in targets}
