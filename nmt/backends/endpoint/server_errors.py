"""Tells what a server's error is about: one sentence, which stops nothing, or the set-up, which stops the run."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from nmt.backends.endpoint.settings import EndpointSettings
from nmt.base.text import normalize
from nmt.console.errors import NmtError

_ABOUT_THE_TEXT = re.compile(
    r"content.?(?:filter|policy|management)|context.?(?:length|size|window)|invalid_prompt|flagged|moderation",
    re.IGNORECASE,
)
_ABOUT_A_SETTING = re.compile(
    r"(?:unsupported|unrecognized|unknown).(?:parameter|value|request|field|model)|extra_forbidden"
    r"|model.?not.?found|(?:invalid|not a valid).model|api.?key|\b(?:max_tokens|temperature)\b",
    re.IGNORECASE,
)
_OUT_OF_TOKENS = re.compile(r"output limit was reached", re.IGNORECASE)
DEFAULT_FIELDS = ("max_tokens", "temperature")  # sent unless the user leaves them out
SPENT_QUOTA = "insufficient_quota"


@dataclass(frozen=True)
class ServerError:
    """Holds an error that a server sent, in whatever form it has."""

    status: int
    body: str

    @classmethod
    def within_reply(cls, error: object) -> Self:
        """Reads an error that came with the status 200, as OpenRouter's do. Its `code` may be the true status."""
        code = error.get("code") if isinstance(error, dict) else None
        return cls(code if isinstance(code, int) and 400 <= code < 600 else 500, json.dumps({"error": error}))

    @property
    def ran_out_of_tokens(self) -> bool:
        """Tells whether a model spent all of its tokens on reasoning, which OpenAI reports as a bad request."""
        return self.status == 400 and bool(_OUT_OF_TOKENS.search(self.body))

    @property
    def blames_the_text(self) -> bool:
        """Tells whether the server says that this text is too long, or against its rules."""
        return self.status == 413 or (self.status in (400, 403, 422) and bool(_ABOUT_THE_TEXT.search(self.body)))

    @property
    def may_blame_the_text(self) -> bool:
        """Tells whether it is a bad request that names no setting. Each service words its refusals in its own way."""
        return self.status in (400, 422, 451) and not _ABOUT_A_SETTING.search(self.body)

    @property
    def is_temporary(self) -> bool:
        """Tells whether the same request may succeed later, as after a time-out or a rate limit."""
        return (self.status in (408, 409, 429) or self.status >= 500) and SPENT_QUOTA not in self.body

    def explanation(self, key: str) -> str:
        """Returns the server's message, without any word that has a piece of the key, however that was shortened."""
        message = self.body
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            whole = json.loads(self.body)
            error = whole.get("error", whole)
            message = error if isinstance(error, str) else str(error["message"])
        # Servers quote a key as `sk-ab…yz`, so any four of its characters in a row give a word away.
        pieces = [key[start : start + 4] for start in range(max(len(key) - 3, 1)) if key]

        def censored(word: re.Match[str]) -> str:
            return "…" if any(piece in word[0] for piece in pieces) else word[0]

        message = message[:2000].encode(errors="replace").decode()  # JSON may hold half a character
        return re.sub(r"""[^\s"']+""", censored, normalize(message))[:300].rstrip(".")

    def as_error(self, settings: EndpointSettings) -> NmtError:
        """Returns the error that stops the run, with the cure where one is known."""
        address, variable = settings.endpoint, settings.key_variable
        if self.status in (401, 403):  # what it says may hold a part of the key
            fault = f"refuses the key in {variable}" if variable else "wants a key. Name its variable in key_variable"
            return NmtError(f"{address} {fault} (status {self.status}).")
        advice = ""
        if self.status == 404:
            advice = " Check `model`, and that `endpoint` ends as the server's manual says, often in /v1."
        elif self.is_temporary:
            advice = " Run again later; the replies so far are kept."
        elif any(field in self.body for field in DEFAULT_FIELDS):
            advice = (
                " If the model reasons, give it `request: {max_tokens: null, temperature: null}`,"
                " which leaves those fields out."
            )
        return NmtError(f"{address} answered with status {self.status}: {self.explanation(settings.key())}.{advice}")
