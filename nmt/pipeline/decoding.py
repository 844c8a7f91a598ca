"""`decode`, `beam` and `seed` in params.yaml."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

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
PROCESSES = "processes"


def per_system() -> dict[str, dict[str, Any]]:
    return validate(dict[str, dict[str, Any]], params.section("decode").get(PER_SYSTEM, {}), f"decode.{PER_SYSTEM}")


def decoding_processes() -> int:
    """It is in no plan, as the translations do not depend on it."""
    return validate(PositiveInt, params.section("decode").get(PROCESSES, 1), f"decode.{PROCESSES}")


def read_decoding(system: str = "") -> DecodePlan:
    section = params.read("decode", dict[str, Any])
    shared = {key: value for key, value in section.items() if key not in (PER_SYSTEM, PROCESSES)}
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
