"""Building the translation memory that `decode.memory` in params.yaml names.

It holds the training pairs of a set, or the pairs of a file. Any pair that overlaps a validation or test set is left
out, or the memory would hand the model its reference.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from nmt.base import held_out, layout, params, sets
from nmt.base.checksums import code_checksum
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
    """Tells whether `decode.memory` names a training set, as opposed to a file."""
    return memory == sets.CORPUS or memory in params.section("data")


def memory_files() -> dict[str, Path]:
    """Returns the memories that are files, by their key in params.yaml."""
    sections = {"decode": params.section("decode")}
    sections |= {f"decode.{PER_SYSTEM}.{system}": overrides for system, overrides in per_system().items()}
    named = {f"{key}.memory": section.get("memory") for key, section in sections.items()}
    return {key: Path(name) for key, name in named.items() if name and isinstance(name, str) and not names_a_set(name)}


def check_memories() -> None:
    """Stops if a memory's file is missing or cannot be used."""
    for key, path in memory_files().items():
        if not path.exists():
            known = ", ".join([sets.CORPUS, *params.section("data")])
            raise NmtError(f"{key}: {path} is neither a file nor a set with training pairs ({known})")
        checked_memory(path, directions_in(path, _language_pairs())[0])  # stops if it has no pairs in these languages


def decoding_in_full(system: str = "") -> DecodePlan:
    """Returns how a system translates, with a checksum of everything that its memory is built from.

    Unlike `read_decoding`, this needs the cleaned sets.
    """
    plan = read_decoding(system)
    name = plan.settings.memory
    if not name:
        return plan
    scored = [
        (str(scored_set.languages), checksum(*scored_set.text.all_paths(scored_set.split)))
        for scored_set in sets.all_sets()
    ]
    content = checksum(*sets.training_text(name).paths("train")) if names_a_set(name) else content_of(Path(name))
    return plan.model_copy(update={"memory_checksum": f"{stable_hash(content, scored, _language_pairs()):x}"})


def memory_for(plan: DecodePlan, direction: Languages) -> Memory | None:
    """Returns the plan's memory for a direction, or None if it has no pairs in those languages."""
    name = plan.settings.memory
    if not name:
        return None
    # Nothing is written here. The path only names this index in the cache, apart from the index of the whole file.
    place = layout.PLANS / "memory" / f"{stable_hash(name):x}"
    content = plan.memory_checksum, code_checksum("nmt/base", "nmt/pipeline/memories.py")
    return cached_memory(place, direction, content, lambda: _pairs_without_held_out_text(name, direction)) or None


def closeness(system: str, set_name: str) -> list[float]:
    """Returns how similar the memory's closest source was to each line that a system translated.

    The list is empty if the system had no memory.
    """
    path = layout.translation(system, set_name).with_suffix(".jsonl")
    lines = map(json.loads, read_lines(path)) if path.exists() else ()
    return [line["match"] for line in lines if "match" in line]


def _pairs_without_held_out_text(name: str, direction: Languages) -> Iterator[Pair]:
    """Yields the memory's pairs, without those that share a line or a sentence with held-out text."""
    index = held_out.index_of(sets.all_sets(), by_sentence=True)
    return (pair for pair in _pairs(name, direction) if not index.is_leaked_by(pair, direction))


def _pairs(name: str, direction: Languages) -> Iterator[Pair]:
    """Yields all of the memory's pairs in a direction, with their sides swapped if they are written the other way."""
    if names_a_set(name):
        text = sets.training_text(name)
        if text.languages.among([direction]):
            yield from text.read_as(direction).pairs("train")
    elif written := direction.among(directions_in(Path(name), _language_pairs())):
        pairs = read_memory(Path(name), written)
        yield from pairs if written == direction else ((target, source) for source, target in pairs)


def _language_pairs() -> list[Languages]:
    """Returns each pair of languages once, in the direction that it is first written in, the corpus's first."""
    written = list(languages_by_key().values())
    return [direction for index, direction in enumerate(written) if not direction.among(written[:index])]
