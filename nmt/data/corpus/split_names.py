"""Tells which split a file belongs to: the one that the settings give it, or else the one that its path names.

`dev.en` and `newstest2014.de` name their splits. `latest.tsv` does not, so it is for training. `blood_test_kits.tsv`
may or may not, so the user is asked.
"""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from more_itertools import map_reduce

from nmt.base.layout import HELD_OUT
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.language_labels import ROLE_WORDS, ROLES, side_distance
from nmt.data.corpus.reader_interface import Part
from nmt.data.corpus.settings import Splits

WORDS = {"train": "train", "test": "test"} | dict.fromkeys(("val", "valid", "validation", "dev"), "val")
COMPOUNDS = {
    "train": re.compile(r"train(ing)?(set|data)?"),
    "test": re.compile(r"([a-z]*test|tst|eval|evaluation|heldout|holdout)(s|ing)?(set|data)?s?"),
    "val": re.compile(r"([a-z]*dev|val|valid|validation|development)(set|data)?s?"),
}
# Words such as `latest` and `contest`, which only happen to end in "test".
ORDINARY_WORDS = re.compile(r"(la|con|pro|at|de|grea|fas|shor|hot|smar|ligh|brigh|swee|cu|whi|sof|fit|nea)test(s|ing)?")
# A split, a word that is often said with one, or a format.
PLAIN_WORD = re.compile(
    r"(my|news|dev)?(train|test|tst|dev|val|valid|validation|development|eval|evaluation|heldout|holdout)?(s|ing)?"
    r"(set|data|split)?s?|of|v|txt|tsv|csv|xlsx|jsonl?|ndjson|tmx|xlf|[a-z]*xliff|po|gz|zip|sgml?|xml"
)
DATED = re.compile(r"([a-z]*(test|dev)|tst|val|valid|eval)[-_]?(19|20)\d\d")


def split_named(name: str) -> str | None:
    """Returns the first split that a name holds as a word, or else in a compound such as `newstest2014`."""
    words = re.findall("[a-z]+", name.lower())
    plain = (WORDS[word] for word in words if word in WORDS)
    words = [word for word in _words(name) if not ORDINARY_WORDS.fullmatch(word)]
    compound = (split for word in words for split, pattern in COMPOUNDS.items() if pattern.fullmatch(word))
    return next(plain, None) or next(compound, None)


def matches(path: PurePosixPath, pattern: str) -> bool:
    """Tells whether a pattern fits the path or one of its folders, from any level down. Endings may be left out."""
    pattern = pattern.removeprefix("./").rstrip("/")
    return any(fnmatchcase(f"/{path}", f"*/{pattern}{rest}") for rest in ("", "/*", ".*"))


def split_of(part: Part, splits: Splits, key: str, doubtful: Collection[str]) -> str:
    """Returns a part's split, or `skip`.

    The settings count first, then the file's name, and then its folders'. A part that names no split is for training.
    """
    for split, patterns in splits:
        if any(matches(path, pattern) for path in part.paths for pattern in patterns):
            return split
    # For each path, the innermost name in it that holds a split.
    names = [name for path in part.paths if (name := next(filter(split_named, reversed(path.parts)), None))]
    if len(set(map(split_named, names))) > 1:
        raise NmtError(
            f"{part.label} belong together, but their paths name different splits. Assign them in {key}.splits."
        )
    for name in names:
        if name in doubtful:
            raise NmtError(
                f"{part.label} may be {split_named(name)} data, or only be named {name}. "
                f"Say which: set {key}.splits.{split_named(name)} or {key}.splits.train to {name!r}."
            )
    return next(filter(None, map(split_named, names)), "train")


def doubtful_names(paths: Iterable[PurePosixPath], languages: Languages) -> set[str]:
    """Returns the names that hold a word for val or test, but may mean something else, as `dev-tools` may.

    A name is not doubtful if that word stands alone between dots, or starts the name before a year, or if another name
    differs from it only in its split, as `shop_train` does from `shop_test`.
    """

    def subject(name: str) -> tuple[str, ...]:
        """Returns the words of a name that say neither the split, the languages nor the format."""
        return tuple(
            word
            for word in _words(name)
            if not PLAIN_WORD.fullmatch(word)
            and word not in ROLE_WORDS
            and all(side_distance(word, side, languages) is None for side in ROLES)
        )

    def is_plain(field: str) -> bool:
        return bool(split_named(field)) and (not subject(field) or bool(DATED.match(field.lower())))

    names = {name for path in paths for name in path.parts}
    splits = map_reduce(names, subject, split_named, set)
    return {
        name
        for name in names
        if split_named(name) in HELD_OUT and not any(map(is_plain, name.split("."))) and len(splits[subject(name)]) == 1
    }


def _words(name: str) -> list[str]:
    """Returns the words of a name in lower case. A capital starts a new one, as in `myTestSet`."""
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
