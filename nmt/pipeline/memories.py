"""`decode.memory` in params.yaml: a set's training pairs or a file's, without any that is held out."""

import json
from collections.abc import Iterator
from pathlib import Path

from nmt.base import held_out, layout, params, pieces, sets
from nmt.base.files import checksum, read_lines, stable_hash
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.pipeline.corpora import languages_by_key
from nmt.pipeline.decoding import PER_SYSTEM, per_system, read_decoding
from nmt.translation.memory.cache import cached_memory
from nmt.translation.memory.index import Memory
from nmt.translation.memory.reading import checked_memory, content_of, directions_in, read_memory
from nmt.translation.plan import DecodePlan


def names_a_set(memory: str) -> bool:
    return memory == sets.CORPUS or memory in params.section("data")


def memory_files() -> dict[str, Path]:
    """By key, the memories that are no set."""
    keys = {"decode": params.section("decode")} | {f"decode.{PER_SYSTEM}.{k}": own for k, own in per_system().items()}
    named = {f"{key}.memory": own.get("memory") for key, own in keys.items()}
    return {key: Path(name) for key, name in named.items() if name and isinstance(name, str) and not names_a_set(name)}


def check_memories() -> None:
    for key, path in memory_files().items():
        if not path.exists():
            known = ", ".join([sets.CORPUS, *params.section("data")])
            raise NmtError(f"{key}: {path} is neither a file nor a set with training pairs ({known})")
        checked_memory(path, directions_in(path, _written())[0])  # these stop if it has no pair, or others


def decoding_in_full(system: str = "") -> DecodePlan:
    """With a checksum of all that its memory is made from, for which the sets must be made."""
    plan = read_decoding(system)
    if not (name := plan.settings.memory):
        return plan
    scored = [(str(each.languages), checksum(*each.text.all_paths(each.split))) for each in sets.all_sets()]
    own = checksum(*sets.training_text(name).paths("train")) if names_a_set(name) else content_of(Path(name))
    code = checksum(Path(__file__), Path(held_out.__file__), Path(pieces.__file__))
    return plan.model_copy(update={"memory_checksum": f"{stable_hash(own, scored, _written(), code):x}"})


def memory_for(plan: DecodePlan, direction: Languages) -> Memory | None:
    """None if there is none in these languages."""
    if not (name := plan.settings.memory):
        return None
    place = layout.PLANS / "memory" / f"{stable_hash(name):x}"  # it names the index, apart from that of the whole file
    return cached_memory(place, direction, plan.memory_checksum, lambda: _unseen(name, direction)) or None


def closeness(system: str, set_name: str) -> list[float]:
    """For each line that a system translated, the similarity of the closest source; empty if it had no memory."""
    path = layout.translation(system, set_name).with_suffix(".jsonl")
    lines = map(json.loads, read_lines(path)) if path.exists() else ()
    return [line["match"] for line in lines if "match" in line]


def _unseen(name: str, direction: Languages) -> Iterator[Pair]:
    """Yields the memory's pairs, without those that share a line or a sentence with held-out text."""
    index = held_out.index_of(sets.all_sets(), by_sentence=True)
    return (pair for pair in _pairs(name, direction) if not index.is_leaked_by(pair, direction))


def _pairs(name: str, direction: Languages) -> Iterator[Pair]:
    if names_a_set(name):
        if (text := sets.training_text(name)).languages.among([direction]):
            yield from text.read_as(direction).pairs("train")
    elif written := direction.among(directions_in(Path(name), _written())):
        pairs = read_memory(Path(name), written)
        yield from pairs if written == direction else ((target, source) for source, target in pairs)


def _written() -> list[Languages]:
    """Each pair of languages in its first direction, the corpus's first."""
    written = list(languages_by_key().values())
    return [each for place, each in enumerate(written) if not each.among(written[:place])]
