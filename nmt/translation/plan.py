"""All that decides how an experiment's system translates, and the record of it that stays with each translation."""

from typing import Any

from nmt.base.records import Record
from nmt.base.text import Languages, Pair
from nmt.search.settings import DecodeSettings, SearchSettings

# The folders that dvc.yaml gives `decode` and `synthesize`.
CODE = ("base", "preparation", "models", "hub", "search", "ensembles", "markup", "translation")


class DecodePlan(Record):
    settings: DecodeSettings
    beam: int
    seed: int
    terms: dict[str, list[Pair]]  # of the glossary, by the direction that they were read in

    def terms_for(self, direction: Languages) -> list[Pair]:
        turned = [(translation, term) for term, translation in self.terms.get(str(direction.reversed()), [])]
        return self.terms.get(str(direction), turned)

    def options(self, direction: Languages) -> dict[str, Any]:
        """The keywords of `Translator.search`."""
        searching = self.settings.model_dump(include=set(SearchSettings.model_fields))
        return searching | {"beam": self.beam, "seed": self.seed, "glossary": self.terms_for(direction)}


class MadeWith(Record):
    plan: DecodePlan
    engine: str  # torch stands in where the one that was asked for cannot run
    warnings: list[str]
