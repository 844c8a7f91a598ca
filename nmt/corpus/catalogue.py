"""The corpora that `corpus.name` can choose."""

from collections.abc import Callable, Iterable, Mapping

from nmt.base.text import Pair
from nmt.corpus import homeassistant, multi30k, opus, own, toy
from nmt.corpus.settings import CorpusSettings

CORPORA: dict[str, Callable[[CorpusSettings], Mapping[str, Iterable[Pair]]]] = {
    "homeassistant": homeassistant.read,
    "multi30k": multi30k.read,
    "multi30k-tok": multi30k.read,
    "opus": opus.read,
    "own": own.read,
    "toy": toy.read,
}
