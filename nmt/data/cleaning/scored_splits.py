"""Which rows of val and test are scored.

A split that the user gave stays as it is, so that its scores compare with other people's, and training gives way to
it. A split that nmt drew is as noisy as the training pairs, so it is cleaned like them, and it gives way to training.
Either kind of val split gives way to the test splits.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from more_itertools import map_reduce

from nmt.base.held_out import HeldOutIndex, held_out_key
from nmt.base.text import Languages, Row
from nmt.data.cleaning.settings import CleanSettings
from nmt.data.cleaning.training_rules import Judge, is_too_long

MOST_REFERENCES = 10  # of a drawn sentence; each needs a file


def leaked_pairs(drawn: list[Row], training: Iterable[Row], languages: Languages) -> set[Row]:
    """Returns those of the drawn pairs that have a twin among the training pairs."""
    index = HeldOutIndex()
    index.add(drawn, languages)
    return {drawn[row] for _, row in index.leaked_by((pair for pair in training if all(pair)), languages)}


def for_given(languages: Languages, tests: HeldOutIndex) -> Judge:
    """Returns the judge of a split that the user gave. `tests` holds the test rows, if it is a val split."""
    return lambda row: "in_test" if tests.is_leaked_by(row, languages) else None


def for_drawn(settings: CleanSettings, languages: Languages, tests: HeldOutIndex, leaked: Collection[Row]) -> Judge:
    """Returns the judge of a drawn split's pairs. A repeat goes, as it would count one sentence many times."""
    first_sources: dict[str, str] = {}  # by what twins have in common
    references, seen = Counter[str](), set[Row]()

    def judge(pair: Row) -> str | None:
        source = pair[0]
        if is_too_long(pair, settings):
            return "too_long"
        if pair in leaked:
            return "in_training"
        if tests.is_leaked_by(pair, languages):
            return "in_test"
        if pair in seen or first_sources.setdefault(held_out_key(source, pair, 0), source) != source:
            return "duplicate"
        seen.add(pair)
        references[source] += 1
        return "too_many_references" if references[source] > MOST_REFERENCES else None

    return judge


def with_references(pairs: Iterable[Row]) -> list[Row]:
    """Makes one row of each source, where it first stands, with all its translations as references."""
    by_source = map_reduce(pairs, lambda pair: pair[0], lambda pair: pair[1])
    return [(source, *references) for source, references in by_source.items()]
