"""Parallel text: how a sentence is normalised, what a direction is, and how a corpus lies on disk.

Between the stages, a corpus is a folder of line-aligned files such as `train.en` and `train.de`.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import chain, count, repeat, takewhile
from pathlib import Path

import regex

from nmt.base.files import read_json, read_lines, read_pairs, stable_hash, write_json
from nmt.console.errors import NmtError

Pair = tuple[str, str]
Row = tuple[str, ...]  # a source, then one or more translations

NO_BREAK_SPACES = "\u00a0\u2007\u202f"
BYTE_ORDER_MARK = "\ufeff"
FORMULA_STARTS = tuple("=+-@＝＋－＠")
_BREAKING_SPACES = re.compile(rf"[^\S{NO_BREAK_SPACES}]+")
# Controls, and the formatting characters that Unicode says may be ignored: soft hyphens, zero-width spaces, word
# joiners and marks of direction. Those that are spelling stay: ZWJ, ZWNJ, Mongolian's separator and the tags of emoji.
_INVISIBLE = regex.compile(
    r"[[[\p{Cf}&&\p{Default_Ignorable_Code_Point}]--[\p{Join_Control}\p{Mongolian}\p{Emoji_Component}]]"
    r"[\p{Cc}--[\s\x1c-\x1f]]]",
    regex.V1,
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")


def squeeze(text: str) -> str:
    """Returns the text with each run of whitespace as one space, none at either end, and no byte-order marks.

    No-break spaces inside the text stay: they are part of French punctuation, and of many numbers.
    """
    if text.isascii():
        return " ".join(text.split())
    return _BREAKING_SPACES.sub(" ", text.replace(BYTE_ORDER_MARK, "")).strip()


def normalize(text: str) -> str:
    """Returns the text as every model sees it: with single spaces, composed accents and nothing invisible."""
    if not text.isprintable():
        text = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", text))
    return squeeze(unicodedata.normalize("NFC", text))


def twin_key(sentence: str) -> int:
    """Returns a hash that is equal for sentences that differ only in case, spacing or Unicode form."""
    return stable_hash("".join(unicodedata.normalize("NFC", normalize(sentence).casefold()).split()))


def near_twin_key(sentence: str) -> int:
    """Returns a hash like `twin_key` that also ignores digits and punctuation, unless the sentence has no letters."""
    return stable_hash(_NOT_LETTERS.sub("", normalize(sentence).casefold()) or twin_key(sentence))


def inert_in_spreadsheets(cell: str) -> str:
    """Returns the text for a table's cell. A spreadsheet runs what starts like a formula, but not after a quote."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def training_pairs(row: Row) -> list[Row]:
    """Returns a pair for each of a row's references."""
    if len(row) == 2:
        return [row]
    return [(row[0], reference) for reference in row[1:] if reference.strip()] or [row[:2]]


@dataclass(frozen=True)
class Languages:
    """A direction of translation, such as English to German.

    A set of text is written in one direction, and can be read in the opposite one too. A model has one or more.
    """

    source: str
    target: str
    pretokenized: bool = False  # BLEU then splits at spaces alone

    def reversed(self) -> "Languages":
        return replace(self, source=self.target, target=self.source)

    def among(self, directions: Collection["Languages"]) -> "Languages | None":
        """Returns this direction if it is among `directions`, or else its reverse if that is, or else None.

        That is how a model with those directions reads a set that is written in this one.
        """
        return next((direction for direction in (self, self.reversed()) if direction in directions), None)

    def beside(self, source: str | None, target: str | None) -> "Languages":
        """Returns the direction of another set, taking any language that it does not name from this one, the corpus's.

        Only a set in the corpus's two languages counts as pretokenised if the corpus does.
        """
        other = replace(self, source=source or self.source, target=target or self.target)
        return other if other.among([self]) else replace(other, pretokenized=False)

    def can_leak(self, side: int, other: "Languages", other_side: int) -> bool:
        """Tells whether one side of a pair in this direction could leak one side of a pair in the direction `other`.

        0 is the source side and 1 the target side. In the same two languages, only the side of the same language can
        leak a text. In other languages either side can, as related languages share sentences.
        """
        if self.source == self.target or {self.source, self.target} != {other.source, other.target}:
            return True
        same_direction = self.source == other.source
        return side == other_side if same_direction else side != other_side

    def __str__(self) -> str:
        return f"{self.source} → {self.target}"


