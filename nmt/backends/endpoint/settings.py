"""A language model behind a server: its entry of `models`, and the folder that stands for it. It has no weights."""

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
FIXED_FIELDS = ("model", "messages", "stream", "n")
KEY_ADVICE = "Put a key in an environment variable, and name that in key_variable"


class EndpointSettings(Settings):
    """No message quotes a value that may be a key."""

    endpoint: str
    model: Annotated[str, Field(min_length=1)]
    key_variable: str | None = None
    examples: Annotated[int, Field(ge=0, le=100)] = 0
    prompt: Annotated[str, Field(min_length=1)] = DEFAULT_PROMPT
    request: dict[str, JsonValue] = Field(default_factory=dict)  # further fields of each; None leaves one out
    parallel: Annotated[int, Field(ge=1, le=256)] = 8
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 600  # seconds without a reply to any request
    revision: str = ""  # any text; to be changed when the server has other weights under the same name
    public: bool = False  # whether it is a published model as it is, and so no run of somebody's training

    @field_validator("endpoint", mode="before")
    @classmethod
    def _plain_address(cls, address: object) -> str:
        if isinstance(address, str) and re.search(r"[@?#]|/sk-", address):
            raise ValueError(f"is recorded, so it may hold no key, password or query. {KEY_ADVICE}")
        shape = r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?(?:/[!-~]*)?"
        if not (isinstance(address, str) and (url := re.fullmatch(shape, address, re.ASCII))) or int(url[1] or 0) >> 16:
            raise ValueError("must be an address such as http://localhost:8000/v1")
        urlsplit(address)
        return address.rstrip("/").removesuffix("/chat/completions")

    @field_validator("key_variable", mode="before")
    @classmethod
    def _names_a_variable(cls, name: object) -> object:
        if name is not None and not (isinstance(name, str) and re.fullmatch(r"[A-Z_][A-Z0-9_]*", name)):
            raise ValueError("must be the name of an environment variable, in capitals, and not the key itself")
        return name

    @field_validator("request")
    @classmethod
    def _leaves_the_question(cls, request: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := request.keys() & FIXED_FIELDS:
            raise ValueError(f"{min(taken)} cannot be set here")
        return request

    @model_validator(mode="after")
    def _keeps_the_key_out(self) -> Self:
        if self.is_secret(key := self.key()) and key in self.model_dump_json():
            raise ValueError(f"its settings are recorded, so they may not hold the key. {KEY_ADVICE}")
        return self

    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip() if self.key_variable else ""

    @staticmethod
    def is_secret(key: str) -> bool:
        """Local servers are given words such as `ollama`, which any text may hold."""
        return len(key) >= 12

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.endpoint).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def identity(self) -> str:
        """It stands for a checksum of the weights. The address counts, as some servers answer to any name."""
        return f"{stable_hash(self.endpoint, self.model, self.revision):016x}"


class EndpointRecord(Settings):
    format_version: Literal[1] = 1
    settings: EndpointSettings
    directions: Annotated[list[Languages], Field(min_length=1)]
    sha256: dict[Annotated[str, Field(pattern=r"^examples-\d+\.tsv$")], str]

    def examples_file(self, direction: Languages) -> str:
        """A pair on each line, with a tab between."""
        return f"examples-{self.directions.index(direction) + 1}.tsv"


def require_client() -> None:
    """Stops if the package that talks to the server is not installed."""
    if find_spec("openai") is None:
        raise NmtError("A model with an endpoint needs its client: pip install openai")


def read_endpoint(folder: Path) -> EndpointRecord:
    try:
        check_version(path := folder / ENDPOINT_FILE, 1)
        return EndpointRecord.model_validate_json(path.read_bytes())
    except (ValueError, KeyError, TypeError):
        raise damaged(path) from None
