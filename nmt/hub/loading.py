"""Any model by its name: one of our folders, a `transformers` folder, or `hub:NAME`. Only `load` imports torch."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.hub.directions import can_translate, language_tokens, standard_tag
from nmt.hub.record import is_hub_folder
from nmt.hub.settings import UNKNOWN_LANGUAGE, HubSettings
from nmt.models.config import read_config

if TYPE_CHECKING:
    from nmt.models.folder import Model

SCHEME = "hub:"


@dataclass(frozen=True)
class ModelName:
    """A model, and what it is asked to do if it can do several things."""

    name: str | os.PathLike[str]
    prefix: str | None = None
    source_language: str | None = None
    target_language: str | None = None

    @property
    def languages(self) -> Languages:
        return Languages(self.source_language or UNKNOWN_LANGUAGE, self.target_language or UNKNOWN_LANGUAGE)

    def locate(self) -> Path | HubSettings:
        """Our own model's folder, or else a Hub model's settings."""
        name = os.fspath(self.name)
        if name.startswith(SCHEME):
            hub = name.removeprefix(SCHEME)
            hub, _, revision = (hub, "", "") if Path(hub).is_dir() else hub.partition("@")
            if not hub:
                raise NmtError(f"{SCHEME} must be followed by a name, as in {SCHEME}google-t5/t5-small.")
            return HubSettings(hub=hub, revision=revision or None, prefix=self.prefix)
        if is_hub_folder(folder := Path(name)):
            return HubSettings(hub=name, prefix=self.prefix)
        own = read_config(folder).languages
        if self.prefix:
            raise NmtError(f"{folder} takes no prefix; only Hub models do.")
        if not can_translate([own], self.languages):
            asked = Languages(self.source_language or own.source, self.target_language or own.target)
            raise NmtError(f"{folder} translates {own}, so {asked} does not fit.")
        return folder

    def load(self) -> "Model":
        place = self.locate()
        from nmt.hub.model import open_hub
        from nmt.models.folder import Model

        if isinstance(place, Path):
            return Model.load(place)
        model = open_hub(place, self.languages)
        # A language may be asked for by the model's own token, which no catalogue or glossary knows.
        tags = language_tokens(model.original_tokenizer)
        named = {side: standard_tag(tags[asked]) for side, asked in vars(self.languages).items() if asked in tags}
        source, target = named.get("source", model.languages.source), named.get("target", model.languages.target)
        return replace(model, languages=replace(model.languages, source=source, target=target))


def load_model(name: str | os.PathLike[str]) -> "Model":
    return ModelName(name).load()
