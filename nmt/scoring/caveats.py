"""Faults in the text that make a score misleading. The score stays sacreBLEU's; the reader is told."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import regex

from nmt.base.bleu import tokenizer_for
from nmt.base.languages import UNSPACED_CHARACTER
from nmt.base.text import Languages, Row

LETTER_WITH_MARKS = regex.compile(r"\X")


def differ_in_form(output: str, references: Sequence[str]) -> bool:
    """Whether both have the same letter, but spell it differently: é as one code point here and two there."""
    if all(unicodedata.is_normalized("NFC", text) for text in (output, *references)):
        return False
    ours, theirs = (set(LETTER_WITH_MARKS.findall(text)) for text in (output, " ".join(references)))
    return bool(_composed(ours - theirs) & _composed(theirs))


def _composed(letters: set[str]) -> set[str]:
    return {unicodedata.normalize("NFC", letter) for letter in letters}


def form_caveat(output: object, lines: int) -> str:
    return (
        f"{output} and the references differ in Unicode form (composed against decomposed letters) on "
        f"{_counted(lines, 'line')}, where equal words count as different. Normalise both to NFC."
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class Caveats:
    """Watches rows of an output and its references go by, and then says what was wrong with them."""

    def __init__(self, output: object, references: Sequence[object], languages: Languages) -> None:
        self.output, self.references, self.languages = output, references, languages
        self.lines = self.in_other_form = self.unspaced = 0
        self.blank = Counter[object]()

    def watch(self, rows: Iterable[Row]) -> Iterator[Row]:
        for output, *references in rows:
            self.lines += 1
            self.in_other_form += differ_in_form(output, references)
            self.unspaced += 2 * len(UNSPACED_CHARACTER.findall(references[0])) > len(references[0])
            self.blank.update(name for name, text in zip(self.references, references, strict=True) if not text)
            yield output, *references

    def __iter__(self) -> Iterator[str]:
        for name, count in self.blank.items():
            effect = (
                "the others stand in, if any has text" if self.references[1:] else "all output there counts as wrong"
            )
            yield f"{_counted(count, 'reference')} {'is' if count == 1 else 'are'} blank in {name}; {effect}."
        if self.in_other_form:
            yield form_caveat(self.output, self.in_other_form)
        if 2 * self.unspaced > self.lines and tokenizer_for(self.languages) == "13a":
            yield (
                f"The script of {self.references[0]} has no spaces between words, but BLEU splits it at spaces, "
                f"as its language is taken to be {self.languages.target!r}. "
                "Name it by a code such as zh, ja or th; `nmt bleu` takes --language."
            )
