"""Cuts a line into words and phrases, in any script.

A word is a run of letters and digits, with any hyphens and apostrophes inside it. In a script without spaces, each
character counts as a word. Punctuation is no word, but it stays inside a phrase, which is thus a piece of its line:

    line       Stop, it's red!
    words      Stop | it's | red
    phrases    the words, and also: Stop, it's | it's red | Stop, it's red
"""

from collections import Counter
from collections.abc import Sequence

import regex

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages

LONGEST_PHRASE = 4  # in words, as for BLEU

_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}\p{{Join_Control}}_]--[{UNSPACED}]]+"
_UNSPACED_LETTER = rf"[[\p{{L}}\p{{N}}]&&[{UNSPACED}]]\p{{M}}*"
_WORD = regex.compile(rf"({_LETTERS}(?:['’-]{_LETTERS})*|{_UNSPACED_LETTER})", regex.V1)
_TOKEN = regex.compile(r"(\S+)")


class Splitter:
    """Cuts the lines of one target language. Text that is tokenised already is cut at its spaces, as it is for BLEU."""

    def __init__(self, languages: Languages) -> None:
        self._pattern = _TOKEN if languages.pretokenized else _WORD

    def words(self, line: str) -> list[str]:
        return self._pattern.findall(line)

    def phrases(self, line: str) -> list[str]:
        """Returns every run of up to `LONGEST_PHRASE` words."""
        parts = self._pattern.split(line)  # what stands between the words, and the words, by turns
        phrases = parts[1::2]
        for width in range(3, 2 * LONGEST_PHRASE, 2):  # n words and their gaps are 2n - 1 parts
            phrases += ["".join(parts[start : start + width]) for start in range(1, len(parts) - width, 2)]
        return phrases


def occurrences(texts: Sequence[str]) -> set[str]:
    """Returns a set in which a repeated word or phrase is there once for each time: `a a b` gives "a", "a " and "b".

    Intersecting two such sets clips the matches as BLEU does, and is many times as fast as it is with `Counter`s.
    `str.rstrip` turns an occurrence back into its text.
    """
    found = set(texts)
    if len(found) < len(texts):
        for text, count in Counter(texts).items():
            if count > 1:
                found.update(text + " " * repeat for repeat in range(1, count))
    return found
