"""LibreTranslate's `/languages` and `/translate`."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from nmt.apps.serving.batching import Batcher, Found
from nmt.apps.serving.formats import Translate, Untranslatable, as_html, as_text
from nmt.apps.serving.languages import AUTO, Offer
from nmt.apps.serving.requests import Order, check_key, check_local, read_fields
from nmt.apps.serving.turns import taking_turns
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.glossary import glossaries_for
from nmt.translation.memory.reading import memories_for
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import WEBLATE_PLACEHOLDER
from nmt.translation.translator import Translator

Compose = Callable[[str, Translate], str]

# Weblate saves its settings only if this is answered, whatever languages the server has. The word is German too.
WEBLATE_PROBE = ["test"], "en", "de"


class Api:
    def __init__(self, translators: Sequence[Translator], key: str = "", **options: Any) -> None:
        """There is a translator for each direction. `options` are those of `Translator.search`."""
        self.offer, self.batcher, self._key = Offer([each.languages for each in translators]), Batcher(), key
        options["patterns"] = [*options.get("patterns", ()), WEBLATE_PLACEHOLDER]
        glossaries = glossaries_for(options.pop("glossary", None), self.offer.directions)
        memories = memories_for(options.pop("memory", None), self.offer.directions)
        self._searchers = {
            each.languages: taking_turns(each, self.batcher.turns).searcher(**options, glossary=glossary, memory=memory)
            for each, glossary, memory in zip(translators, glossaries, memories, strict=True)
        }
        self._as_text = partial(as_text, protection=Protection(options["patterns"]))
        self.app = Starlette(
            routes=[Route("/languages", self.languages), Route("/translate", self.translate, methods=["POST"])],
            exception_handlers=dict.fromkeys([HTTPException, NmtError, ClientDisconnect, Exception], _error),
        )

    async def languages(self, request: Request) -> Response:
        """It needs no key, as Weblate sends none."""
        if not self._key:
            check_local(request)
        return JSONResponse(self.offer.listed())

    async def translate(self, request: Request) -> Response:
        fields = await read_fields(request)
        if self._key:
            check_key(fields.get("api_key"), self._key)
        else:
            check_local(request)
        order = Order.of(fields)
        if directions := self.offer.fitting(order.source, order.target):
            return JSONResponse(await _while_connected(request, self._answer(order, directions)))
        if order.listed and (order.texts, order.source, order.target) == WEBLATE_PROBE:
            return JSONResponse({"translatedText": order.texts})
        raise NmtError(f"{order.source} → {order.target} is not supported. This server translates {self.offer}.")

    async def _answer(self, order: Order, directions: Sequence[Languages]) -> dict[str, Any]:
        compose: Compose = as_html if order.html else self._as_text
        lines, direction = _lines_of(order.texts, compose), directions[0]
        answer: dict[str, list[Any]] = {}
        if order.source == AUTO:
            direction, detected = self.offer.detect(lines, directions)
            answer["detectedLanguage"] = [detected] * len(order.texts)
        if order.alternatives:
            answer["alternatives"] = [[]] * len(order.texts)
        found = await self.batcher.translate(self._searchers[direction], lines)
        answer["translatedText"] = _translated(order.texts, compose, found)
        return answer if order.listed else {name: values[0] for name, values in answer.items()}


def _lines_of(texts: Sequence[str], compose: Compose) -> list[str]:
    lines = []

    def note(line: str) -> str:
        lines.append(line)
        return line

    for text in texts:
        with suppress(Untranslatable):  # it comes again when the text is put together
            compose(text, note)
    return lines


def _translated(texts: Sequence[str], compose: Compose, found: Mapping[str, Found]) -> list[str]:
    """Returns each text's translation, or fails as a whole.

    The protocol cannot mark one text of a list as failed. Clients would store whatever stood in its place.
    """

    def best(line: str) -> str:
        translations, notes = found[line]
        if faults := [note.cause for note in notes if note.kind not in ("long", "number")]:
            raise Untranslatable(faults[0])
        if line.strip() and not translations[0].text.strip():
            raise Untranslatable("got an empty translation")
        return translations[0].text

    outputs, errors = [], []
    for number, text in enumerate(texts, 1):
        try:
            outputs.append(compose(text, best))
        except Untranslatable as fault:
            errors.append(f"{f'Text {number}' if texts[1:] else 'The text'} {fault}.")
    if errors:
        raise HTTPException(422, " ".join(errors))
    return outputs


async def _while_connected(request: Request, work: Coroutine[None, None, dict[str, Any]]) -> dict[str, Any]:
    """A client that has given up must not keep the others waiting."""
    answer, gone = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():
        raise ClientDisconnect
    return answer.result()


async def _error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        hint = ". This server has GET /languages and POST /translate." * (error.status_code in (404, 405))
        return JSONResponse({"error": error.detail + hint}, error.status_code, error.headers)
    if isinstance(error, NmtError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "The request failed. The server's log says why."}, 500)
