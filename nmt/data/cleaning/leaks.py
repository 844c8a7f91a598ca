"""Cleans the corpus and the entries of `data` so that none of their val or test sentences leaks into training.

A model that was trained on a test sentence, or on a *twin* of it such as the same sentence in capitals, gets a score
that it has not earned. `nmt/base/held_out.py` finds twins. This module decides which of the two is dropped:

- A split that the user gave stays as it is, so that its scores compare with other people's. The training pair goes.
- A split that nmt drew from the corpus loses the pair, and training keeps it. Such a split is as noisy as the training
  pairs, so it also passes through the same filters.
- If a val split and a test split share a sentence, the val split loses it.

So the test splits are cleaned first, then the val splits, and the training pairs last.

Two kinds of set are dealt with elsewhere:

- The entries of `tests` are not held out, so that adding one retrains nothing. The report leaves out those of their
  rows that a model was trained on (`_find_seen_rows` in nmt/report/loading.py).
- The readers of Home Assistant and Django draw their splits themselves. They keep each source once, by a rule of
  their own, and drop the twins from training before cleaning starts (`published` in corpus/reader_interface.py).
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from more_itertools import map_reduce

from nmt.base import layout, sets
from nmt.base.files import read_lines
from nmt.base.held_out import HeldOutIndex, index_of, is_few_templates
from nmt.base.text import ParallelText, Row
from nmt.console.progress import track
from nmt.data.cleaning.dropped import DroppedPairs
from nmt.data.cleaning.rules import drawn_split_rules, given_split_rules, training_rules
from nmt.data.cleaning.sampling import take_sample
from nmt.data.cleaning.tally import Tally
from nmt.data.cleaning.text_sets import TextSet


@dataclass(frozen=True)
class HeldOutText:
    """The text that no set may train on."""

    index: HeldOutIndex  # the clean val and test rows of the corpus and of `data`; their twins are held out too
    # Every pair that was drawn from the corpus, also those that val and test then lost. An entry of `data` that has
    # the corpus's own files thus differs from the corpus in its cleaning alone.
    set_aside: Collection[Row] = ()


def clean_val_and_test(corpus: TextSet, entries: list[TextSet], dropped: DroppedPairs) -> HeldOutText:
    """Cleans the val and test splits of the corpus and the entries of `data`, and returns what they hold out."""
    texts = [corpus, *(entry for entry in entries if entry.name in sets.scored_entries())]
    index = HeldOutIndex(numbers_count=_numbers_count(corpus.raw))
    leaked_pairs = [_drawn_pairs_in_training(text, corpus) for text in texts]
    for split in ("test", "val"):  # in this order, so that the index holds the test rows while val is cleaned
        for text, in_training in zip(texts, leaked_pairs, strict=True):
            text.held_out_rows[split] = _clean_split(text, split, index, in_training, dropped)
            text.refuse_empty(split)
        for text in texts:
            index.add(text.held_out_rows[split], text.languages)
    return HeldOutText(index, set(corpus.drawn_pairs()))


def read_held_out_text() -> HeldOutText:
    """Returns what the val and test splits hold out, once they have been cleaned and written."""
    splits = chain(sets.corpus_sets(), *map(sets.data_sets, sets.scored_entries()))
    return HeldOutText(index_of(splits, numbers_count=_numbers_count(ParallelText.open(layout.RAW))))


def clean_training_pairs(text: TextSet, held_out: HeldOutText, dropped: DroppedPairs) -> Iterator[Row]:
    """Yields the training pairs of a set that leak nothing, and that pass the other rules and the set's filters."""
    tally = text.tallies["train"] = Tally()
    rules = training_rules(text.settings, text.languages, held_out.index, held_out.set_aside)
    list_dropped = dropped.of(text.name, text.raw, "train")
    return tally.count_kept(tally.clean(enumerate(text.raw.rows("train")), rules, text.filters, list_dropped))


def _clean_split(
    text: TextSet, split: str, test_rows: HeldOutIndex, in_training: set[Row], dropped: DroppedPairs
) -> list[Row]:
    """Returns the rows of one val or test split that will be scored."""
    tally = text.tallies[split] = Tally()
    list_dropped = dropped.of(text.name, text.raw, split)
    rows: Iterable[Row]
    if split in text.drawn:
        rules = drawn_split_rules(text.settings, text.languages, test_rows, in_training)
        rows = _merge_references(tally.clean(text.numbered_pairs(split), rules, text.filters, list_dropped))
    else:
        rules = given_split_rules(text.languages, test_rows)
        rows = tally.clean(enumerate(text.raw.rows(split)), rules, {}, list_dropped)
    return list(tally.count_kept(rows))


def _drawn_pairs_in_training(text: TextSet, corpus: TextSet) -> set[Row]:
    """Returns the pairs of a set's drawn splits that have a twin among its training pairs.

    An entry of `data` in the corpus's direction also loses the twins of the corpus's training and val pairs. Otherwise
    the corpus would lose those, and adding the entry would retrain every model.
    """
    training: Iterable[Row] = text.raw.rows("train")
    if text is not corpus and text.languages == corpus.languages:
        training = chain(training, corpus.raw.rows("train"), corpus.raw.pairs("val"))
    without_blanks = (pair for pair in track(training, "Looking for twins of drawn pairs", unit="pairs") if all(pair))

    drawn = text.drawn_pairs()
    index = HeldOutIndex()
    index.add(drawn, text.languages)
    return {drawn[row] for _, row in index.leaked_by(without_blanks, text.languages)}


def _merge_references(pairs: Iterable[Row]) -> list[Row]:
    """Makes one row for each source, where it first stands, with all its translations as references."""
    by_source = map_reduce(pairs, lambda pair: pair[0], lambda pair: pair[1])
    return [(source, *references) for source, references in by_source.items()]


def _numbers_count(corpus: ParallelText) -> bool:
    """Tells whether sentences that differ only in their numbers must count as different, and not as twins.

    They must in a corpus of a few templates, such as dates or sums, or nothing would be left to train on.
    """
    return is_few_templates(take_sample(read_lines(corpus.paths("train")[0])))
