"""Asking until a reply is a translation, or the tries are used up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from nmt.base.files import read_lines
from nmt.base.languages import UNSPACED
from nmt.base.text import Languages, Pair, twin_key
from nmt.console.errors import NmtError
from nmt.memory.cache import cached_memory
from nmt.memory.index import Memory
from nmt.models.config import damaged, verify
from nmt.models.endpoint import EndpointRecord
from nmt.search.settings import SearchOptions
from nmt.translation.engines.endpoint.chat import Body, Chat
from nmt.translation.engines.endpoint.prompt import messages
from nmt.translation.engines.endpoint.reading import CUT_OFF, STILL_THINKING, Unusable, translation_in
from nmt.translation.engines.interface import ENDPOINT, Answer, Meter, Question
from nmt.translation.outputs import Translation

TRIES = 3
LEAST_TOKENS, TOKENS_TO_THINK = 100, 8192
_WORD = re.compile(rf"^|[^\W{UNSPACED}]{{1,20}}|\S")


class AnyText:
    """In place of the model's vocabulary, which is unknown: it spells everything, and no word is a single token."""

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        return [[0] * len(_WORD.findall(line)) for line in lines]

    def unspellable(self, text: str, target: bool = False) -> str:
        return ""


@dataclass
class _Exchange:
    question: Question
    examples: list[Pair]
    faults: list[str] = field(default_factory=list)  # of the replies so far
    text: str = ""


class EndpointEngine:
    """No option of search reaches the server, so none makes it ask again."""

    name, hardware, copies_failures, vocab = ENDPOINT, "", False, AnyText()
    meter: Meter | None = None

    def __init__(self, folder: Path, record: EndpointRecord, direction: Languages) -> None:
        self._folder, self._record, self._settings = folder, record, record.settings
        self.languages, self._chat = direction, Chat(record.settings)

    @property
    def in_torch(self) -> NoReturn:
        raise NmtError(f"{self._folder} is a language model behind an endpoint, which gives no scores or attention.")

    def translate(self, questions: Sequence[Question], options: SearchOptions) -> list[Answer]:
        exchanges = [_Exchange(each, self._examples(each)) for each in questions]
        for _ in range(TRIES):
            waiting = [each for each in exchanges if not each.text]
            for each, (request, reply) in zip(waiting, self._chat.ask(list(map(self._body, waiting))), strict=True):
                if self.meter is not None:
                    self.meter[request] = reply.tokens_in, reply.tokens_out
                try:
                    each.text = translation_in(reply, each.question, self.languages)
                except Unusable as fault:
                    each.faults.append(str(fault))
        return [
            Answer([Translation(each.text, None, None)]) if each.text else Answer([], each.faults[-1])
            for each in exchanges
        ]

    def _body(self, exchange: _Exchange) -> Body:
        """A further try says what was wrong, as the same request would get the same reply."""
        settings, faults = self._settings, exchange.faults
        room = (LEAST_TOKENS + 2 * len(exchange.question.source.encode())) << faults.count(CUT_OFF)
        body = {
            "model": settings.model,
            "messages": messages(settings.prompt, self.languages, exchange.question, exchange.examples, faults),
            "temperature": 0,
            "max_tokens": None
            if "max_completion_tokens" in settings.request
            else room + TOKENS_TO_THINK * (STILL_THINKING in faults),
        }
        return {key: value for key, value in (body | settings.request).items() if value is not None}

    def _examples(self, question: Question) -> list[Pair]:
        """A memory's, then its own. A pair must not find itself, or a teacher would only copy its training set."""
        recalled = [(each.source, each.target) for each in question.recalled.matches] if question.recalled else []
        if (wanted := self._settings.examples - len(recalled)) <= 0:
            return recalled
        own, found = twin_key(question.text), self._pairs.closest(question.text, wanted + 2)
        return recalled + [(each.source, each.target) for each in found if twin_key(each.source) != own][:wanted]

    @cached_property
    def _pairs(self) -> Memory:
        path = self._folder / self._record.examples_file(self.languages)
        if path.name not in self._record.sha256:
            raise damaged(path)
        verify(self._folder, {path.name: (content := self._record.sha256[path.name])})
        rows = (line.partition("\t") for line in read_lines(path))
        return cached_memory(path, self.languages, content, lambda: ((source, target) for source, _, target in rows))
