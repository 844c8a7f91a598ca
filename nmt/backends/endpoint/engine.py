"""The engine that translates by asking a language model.

A sentence gets up to three tries. If a reply is no translation, the next request says what was wrong with it. Every
reply is stored, so that a later run replays the same tries without the server, and pays for nothing twice.
"""

import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import NoReturn

from nmt.backends.endpoint.chat import Body, Chat
from nmt.backends.endpoint.prompt import messages
from nmt.backends.endpoint.reply_checks import (
    CUT_OFF,
    NOT_TAKEN,
    STILL_THINKING,
    Failed,
    Unusable,
    translation_in,
)
from nmt.backends.endpoint.settings import EndpointRecord
from nmt.backends.endpoint.store import Reply, ReplyStore
from nmt.backends.endpoint.workers import side_by_side
from nmt.base.files import checksum_of_text, read_lines
from nmt.base.languages import UNSPACED
from nmt.base.text import Languages, Pair, twin_key
from nmt.console.errors import NmtError
from nmt.models.config import damaged, verify
from nmt.search.settings import SearchOptions
from nmt.translation.engine import Cost, Engine, SentenceRequest
from nmt.translation.memory.cache import cached_memory
from nmt.translation.memory.index import Memory
from nmt.translation.outputs import Result, Translation

TRIES = 3
LEAST_TOKENS = 100  # that any reply may have
TOKENS_TO_THINK = 8192  # added to that for a model that turns out to reason
_WORD = re.compile(rf"^|[^\W{UNSPACED}]{{1,20}}|\S")


class AnyText:
    """Stands in for the model's vocabulary, which is unknown. It spells everything, and no word is a single token."""

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        return [[0] * len(_WORD.findall(line)) for line in lines]

    def unspellable(self, text: str, target: bool = False) -> str:
        return ""


@dataclass
class _Exchange:
    """Holds the tries at one question."""

    question: SentenceRequest
    examples: list[Pair]
    replies: dict[str, Reply] = field(default_factory=dict)  # by the checksum of each request, in order
    faults: list[Unusable] = field(default_factory=list)  # of those replies
    text: str = ""

    @property
    def is_over(self) -> bool:
        return bool(self.text) or len(self.faults) == TRIES

    @property
    def is_worth_repeating(self) -> bool:
        """Tells whether it gave no translation, and the server, not the model's answers alone, is to blame."""
        return not self.text and any(isinstance(fault, Failed) for fault in self.faults)


