import json
import time
from collections.abc import Iterable
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path
from typing import Annotated

import typer
from more_itertools import map_reduce

from nmt.base import layout
from nmt.base.files import write_json, write_lines
from nmt.base.records import AttentionMap, DecodingLog, Usage
from nmt.base.sets import HeldOutSet, corpus_sets, data_sets, named_test_set
from nmt.base.text import Languages, Pair
from nmt.console.entry import run_command
from nmt.console.progress import say, track
from nmt.console.warnings import keeping_warnings
from nmt.experiment.memories import decoding_in_full, memory_for
from nmt.experiment.systems import folder_of
from nmt.translation.batch import NoteTally, open_for
from nmt.translation.engines.interface import ENDPOINT
from nmt.translation.loading import directions_of
from nmt.translation.outputs import Translation
from nmt.translation.plan import DecodePlan, MadeWith
from nmt.translation.translator import Translator

ATTENTION_MAPS = 3


def main(
    model: Annotated[str, typer.Argument(help="A key of `models`, `students` or `ensembles` in params.yaml.")],
    data: Annotated[str | None, typer.Option(help="A key of `data`: translate its val and test sets.")] = None,
    test: Annotated[str | None, typer.Option(help="A key of `tests`: translate that set.")] = None,
) -> None:
    """Translate the corpus's validation and test sets, or others, into translations/MODEL; those of its languages."""
    folder, plan = folder_of(model), decoding_in_full(model)
    sets = [*(data_sets(data) if data else []), *([named_test_set(test)] if test else [])] or corpus_sets()
    directions = directions_of([folder])
    readings = [(each, each.languages.among(directions)) for each in sets]
    for direction, own in map_reduce(readings, itemgetter(1), itemgetter(0)).items():
        if direction:
            _decode(model, folder, direction, list(filter(None, (each.read_by([direction]) for each in own))), plan)
            continue
        for each in own:  # DVC expects the files all the same
            say(f"{model} does not translate {each.languages}, so it leaves out {each.name}")
            _write(model, each, [], {}, MadeWith(plan=plan, engine=plan.settings.engine, warnings=[]))
            if each.name == "test":
                _log(open_for([folder], directions[0], plan.settings), [], None).write(layout.decoding_log(model))


def _decode(model: str, folder: Path, direction: Languages, sets: list[HeldOutSet], plan: DecodePlan) -> None:
    further: dict[str, dict[str, list[str]]] = {each.name: {} for each in sets}
    warned: dict[str, list[str]] = {each.name: [] for each in sets}
    for stored in sorted(folder.glob("seed-*")):
        translator, seed = open_for([stored], direction, plan.settings), stored.name.removeprefix("seed-")
        for each in sets:
            found, *_ = _translate(f"{model}, seed {seed}", translator, each, plan, warned[each.name])
            further[each.name][seed] = [best.text for best in found]

    translator = open_for([folder], direction, plan.settings)
    for each in sets:
        found, speed, usage = _translate(model, translator, each, plan, warned[each.name])
        made = MadeWith(plan=plan, engine=translator.engine.name, warnings=warned[each.name], usage=usage)
        _write(model, each, found, further[each.name], made)
        if each.name == "test":
            pairs = zip(each.sources(), (best.text for best in found), strict=True)
            _log(translator, pairs, speed).write(layout.decoding_log(model))


def _write(
    model: str, held_out: HeldOutSet, found: list[Translation], further: dict[str, list[str]], made: MadeWith
) -> None:
    path = layout.translation(model, held_out.name)
    write_lines(path, (best.text for best in found))
    write_lines(path.with_suffix(".jsonl"), (json.dumps(best.as_json(), ensure_ascii=False) for best in found))
    write_json(layout.further_seeds(model, held_out.name), further)
    made.write(layout.made_with(model, held_out.name))


def _translate(
    label: str, translator: Translator, held_out: HeldOutSet, plan: DecodePlan, warned: list[str]
) -> tuple[list[Translation], float, Usage | None]:
    """The best translation of each source, the sentences per second, and any usage. Warnings are added to `warned`."""
    options = plan.options(held_out.languages) | {"memory": memory_for(plan, held_out.languages)}
    start, sources = time.perf_counter(), held_out.sources()
    with keeping_warnings() as given:
        translations = (tally := NoteTally()).translate(translator, sources, options)
        found = list(track(translations, f"{label}: {held_out.name}", len(sources)))
        tally.warn(f"{label}, {held_out.name}")
    warned += given
    speed = len(sources) / (time.perf_counter() - start)
    proven = f"; exact search finished on {sum(bool(each.finished) for each in found):,}"
    say(
        f"{label}: translated {len(sources):,} {held_out.name} sentences, {speed:,.0f} a second"
        + (proven if plan.settings.search == "exact" else "")
    )
    return found, speed, tally.usage()


def _log(translator: Translator, pairs: Iterable[Pair], speed: float | None) -> DecodingLog:
    """What the report shows of a system, so that the report needs no torch."""
    if translator.engine.name == ENDPOINT:  # its speed would be that of the cache
        return DecodingLog(parameters=None, sentences_per_second=None, hardware="")
    legible = [pair for pair in pairs if 25 <= len(pair[0]) <= 60 and len(pair[1]) <= 200]
    maps = [translator.attention(*pair) for pair in legible[:: max(1, len(legible) // ATTENTION_MAPS)][:ATTENTION_MAPS]]
    return DecodingLog(
        parameters=sum(weight.numel() for network in translator.networks for weight in network.parameters()),
        sentences_per_second=speed,
        hardware=translator.engine.hardware,
        attention=[AttentionMap(**asdict(each)) for each in maps if each],
    )


if __name__ == "__main__":
    run_command(main)
