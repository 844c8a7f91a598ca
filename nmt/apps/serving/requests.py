"""Reads a client's request, and checks that it is well formed and that the client may make it."""

import asyncio
import hmac
import ipaddress
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import parse_qsl

from more_itertools import map_reduce
from starlette.exceptions import HTTPException
from starlette.requests import Request

from nmt.console.errors import NmtError

KEY_VARIABLE = "NMT_API_KEY"
MOST_BYTES = 1_000_000
MOST_TEXTS, LONGEST_TEXT, MOST_CHARACTERS = 500, 20_000, 50_000  # of one request

_LANGUAGE_CODE = re.compile(r"[\w@.-]{1,40}")  # `de`, `pt-BR` or `sr@latin`
_SURROGATE = re.compile("[\ud800-\udfff]")  # what a byte that is no UTF-8 is decoded to
_PORT = re.compile(r":\d*$")  # the end of `localhost:5000`


@dataclass(frozen=True)
class TranslateRequest:
    """The checked fields of a request to `/translate`."""

    texts: list[str]  # the field `q`
    is_list: bool  # whether `q` was a list, so that the answer must be one too
    source: str
    target: str
    html: bool
    alternatives: bool  # whether the client expects this field in the answer

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        """Checks the fields that a client sent, and raises an error that names the first fault."""
        for name in ("q", "source", "target"):
            if not fields.get(name):
                raise NmtError(f"Invalid request: missing {name} parameter")
        q, source, target = fields["q"], fields["source"], fields["target"]
        texts = q if isinstance(q, list) else [q]
        if not all(isinstance(value, str) for value in [*texts, source, target]):
            raise NmtError("Invalid request: q must be a text or a list of texts, and each language a code")
        if not (_LANGUAGE_CODE.fullmatch(source) and _LANGUAGE_CODE.fullmatch(target)):
            raise NmtError("Invalid request: source and target must be language codes")
        text_format = fields.get("format") or "text"
        if text_format not in ("text", "html"):
            raise NmtError("Invalid request: format must be text or html")
        for size, limit, unit in (
            (len(texts), MOST_TEXTS, "texts"),
            (max(map(len, texts)), LONGEST_TEXT, "characters in one text"),
            (sum(map(len, texts)), MOST_CHARACTERS, "characters"),
        ):
            if size > limit:
                raise NmtError(f"Invalid request: it has {size:,} {unit}, and the limit is {limit:,}")
        if _SURROGATE.search("".join(texts)):
            raise NmtError("Invalid request: q is not valid Unicode; send it as UTF-8")
        alternatives = fields.get("alternatives") not in (None, "", 0, "0")
        return cls(texts, isinstance(q, list), source, target, text_format == "html", alternatives)


async def read_fields(request: Request) -> dict[str, Any]:
    """Returns the fields of the URL's query and of the body, which is JSON or a form. The body's win."""
    body, kind = await _read_body(request), request.headers.get("content-type", "").lower()
    fields = _grouped(_parse_form(request.scope["query_string"]))
    if "json" in kind.partition(";")[0]:
        with suppress(ValueError, RecursionError):
            found = json.loads(body)
            if isinstance(found, dict):
                return fields | found
        raise NmtError("Invalid JSON format")
    if not kind.startswith("multipart/"):
        return fields | _grouped(_parse_form(body))

    # Starlette parses a multipart form, but the body has been read already, so it is given that again.
    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return fields | _grouped((await Request(request.scope, replay).form(max_files=0)).multi_items())


async def _read_body(request: Request) -> bytes:
    """Returns the request's body, or raises the error 413 as soon as it proves too large."""
    body, chunks = bytearray(), request.stream()
    size = int(request.headers.get("content-length", 0))
    while max(size, len(body)) <= MOST_BYTES:
        chunk = await anext(chunks, b"")
        if not chunk:
            return bytes(body)
        body += chunk
    # Read on for a moment, or a client that is still sending would see a broken connection and not the reason.
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            while await anext(chunks, b""):
                pass
    raise HTTPException(413, f"Invalid request: the limit is {MOST_BYTES:,} bytes")


def _parse_form(encoded: bytes) -> list[tuple[str, str]]:
    """Parses URL-encoded fields. Starlette would read the UTF-8 of `curl -d` as Latin-1, and hide bad bytes."""
    return parse_qsl(encoded.decode(errors="surrogateescape"), keep_blank_values=True, errors="surrogateescape")


def _grouped(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Returns the fields by name. One that is repeated becomes a list."""
    by_name = map_reduce(fields, keyfunc=lambda field: field[0], valuefunc=lambda field: field[1])
    return {name: values if len(values) > 1 else values[0] for name, values in by_name.items()}


def check_key(given: object, key: str) -> None:
    """Raises the error 403 unless the client gave the server's key. The comparison takes constant time."""
    if not given:
        raise HTTPException(403, "This server needs a key, as the parameter api_key.")
    if not hmac.compare_digest(*(str(text).encode(errors="surrogatepass") for text in (given, key))):
        raise HTTPException(403, "Invalid API key")


def check_local(request: Request) -> None:
    """Raises the error 403 unless the request comes from a program that asked for this machine by its own name.

    It guards a server that has no key. Any web page can have a browser post a form to this machine, which sets
    `Origin`, or can point its own name at this machine and read the answer, which shows in `Host`.
    """
    host = _PORT.sub("", request.headers.get("host", "localhost")).strip("[]").lower()
    if "origin" in request.headers or not (host == "localhost" or is_loopback(host)):
        raise HTTPException(
            403, f"Without a key, this server answers no web page, and only as localhost. Set {KEY_VARIABLE}."
        )


def is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(address).is_loopback
    return False
