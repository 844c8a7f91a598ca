"""Requests to the server: side by side, never twice, at the pace that it asks for, and with the one key."""

import json
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from importlib.util import find_spec
from itertools import count
from threading import Event
from typing import TYPE_CHECKING, Any

from nmt.base.files import checksum_of_text
from nmt.base.text import normalize
from nmt.console.errors import NmtError
from nmt.models.endpoint import EndpointSettings
from nmt.translation.engines.endpoint.store import Reply, ReplyStore

if TYPE_CHECKING:
    import openai

Body = dict[str, Any]

TRIES, TRIES_TO_CONNECT = 8, 3
FIRST_WAIT, LONGEST_WAIT = 0.25, 600.0  # seconds
HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_ABOUT_THE_TEXT = re.compile(r"content.?(?:filter|policy|management)|context.?(?:length|size|window)", re.IGNORECASE)


def require_client() -> None:
    if find_spec("openai") is None:
        raise NmtError("A model with an endpoint needs its client: pip install openai")


class Chat:
    def __init__(self, settings: EndpointSettings) -> None:
        self.settings, self._store = settings, ReplyStore(settings.identity)
        self._not_before = 0.0  # a wait that one request is told holds for all

    def ask(self, bodies: Sequence[Body]) -> list[tuple[str, Reply]]:
        """Each one's checksum and reply. If all are known, this needs no server and no key."""
        names = [checksum_of_text(json.dumps(body, sort_keys=True)) for body in bodies]
        known = {name: reply for name in set(names) if (reply := self._store.get(name))}
        if new := {name: body for name, body in zip(names, bodies, strict=True) if name not in known}:
            known |= self._fetch_all(new)
        return [(name, known[name]) for name in names]

    def _fetch_all(self, bodies: dict[str, Body]) -> dict[str, Reply]:
        """After an error or an interruption nothing more is sent, but what is under way is still kept."""
        client, stop, replies = self._client, Event(), {}

        def fetch(name: str) -> None:
            try:
                if reply := self._fetch(client, bodies[name], stop):
                    replies[name] = reply
                    if reply.ending != "rejected":  # which is free, and may be mended at the server
                        self._store.put(name, reply)
            except BaseException:
                stop.set()
                raise

        with ThreadPoolExecutor(self.settings.parallel) as pool:
            try:
                list(pool.map(fetch, bodies))
            finally:
                stop.set()
        return replies

    def _fetch(self, client: "openai.OpenAI", body: Body, stop: Event) -> Reply | None:
        import openai

        address = self.settings.endpoint
        for tried in count(1):
            while (wait := self._not_before - time.monotonic()) > 0 and not stop.wait(wait):
                pass
            if stop.is_set():
                break
            wait = FIRST_WAIT * 2**tried
            try:
                return self._read(client.post("/chat/completions", body=body, cast_to=bytes))
            except openai.APIConnectionError:
                if tried >= TRIES_TO_CONNECT:
                    raise NmtError(f"{address} does not answer. Is its server running?") from None
            except openai.APIStatusError as error:
                status, said = error.status_code, error.response.text
                if status == 413 or (status in (400, 422) and _ABOUT_THE_TEXT.search(said)):
                    return Reply("", "rejected", 0, 0)
                wait = _retry_after(error.response.headers.get("retry-after", "")) or wait
                passing = (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in said
                if not passing or tried >= TRIES or wait > LONGEST_WAIT:
                    raise self._failure(status, said, wait) from None
            self._not_before = max(self._not_before, time.monotonic() + wait)
        return None

    def _read(self, content: bytes) -> Reply:
        try:
            whole = json.loads(content)
            choice, usage = whole["choices"][0], whole.get("usage") or {}
            text = choice["message"].get("content") or ""
            if isinstance(text, list):  # in parts, of which some may be reasoning
                text = "".join(part["text"] for part in text if part["type"] == "text")
            refused = choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter"
            tokens = (usage.get(f"{side}_tokens") for side in ("prompt", "completion"))
            if self.settings.is_secret(key := self.settings.key()) and key in text:
                text = ""
            ending = "refusal" if refused else str(choice.get("finish_reason"))
            return Reply(text.strip(), ending, *(each if isinstance(each, int) else None for each in tokens))
        except (ValueError, LookupError, TypeError, AttributeError):
            said = self._quoted(content.decode(errors="replace"))
            raise NmtError(f"{self.settings.endpoint} does not answer in OpenAI's chat protocol: {said}") from None

    def _failure(self, status: int, said: str, wait: float) -> NmtError:
        address, variable = self.settings.endpoint, self.settings.key_variable
        if status in (401, 403):  # what it says may hold a part of the key
            fault = f"refuses the key in {variable}" if variable else "wants a key. Name its variable in key_variable"
            return NmtError(f"{address} {fault} (status {status}).")
        if wait > LONGEST_WAIT:
            return NmtError(f"{address} asks for a wait of {wait / 60:,.0f} minutes. The replies so far are kept.")
        advice = " Check `model`, and that `endpoint` ends as the server's manual says, often in /v1." * (status == 404)
        return NmtError(f"{address} answered with status {status}: {self._quoted(said)}.{advice}")

    def _quoted(self, said: str) -> str:
        """Without any word that has a piece of the key, however the server shortened or escaped it."""
        key, said = self.settings.key(), normalize(said[:2000])
        pieces = [key[start : start + 4] for start in range(max(len(key) - 3, 1)) if key]
        return re.sub(r"""[^\s"']+""", lambda word: "…" if any(p in word[0] for p in pieces) else word[0], said)[:300]

    @cached_property
    def _client(self) -> "openai.OpenAI":
        require_client()
        import openai

        key, variable = self.settings.key(), self.settings.key_variable
        if variable and not re.fullmatch(r"[ -~]+", key):
            fault = "holds characters that no key has" if key else "is not set"
            raise NmtError(f"The variable {variable}, which is to hold the key for {self.settings.endpoint}, {fault}.")

        def sign(request: Any) -> None:
            """The client would add whatever it finds in the OPENAI_ variables."""
            for name in set(request.headers).difference(HEADERS):
                del request.headers[name]
            if key:
                request.headers["authorization"] = f"Bearer {key}"

        # Neither a redirect, nor a proxy for this machine's own server, may take the text elsewhere.
        transport = openai.DefaultHttpxClient(
            event_hooks={"request": [sign]}, follow_redirects=False, trust_env=not self.settings.is_local
        )
        return openai.OpenAI(base_url=self.settings.endpoint, api_key="unused", max_retries=0, http_client=transport)


def _retry_after(header: str) -> float:
    """In seconds; 0 if it says nothing."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0.0
