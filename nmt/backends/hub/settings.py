"""The keys of an entry that starts from a Hub model."""

from typing import Annotated

from pydantic import Field

from nmt.base.settings import Settings, Share


class HubSettings(Settings):
    """Which Hub model to start from, how to tell it its task, and how to tune it."""

    hub: Annotated[str, Field(min_length=1)]  # a name on the Hub, or a folder
    revision: str | None = None  # a branch, tag or commit
    # These three follow from the languages unless given.
    prefix: str | None = None
    source_token: str | None = None
    target_token: str | None = None
    add_tokens: bool = True  # whether tuning adds the languages and characters that the vocabulary lacks
    dropout: Share = 0.1
    lora: Annotated[int, Field(ge=1, le=1024)] | None = None  # the adapters' rank; without it, every weight is tuned
