"""Defines the interface of an engine, which is whatever turns prepared sentences into their translations.

There are three: our own search in torch, CTranslate2, and a language model behind an endpoint. The first two have
the model's vocabulary, and share search_engine.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from nmt.base.carry_over import CarryOverCounts
from nmt.base.text import Languages, Pair
from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.tokenizer import Speller
from nmt.search.request import Request
from nmt.search.settings import SearchOptions
from nmt.translation.outputs import Attention, PairScore, Result

if TYPE_CHECKING:
    from nmt.models.interface import Network


@dataclass(frozen=True, kw_only=True)
class SentenceRequest(Request):
    """Asks an engine to translate one sentence. It is a search's `Request` that still has its text."""

    text: str  # as the model is to see it
    original: str  # as the user wrote it, before protection put in any stand-ins
    terms: Sequence[Pair] = ()  # the glossary's terms that it has, with their translations
    tokens: Sequence[int] = ()  # an engine that has a vocabulary fills them in


class Cost(NamedTuple):
    """Holds what one request to a language model took."""

    tokens_in: int | None  # if the server says
    tokens_out: int | None
    will_be_repeated: bool  # whether its sentence got no translation, and so goes to the server again in the next run


Meter = dict[str, Cost]  # by the checksum of each request


class Inspectable(Protocol):
    """A model in torch, which can do more than translate: it scores given pairs and shows its attention."""

    networks: list["Network"]

    def score(self, sources: Sequence[str], targets: Sequence[str], batch_size: int) -> list[PairScore]: ...

    def attention(self, source: str, target: str) -> Attention | None: ...


class Engine(ABC):
    """Translates sentences, and says what is known of its model. The defaults suit a model of which nothing is."""

    name = ""
    hardware = ""  # that a time was measured on
    languages: Languages
    vocab: Speller
    training_sources: SourceText | None = None  # describes them, and so what the model can read
    carry_over_counts: CarryOverCounts = {}  # noqa: RUF012 (never changed) - which signs, digits and names it keeps
    forces_constraints = False  # whether it makes the model meet a request's constraints, or only checks them
    copies_failures = False  # whether a sentence that it cannot keep intact is copied; otherwise its line stays empty
    may_share_cores = True  # whether it may put all cores on one batch, at the cost of a score's last digits
    meter: Meter | None = None  # if given one, an engine that is paid for fills it

    @abstractmethod
    def translate(self, requests: Sequence[SentenceRequest], options: SearchOptions) -> list[Result]:
        """Returns a result for each request. Its constraints accept every translation, which still has stand-ins."""

    @property
    def in_torch(self) -> Inspectable:
        """Returns the same models in torch, for scores and attention."""
        raise NotImplementedError

    def count_target_tokens(self, translation: str) -> int:
        """Returns the length of a translation, in the tokens that its log-probability is a sum over."""
        return len(self.vocab.encode([translation])[0])


class EngineWrapper(Engine):
    """Stands for another engine and knows all that it knows. A subclass changes how it translates."""

    def __init__(self, inner: Engine) -> None:
        self.inner = inner
        self.name, self.hardware, self.languages, self.vocab = inner.name, inner.hardware, inner.languages, inner.vocab
        self.training_sources, self.carry_over_counts = inner.training_sources, inner.carry_over_counts
        self.forces_constraints, self.copies_failures = inner.forces_constraints, inner.copies_failures

    @property
    def in_torch(self) -> Inspectable:
        return self.inner.in_torch

    def count_target_tokens(self, translation: str) -> int:
        return self.inner.count_target_tokens(translation)
