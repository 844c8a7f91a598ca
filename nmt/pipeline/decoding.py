"""Reading the keys of params.yaml that say how systems translate: `decode`, `beam` and `seed`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.files import read_lines
from nmt.base.settings import Seed, validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.glossary import terms_by_pair
from nmt.pipeline.corpora import languages_by_key
from nmt.search.settings import DecodeSettings, Paths
from nmt.translation.plan import DecodePlan

PER_SYSTEM = "per_system"  # in `decode`: the keys, and the beam, in which a system differs


def per_system() -> dict[str, dict[str, Any]]:
    """Returns the keys of `decode` that each system overrides."""
    return validate(dict[str, dict[str, Any]], params.section("decode").get(PER_SYSTEM, {}), f"decode.{PER_SYSTEM}")


def read_decoding(system: str = "") -> DecodePlan:
    """Returns how a system translates, or with no name the settings that all share."""
    section = params.read("decode", dict[str, Any])
    shared = {key: value for key, value in section.items() if key != PER_SYSTEM}
    key = f"decode.{PER_SYSTEM}.{system}"
    own = per_system().get(system, {})
    if forbidden := own.keys() & {"glossary", "patterns"}:
        raise NmtError(f"{key}.{min(forbidden)}: this must be the same for all systems, so set it in decode itself")
    beam = validate(Paths, own.pop("beam", params.read("beam", Paths)), f"{key}.beam")
    if "glossary" not in shared and _default_glossary_has_terms():
        shared["glossary"] = layout.GLOSSARY.as_posix()
    settings = validate(DecodeSettings, shared | own, key if own else "decode")
    return decode_plan(settings, beam, list(languages_by_key().values()))


def decode_plan(settings: DecodeSettings, beam: int, written: Sequence[Languages]) -> DecodePlan:
    """Returns the plan for these settings, with the glossary's terms read into it.

    `written` holds the directions that the sets are written in, the corpus's first.
    """
    glossaries = terms_by_pair(Path(settings.glossary), written) if settings.glossary else {}
    terms = {str(languages): glossary for languages, glossary in glossaries.items() if glossary}
    return DecodePlan(settings=settings, beam=beam, seed=params.read("seed", Seed), terms=terms)


def _default_glossary_has_terms() -> bool:
    """Tells whether data/glossary.csv holds more than the header that it starts with."""
    lines = read_lines(layout.GLOSSARY) if layout.GLOSSARY.exists() else []
    return any(line.strip() not in ("", "source,target") for line in lines)
