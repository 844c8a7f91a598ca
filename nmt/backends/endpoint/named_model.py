"""Opens the folder that stands for a language model behind an endpoint."""

from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from nmt.backends.endpoint.consent import agreed_settings
from nmt.backends.endpoint.settings import DESCRIPTION, read_endpoint
from nmt.base.old_cache import move_to_data_folder
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.models.direction_matching import refuse_to_guess
from nmt.translation.kinds.interface import NamedModel
from nmt.translation.settings import LoadOptions

if TYPE_CHECKING:
    from nmt.backends.endpoint.engine import EndpointEngine


class NamedEndpoint(NamedModel):
    """A language model that a server runs. Its folder holds only its settings and its examples."""

    description = DESCRIPTION
    has_weights = False

    def directions(self) -> list[Languages]:
        return self._choose_among(read_endpoint(Path(self.name)).directions)

    def own_engine(self, options: LoadOptions) -> "EndpointEngine":
        folder, fitting = Path(self.name), self.directions()
        refuse_to_guess(folder, fitting)
        if len(fitting) > 1:
            raise NmtError(f"{folder} translates {in_words(fitting)}. Choose with --source-language too.")
        move_to_data_folder()
        record = read_endpoint(folder)
        settings = agreed_settings(folder, record.settings, options.endpoint, options.key_variable)
        from nmt.backends.endpoint.engine import EndpointEngine

        return EndpointEngine(folder, record.model_copy(update={"settings": settings}), fitting[0])

    def load(self) -> NoReturn:
        raise NmtError(f"{self.name} is {DESCRIPTION}, which has no weights here.")

    def load_all_directions(self) -> NoReturn:
        self.load()

    def checksum(self) -> str:
        return read_endpoint(Path(self.name)).settings.identity

    def ctranslate2_obstacle(self) -> str:
        return f"{self.name} is {DESCRIPTION}, which has no weights for CTranslate2."
