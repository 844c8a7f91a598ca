"""The fixed rules for dropping a pair: it is too long, it is a duplicate, or it would leak a held-out sentence.

Each kind of split has its own rules, and `leaks.py` explains why they differ. The rules come before the filters of
`filters.py`, whose limits depend on the corpus.
"""

from collections import Counter
from collections.abc import Callable, Collection

from nmt.base.files import stable_hash
from nmt.base.held_out import HeldOutIndex, held_out_key
from nmt.base.text import Languages, Row
from nmt.data.cleaning.settings import CleanSettings

# Is called with each row of one split in turn. It returns the reason to drop the row, or None to keep it.
Rules = Callable[[Row], str | None]

MOST_REFERENCES = 10  # of a drawn sentence, as each reference needs a file


def training_rules(
    settings: CleanSettings, languages: Languages, held_out: HeldOutIndex, set_aside: Collection[Row]
) -> Rules:
    """Returns the rules for one set's training pairs.

    A pair is held out if it has a twin in the index `held_out`, or if it is exactly one of the pairs in `set_aside`.
    """
    seen: set[int] = set()  # hashes, as the pairs themselves may not fit into memory

    def reason_to_drop(pair: Row) -> str | None:
        if is_too_long(pair, settings):
            return "too_long"
        if pair in set_aside or held_out.is_leaked_by(pair, languages):
            return "in_val_or_test"
        pair_hash = stable_hash(*pair)
        if pair_hash in seen:
            return "duplicate"
        seen.add(pair_hash)
        return None

    return reason_to_drop


def given_split_rules(languages: Languages, test_rows: HeldOutIndex) -> Rules:
    """Returns the rules for a val or test split that the user gave. For a test split, `test_rows` is empty."""
    return lambda row: "in_test" if test_rows.is_leaked_by(row, languages) else None


def drawn_split_rules(
    settings: CleanSettings, languages: Languages, test_rows: HeldOutIndex, in_training: Collection[Row]
) -> Rules:
    """Returns the rules for a val or test split that was drawn from the corpus.

    `in_training` holds those of its pairs that have a twin among the training pairs. Of several sources that are
    twins of each other, only the first stays, or a score would count one sentence many times.
    """
    first_sources: dict[str, str] = {}  # by the key that twins share
    reference_counts = Counter[str]()
    seen: set[Row] = set()

    def reason_to_drop(pair: Row) -> str | None:
        source = pair[0]
        if is_too_long(pair, settings):
            return "too_long"
        if pair in in_training:
            return "in_training"
        if test_rows.is_leaked_by(pair, languages):
            return "in_test"
        first_source = first_sources.setdefault(held_out_key(source, pair, 0), source)
        if pair in seen or source != first_source:
            return "duplicate"
        seen.add(pair)
        reference_counts[source] += 1
        return "too_many_references" if reference_counts[source] > MOST_REFERENCES else None

    return reason_to_drop


def is_too_long(pair: Row, settings: CleanSettings) -> bool:
    """Tells whether either side has more words or characters than the settings allow."""
    return max(map(count_words, pair)) > settings.max_words or max(map(len, pair)) > settings.max_characters


def count_words(text: str) -> int:
    """Counts the words of normalised text, which has single spaces."""
    return text.count(" ") + 1
