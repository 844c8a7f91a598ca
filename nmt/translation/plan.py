"""Defines the plan by which an experiment's system translates, and the record of how that went."""

from typing import Any

from pydantic import Field

from nmt.base.records import Record, Usage
from nmt.base.text import Languages, Pair
from nmt.search.settings import DecodeSettings, SearchSettings

SEARCHING_ENGINES = ("torch", "ctranslate2")  # only these use the settings of search
OF_ANY_ENGINE = ("engine", "protect", "patterns", "glossary", "split", "memory")


class DecodePlan(Record):
    """Holds all that decides a system's translations, besides the model and the code."""

    settings: DecodeSettings
    beam: int
    seed: int
    terms: dict[str, list[Pair]]  # of the glossary, by the direction that they were read in
    memory_checksum: str | None = None  # of all that `settings.memory` is made from

    def terms_for(self, direction: Languages) -> list[Pair]:
        """Returns the glossary's terms for a direction. Those of the opposite one serve too, turned round."""
        turned = [(translation, term) for term, translation in self.terms.get(str(direction.reversed()), [])]
        return self.terms.get(str(direction), turned)

    def options(self, direction: Languages) -> dict[str, Any]:
        """Returns the keywords for `Translator.search`."""
        searching = self.settings.model_dump(include=set(SearchSettings.model_fields))
        return searching | {"beam": self.beam, "seed": self.seed, "glossary": self.terms_for(direction)}

    def settings_under(self, engine: str) -> dict[str, Any]:
        """Returns the settings that bear on an engine's translations. A language model knows none of search's."""
        settings = self.settings.model_dump() | {"beam": self.beam, "engine": engine}
        if engine in SEARCHING_ENGINES:
            return settings
        return {key: value for key, value in settings.items() if key in OF_ANY_ENGINE}


class TranslationOutcome(Record):
    """Says how the translating of one text went, which its plan cannot know beforehand."""

    engine: str  # torch stands in where the one that was asked for cannot run
    warnings: list[str] = Field(default_factory=list)
    # These are about single lines. They name no system or set, so they stay true if one is renamed.
    notes: list[str] = Field(default_factory=list)
    usage: Usage | None = None
    is_worth_repeating: bool = False  # whether a language model's server may yet answer lines that it failed on

    def all_warnings(self, label: str) -> list[str]:
        """Returns the warnings, and the notes after a label that names the system and the text."""
        return [*self.warnings, *(f"{label}: {note}" for note in self.notes)]
