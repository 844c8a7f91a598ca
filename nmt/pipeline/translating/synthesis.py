"""Has the teachers of an entry of `synthetic` translate its text, and writes the pairs, which are not yet cleaned."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from more_itertools import chunked, consume

from nmt.base import layout, store
from nmt.base.files import atomic_folder
from nmt.base.plans import Plan
from nmt.base.records import Origin
from nmt.base.text import Pair, ParallelText
from nmt.console.progress import say
from nmt.pipeline.retries import is_to_be_repeated, note_failures
from nmt.pipeline.synthetic import SynthesisPlan
from nmt.pipeline.translating.parts import Part, Setup, add_up, cut_into_parts, translate_parts
from nmt.translation.plan import TranslationOutcome

# The stage reads the text through the first of these.
CODE = ("nmt/pipeline/synthetic.py", "nmt/pipeline/translating/synthesis.py")
LINES_PER_PART = 2048


def plan_synthesis(synthesis: SynthesisPlan) -> Plan:
    """Returns the plan of a synthetic set."""
    plan = _setup(synthesis).plan(synthesis.text, code=CODE)
    return plan.with_settings(lines=synthesis.settings.lines, written=synthesis.directions.written)


def synthesize(synthesis: SynthesisPlan) -> None:
    """Writes the pairs into data/sets/synthetic/NAME, unless they are there already."""
    name, output = synthesis.name, layout.UNCLEANED / synthesis.name
    plan = plan_synthesis(synthesis).from_keys(f"synthetic.{name}")
    plan.require_current_inputs()
    if plan.is_done(output) and not is_to_be_repeated(plan, TranslationOutcome.read(output / layout.OUTCOME)):
        say(f"{name} is up to date.")
    else:
        _translate(synthesis, plan, output)
    plan.write_beside(output, command=f"synthesize {name}")


def _translate(synthesis: SynthesisPlan, plan: Plan, output: Path) -> None:
    name, setup = synthesis.name, _setup(synthesis)
    parts = cut_into_parts(name, setup, synthesis.lines(), LINES_PER_PART)
    consume(translate_parts(parts))
    # The text may be too long for the memory, so the parts are added up without it, and then read again.
    results = (part.result() for part in parts)
    without_text = (
        result.model_copy(update={"translated": replace(result.translated, found=[])}) for result in results
    )
    totals, outcome = add_up(without_text, setup)
    notes = [f"{name}: {note}" for note in outcome.notes]
    with atomic_folder(output) as folder:
        text, cut_off = ParallelText.create(folder, synthesis.directions.written), list[Pair]()
        text.write("train", _pairs(synthesis, parts, cut_off))
        text.write(layout.CUT_OFF, cut_off)
        Origin(warnings=notes).write(folder / layout.ORIGIN)
        outcome.write(folder / layout.OUTCOME)
    note_failures(plan, outcome)
    store.trim()
    for note in notes:
        warnings.warn(note, stacklevel=1)
    say(f"{name}: translated {totals.lines:,} lines, {synthesis.directions.translated}")


def _setup(synthesis: SynthesisPlan) -> Setup:
    settings = synthesis.settings
    return Setup(
        synthesis.teachers, synthesis.directions.translated, synthesis.decoding, settings.method, settings.weights
    )


def _pairs(synthesis: SynthesisPlan, parts: list[Part], cut_off: list[Pair]) -> Iterator[Pair]:
    """Yields each line paired with its translation, and adds the pairs that reached the length limit to `cut_off`."""
    is_back_translation = synthesis.directions.translated != synthesis.directions.written
    for lines, part in zip(chunked(synthesis.lines(), LINES_PER_PART), parts, strict=True):
        for line, best in zip(lines, part.result().translated.found, strict=True):
            pair = (best.text, line) if is_back_translation else (line, best.text)
            if best.cut_off:
                cut_off.append(pair)
            yield pair
