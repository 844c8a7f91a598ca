"""`clean` in params.yaml, and in an entry of `data`."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, PositiveInt

from nmt.base import params
from nmt.base.settings import Settings, validate

FilterName = Literal["copies", "ratio", "numbers", "language", "words"]
ALL_FILTERS: list[FilterName] = list(get_args(FilterName))
# What each back-translated source is to start with.
Tag = Annotated[str | None, BeforeValidator(lambda tag: "[BT]" if tag is True else tag or None)]


class CleanSettings(Settings):
    max_words: PositiveInt = 100
    max_characters: PositiveInt = 1000  # for scripts without spaces
    filters: list[FilterName] = ALL_FILTERS
    check_alignment: bool = True  # whether a file that slips by a line stops the run

    @property
    def checks_alignment(self) -> bool:
        """With no filters, the text is taken as it is."""
        return self.check_alignment and bool(self.filters)


def read_clean(entry: str | None = None) -> CleanSettings:
    """An entry of `data` may override each key."""
    shared: CleanSettings = params.read("clean", CleanSettings)
    if entry is None:
        return shared
    own = params.read(f"data.{entry}", dict[str, Any]).get("clean", {})
    return validate(
        CleanSettings, shared.model_dump() | validate(dict[str, Any], own, key := f"data.{entry}.clean"), key
    )
