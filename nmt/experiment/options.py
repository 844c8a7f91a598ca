"""`decode`, `beam` and `seed` in params.yaml, as the keywords that `Translator` takes."""

from typing import Any

from nmt.base import params
from nmt.base.settings import Seed, validate
from nmt.search.settings import DecodeSettings, Paths, SearchSettings

Keywords = dict[str, Any]
PER_SYSTEM = "per_system"  # in `decode`: the keys, and the beam, in which a system differs


def keywords(settings: DecodeSettings, beam: int) -> tuple[Keywords, Keywords]:
    """Those of `Translator.load`, and those of its `search`."""
    searching = set(SearchSettings.model_fields)
    loading = settings.model_dump(include=DecodeSettings.model_fields.keys() - searching)
    return loading, settings.model_dump(include=searching) | {"beam": beam, "seed": params.read("seed", Seed)}


def per_system() -> dict[str, Keywords]:
    return validate(dict[str, Keywords], params.read("decode", Keywords).get(PER_SYSTEM, {}), f"decode.{PER_SYSTEM}")


def read_decoding(system: str = "") -> tuple[Keywords, Keywords]:
    shared = {key: value for key, value in params.read("decode", Keywords).items() if key != PER_SYSTEM}
    own, key = per_system().get(system, {}), f"decode.{PER_SYSTEM}.{system}"
    beam = validate(Paths, own.pop("beam", params.read("beam", Paths)), f"{key}.beam")
    return keywords(validate(DecodeSettings, shared | own, key if own else "decode"), beam)
