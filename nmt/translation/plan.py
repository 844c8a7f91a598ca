"""All that decides how an experiment's system translates, and the record of it that stays with each translation."""

from typing import Any

from nmt.base.records import Record
from nmt.base.text import Pair
from nmt.search.settings import DecodeSettings, SearchSettings

# The folders that dvc.yaml gives `decode` and `synthesize`.
CODE = ("base", "preparation", "models", "hub", "search", "ensembles", "markup", "translation")


class DecodePlan(Record):
    settings: DecodeSettings
    beam: int
    seed: int
    terms: list[Pair]  # of the glossary

    def options(self, reverse: bool = False) -> dict[str, Any]:
        """The keywords of `Translator.search`."""
        terms = [(translation, term) for term, translation in self.terms] if reverse else self.terms
        searching = self.settings.model_dump(include=set(SearchSettings.model_fields))
        return searching | {"beam": self.beam, "seed": self.seed, "glossary": terms}


class MadeWith(Record):
    plan: DecodePlan
    engine: str  # torch stands in where the one that was asked for cannot run
    warnings: list[str]
