"""Reads nmt.json, the file that nmt adds to a `transformers` folder. docs/developers/model-format.md describes it."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from nmt.backends.hub.settings import HubSettings
from nmt.base.languages import distance
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.models.config import LengthCounts, Measured, check_version, damaged
from nmt.models.direction_matching import UNKNOWN_LANGUAGE

RECORD_FILE = "nmt.json"
RECORD_VERSION = 4


class Task(Settings):
    """One direction of a Hub model, with the prefix and the language tokens that ask the model for it."""

    languages: Languages
    settings: HubSettings  # that it was made with; the revision, prefix and tokens are filled in
    length_counts: LengthCounts
    measured: Measured = Field(default_factory=Measured)  # since format 4

    def fill_in(self, settings: HubSettings, languages: Languages) -> tuple[HubSettings, Languages]:
        """Returns the settings and languages that a user asks for, with whatever they leave open as in this task.

        A language token is kept only if its language stays the same, and the prefix only if both do.
        """
        own = self.languages
        source = own.source if languages.source == UNKNOWN_LANGUAGE else languages.source
        target = own.target if languages.target == UNKNOWN_LANGUAGE else languages.target
        same_source = distance(own.source, source) is not None
        same_target = distance(own.target, target) is not None
        still_fits = {"source_token": same_source, "target_token": same_target, "prefix": same_source and same_target}
        kept = {
            key: getattr(self.settings, key)
            for key, fits in still_fits.items()
            if fits and getattr(settings, key) is None
        }
        # If a language was left open, the task also says whether the text is pretokenised.
        basis = own if UNKNOWN_LANGUAGE in (languages.source, languages.target) else languages
        return settings.model_copy(update=kept), replace(basis, source=source, target=target)


class HubRecord(Task):
    """The content of nmt.json. The fields of its first task stand at the top level, and the others in `further`."""

    format_version: Literal[2, 3, 4] = 4
    origin: str  # equal for models that descend from the same published weights
    sha256: dict[str, str]  # of each other file
    further: list[Task] = Field(default_factory=list)
    # The characters that tuning added to the vocabulary, each with its count in the training pairs; since format 4.
    added_characters: dict[str, int] = Field(default_factory=dict)

    @property
    def tasks(self) -> list[Task]:
        return [self, *self.further]


def read_record(folder: Path) -> HubRecord | None:
    """Reads a folder's nmt.json, or returns None for a folder that nmt did not write."""
    if not (path := folder / RECORD_FILE).exists():
        return None
    try:
        check_version(path, RECORD_VERSION)
        return HubRecord.model_validate_json(path.read_bytes())
    except (ValueError, KeyError, TypeError):
        raise damaged(path) from None
