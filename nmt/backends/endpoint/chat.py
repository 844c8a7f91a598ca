"""Sends one request to the server, with the one key, and reads its reply. Several threads may do so at once."""

import json
import re
import threading
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nmt.backends.endpoint.server_errors import SPENT_QUOTA, ServerError
from nmt.backends.endpoint.settings import EndpointSettings, require_client
from nmt.backends.endpoint.store import REFUSAL, REJECTED, SERVER_ERROR, Reply
from nmt.backends.endpoint.workers import Stopped
from nmt.console.errors import NmtError
from nmt.console.progress import say

if TYPE_CHECKING:
    import openai

Body = dict[str, Any]

TRIES = 8  # of one request, when the server is busy or the connection breaks
TRIES_TO_CONNECT = 2  # for a server that has never answered
SECONDS_TO_CONNECT = 5.0
SECONDS_BEFORE_NOTE = 15.0  # of silence, after which the user is told what is being waited for
PAUSE_AFTER_ERROR = 0.5  # seconds
# A server that has accepted no request is given up after this many errors, not counting the requests under way.
MOST_UNEXPLAINED = 24
ALLOWED_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")


class Chat:
    """Talks to one server. OpenAI's client does the retrying, and the hooks at the end of this class steer it."""

    def __init__(self, settings: EndpointSettings) -> None:
        self.settings = settings
        self._thread = threading.local()  # `stop` and `failed_connections` of the request that a thread sends
        self._making_client = threading.Lock()
        self._heard_at = 0.0  # when the server last sent anything; 0 if it never has
        self._not_before = 0.0  # a wait that one request is told holds for all
        self._has_taken_any = False  # whether the server has accepted any request
        self._unexplained = 0  # how many errors named no cause
        self._said_waiting = False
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
            problem = ServerError(error.status_code, error.response.text)
        if limit and problem.status in (400, 422) and "max_tokens" in problem.body:
            self._repeats_limit = False
            return self.send(body, stop)
        return self._reply_for_error(problem)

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
        """Reads the text, the ending and the counts of tokens from the body of a successful response."""
        key = self.settings.key()
        try:
            whole = json.loads(content)
            if error := whole.get("error") or whole["choices"][0].get("error"):
                return self._reply_for_error_in_body(ServerError.within_reply(error))
            choice, usage = whole["choices"][0], whole.get("usage") or {}
            # A choice may lack its message only if it says why it ended.
            message = (choice.get("message") or {}) if choice.get("finish_reason") else choice["message"]
            text = message.get("content") or ""
            if isinstance(text, list):  # in parts, of which some may be reasoning
                text = "".join(part["text"] for part in text if part["type"] == "text")
            if self.settings.is_secret(key) and key in text:  # a reply that echoes the key must not be stored
                text = ""
            refused = message.get("refusal") or choice.get("finish_reason") == "content_filter"
            ending = REFUSAL if refused else str(choice.get("finish_reason") or None)
            tokens = (usage.get(f"{side}_tokens") for side in ("prompt", "completion"))
            self._has_taken_any = True
            return Reply(text.strip(), ending, *(count if isinstance(count, int) else None for count in tokens))
        except (ValueError, LookupError, TypeError, AttributeError):
            said = ServerError(200, content.decode(errors="replace")).explanation(key)
            raise NmtError(f"{self.settings.endpoint} does not answer in OpenAI's chat protocol: {said}") from None

    def _reply_for_error_in_body(self, problem: ServerError) -> Reply:
        """Returns the failed reply for an error under the status 200, which the client has not tried again."""
        if not problem.is_temporary:
            return self._reply_for_error(problem)
        self._count_unexplained(problem)
        self._hold_back(PAUSE_AFTER_ERROR)
        return Reply(problem.explanation(self.settings.key()), SERVER_ERROR, 0, 0)

    def _reply_for_error(self, problem: ServerError) -> Reply:
        """Returns the failed reply for an error that is about one text, and raises any other."""
        if problem.ran_out_of_tokens:
            return Reply("", "length")
        if not problem.blames_the_text:
            if not problem.may_blame_the_text:
                raise problem.as_error(self.settings)
            self._count_unexplained(problem)
        return Reply(problem.explanation(self.settings.key()), REJECTED, 0, 0)

    def _count_unexplained(self, problem: ServerError) -> None:
        """Stops the run if the server fails on every request, as the texts are then not to blame."""
        self._unexplained += 1
        if not self._has_taken_any and self._unexplained > MOST_UNEXPLAINED + self.settings.parallel:
            raise problem.as_error(self.settings)

    def _no_answer(self) -> NmtError:
        return NmtError(f"{self.settings.endpoint} does not answer. Is its server running?")

    def _hold_back(self, seconds: float) -> None:
        """Makes every thread wait this long before its next request."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    @cached_property
    def _client(self) -> "openai.OpenAI":
        """OpenAI's client, made at the first request, so that a run whose replies are all stored needs no key."""
        require_client()
        import openai

        settings = self.settings
        key, variable = settings.key(), settings.key_variable
        if variable and not re.fullmatch(r"[ -~]+", key):
            fault = "holds characters that no key has" if key else "is not set"
            raise NmtError(f"The variable {variable}, which is to hold the key for {settings.endpoint}, {fault}.")

        def sign(request: Any) -> None:
            """Leaves only the named key, as the client would add whatever it finds in the OPENAI_ variables."""
            for name in set(request.headers).difference(ALLOWED_HEADERS):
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
        """Waits as long as the server has asked, and gives up if the run has stopped or the server is not there."""
        stop = self._thread.stop
        while not stop.is_set() and (wait := self._not_before - time.monotonic()) > 0:
            stop.wait(wait)
        if stop.is_set():
            raise Stopped
        if not self._heard_at and self._thread.failed_connections >= TRIES_TO_CONNECT:  # most likely a wrong address
            raise self._no_answer()

    def _after_response(self, response: Any) -> None:
        """Notes that the server is alive, and keeps the client from trying again when the quota is spent."""
        self._heard_at = time.monotonic()
        if response.status_code == 429 and SPENT_QUOTA.encode() in response.read():
            response.headers["x-should-retry"] = "false"

    def _before_retry(self, retry: "openai.RetryEvent") -> None:
        """Passes a wait that the server asked for on to all threads, or counts a failed connection."""
        if retry.reason == "http":
            self._hold_back(retry.planned_delay)
        else:
            self._thread.failed_connections += 1
