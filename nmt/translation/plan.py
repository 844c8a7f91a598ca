"""Defines the plan by which an experiment's system translates, and the record of it that stays with the output."""

from typing import Any

from nmt.base.records import Record, Usage
from nmt.base.text import Languages, Pair
from nmt.search.settings import DecodeSettings, SearchSettings

# The folders that dvc.yaml gives `decode` and `synthesize`.
CODE = ("base", "data", "models", "search", "translation", "backends")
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


class MadeWith(Record):
    """Records how the translation of one set was made, for the report."""

    plan: DecodePlan
    engine: str  # torch stands in where the one that was asked for cannot run
    warnings: list[str]
    usage: Usage | None = None

    def settings(self) -> dict[str, Any]:
        """Returns the settings that bore on the translations. Those of search mean nothing to a language model."""
        settings = self.plan.settings.model_dump() | {"beam": self.plan.beam, "engine": self.engine}
        if self.engine in SEARCHING_ENGINES:
            return settings
        return {key: value for key, value in settings.items() if key in OF_ANY_ENGINE}
