"""What a model knows of each direction that it translates in, such as English to German. It needs no torch.

A model with several target languages is told which one to write by a *tag*, a few tokens before the source.
"""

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

    before: list[int] = field(default_factory=list)  # these come before the source
    after: list[int] = field(default_factory=list)  # and these after the source's end token
    # What the decoder reads before it chooses anything, in the place of the vocabulary's start token.
    lead: list[int] = field(default_factory=list)

    def around(self, source: Sequence[int], end: int) -> list[int]:
        """Returns the encoder's input for a source's tokens. Training and every engine build it here."""
        return [*self.before, *source, end, *self.after]


@dataclass(frozen=True)
class Direction:
    """One pair of languages that a model translates, with its frame and with what training found out about it."""

    languages: Languages
    frame: Frame = field(default_factory=Frame)
    length_counts: LengthCounts = field(default_factory=dict)
    measured: Measured = field(default_factory=Measured)

    def sources(self, vocab: Tokenizer) -> SourceText:
        """Returns what the model can read: as training measured it, or else as its vocabulary shows."""
        return self.measured.sources or SourceText.from_vocabulary(vocab.pieces, self.languages.source)


def tagged(wanted: Sequence[Languages], vocab: Vocabulary, parent: Sequence[Direction] = ()) -> list[Direction]:
    """Returns the directions of one of our own models. If it has several target languages, each gets a tag.

    A model that starts from a `parent` keeps the parent's tags, even for a single target, and its length counts.
    What was measured for the parent is kept only for the same languages.
    """
    targets = sorted({languages.target for languages in wanted})
    inherited = {old.languages.target: old.frame.before for old in parent if old.frame.before}
    tags = _assign_tags(targets, vocab, inherited) if inherited or len(targets) > 1 else {}
    lengths = {old.languages: old.length_counts for old in parent}
    fallback_lengths = parent[0].length_counts if parent else {}
    measured = {old.languages: old.measured for old in parent}
    return [
        Direction(
            languages,
            Frame(tags.get(languages.target, [])),
            lengths.get(languages) or fallback_lengths,
            measured.get(languages, Measured()),
        )
        for languages in wanted
    ]


def _assign_tags(targets: list[str], vocab: Vocabulary, inherited: Mapping[str, list[int]]) -> dict[str, list[int]]:
    """Returns a tag for each target. An inherited tag goes to the target whose name is nearest to its language's."""
    kept: dict[str, list[int]] = {}
    for language in sorted(inherited, key=lambda language: language not in targets):  # exact matches choose first
        closest = nearest({target: distance(language, target) for target in targets if target not in kept})
        if closest:
            kept[closest[0]] = inherited[language]
    unused_tags = (tag for tag in map(vocab.tag, count()) if tag not in inherited.values())
    return {target: kept.get(target) or next(unused_tags) for target in targets}
