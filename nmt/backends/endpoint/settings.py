"""The settings of a language model behind a server, and endpoint.json, which holds them in the model's folder."""

import os
import re
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from nmt.base.files import stable_hash
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.models.config import ENDPOINT_FILE, check_version, damaged

DESCRIPTION = "a language model behind an endpoint"  # for messages
# The stage `train` depends on this module, but not on that file: an edit of the prompt reaches only the plans of the
# models that use it, and trains no other model again.
DEFAULT_PROMPT = Path(__file__).with_name("default_prompt.txt").read_text(encoding="utf-8").strip()
FIXED_FIELDS = ("model", "messages", "stream", "n")  # of a request; nmt sets or relies on them
HIGHEST_PORT = 65_535
KEY_ADVICE = "Put a key in an environment variable, and name that in key_variable"


def base_address(address: str) -> str:
    """Returns a server's address without a final slash, and without the path of the chat protocol."""
    return address.rstrip("/").removesuffix("/chat/completions")


class EndpointSettings(Settings):
    """The keys of an entry of `models` that has `endpoint`. Its error messages never quote what may be a secret key."""

    endpoint: str
    model: Annotated[str, Field(min_length=1)]
    key_variable: str | None = None
    examples: Annotated[int, Field(ge=0, le=100)] = 0  # how many similar training pairs a prompt shows
    prompt: Annotated[str, Field(min_length=1)] = DEFAULT_PROMPT
    request: dict[str, JsonValue] = Field(default_factory=dict)  # further fields of each request; None leaves one out
    parallel: Annotated[int, Field(ge=1, le=256)] = 8  # requests at once
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 600  # seconds without a reply to any request
    revision: str = ""  # any text; to be changed when the server has other weights under the same name
    public: bool = False  # whether it is a published model as it is, and so no run of somebody's training

    @field_validator("endpoint", mode="before")
    @classmethod
    def _plain_address(cls, address: object) -> str:
        """Accepts only an address that holds no secret, and returns it without the path that the client adds."""
        if isinstance(address, str) and re.search(r"[@?#]|/sk-", address):
            raise ValueError(f"is recorded, so it may hold no key, password or query. {KEY_ADVICE}")
        shape = r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?(?:/[!-~]*)?"
        url = re.fullmatch(shape, address, re.ASCII) if isinstance(address, str) else None
        if url is None or int(url[1] or 0) > HIGHEST_PORT:
            raise ValueError("must be an address such as http://localhost:8000/v1")
        urlsplit(url[0])  # raises a ValueError for a malformed IPv6 address
        return base_address(url[0])

    @field_validator("key_variable", mode="before")
    @classmethod
    def _names_a_variable(cls, name: object) -> object:
        if name is not None and not (isinstance(name, str) and re.fullmatch(r"[A-Z_][A-Z0-9_]*", name)):
            raise ValueError("must be the name of an environment variable, in capitals, and not the key itself")
        return name

    @field_validator("request")
    @classmethod
    def _sets_no_fixed_field(cls, request: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := request.keys() & FIXED_FIELDS:
            raise ValueError(f"{min(taken)} cannot be set here")
        return request

    @model_validator(mode="after")
    def _keeps_the_key_out(self) -> Self:
        if self.is_secret(key := self.key()) and key in self.model_dump_json():
            raise ValueError(f"its settings are recorded, so they may not hold the key. {KEY_ADVICE}")
        return self

    def key(self) -> str:
        """Returns the secret key from the environment; empty if there is none."""
        return os.environ.get(self.key_variable, "").strip() if self.key_variable else ""

    @staticmethod
    def is_secret(key: str) -> bool:
        """Tells whether a key is long enough to be a real one. Local servers are given words such as `ollama`."""
        return len(key) >= 12

    @property
    def is_local(self) -> bool:
        """Tells whether the server runs on this machine."""
        host = urlsplit(self.endpoint).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def identity(self) -> str:
        """A text that stands in for a checksum of the weights. The address counts, as some servers take any name."""
        return f"{stable_hash(self.endpoint, self.model, self.revision):016x}"


class EndpointRecord(Settings):
    """The content of endpoint.json. docs/developers/model-format.md describes it."""

    format_version: Literal[1] = 1
    settings: EndpointSettings
    directions: Annotated[list[Languages], Field(min_length=1)]
    sha256: dict[Annotated[str, Field(pattern=r"^examples-\d+\.tsv$")], str]

    def examples_file(self, direction: Languages) -> str:
        """Returns the name of the file with a direction's examples: a pair on each line, with a tab between."""
        return f"examples-{self.directions.index(direction) + 1}.tsv"


def require_client() -> None:
    """Stops if the package that talks to the server is not installed."""
    if find_spec("openai") is None:
        raise NmtError("A model with an endpoint needs its client: pip install openai")


def read_endpoint(folder: Path) -> EndpointRecord:
    """Reads a folder's endpoint.json."""
    path = folder / ENDPOINT_FILE
    try:
        check_version(path, 1)
        return EndpointRecord.model_validate_json(path.read_bytes())
    except (ValueError, KeyError, TypeError):
        raise damaged(path) from None
