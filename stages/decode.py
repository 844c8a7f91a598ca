import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from more_itertools import chunked, map_reduce

from nmt.base import layout
from nmt.base.files import write_json, write_lines
from nmt.base.processes import Processes, join_processes
from nmt.base.records import AttentionMap, DecodingLog
from nmt.base.sets import HeldOutSet, corpus_sets, data_sets, named_test_set
from nmt.base.text import Languages, Pair
from nmt.console.entry import run_command
from nmt.console.progress import say, track
from nmt.console.warnings import keeping_warnings
from nmt.pipeline.decoding import decoding_processes
from nmt.pipeline.launching import launch, must_launch
from nmt.pipeline.memories import decoding_in_full, memory_for
from nmt.pipeline.retries import repeat_in_next_run
from nmt.pipeline.systems import folder_of
from nmt.translation.batch import Translated, open_for
from nmt.translation.kinds.table import named_model
from nmt.translation.loading import directions_of
from nmt.translation.outputs import Translation
from nmt.translation.plan import DecodePlan, MadeWith
from nmt.translation.translator import BATCHES_AHEAD, Translator

ATTENTION_MAPS = 3


class Part(NamedTuple):
    run: Path  # the folder of one seed
    set_name: str
    lines: list[str]


def main(
    model: Annotated[str, typer.Argument(help="A key of `models`, `students` or `ensembles` in params.yaml.")],
    data: Annotated[str | None, typer.Option(help="A key of `data`: translate its val and test sets.")] = None,
    test: Annotated[str | None, typer.Option(help="A key of `tests`: translate that set.")] = None,
) -> None:
    """Translate the corpus's validation and test sets, or others, into translations/MODEL; those of its languages."""
    folder, plan, count = folder_of(model), decoding_in_full(model), decoding_processes()
    if must_launch(count) and named_model(folder).has_weights:  # a server has its own limit on requests at once
        chosen = [f"--{option}={name}" for option, name in (("data", data), ("test", test)) if name]
        launch(count, plan.settings.device, ["stages.decode", model, *chosen])
        return
    sets = [*(data_sets(data) if data else []), *([named_test_set(test)] if test else [])] or corpus_sets()
    directions = directions_of([folder])
    readings = [(each, each.languages.among(directions)) for each in sets]
    with join_processes() as processes:
        for direction, own in map_reduce(readings, itemgetter(1), itemgetter(0)).items():
            if direction:
                readable = list(filter(None, (each.read_by([direction]) for each in own)))
                _decode(model, direction, readable, plan, processes)
            elif processes.leads:
                _leave_out(model, directions[0], own, plan)


def _decode(model: str, direction: Languages, sets: list[HeldOutSet], plan: DecodePlan, processes: Processes) -> None:
    folder = folder_of(model)
    further = {stored.name.removeprefix("seed-"): stored for stored in sorted(folder.glob("seed-*"))}
    runs = [*further.values(), folder]
    opened = lru_cache(1)(lambda run: open_for([run], direction, plan.settings))
    options = plan.options(direction) | {"memory": memory_for(plan, direction)}

    def translate(part: Part) -> tuple[Translated, list[str]]:
        translator = opened(part.run)
        with keeping_warnings() as given:
            return Translated.translate(translator, part.lines, options), given

    # Cut where a translator would cut them itself, the lines are batched alike however many processes there are.
    size = BATCHES_AHEAD * plan.settings.batch_size
    parts = [Part(run, each.name, lines) for run in runs for each in sets for lines in chunked(each.sources(), size)]
    made = {(run, each.name): Translated() for run in runs for each in sets}
    warned: dict[str, list[str]] = {each.name: [] for each in sets}
    results = processes.share(translate, parts)
    for part, (translated, given) in track(results, model, len(parts)) if processes.leads else results:
        made[part.run, part.set_name].add(translated)
        warned[part.set_name] += (each for each in given if each not in warned[part.set_name])
    if not processes.leads:
        return

    for each in sets:
        with keeping_warnings() as given:
            for seed, run in further.items():
                _announce(f"{model}, seed {seed}", each.name, made[run, each.name], plan)
            _announce(model, each.name, own := made[folder, each.name], plan)
        texts = {seed: [best.text for best in made[run, each.name].found] for seed, run in further.items()}
        engine = opened(folder).engine.name
        record = MadeWith(plan=plan, engine=engine, warnings=warned[each.name] + given, usage=own.usage())
        _write(model, each, own.found, texts, record)
        if own.is_worth_repeating:
            repeat_in_next_run(f"decode.{model}")
        if each.name == "test":
            pairs = zip(each.sources(), (best.text for best in own.found), strict=True)
            _log(model, opened(folder), pairs, own.speed).write(layout.decoding_log(model))


def _leave_out(model: str, known: Languages, sets: list[HeldOutSet], plan: DecodePlan) -> None:
    """DVC expects the files all the same."""
    for each in sets:
        say(f"{model} does not translate {each.languages}, so it leaves out {each.name}")
        _write(model, each, [], {}, MadeWith(plan=plan, engine=plan.settings.engine, warnings=[]))
        if each.name == "test":
            _log(model, open_for([folder_of(model)], known, plan.settings), [], None).write(layout.decoding_log(model))


def _write(
    model: str, held_out: HeldOutSet, found: list[Translation], further: dict[str, list[str]], made: MadeWith
) -> None:
    path = layout.translation(model, held_out.name)
    write_lines(path, (best.text for best in found))
    write_lines(path.with_suffix(".jsonl"), (json.dumps(best.as_json(), ensure_ascii=False) for best in found))
    write_json(layout.further_seeds(model, held_out.name), further)
    made.write(layout.made_with(model, held_out.name))


def _announce(label: str, set_name: str, made: Translated, plan: DecodePlan) -> None:
    made.warn(f"{label}, {set_name}")
    proven = f"; exact search finished on {sum(bool(each.finished) for each in made.found):,}"
    say(
        f"{label}: translated {made.lines:,} {set_name} sentences, {made.speed:,.0f} a second"
        + (proven if plan.settings.search == "exact" else "")
    )


def _log(model: str, translator: Translator, pairs: Iterable[Pair], speed: float | None) -> DecodingLog:
    """What the report shows of a system, so that the report needs no torch."""
    if not named_model(folder_of(model)).has_weights:  # its speed would be that of the stored replies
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
