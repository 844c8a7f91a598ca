"""Having a system translate held-out sets, into translations/<system>."""

import json
import time
from dataclasses import asdict
from typing import Any

from nmt.base import layout
from nmt.base.files import read_lines, write_json, write_lines
from nmt.base.records import AttentionMap, DecodingLog
from nmt.console.progress import say, track
from nmt.experiment.notes import Notes
from nmt.experiment.options import read_decoding
from nmt.experiment.sets import HeldOutSet
from nmt.experiment.systems import open_system, system_folder
from nmt.translation.translator import Translation, Translator

ATTENTION_MAPS = 3


def decode_sets(name: str, sets: list[HeldOutSet]) -> None:
    """With the corpus's test set comes the log: what the report shows of a system, so that it needs no torch."""
    folder, (loading, options) = system_folder(name), read_decoding(name)
    further: dict[str, dict[str, list[str]]] = {each.name: {} for each in sets}
    for stored in sorted(folder.glob("seed-*")):
        translator, seed = open_system(stored, loading, options), stored.name.removeprefix("seed-")
        for each in sets:
            found, _ = _translate(f"{name}, seed {seed}", translator, each, options)
            further[each.name][seed] = [best.text for best in found]

    translator = open_system(folder, loading, options)
    for each in sets:
        (found, speed), path = _translate(name, translator, each, options), layout.translation(name, each.name)
        write_lines(path, (best.text for best in found))
        write_lines(path.with_suffix(".jsonl"), (json.dumps(asdict(best), ensure_ascii=False) for best in found))
        write_json(layout.further_seeds(name, each.name), further[each.name])
        if each.name == "test":
            _log(name, translator, each, speed).write(layout.decoding_log(name))


def _translate(
    label: str, translator: Translator, held_out: HeldOutSet, options: dict[str, Any]
) -> tuple[list[Translation], float]:
    """The best translation of each source, and the sentences per second."""
    sources, start = held_out.towards(translator.languages).sources(), time.perf_counter()
    notes = Notes()
    found = list(track(notes.translate(translator, sources, options), f"{label}: {held_out.name}", len(sources)))
    speed = len(sources) / (time.perf_counter() - start)
    notes.warn(f"{label}, {held_out.name}")
    proven = f"; exact search finished on {sum(bool(each.finished) for each in found):,}"
    say(
        f"{label}: translated {len(sources):,} {held_out.name} sentences, {speed:,.0f} a second"
        + (proven if options["search"] == "exact" else "")
    )
    return found, speed


def _log(name: str, translator: Translator, test: HeldOutSet, speed: float) -> DecodingLog:
    pairs = zip(
        test.towards(translator.languages).sources(), read_lines(layout.translation(name, test.name)), strict=True
    )
    legible = [pair for pair in pairs if 25 <= len(pair[0]) <= 60 and len(pair[1]) <= 200]
    maps = [translator.attention(*pair) for pair in legible[:: max(1, len(legible) // ATTENTION_MAPS)][:ATTENTION_MAPS]]
    weights = [weight for network in translator.networks for weight in network.parameters()]
    return DecodingLog(
        parameters=sum(weight.numel() for weight in weights),
        sentences_per_second=speed,
        hardware=translator.engine.hardware,
        attention=[AttentionMap(**asdict(each)) for each in maps if each],
    )
