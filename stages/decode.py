"""The stage `decode` translates held-out sets with one system, into translations/.

Every seed of the system translates every set that is in one of its directions. The lines are cut into chunks, which
several processes can share. The leading process gathers the results and writes them.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from more_itertools import chunked, map_reduce

from nmt.base import layout
from nmt.base.files import write_json, write_lines
from nmt.base.processes import Processes, join_processes
from nmt.base.records import AttentionMap, DecodingLog
from nmt.base.sets import HeldOutSet, corpus_sets, data_sets, named_test_set
from nmt.base.text import Languages, Pair
from nmt.console.progress import say, track
from nmt.console.warnings import keeping_warnings
from nmt.pipeline.decoding import decoding_processes
from nmt.pipeline.launching import launch, must_launch
from nmt.pipeline.memories import decoding_in_full, memory_for
from nmt.pipeline.retries import repeat_in_next_run
from nmt.pipeline.systems import folder_of
from nmt.translation.kinds.table import named_model
from nmt.translation.loading import directions_of
from nmt.translation.plan import DecodePlan, MadeWith
from nmt.translation.translator import BATCHES_AHEAD, Translator
from nmt.translation.whole_sets import Translated, open_for
from stages.command import BEAM, SEED, run_stage

ATTENTION_MAPS = 3


class Chunk(NamedTuple):
    """Some lines of a set, for one seed to translate."""

    run: Path  # the folder of that seed
    set_name: str
    lines: list[str]


@dataclass
class SetResult:
    """A system's translations of one set, and the warnings that were given while they were made."""

    by_run: dict[Path, Translated]
    warnings: list[str] = field(default_factory=list)


def main(
    model: Annotated[str, typer.Argument(help="A key of `models`, `students` or `ensembles` in params.yaml.")],
    data: Annotated[str | None, typer.Option(help="A key of `data`: translate its val and test sets.")] = None,
    test: Annotated[str | None, typer.Option(help="A key of `tests`: translate that set.")] = None,
) -> None:
    """Translate the corpus's validation and test sets, or other sets, into translations/MODEL.

    Reads the keys `decode`, `beam` and `seed`, the system's folder, and the sources of the val and test sets.

    Writes translations/MODEL and logs/decode/MODEL.json.
    """
    folder, plan, process_count = folder_of(model), decoding_in_full(model), decoding_processes()
    # A model behind a server needs no further processes, as it has its own limit on requests at once.
    if must_launch(process_count) and named_model(folder).has_weights:
        flags = [f"--{option}={name}" for option, name in (("data", data), ("test", test)) if name]
        launch(process_count, plan.settings.device, ["stages.decode", model, *flags])
        return

    directions = directions_of([folder])
    sets_by_direction = map_reduce(_chosen_sets(data, test), lambda held_out: held_out.languages.among(directions))
    with join_processes() as processes:
        for direction, sets in sets_by_direction.items():
            if direction:
                directed_sets = [directed for held_out in sets if (directed := held_out.read_by([direction]))]
                _decode(model, direction, directed_sets, plan, processes)
            elif processes.leads:
                _leave_out(model, directions[0], sets, plan)


def _chosen_sets(data: str | None, test: str | None) -> list[HeldOutSet]:
    """Returns the sets that the flags name, or the corpus's own if they name none."""
    sets = data_sets(data) if data else []
    if test:
        sets.append(named_test_set(test))
    return sets or corpus_sets()


