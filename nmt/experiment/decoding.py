"""`decode`, `beam` and `seed` in params.yaml."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.files import read_lines
from nmt.base.settings import Seed, validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.corpus.glossary import terms_by_pair
from nmt.experiment.corpora import languages_by_key
from nmt.search.settings import DecodeSettings, Paths
from nmt.translation.plan import DecodePlan

PER_SYSTEM = "per_system"  # in `decode`: the keys, and the beam, in which a system differs


def per_system() -> dict[str, dict[str, Any]]:
    return validate(dict[str, dict[str, Any]], params.section("decode").get(PER_SYSTEM, {}), f"decode.{PER_SYSTEM}")


def read_decoding(system: str = "") -> DecodePlan:
    shared = {key: value for key, value in params.read("decode", dict[str, Any]).items() if key != PER_SYSTEM}
    own, key = per_system().get(system, {}), f"decode.{PER_SYSTEM}.{system}"
    if held := own.keys() & {"glossary", "patterns"}:
        raise NmtError(f"{key}.{min(held)}: all systems are held to the same")
    beam = validate(Paths, own.pop("beam", params.read("beam", Paths)), f"{key}.beam")
    usual = {"glossary": layout.GLOSSARY.as_posix()} if "glossary" not in shared and _is_filled() else {}
    settings = validate(DecodeSettings, usual | shared | own, key if own else "decode")
    return decode_plan(settings, beam, list(languages_by_key().values()))


def decode_plan(settings: DecodeSettings, beam: int, written: Sequence[Languages]) -> DecodePlan:
    """`written` are the directions of the sets, the corpus's first."""
    found = terms_by_pair(Path(settings.glossary), written) if settings.glossary else {}
    terms = {str(languages): own for languages, own in found.items() if own}
    return DecodePlan(settings=settings, beam=beam, seed=params.read("seed", Seed), terms=terms)


def _is_filled() -> bool:
    """Whether data/glossary.csv holds more than the header that it starts with."""
    lines = read_lines(layout.GLOSSARY) if layout.GLOSSARY.exists() else []
    return any(line.strip() not in ("", "source,target") for line in lines)
