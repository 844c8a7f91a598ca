"""Answers LibreTranslate's two routes, `/languages` and `/translate`.

A text is composed twice. The first time, each line stands for itself, which only collects the lines for the queue. The
second time, each line gets its translation.
"""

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

from nmt.apps.serving.batching import Batcher
from nmt.apps.serving.languages import AUTO, ServedLanguages
from nmt.apps.serving.requests import TranslateRequest, check_key, check_local, read_fields
from nmt.apps.serving.text_and_html import Translate, Untranslatable, as_html, as_text
from nmt.apps.serving.turns import TurnTakingEngine
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.glossary import glossaries_for
from nmt.search.settings import SearchOptions
from nmt.translation.memory.reading import memories_for
from nmt.translation.outputs import Result
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import WEBLATE_PLACEHOLDER
from nmt.translation.translator import Translator

Compose = Callable[[str, Translate], str]  # writes a text's translation from those of its lines

# Weblate saves its settings only if this is answered, whatever languages the server has. The word is German too.
WEBLATE_PROBE = ["test"], "en", "de"


class Api:
    """The web application, `app`, with one translator for each direction."""

    def __init__(self, translators: Sequence[Translator], key: str = "", **options: Any) -> None:
        """Prepares a search for each translator. `options` are those of `Translator.search`."""
        self.served, self.batcher, self._key = (
            ServedLanguages([translator.languages for translator in translators]),
            Batcher(),
            key,
        )
        options["patterns"] = [*options.get("patterns", ()), WEBLATE_PLACEHOLDER]
        glossaries = glossaries_for(options.pop("glossary", None), self.served.directions)
        memories = memories_for(options.pop("memory", None), self.served.directions)
        self._translators = {}
        for translator, glossary, memory in zip(translators, glossaries, memories, strict=True):
            taking_turns = Translator(TurnTakingEngine(translator.engine, self.batcher.turns))
            settings = validate(SearchOptions, options | {"glossary": glossary, "memory": memory})
            self._translators[translator.languages] = taking_turns.assemble(settings)
        self._as_text = partial(as_text, protection=Protection(options["patterns"]))
        self.app = Starlette(
            routes=[Route("/languages", self.languages), Route("/translate", self.translate, methods=["POST"])],
            exception_handlers=dict.fromkeys([HTTPException, NmtError, ClientDisconnect, Exception], _error_response),
        )

    async def languages(self, request: Request) -> Response:
        """Answers `GET /languages`. It needs no key, as Weblate sends none."""
        if not self._key:
            check_local(request)
        return JSONResponse(self.served.listed())

    async def translate(self, request: Request) -> Response:
        """Answers `POST /translate`."""
        fields = await read_fields(request)
        if self._key:
            check_key(fields.get("api_key"), self._key)
        else:
            check_local(request)
        wanted = TranslateRequest.of(fields)
        if directions := self.served.fitting(wanted.source, wanted.target):
            return JSONResponse(await _while_connected(request, self._answer(wanted, directions)))
        if wanted.is_list and (wanted.texts, wanted.source, wanted.target) == WEBLATE_PROBE:
            return JSONResponse({"translatedText": wanted.texts})
        raise NmtError(f"{wanted.source} → {wanted.target} is not supported. This server translates {self.served}.")

    async def _answer(self, wanted: TranslateRequest, directions: Sequence[Languages]) -> dict[str, Any]:
        """Translates a request's texts, and returns the fields of the answer."""
        compose: Compose = as_html if wanted.html else self._as_text
        lines, direction = _lines_of(wanted.texts, compose), directions[0]
        answer: dict[str, list[Any]] = {}
        if wanted.source == AUTO:
            direction, detected = self.served.detect(lines, directions)
            answer["detectedLanguage"] = [detected for _ in wanted.texts]
        if wanted.alternatives:
            answer["alternatives"] = [[] for _ in wanted.texts]
        found = await self.batcher.translate(self._translators[direction], lines)
        answer["translatedText"] = _translated(wanted.texts, compose, found)
        return answer if wanted.is_list else {name: values[0] for name, values in answer.items()}


def _lines_of(texts: Sequence[str], compose: Compose) -> list[str]:
    """Returns the lines that the model must translate for these texts."""
    lines = []

    def collect(line: str) -> str:
        lines.append(line)
        return line

    for text in texts:
        with suppress(Untranslatable):  # it is raised again, and reported, when the text is put together
            compose(text, collect)
    return lines


def _translated(texts: Sequence[str], compose: Compose, found: Mapping[str, Result]) -> list[str]:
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
            subject = f"Text {number}" if len(texts) > 1 else "The text"
            errors.append(f"{subject} {fault}.")
    if errors:
        raise HTTPException(422, " ".join(errors))
    return outputs


async def _while_connected(request: Request, work: Coroutine[None, None, dict[str, Any]]) -> dict[str, Any]:
    """Awaits the work, but cancels it if the client hangs up, so that it keeps no others waiting."""
    answer, gone = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():  # it was not done
        raise ClientDisconnect
    return answer.result()


async def _error_response(_: Request, error: Exception) -> Response:
    """Turns an exception into LibreTranslate's form of an error, `{"error": "…"}`."""
    if isinstance(error, HTTPException):
        message = error.detail
        if error.status_code in (404, 405):
            message += ". This server has GET /languages and POST /translate."
        return JSONResponse({"error": message}, error.status_code, error.headers)
    if isinstance(error, NmtError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "The request failed. The server's log says why."}, 500)
