"""Opens a Hub model for translating: a `transformers` folder, or a name such as `hub:google-t5/t5-small@main`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nmt.backends.hub.directions import standard_tag
from nmt.backends.hub.files import resolve
from nmt.backends.hub.language_tokens import language_tokens
from nmt.backends.hub.record import read_record
from nmt.backends.hub.settings import HubSettings
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.models.direction_matching import best_fitting
from nmt.translation.kinds.interface import HUB_SCHEME, NamedModel

if TYPE_CHECKING:
    from nmt.backends.hub.model import HubModel


class NamedHubModel(NamedModel):
    """A model of `transformers`, as it was published or as nmt tuned it."""

    description = "a Hub model"

    def directions(self) -> list[Languages]:
        record = read_record(Path(self._settings().hub))
        return best_fitting([task.languages for task in record.tasks], self.asked) if record else []

    def load(self) -> "HubModel":
        # A direction that it was tuned in is taken as it was recorded, which also says if its text is pretokenised.
        tuned_in = [known for known in self.directions() if replace(known, pretokenized=False) == self.asked]
        from nmt.backends.hub.model import open_hub

        model = open_hub(self._settings(), tuned_in or [self.asked])
        # A language may be asked for by the model's own token, such as `deu_Latn`, which no glossary knows.
        tags, languages = language_tokens(model.original_tokenizer), model.direction.languages
        if self.asked.source in tags:
            languages = replace(languages, source=standard_tag(tags[self.asked.source]))
        if self.asked.target in tags:
            languages = replace(languages, target=standard_tag(tags[self.asked.target]))
        return replace(model, directions=[replace(model.direction, languages=languages)])

    def load_all_directions(self) -> "HubModel":
        from nmt.backends.hub.model import open_hub

        return open_hub(self._settings())

    def checksum(self) -> str:
        return resolve(self._settings())

    def _settings(self) -> HubSettings:
        """Returns the settings that an entry of params.yaml would have for this name."""
        name = os.fspath(self.name)
        if not name.startswith(HUB_SCHEME):
            return HubSettings(hub=name, prefix=self.prefix)
        hub, revision = name.removeprefix(HUB_SCHEME), ""
        if not Path(hub).is_dir():  # a folder's name may hold an @ of its own
            hub, _, revision = hub.partition("@")
        if not hub:
            raise NmtError(f"{HUB_SCHEME} must be followed by a name, as in {HUB_SCHEME}google-t5/t5-small.")
        return HubSettings(hub=hub, revision=revision or None, prefix=self.prefix)
