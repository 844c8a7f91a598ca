"""`decode`, `beam` and `seed` in params.yaml, as the keywords that `Translator` takes."""

from typing import Any

from nmt.base.settings import Seed
from nmt.experiment import params
from nmt.search.settings import DecodeSettings, Paths, SearchSettings

Keywords = dict[str, Any]


def keywords(settings: DecodeSettings, beam: int) -> tuple[Keywords, Keywords]:
    """Those of `Translator.load`, and those of its `search`."""
    searching = set(SearchSettings.model_fields)
    loading = settings.model_dump(include=DecodeSettings.model_fields.keys() - searching)
    return loading, settings.model_dump(include=searching) | {"beam": beam, "seed": params.read("seed", Seed)}


def read_decoding() -> tuple[Keywords, Keywords]:
    return keywords(params.read("decode", DecodeSettings), params.read("beam", Paths))