def _decode(model: str, direction: Languages, sets: list[HeldOutSet], plan: DecodePlan, processes: Processes) -> None:
    """Translates sets of one direction with every seed of a system, and writes the results."""
    first_run = folder_of(model)
    further_runs = {run.name.removeprefix("seed-"): run for run in sorted(first_run.glob("seed-*"))}
    # Only one seed's model is kept in memory. The first seed goes last, as the log below needs it again.
    runs = [*further_runs.values(), first_run]
    translator_of = lru_cache(1)(lambda run: open_for([run], direction, plan.settings))
    options = plan.options(direction) | {"memory": memory_for(plan, direction)}

    # A translator would cut the lines at the same places, so the batches do not depend on the number of processes.
    size = BATCHES_AHEAD * plan.settings.batch_size
    chunks = [
        Chunk(run, held_out.name, lines)
        for run in runs
        for held_out in sets
        for lines in chunked(held_out.sources(), size)
    ]
    results = {held_out.name: SetResult({run: Translated() for run in runs}) for held_out in sets}
    finished = processes.share(partial(_translate, translator_of, options), chunks)
    for chunk, (translated, warnings) in track(finished, model, len(chunks)) if processes.leads else finished:
        result = results[chunk.set_name]
        result.by_run[chunk.run].add(translated)
        result.warnings = list(dict.fromkeys(result.warnings + warnings))
    if not processes.leads:
        return

    for held_out in sets:
        result = results[held_out.name]
        first = result.by_run[first_run]
        further = {seed: result.by_run[run] for seed, run in further_runs.items()}
        with keeping_warnings() as about_lines:
            for seed, translated in further.items():
                _announce(f"{model}, seed {seed}", held_out.name, translated, plan)
            _announce(model, held_out.name, first, plan)
        engine = translator_of(first_run).engine.name
        record = MadeWith(plan=plan, engine=engine, warnings=result.warnings + about_lines, usage=first.usage())
        _write(model, held_out, first, further, record)
        if first.is_worth_repeating:
            repeat_in_next_run(f"decode.{model}")
        if held_out.name == "test":
            pairs = zip(held_out.sources(), (best.text for best in first.found), strict=True)
            _decoding_log(model, translator_of(first_run), pairs, first.speed).write(layout.decoding_log(model))


def _translate(
    translator_of: Callable[[Path], Translator], options: dict[str, Any], chunk: Chunk
) -> tuple[Translated, list[str]]:
    """Returns a chunk's translations, with the warnings that were given, so that both can reach the leading process."""
    translator = translator_of(chunk.run)
    with keeping_warnings() as warnings:
        return Translated.translate(translator, chunk.lines, options), warnings


def _leave_out(model: str, own_direction: Languages, sets: list[HeldOutSet], plan: DecodePlan) -> None:
    """Writes empty results for sets in languages that the system does not translate, as DVC expects their files."""
    for held_out in sets:
        say(f"{model} does not translate {held_out.languages}, so it leaves out {held_out.name}")
        _write(model, held_out, Translated(), {}, MadeWith(plan=plan, engine=plan.settings.engine, warnings=[]))
        if held_out.name == "test":
            translator = open_for([folder_of(model)], own_direction, plan.settings)
            _decoding_log(model, translator, [], None).write(layout.decoding_log(model))


def _write(
    model: str, held_out: HeldOutSet, first: Translated, further: dict[str, Translated], record: MadeWith
) -> None:
    """Writes the first seed's translations as text and with scores, the further seeds' text, and what made them."""
    path = layout.translation(model, held_out.name)
    write_lines(path, (best.text for best in first.found))
    write_lines(path.with_suffix(".jsonl"), (json.dumps(best.as_json(), ensure_ascii=False) for best in first.found))
    texts = {seed: [best.text for best in translated.found] for seed, translated in further.items()}
    write_json(layout.further_seeds(model, held_out.name), texts)
    record.write(layout.made_with(model, held_out.name))


def _announce(label: str, set_name: str, translated: Translated, plan: DecodePlan) -> None:
    """Tells the user how one seed fared on one set."""
    translated.warn(f"{label}, {set_name}")
    message = f"{label}: translated {translated.lines:,} {set_name} sentences, {translated.speed:,.0f} a second"
    if plan.settings.search == "exact":
        message += f"; exact search finished on {sum(bool(best.finished) for best in translated.found):,}"
    say(message)


def _decoding_log(model: str, translator: Translator, pairs: Iterable[Pair], speed: float | None) -> DecodingLog:
    """Returns a system's size, its speed and a few attention maps, so that the report can show them without torch."""
    if not named_model(folder_of(model)).has_weights:  # its speed would be that of the stored replies
        return DecodingLog(parameters=None, sentences_per_second=None, hardware="")
    legible = [(source, output) for source, output in pairs if 25 <= len(source) <= 60 and len(output) <= 200]
    evenly_spaced = legible[:: max(1, len(legible) // ATTENTION_MAPS)][:ATTENTION_MAPS]
    attention_maps = [translator.attention(source, output) for source, output in evenly_spaced]
    return DecodingLog(
        parameters=sum(weight.numel() for network in translator.networks for weight in network.parameters()),
        sentences_per_second=speed,
        hardware=translator.engine.hardware,
        attention=[AttentionMap(**asdict(attention)) for attention in attention_maps if attention],
    )


if __name__ == "__main__":
    run_stage(main, BEAM, SEED)
