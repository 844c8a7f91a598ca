"""Puts stand-ins into a translation that was made without them, for a model that cannot be made to write them.

A model that has never met a placeholder finds its tokens very improbable. Forced to write one, it loses its thread,
and a longer output even scores better, as it spreads the cost over more tokens. The result is babble. So a sentence
whose forced output looks like babble is translated again without its stand-ins. If that free output is much better,
each stand-in is put into it about as far along as it stood in the source.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import regex

from nmt.base.repetition import loops
from nmt.base.text import squeeze
from nmt.search.constrained.constraints import Constraints
from nmt.translation.core import CoreTranslator
from nmt.translation.engine import Engine, SentenceRequest
from nmt.translation.outputs import Result, Translation

# A forced output is compared with a free one if its tokens' mean log-probability is below this.
IMPROBABLE = -1.0
# It is babble if it is this many times as long as the free one, and that mean is lower by this much.
BABBLE_RATIO, BABBLE_GAP = 1.25, 0.25

_WORD_START = re.compile(r"(?<!\S)\S")
_CLOSING_PUNCTUATION = regex.compile(r"\s?\p{Terminal_Punctuation}*$")


def translate_or_place(core: CoreTranslator, requests: Sequence[SentenceRequest]) -> list[Result]:
    """Translates under each request's constraints. Where that gives babble, it places the stand-ins instead."""
    results = core.translate_sentences(requests)
    if not core.engine.forces_constraints:
        return results
    suspects = {
        index: request.constraints
        for index, (request, result) in enumerate(zip(requests, results, strict=True))
        if request.constraints and request.constraints.items and _may_be_babble(request.text, result, core.engine)
    }
    free_requests = [
        replace(
            requests[index],
            text=without_stand_ins(requests[index].text, constraints),
            constraints=Constraints([], "".join(constraints.reserved)),  # so that the model invents no stand-in
        )
        for index, constraints in suspects.items()
    ]
    for (index, constraints), free in zip(suspects.items(), core.translate_sentences(free_requests), strict=True):
        source, forced = requests[index].text, results[index].translations[0]
        placed = [
            replace(output, text=with_stand_ins(output.text, source, constraints)) for output in free.translations
        ]
        if placed and _is_babble(source, forced, free.translations[0], placed[0], core):
            results[index] = Result(placed, free.notes).as_retry()
    return results


def without_stand_ins(text: str, constraints: Constraints) -> str:
    """Returns a source, or an output that meets the constraints, with its stand-ins taken out."""
    masked = "".join(piece if constraint is None else "\0" for piece, constraint in constraints.parts(text))
    masked = re.sub(r" ?\0+(?=[.,;:!?])", "", masked)  # no space is left before punctuation
    return squeeze(masked.replace("\0", " "))


def with_stand_ins(translation: str, source: str, constraints: Constraints) -> str:
    """Puts the source's stand-ins between the translation's words. Their order stays, which meets the constraints."""
    parts = list(constraints.parts(source))
    letters = sum(_count_letters(piece) for piece, constraint in parts if constraint is None)
    end = min(match.start() for match in _CLOSING_PUNCTUATION.finditer(translation))
    gaps = [*(word.start() for word in _WORD_START.finditer(translation, 0, end)), end]
    text, letters_before, written = "", 0, 0
    for piece, constraint in parts:
        if constraint is None:
            letters_before += _count_letters(piece)
            continue
        ideal_place = end * letters_before / max(letters, 1)
        _, gap = min((abs(gap - ideal_place), gap) for gap in gaps)
        text += f"{translation[written:gap]} {piece}"
        text += "" if gap == end else " "
        written = gap
    return squeeze(text + translation[written:])


def _may_be_babble(source: str, forced: Result, engine: Engine) -> bool:
    """Tells whether a forced output is doubtful enough to be worth a second search."""
    if not forced.translations or forced.translations[0].match == 1:
        return False
    best = forced.translations[0]
    # The words that a memory's near match gives are improbable to the model, and sound all the same.
    is_improbable = best.match is None and _mean_log_probability(best, engine) < IMPROBABLE
    return is_improbable or _runs_away(source, best)


def _is_babble(source: str, forced: Translation, free: Translation, placed: Translation, core: CoreTranslator) -> bool:
    """Judges a forced output by the free one, which is given also with the stand-ins `placed` in it."""
    engine, limit = core.engine, core.options.max_length
    placed_length = engine.count_target_tokens(placed.text)
    if limit and placed_length > limit:
        return False
    if _runs_away(source, forced) and not _runs_away(source, placed):
        return True
    gap = _mean_log_probability(free, engine) - _mean_log_probability(forced, engine)
    return gap > BABBLE_GAP and engine.count_target_tokens(forced.text) > BABBLE_RATIO * placed_length


def _mean_log_probability(output: Translation, engine: Engine) -> float:
    return (output.log_probability or 0.0) / (engine.count_target_tokens(output.text) + 1)  # with the end token


def _runs_away(source: str, output: Translation) -> bool:
    return output.cut_off or loops(source, output.text)


def _count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))
