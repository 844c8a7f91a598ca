"""Dropping the training pairs that would harm training or flatter a score."""

from collections.abc import Callable, Collection

from nmt.base.files import stable_hash
from nmt.base.held_out import HeldOutIndex
from nmt.base.text import Languages, Row
from nmt.data.cleaning.settings import CleanSettings

Judge = Callable[[Row], str | None]  # why a row must go, if it must


def for_training(
    settings: CleanSettings, languages: Languages, held_out: HeldOutIndex, set_aside: Collection[Row] = ()
) -> Judge:
    """Returns the judge of one set's training pairs. Those in `set_aside` count as held out, but their twins do not."""
    seen: set[int] = set()

    def judge(pair: Row) -> str | None:
        if is_too_long(pair, settings):
            return "too_long"
        if pair in set_aside or held_out.is_leaked_by(pair, languages):
            return "in_val_or_test"
        if (key := stable_hash(*pair)) in seen:
            return "duplicate"
        seen.add(key)
        return None

    return judge


def is_too_long(pair: Row, settings: CleanSettings) -> bool:
    return max(map(count_words, pair)) > settings.max_words or max(map(len, pair)) > settings.max_characters


def count_words(text: str) -> int:
    return text.count(" ") + 1
