import json
import time
from dataclasses import asdict
from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.files import write_json, write_lines
from nmt.base.records import AttentionMap, DecodingLog
from nmt.base.sets import HeldOutSet, corpus_sets, data_sets, named_test_set
from nmt.console.entry import run_command
from nmt.console.progress import say, track
from nmt.console.warnings import keeping_warnings
from nmt.experiment.decoding import read_decoding
from nmt.experiment.systems import folder_of
from nmt.translation.batch import open_for, translate_all
from nmt.translation.outputs import Translation
from nmt.translation.plan import DecodePlan, MadeWith
from nmt.translation.translator import Translator

ATTENTION_MAPS = 3


def main(
    model: Annotated[str, typer.Argument(help="A key of `models`, `students` or `ensembles` in params.yaml.")],
    data: Annotated[str | None, typer.Option(help="A key of `data`: translate its val and test sets.")] = None,
    test: Annotated[str | None, typer.Option(help="A key of `tests`: translate that set.")] = None,
) -> None:
    """Translate the corpus's validation and test sets, or others, into translations/MODEL."""
    folder, plan = folder_of(model), read_decoding(model)
    sets = [*(data_sets(data) if data else []), *([named_test_set(test)] if test else [])] or corpus_sets()
    further: dict[str, dict[str, list[str]]] = {each.name: {} for each in sets}
    warned: dict[str, list[str]] = {each.name: [] for each in sets}
    for stored in sorted(folder.glob("seed-*")):
        translator, seed = open_for([stored], plan.settings), stored.name.removeprefix("seed-")
        for each in sets:
            found, _ = _translate(f"{model}, seed {seed}", translator, each, plan, warned[each.name])
            further[each.name][seed] = [best.text for best in found]

    translator = open_for([folder], plan.settings)
    for each in sets:
        found, speed = _translate(model, translator, each, plan, warned[each.name])
        path = layout.translation(model, each.name)
        write_lines(path, (best.text for best in found))
        write_lines(path.with_suffix(".jsonl"), (json.dumps(asdict(best), ensure_ascii=False) for best in found))
        write_json(layout.further_seeds(model, each.name), further[each.name])
        made = MadeWith(plan=plan, engine=translator.engine.name, warnings=warned[each.name])
        made.write(layout.made_with(model, each.name))
        if each.name == "test":
            _log(translator, each, found, speed).write(layout.decoding_log(model))


def _translate(
    label: str, translator: Translator, held_out: HeldOutSet, plan: DecodePlan, warned: list[str]
) -> tuple[list[Translation], float]:
    """The best translation of each source, and the sentences per second. Warnings are added to `warned`."""
    directed, start = held_out.towards(translator.languages), time.perf_counter()
    sources, options = directed.sources(), plan.options(reverse=directed != held_out)
    with keeping_warnings() as given:
        translations = translate_all(translator, sources, options, f"{label}, {held_out.name}")
        found = list(track(translations, f"{label}: {held_out.name}", len(sources)))
    warned += given
    speed = len(sources) / (time.perf_counter() - start)
    proven = f"; exact search finished on {sum(bool(each.finished) for each in found):,}"
    say(
        f"{label}: translated {len(sources):,} {held_out.name} sentences, {speed:,.0f} a second"
        + (proven if plan.settings.search == "exact" else "")
    )
    return found, speed


def _log(translator: Translator, test: HeldOutSet, found: list[Translation], speed: float) -> DecodingLog:
    """What the report shows of a system, so that the report needs no torch."""
    pairs = zip(test.towards(translator.languages).sources(), (best.text for best in found), strict=True)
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
