"""What a client asks for, and whether it may."""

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
MOST_TEXTS, LONGEST_TEXT, MOST_CHARACTERS = 500, 20_000, 50_000


@dataclass(frozen=True)
class Order:
    texts: list[str]
    listed: bool  # whether `q` is a list
    source: str
    target: str
    html: bool
    alternatives: bool

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        for name in ("q", "source", "target"):
            if not fields.get(name):
                raise NmtError(f"Invalid request: missing {name} parameter")
        q, source, target = fields["q"], fields["source"], fields["target"]
        texts = q if isinstance(q, list) else [q]
        if not all(isinstance(each, str) for each in [*texts, source, target]):
            raise NmtError("Invalid request: q must be a text or a list of texts, and each language a code")
        if not all(re.fullmatch(r"[\w@.-]{1,40}", each) for each in (source, target)):
            raise NmtError("Invalid request: source and target must be language codes")
        if (form := fields.get("format") or "text") not in ("text", "html"):
            raise NmtError("Invalid request: format must be text or html")
        for size, limit, unit in (
            (len(texts), MOST_TEXTS, "texts"),
            (max(map(len, texts)), LONGEST_TEXT, "characters in one text"),
            (sum(map(len, texts)), MOST_CHARACTERS, "characters"),
        ):
            if size > limit:
                raise NmtError(f"Invalid request: it has {size:,} {unit}, and the limit is {limit:,}")
        if re.search("[\ud800-\udfff]", "".join(texts)):
            raise NmtError("Invalid request: q is not valid Unicode; send it as UTF-8")
        alternatives = fields.get("alternatives") not in (None, "", 0, "0")
        return cls(texts, isinstance(q, list), source, target, form == "html", alternatives)


async def read_fields(request: Request) -> dict[str, Any]:
    """Of JSON or a form, over those of the address. A form's field that is repeated is a list."""
    body, kind = await _read_body(request), request.headers.get("content-type", "").lower()
    fields = _grouped(_form(request.scope["query_string"]))
    if "json" in kind.partition(";")[0]:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(body), dict):
                return fields | found
        raise NmtError("Invalid JSON format")
    if not kind.startswith("multipart/"):
        return fields | _grouped(_form(body))

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return fields | _grouped((await Request(request.scope, replay).form(max_files=0)).multi_items())


async def _read_body(request: Request) -> bytes:
    body, chunks = bytearray(), request.stream()
    size = int(request.headers.get("content-length", 0))
    while max(size, len(body)) <= MOST_BYTES:
        if not (chunk := await anext(chunks, b"")):
            return bytes(body)
        body += chunk
    with suppress(TimeoutError):  # a client that is still sending would see a broken connection, and not the reason
        async with asyncio.timeout(1):
            while await anext(chunks, b""):
                pass
    raise HTTPException(413, f"Invalid request: the limit is {MOST_BYTES:,} bytes")


def _form(encoded: bytes) -> list[tuple[str, str]]:
    """Starlette would read the UTF-8 of `curl -d` as Latin-1, and replace bad bytes without a word."""
    return parse_qsl(encoded.decode(errors="surrogateescape"), keep_blank_values=True, errors="surrogateescape")


def _grouped(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return dict(map_reduce(fields, lambda each: each[0], lambda each: each[1], lambda own: own if own[1:] else own[0]))


def check_key(given: object, key: str) -> None:
    if not given:
        raise HTTPException(403, "This server needs a key, as the parameter api_key.")
    if not hmac.compare_digest(*(str(each).encode(errors="surrogatepass") for each in (given, key))):
        raise HTTPException(403, "Invalid API key")


def check_local(request: Request) -> None:
    """Any web page can have a browser post a form to this machine, or point its own name at it and read the answer."""
    host = re.sub(r":\d*$", "", request.headers.get("host", "localhost")).strip("[]").lower()
    if "origin" in request.headers or not (host == "localhost" or is_loopback(host)):
        raise HTTPException(
            403, f"Without a key, this server answers no web page, and only as localhost. Set {KEY_VARIABLE}."
        )


def is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(address).is_loopback
    return False