def in_words(directions: Iterable[Languages]) -> str:
    """Lists directions for a message: "en → de, en → fr"."""
    return ", ".join(map(str, directions))


@dataclass(frozen=True)
class ParallelText:
    """A folder of line-aligned text, with a file `<split>.<language>` for each side of each split.

    Further references are `<split>.<target>.2` and so on; a blank line there means that the sentence has fewer. With
    one language on both sides, the files are `<split>.source.<lang>` and `<split>.target.<lang>`.
    """

    folder: Path
    languages: Languages

    @classmethod
    def open(cls, folder: Path) -> "ParallelText":
        """Opens a folder that a stage has written."""
        if not (folder / "languages.json").exists():
            raise NmtError(f"{folder} is missing; `dvc repro` makes it.")
        return cls(folder, Languages(**read_json(folder / "languages.json")))

    @classmethod
    def create(cls, folder: Path, languages: Languages) -> "ParallelText":
        """Starts a new folder by recording its languages."""
        write_json(folder / "languages.json", asdict(languages))
        return cls(folder, languages)

    def read_as(self, direction: Languages) -> "ParallelText":
        """Returns the same files, to be read in either of their two directions."""
        if not self.languages.among([direction]):
            raise NmtError(f"{self.folder} holds {self.languages}, not {direction}; run `dvc repro`.")
        return replace(self, languages=direction)

    def paths(self, split: str) -> tuple[Path, Path]:
        """Returns the file of the sources and that of the first references."""
        source, target = self.languages.source, self.languages.target
        if source.lower() == target.lower():
            source, target = f"source.{source}", f"target.{target}"
        return self.folder / f"{split}.{source}", self.folder / f"{split}.{target}"

    def all_paths(self, split: str) -> list[Path]:
        """Returns the file of the sources, and then that of each reference."""
        further = (self._further_reference_path(split, number) for number in count(2))
        return [*self.paths(split), *takewhile(Path.exists, further)]

    def pairs(self, split: str) -> Iterator[Pair]:
        """Yields each source with its first reference."""
        return read_pairs(*self.paths(split))

    def rows(self, split: str) -> Iterator[Row]:
        """Yields each source with all its references."""
        return zip(*map(read_lines, self.all_paths(split)), strict=True)

    def sources(self, split: str) -> list[str]:
        return list(read_lines(self.paths(split)[0]))

    def references(self, split: str) -> list[str]:
        """Returns the first reference of each sentence."""
        return list(read_lines(self.paths(split)[1]))

    def all_references(self, split: str) -> list[list[str]]:
        """Returns a list of lines for each reference, as sacreBLEU takes them."""
        return [list(read_lines(path)) for path in self.all_paths(split)[1:]]

    def write(self, split: str, rows: Iterable[Row]) -> int:
        """Writes one split, with a normalised sentence on each line, and returns its number of rows."""
        written = 0
        with ExitStack() as stack:
            files = [stack.enter_context(path.open("wb")) for path in self.paths(split)]
            for row in rows:
                while len(files) < len(row):  # a further reference, which is blank for the rows so far
                    files.append(stack.enter_context(self._further_reference_path(split, len(files)).open("wb")))
                    files[-1].write(b"\n" * written)
                for file, text in zip(files, chain(row, repeat("")), strict=False):
                    file.write(f"{normalize(text)}\n".encode())
                written += 1
        return written

    def _further_reference_path(self, split: str, number: int) -> Path:
        return Path(f"{self.paths(split)[1]}.{number}")
