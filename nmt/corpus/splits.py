"""Which split a file belongs to: the one that the settings give it, or else the one that its path names."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from nmt.console.errors import NmtError
from nmt.corpus.parts import Part
from nmt.corpus.settings import Splits

WORDS = {"train": "train", "test": "test"} | dict.fromkeys(("val", "valid", "validation", "dev"), "val")
COMPOUNDS = {
    "train": re.compile(r"train(ing)?(set|data)?"),
    "test": re.compile(r"([a-z]*test|tst|eval|evaluation|heldout|holdout)(s|ing)?(set|data)?s?"),
    "val": re.compile(r"([a-z]*dev|val|valid|validation|development)(set|data)?s?"),
}
ORDINARY_WORDS = re.compile(r"(la|con|pro|at|de|grea|fas|shor|hot|smar|ligh|brigh|swee|cu|whi|sof|fit|nea)test(s|ing)?")


def split_named(name: str) -> str | None:
    """The first split that a name holds as a word, or else as a compound such as `newstest2014`."""
    words = re.findall("[a-z]+", name.lower())
    plain = (WORDS[word] for word in words if word in WORDS)
    words = [
        word
        for word in re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
        if not ORDINARY_WORDS.fullmatch(word)
    ]
    compound = (split for word in words for split, pattern in COMPOUNDS.items() if pattern.fullmatch(word))
    return next(plain, None) or next(compound, None)


def matches(path: PurePosixPath, pattern: str) -> bool:
    """Whether a pattern fits the path, or a folder that it lies in, from any level down. Endings may be left out."""
    pattern = pattern.removeprefix("./").rstrip("/")
    return any(fnmatchcase(f"/{path}", f"*/{pattern}{rest}") for rest in ("", "/*", ".*"))


def split_of(part: Part, splits: Splits, key: str) -> str:
    """`skip`, or a split. A file's name counts before its folder's, and a file that names none is for training."""
    for split, patterns in splits:
        if any(matches(path, pattern) for path in part.paths for pattern in patterns):
            return split
    named = {next(filter(None, map(split_named, reversed(path.parts))), None) for path in part.paths} - {None}
    if len(named) > 1:
        raise NmtError(
            f"{part.label} belong together, but their paths name different splits. Assign them in {key}.splits."
        )
    return next(filter(None, named), "train")
