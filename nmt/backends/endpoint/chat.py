"""Sends one request to the server, with the one key, and reads its reply. Several threads may do so at once."""

import json
import re
import threading
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nmt.backends.endpoint.refusals import SPENT_QUOTA, Refusal
from nmt.backends.endpoint.settings import EndpointSettings, require_client
from nmt.backends.endpoint.store import REFUSAL, REJECTED, SERVER_ERROR, Reply
from nmt.backends.endpoint.workers import Stopped
from nmt.console.errors import NmtError
from nmt.console.progress import say

if TYPE_CHECKING:
    import openai

Body = dict[str, Any]

TRIES, TRIES_TO_CONNECT = 8, 2
SECONDS_TO_CONNECT, SECONDS_BEFORE_NOTE, PAUSE_AFTER_ERROR = 5.0, 15.0, 0.5
MOST_UNEXPLAINED = 24  # refused requests, beyond those under way, after which a server that took none is given up
HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")


class Chat:
    """Talks to one server. OpenAI's client does the retrying, and the hooks at the end of this class steer it."""

    def __init__(self, settings: EndpointSettings) -> None:
        self.settings = settings
        self._thread = threading.local()  # `stop` and `failed_connections` of the request that a thread sends
        self._making_client = threading.Lock()
        self._heard_at = 0.0  # when the server last sent anything; 0 if it never has
        self._not_before = 0.0  # a wait that one request is told holds for all
        self._has_taken_any, self._unexplained, self._said_waiting = False, 0, False
        # Ollama ignores max_completion_tokens, so that limit goes under its older name too, until a server objects.
        self._repeats_limit = "max_completion_tokens" in settings.request and "max_tokens" not in settings.request

    def send(self, body: Body, stop: threading.Event) -> Reply:
        """Returns the reply, which may be a failed one. An error that is not about this one text is raised."""
        with self._making_client:
            client = self._client
        import openai

        self._thread.stop, self._thread.failed_connections = stop, 0
        limit = body.get("max_completion_tokens") if self._repeats_limit else None
        try:
            sent = body | {"max_tokens": limit} if limit else body
            return self._read(client.post("/chat/completions", body=sent, cast_to=bytes))
        except openai.APIConnectionError:
            raise self._no_answer() from None
        except openai.APIStatusError as error:
            refusal = Refusal(error.status_code, error.response.text)
        if limit and refusal.status in (400, 422) and "max_tokens" in refusal.body:
            self._repeats_limit = False
            return self.send(body, stop)
        return self._refused(refusal)

    def check_silence(self, since: float) -> None:
        """Stops the run if the server has long been silent. A request may wait longer in its queue while others end."""
        address, limit = self.settings.endpoint, self.settings.timeout
        silence = time.monotonic() - max(since, self._heard_at, self._not_before)
        if silence > limit:
            raise NmtError(
                f"{address} has sent no reply for {limit:g} seconds. If its model is that slow, raise `timeout`. "
                "The replies so far are kept."
            )
        if silence > SECONDS_BEFORE_NOTE and not self._said_waiting:
            self._said_waiting = True
            say(f"Waiting for {address}, for up to {limit:g} seconds. Ctrl-C stops.")

    def _read(self, content: bytes) -> Reply:
        key = self.settings.key()
        try:
            whole = json.loads(content)
            if error := whole.get("error") or whole["choices"][0].get("error"):
                return self._failed(Refusal.within_reply(error))
            choice, usage = whole["choices"][0], whole.get("usage") or {}
            message = choice.get("message") or {} if choice.get("finish_reason") else choice["message"]
            text = message.get("content") or ""
            if isinstance(text, list):  # in parts, of which some may be reasoning
                text = "".join(part["text"] for part in text if part["type"] == "text")
            if self.settings.is_secret(key) and key in text:
                text = ""
            refused = message.get("refusal") or choice.get("finish_reason") == "content_filter"
            ending = REFUSAL if refused else str(choice.get("finish_reason") or None)
            tokens = (usage.get(f"{side}_tokens") for side in ("prompt", "completion"))
            self._has_taken_any = True
            return Reply(text.strip(), ending, *(count if isinstance(count, int) else None for count in tokens))
        except (ValueError, LookupError, TypeError, AttributeError):
            said = Refusal(200, content.decode(errors="replace")).explanation(key)
            raise NmtError(f"{self.settings.endpoint} does not answer in OpenAI's chat protocol: {said}") from None

    def _failed(self, refusal: Refusal) -> Reply:
        """Returns the failed reply for an error under the status 200, which the client has not tried again."""
        if not refusal.is_passing:
            return self._refused(refusal)
        self._count_unexplained(refusal)
        self._hold_back(PAUSE_AFTER_ERROR)
        return Reply(refusal.explanation(self.settings.key()), SERVER_ERROR, 0, 0)

    def _refused(self, refusal: Refusal) -> Reply:
        """Returns the failed reply for an error that is about one text, and raises any other."""
        if refusal.ran_out_of_tokens:
            return Reply("", "length")
        if not refusal.blames_the_text:
            if not refusal.may_blame_the_text:
                raise refusal.as_error(self.settings)
            self._count_unexplained(refusal)
        return Reply(refusal.explanation(self.settings.key()), REJECTED, 0, 0)

    def _count_unexplained(self, refusal: Refusal) -> None:
        """Stops the run if the server fails on every request, as the texts are then not to blame."""
        self._unexplained += 1
        if not self._has_taken_any and self._unexplained > MOST_UNEXPLAINED + self.settings.parallel:
            raise refusal.as_error(self.settings)

    def _no_answer(self) -> NmtError:
        return NmtError(f"{self.settings.endpoint} does not answer. Is its server running?")

    def _hold_back(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    @cached_property
    def _client(self) -> "openai.OpenAI":
        require_client()
        import openai

        settings = self.settings
        key, variable = settings.key(), settings.key_variable
        if variable and not re.fullmatch(r"[ -~]+", key):
            fault = "holds characters that no key has" if key else "is not set"
            raise NmtError(f"The variable {variable}, which is to hold the key for {settings.endpoint}, {fault}.")

        def sign(request: Any) -> None:
            """Leaves only the named key, as the client would add whatever it finds in the OPENAI_ variables."""
            for name in set(request.headers).difference(HEADERS):
                del request.headers[name]
            if key:
                request.headers["authorization"] = f"Bearer {key}"

        # Neither a redirect, nor a proxy for this machine's own server, may take the text elsewhere.
        transport = openai.DefaultHttpxClient(
            event_hooks={"request": [self._before_request, sign], "response": [self._after_response]},
            follow_redirects=False,
            trust_env=not settings.is_local,
        )
        return openai.OpenAI(
            base_url=settings.endpoint,
            api_key="unused",
            http_client=transport,
            max_retries=TRIES - 1,
            on_retry=self._before_retry,
            # `check_silence` ends a wait. This only frees a thread that was left behind, after the longest queue.
            timeout=openai.Timeout(settings.timeout * (settings.parallel + 1) + 1, connect=SECONDS_TO_CONNECT),
        )

    def _before_request(self, _: object) -> None:
        stop = self._thread.stop
        while not stop.is_set() and (wait := self._not_before - time.monotonic()) > 0:
            stop.wait(wait)
        if stop.is_set():
            raise Stopped
        if not self._heard_at and self._thread.failed_connections >= TRIES_TO_CONNECT:  # most likely a wrong address
            raise self._no_answer()

    def _after_response(self, response: Any) -> None:
        self._heard_at = time.monotonic()
        if response.status_code == 429 and SPENT_QUOTA.encode() in response.read():
            response.headers["x-should-retry"] = "false"

    def _before_retry(self, retry: "openai.RetryEvent") -> None:
        if retry.reason == "http":
            self._hold_back(retry.planned_delay)
        else:
            self._thread.failed_connections += 1
