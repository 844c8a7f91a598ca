"""Describes a model's training sources, so that input of quite another kind can be recognised.

A network writes something for any input, and for text that it never learned to read, what it writes is invented. Three
things show such text: letters of another script, words that are mostly new, and a word far longer than any in training.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Self

import regex
from fontTools.unicodedata import script
from pydantic import NonNegativeInt

from nmt.base.languages import UNSPACED, UNSPACED_CHARACTER, script_of
from nmt.base.settings import Settings
from nmt.data.preparation.tokenizer import WORD_START

LEAST_SCRIPT_SHARE = 0.01  # of the training letters; below it, a script is only that of a few names or stray lines
SHARED_SCRIPTS = ("Zyyy", "Zinh")  # Unicode's Common and Inherited, whose letters and marks serve many scripts
# The codes of ISO 15924 that a language tag may have, and that stand for other scripts of Unicode.
SCRIPT_ALIASES = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang"]}

FEWEST_COMMON_WORDS, MOST_COMMON_WORDS = 500, 3000  # a corpus with fewer says too little about its language

LONG_WORD = 100  # letters; no word is too long below this, whatever the training text
_SPACED_RUN = regex.compile(rf"[^\s\0{UNSPACED}]+")
_WORD = regex.compile(r"[\p{L}\p{M}]+")


@dataclass(frozen=True)
class Word:
    """A run of letters that are either all in a model's scripts, or all `foreign` to them."""

    start: int
    text: str
    foreign: bool

    @property
    def weight(self) -> float:
        """How many words it counts for. In a script without spaces, about two characters make one."""
        return max(1, len(self.text) / 2) if UNSPACED_CHARACTER.match(self.text) else 1


class SourceText(Settings):
    """The description of a model's sources that is stored with it."""

    scripts: list[str]  # by their codes in Unicode, such as Latn
    longest_word: NonNegativeInt = 0  # in letters
    common_words: str = ""  # between spaces; empty if there are too few

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self:
        """Describes a sample of the training sources."""
        letters = Counter[str]()
        for character, count in Counter("".join(lines)).items():
            if letter_script := _script_of_letter(character):
                letters[letter_script] += count
        scripts = sorted(name for name, count in letters.items() if count >= LEAST_SCRIPT_SHARE * letters.total())
        # The top thousandth of the lines is left out, so that a stray line does not set the limit.
        longest = sorted(map(longest_word_in, lines))[len(lines) * 999 // 1000]
        return cls(scripts=scripts, longest_word=longest, common_words=" ".join(_common_words(lines)))

    @classmethod
    def from_vocabulary(cls, pieces: Iterable[str], language: str) -> Self:
        """Describes the sources of a model that has no stored description, from its tokens.

        A vocabulary has single letters of any script that was met once, but longer pieces only of those that it was
        made for. It serves the target too, so this may name too many scripts.
        """
        texts = (piece.removeprefix(WORD_START) for piece in pieces)
        found = {_script_of_letter(text[0]) for text in texts if len(text) > 1}
        stated = script_of(language) or ""
        return cls(scripts=sorted(found.union(SCRIPT_ALIASES.get(stated, [stated])) - {""}))

    @classmethod
    def joined(cls, parts: Collection["SourceText"]) -> Self:
        """Describes the sources of several models, or of several stages of training, together."""
        word_lists = [part.common_words.split() for part in parts]
        return cls(
            scripts=sorted(set().union(*(part.scripts for part in parts))),
            longest_word=max(part.longest_word for part in parts),
            common_words=" ".join(sorted(set().union(*word_lists))) if all(word_lists) else "",
        )

    @property
    def word_limit(self) -> int:
        """The most letters that a word of the input may have."""
        return max(LONG_WORD, 2 * self.longest_word)

    def has_foreign_letters(self, text: str) -> bool:
        """Tells whether any letter is of another script than these. It is much quicker than going through `words`."""
        found = set(map(_script_of_letter, set(text))) - {""}
        return bool(self.scripts) and not found.issubset(self.scripts)

    def words(self, text: str) -> Iterator[Word]:
        """Yields the words of a text, cut where they change between one of these scripts and a foreign one.

        A lone letter of an alphabet is left out, as it may be a symbol: the `Ω` of `10 kΩ`.
        """
        for match in _WORD.finditer(text):
            start = match.start()
            for foreign, run in groupby(self._are_foreign(match[0])):
                end = start + len(list(run))
                has_case = text[start].upper() != text[start].lower()  # as the letters of alphabets do
                if end - start > 1 or not has_case:
                    yield Word(start, text[start:end], foreign)
                start = end

    def _are_foreign(self, word: str) -> Iterator[bool]:
        """Tells for each character whether its script is foreign to the model.

        One without a script of its own, such as an accent, goes with the character before it.
        """
        foreign = False
        for character in word:
            if letter_script := _script_of_letter(character):
                foreign = bool(self.scripts) and letter_script not in self.scripts
            yield foreign


def longest_word_in(text: str) -> int:
    """Returns the most letters between two spaces, leaving aside the scripts that have no spaces."""
    return max((sum(map(str.isalpha, run)) for run in _SPACED_RUN.findall(text)), default=0)


def _common_words(lines: Sequence[str]) -> list[str]:
    """Returns the words that are in the most lines, or none if there are too few to describe a language."""
    counts = Counter(word for line in lines for word in set(plain_words(line)))
    common = sorted(word for word, count in counts.most_common(MOST_COMMON_WORDS) if count > 1)
    return common if len(common) >= FEWEST_COMMON_WORDS else []


def plain_words(text: str) -> list[str]:
    """Returns the words that show a text's language: those without capitals, as the others may be names."""
    return [word for word in _WORD.findall(text) if word == word.lower() and not UNSPACED_CHARACTER.search(word)]


@cache
def _script_of_letter(character: str) -> str:
    """Returns a letter's script in Unicode, or "" if it is no letter or has no script of its own."""
    code = str(script(character))
    return code if unicodedata.category(character)[0] == "L" and code not in SHARED_SCRIPTS else ""