class EndpointEngine(Engine):
    """Translates with a language model. No option of search reaches the server, so none makes it ask again.

    Each question is first replayed from the stored replies. The server is asked only where those run out, or where
    they give no translation and one of them had failed.
    """

    name = "endpoint"
    vocab = AnyText()

    def __init__(self, folder: Path, record: EndpointRecord, direction: Languages) -> None:
        self._folder, self._record, self._settings = folder, record, record.settings
        self.languages, self._chat = direction, Chat(record.settings)
        self._store = ReplyStore(record.settings.identity)
        self._failed_questions: dict[str, SentenceRequest] = {}  # by the first request of each

    @property
    def in_torch(self) -> NoReturn:
        raise NmtError(f"{self._folder} is a language model behind an endpoint, which gives no scores or attention.")

    def translate(self, requests: Sequence[SentenceRequest], options: SearchOptions) -> list[Result]:
        """Answers each question. It asks again without a memory's matches where the reply only copies one."""
        answers = self._answer(requests)
        copied = [index for index, answer in enumerate(answers) if _repeats_a_match(requests[index], answer)]
        again = self._answer([replace(requests[index], guide=None) for index in copied])
        for index, answer in zip(copied, again, strict=True):
            answers[index] = answer
        return answers

    def _answer(self, questions: Sequence[SentenceRequest]) -> list[Result]:
        """Replays the stored replies, asks the server for what is missing, and counts the cost."""
        exchanges = [self._replay(question, self._examples(question)) for question in questions]
        new = [index for index, exchange in enumerate(exchanges) if not exchange.is_over]
        failed = [index for index, exchange in enumerate(exchanges) if exchange.is_over and self._repeats(exchange)]
        self._ask_all(exchanges, new)
        try:
            self._ask_all(exchanges, failed)
        except NmtError as error:  # a run whose replies are all stored needs no server and no key
            warnings.warn(f"The replies that failed earlier could not be asked for again. {error}", stacklevel=1)
        for exchange in exchanges:
            if exchange.is_worth_repeating:
                self._failed_questions.setdefault(next(iter(exchange.replies)), exchange.question)
            if self.meter is not None:
                for request, reply in exchange.replies.items():
                    self.meter[request] = Cost(reply.tokens_in, reply.tokens_out, exchange.is_worth_repeating)
        return [
            Result([Translation(exchange.text, None, None)], [])
            if exchange.text
            else Result.failure(str(exchange.faults[-1]))
            for exchange in exchanges
        ]

    def _repeats(self, exchange: _Exchange) -> bool:
        """Tells whether a stored exchange goes to the server again.

        The translator tries a failed sentence once more with stricter checks, which often gives the same request.
        That is no new run, and is known by its question, which differs from the one that failed first.
        """
        first = self._failed_questions.get(next(iter(exchange.replies)), exchange.question)
        return exchange.is_worth_repeating and first == exchange.question

    def _ask_all(self, exchanges: list[_Exchange], chosen: Sequence[int]) -> None:
        """Finishes the chosen exchanges with the server, several at a time, and puts them back in the list."""
        received: set[str] = set()

        def ask(index: int, stop: Event) -> None:
            exchanges[index] = self._ask(exchanges[index], received, stop)

        side_by_side(ask, chosen, self._settings.parallel, self._chat.check_silence)

    def _replay(self, question: SentenceRequest, examples: list[Pair]) -> _Exchange:
        """Returns the exchange as far as the stored replies take it."""
        exchange = _Exchange(question, examples)
        while not exchange.is_over:
            request = _checksum(self._body(exchange))
            reply = self._store.get(request)
            if reply is None:
                break
            self._add_reply(exchange, request, reply)
        return exchange

    def _ask(self, replayed: _Exchange, received: set[str], stop: Event) -> _Exchange:
        """Goes through one question's tries with the server.

        A stored reply is used in place of a request, unless it is a failure from before the requests in `received`.
        """
        exchange = _Exchange(replayed.question, replayed.examples)
        with self._store.lock(_checksum(self._body(exchange))):
            stored = self._replay(replayed.question, replayed.examples)
            if stored.is_over and stored.replies != replayed.replies:  # another command has asked meanwhile
                return stored
            while not exchange.is_over:
                body = self._body(exchange)
                request = _checksum(body)
                reply = self._store.get(request)
                if reply is None or (request not in received and self._has_failed(reply, exchange.question)):
                    reply = self._chat.send(body, stop)
                    self._store.put(request, reply)
                    received.add(request)
                self._add_reply(exchange, request, reply)
        return exchange

    def _has_failed(self, reply: Reply, question: SentenceRequest) -> bool:
        """Tells whether the server gave no whole reply, so that the same request is worth sending again."""
        try:
            translation_in(reply, question, self.languages)
        except Unusable as fault:
            return isinstance(fault, Failed)
        return False

    def _add_reply(self, exchange: _Exchange, request: str, reply: Reply) -> None:
        """Adds a reply to an exchange, with its translation or its fault."""
        exchange.replies[request] = reply
        try:
            exchange.text = translation_in(reply, exchange.question, self.languages)
        except Unusable as fault:
            exchange.faults.append(fault)

    def _body(self, exchange: _Exchange) -> Body:
        """Returns the next request. A further try says what was wrong, as the same request would get the same reply."""
        settings, faults = self._settings, [fault.reason for fault in exchange.faults]
        body = {
            "model": settings.model,
            "messages": messages(settings.prompt, self.languages, exchange.question, exchange.examples, faults),
            "temperature": 0,
            "max_tokens": None
            if "max_completion_tokens" in settings.request
            else _token_limit(exchange.question, faults),
        }
        return {key: value for key, value in (body | settings.request).items() if value is not None}

    def _examples(self, question: SentenceRequest) -> list[Pair]:
        """Returns the pairs that the prompt shows: a memory's matches first, and then the folder's nearest examples.

        A source must not find its own pair, or a teacher would only copy its training set.
        """
        recalled = list(question.guide.examples) if question.guide else []
        if (wanted := self._settings.examples - len(recalled)) <= 0:
            return recalled
        own, found = twin_key(question.original), self._pairs.closest(question.original, wanted + 2)
        return recalled + [(match.source, match.target) for match in found if twin_key(match.source) != own][:wanted]

    @cached_property
    def _pairs(self) -> Memory:
        """The folder's examples, indexed so that those nearest to a source can be found."""
        path = self._folder / self._record.examples_file(self.languages)
        if path.name not in self._record.sha256:
            raise damaged(path)
        content = self._record.sha256[path.name]
        verify(self._folder, {path.name: content})
        rows = (line.partition("\t") for line in read_lines(path))
        return cached_memory(path, self.languages, content, lambda: ((source, target) for source, _, target in rows))


def _repeats_a_match(question: SentenceRequest, answer: Result) -> bool:
    guide = question.guide
    return guide is not None and any(guide.misled(question.text, found.text) for found in answer.translations)


def _checksum(body: Body) -> str:
    return checksum_of_text(json.dumps(body, sort_keys=True))


def _token_limit(question: SentenceRequest, faults: Sequence[str]) -> int | None:
    """Returns the most tokens that a reply may have, or None to leave that to the server."""
    room = LEAST_TOKENS + 2 * len(question.text.encode())
    room *= 2 ** faults.count(CUT_OFF)  # doubled for each reply that was cut off
    if STILL_THINKING not in faults:
        return room
    # vLLM refuses a limit that its context cannot hold. Without one, it allows all that is left of the context.
    return None if faults[-1] == NOT_TAKEN else room + TOKENS_TO_THINK
