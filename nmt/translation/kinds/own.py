"""Opens the folder of one of our own models. nmt/models/folder.py reads its files."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nmt.base.files import checksum
from nmt.base.text import Languages
from nmt.models.config import FILES, read_config
from nmt.models.direction_matching import UNKNOWN_LANGUAGE, refuse_to_guess
from nmt.translation.kinds.interface import NamedModel

if TYPE_CHECKING:
    from nmt.models.folder import Model


class NamedOwnModel(NamedModel):
    """A model of a built-in architecture or of the user's, named by its folder."""

    description = "one of nmt's own models"

    def directions(self) -> list[Languages]:
        return self._choose_among(read_config(Path(self.name)).directions)

    def load(self) -> "Model":
        fitting = self.directions()
        refuse_to_guess(self.name, fitting)
        model = self.load_all_directions().only(fitting[:1])
        if len(fitting) == 1:
            return model
        # Several source languages fit. The model reads them all alike, so it need not be told which.
        languages = replace(fitting[0], source=UNKNOWN_LANGUAGE)
        return replace(model, directions=[replace(model.direction, languages=languages)])

    def load_all_directions(self) -> "Model":
        from nmt.models.folder import Model

        return Model.load(Path(self.name))

    def checksum(self) -> str:
        return checksum(*(Path(self.name, file) for file in FILES))

    def ctranslate2_obstacle(self) -> str | None:
        arch = read_config(Path(self.name)).architecture.arch
        if arch == "transformer":
            return None
        return f"{self.name} has the architecture {arch}; CTranslate2 runs only nmt's own transformer, and Hub models."
