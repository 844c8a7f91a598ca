"""Any model by its name: one of our folders, a `transformers` folder, or `hub:NAME`. Only `load` imports torch."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from nmt.backends.endpoint.settings import is_endpoint, read_endpoint
from nmt.backends.hub.directions import best_fitting, refuse_to_guess, standard_tag
from nmt.backends.hub.language_tokens import language_tokens
from nmt.backends.hub.record import is_hub_folder, read_record
from nmt.backends.hub.settings import UNKNOWN_LANGUAGE, HubSettings
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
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
        own = _directions_in(folder)
        if self.prefix:
            raise NmtError(f"{folder} takes no prefix; only Hub models do.")
        if not best_fitting(own, self.languages):
            asked = Languages(self.source_language or own[0].source, self.target_language or own[0].target)
            raise NmtError(f"{folder} translates {in_words(own)}, so {asked} does not fit.")
        return folder

    def directions(self) -> list[Languages]:
        """Those that nmt made it for, as far as they fit what is asked. Empty for a public model."""
        if isinstance(place := self.locate(), Path):
            return best_fitting(_directions_in(place), self.languages)
        record = read_record(Path(place.hub))
        return best_fitting([task.languages for task in record.tasks] if record else [], self.languages)

    def load(self) -> "Model":
        """With the one direction that is asked for."""
        place, fitting = self.locate(), self.directions()
        if isinstance(place, Path):
            refuse_to_guess(place, fitting)
        from nmt.backends.hub.model import open_hub
        from nmt.models.folder import Model

        if isinstance(place, Path):  # it reads all its source languages alike, so it need not be told which
            model = Model.load(place).only(fitting[:1])
            named = {"source": UNKNOWN_LANGUAGE} if fitting[1:] else {}
        else:  # a language may be asked for by the model's own token, which no catalogue or glossary knows
            as_made = [each for each in fitting if replace(each, pretokenized=False) == self.languages]
            model = public = open_hub(place, as_made or [self.languages])
            tags = language_tokens(public.original_tokenizer)
            named = {side: standard_tag(tags[asked]) for side, asked in vars(self.languages).items() if asked in tags}
        own = model.direction.languages
        languages = replace(own, source=named.get("source", own.source), target=named.get("target", own.target))
        return replace(model, directions=[replace(model.direction, languages=languages)])


def _directions_in(folder: Path) -> list[Languages]:
    return (read_endpoint(folder) if is_endpoint(folder) else read_config(folder)).directions


def load_model(name: str | os.PathLike[str]) -> "Model":
    """With all the directions that it was made for."""
    place = ModelName(name).locate()
    from nmt.backends.hub.model import open_hub
    from nmt.models.folder import Model

    return Model.load(place) if isinstance(place, Path) else open_hub(place)
