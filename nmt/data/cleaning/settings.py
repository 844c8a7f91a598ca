"""The settings of cleaning: `clean` in params.yaml, and in an entry of `data`."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, PositiveInt

from nmt.base import params
from nmt.base.settings import Settings, validate

FilterName = Literal["copies", "ratio", "numbers", "language", "words"]
ALL_FILTERS: list[FilterName] = list(get_args(FilterName))
# The text that starts each source of a synthetic set, so that a model can tell it from real text. `true` means [BT].
Tag = Annotated[str | None, BeforeValidator(lambda tag: "[BT]" if tag is True else tag or None)]


class CleanSettings(Settings):
    """The keys of `clean`."""

    max_words: PositiveInt = 100
    max_characters: PositiveInt = 1000  # for scripts without spaces
    filters: list[FilterName] = ALL_FILTERS
    check_alignment: bool = True  # whether a file that slips by a line stops the run

    @property
    def checks_alignment(self) -> bool:
        """Whether to look for slipped lines. With no filters, the user wants the text taken as it is."""
        return self.check_alignment and bool(self.filters)


def read_clean(entry: str | None = None) -> CleanSettings:
    """Returns the settings for the corpus, or for an entry of `data`, which may override each key."""
    shared: CleanSettings = params.read("clean", CleanSettings)
    if entry is None:
        return shared
    key = f"data.{entry}.clean"
    overrides = validate(dict[str, Any], params.read(f"data.{entry}", dict[str, Any]).get("clean", {}), key)
    return validate(CleanSettings, shared.model_dump() | overrides, key)


def read_tag(name: str) -> str | None:
    """Returns the tag of an entry of `synthetic`, if it has one."""
    entry = params.read(f"synthetic.{name}", dict[str, Any])
    return validate(Tag, entry.get("tag"), f"synthetic.{name}.tag")
