"""What stands around a text's words: a line's leading marks, a menu's accelerator, an ellipsis and doubled signs.

A model translates the text without them, and they are put back. A `prose` has a NUL for each character of a span.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from nmt.base.languages import UNSPACED_CHARACTER
from nmt.translation.protection.markup.spans import Edit, Span, splice

IsWord = Callable[[str], bool]  # which tells `fi_les` from `file_name`
DECORATION_KINDS = ("lead", "accelerator", "ellipsis")
LONGEST_LABEL = 10  # in words
_BULLETS = r">+ ?(?!=)|#{1,6} |[-*+•] (?:\[[ xX]\] )?|\d{1,3}\) "
_LEADS = {False: re.compile(f"(?:{_BULLETS})+"), True: re.compile(rf"(?:{_BULLETS}|\d{{1,3}}\. )+")}
_ELLIPSIS = re.compile(r"(?<![.…])\s?(?:\.{3,}|…+)$")
_APPENDED = re.compile(r" ?\([&_][A-Za-z0-9]\)")
_MARKED_WORD = re.compile(r"(?<![^\s\0(\"'“/-])([^\W_]*)([&_])([^\W_]+)(?![\w;=(&]|\.\w)")
_ENDING = re.compile(r"[:：.。!?]?$")


def find_lead(prose: str, numbered: bool = False) -> list[Span]:
    """Quotation, heading and list marks. `1. ` is one only if `numbered`, as some languages write ordinals so."""
    lead = _LEADS[numbered].match(prose)
    return [Span(*lead.span(), lead[0], "lead")] if lead else []


def find_decoration(prose: str, numbered: bool = False, is_word: IsWord = lambda _: False) -> list[Span]:
    """In order."""
    lead = find_lead(prose, numbered)
    ellipsis = [
        Span(*dots.span(), dots[0], "ellipsis") for dots in _ELLIPSIS.finditer(prose, lead[0].end if lead else 0)
    ]
    return [*lead, *_accelerator(prose[: ellipsis[0].start] if ellipsis else prose, is_word), *ellipsis]


def keeps(part: Span, prose: str) -> bool:
    """Whether an output's `prose` has this part of its source's frame."""
    if part.kind == "accelerator":
        mark = "&" if "&" in part.text else "_"
        return bool(re.search(rf"{mark}[^\W_]", prose.replace("&&", "")))
    return prose.startswith(part.text) if part.kind == "lead" else prose.endswith(part.text.strip())


def _accelerator(prose: str, is_word: IsWord) -> list[Span]:
    """A text has one at most. `R&D`, `Drag&Drop` and `user_name` hold none, and `_private` only in a label."""
    if "&" not in prose and "_" not in prose:
        return []
    if appended := _APPENDED.search(prose):
        return [Span(*appended.span(), appended[0], "accelerator")]
    label = len(prose.split()) <= LONGEST_LABEL and not re.search(r"[.!?](\s|$)", prose)
    found = []
    for word in _MARKED_WORD.finditer(prose):
        before, mark, after = word.groups()
        if before:
            one_word = before.istitle() or (is_word(before + after) and not (is_word(before) and is_word(after)))
            fits = after.islower() and (before + after).isalpha() and (mark == "&" or (label and one_word))
        else:
            fits = mark == "&" or after[0].isupper() or (label and prose[word.start() - 1 : word.start()] != "\0")
        found += [Span(*word.span(2), mark, "accelerator")] * fits
    return found if len(found) == 1 else []


@dataclass(frozen=True)
class Decoration:
    whole: str
    text: str  # without the frame
    lead: str = ""
    accelerator: str = ""  # `&F`, or as it was appended: `(&F)`
    ellipsis: str = ""

    @classmethod
    def take_off(
        cls, whole: str, prose: str, numbered: bool, is_word: IsWord, forces: Callable[[Span, str], bool] | None = None
    ) -> "Decoration":
        """Takes the frame off a text. A part for which `forces` is false stays in it, for the model to translate."""
        spans = [span for span in find_decoration(prose, numbered, is_word) if forces is None or forces(span, prose)]
        parts = {span.kind: whole[span.start : span.end + (span.text in ("&", "_"))] for span in spans}
        return cls(whole, splice(whole, (Edit(span.start, span.end, "") for span in spans)).strip(), **parts)

    def put_back(self, translation: str, words_of: Callable[[str], str]) -> str:
        """`words_of` masks all that an accelerator may not be put into."""
        if translation == self.text:
            return self.whole
        if self.ellipsis:
            translation = translation.rstrip(".。… ")
        if self.accelerator:
            translation = self._marked(translation, words_of(translation))
        return self.lead + translation + self.ellipsis

    def _marked(self, text: str, words: str) -> str:
        """The same key if the text has its letter, as the keys of one menu differ; else the first letter."""
        key, lettered = re.escape(self.accelerator[-1]), UNSPACED_CHARACTER.sub("\0", re.sub("[가-힣]", "\0", words))
        choices = (rf"(?<!\w){key}", key, r"[A-Za-z]", r"[^\W\d_]") if lettered == words else (rf"(?<!\w){key}",)
        letter = next(filter(None, (re.search(each, lettered, re.IGNORECASE) for each in choices)), None)
        strays = [Edit(*each.span(), each[0] * 2) for each in re.finditer(r"(?<!&)&(?![&#]|\w+;)", words)]
        if len(self.accelerator) == 2 and letter:
            mark = Edit(letter.start(), letter.start(), self.accelerator[0])
        else:  # as Chinese, Japanese and Korean menus have it
            place = min(each.start() for each in _ENDING.finditer(words))
            mark = Edit(place, place, self.accelerator if "(" in self.accelerator else f"({self.accelerator.upper()})")
        return splice(text, [mark, *strays * ("&" in self.accelerator)])


def doubles_apostrophes(prose: str) -> bool:
    """As ICU and Java messages do, where a single one starts quoted text."""
    return "''" in prose and "'" not in prose.replace("''", "")


def undouble_apostrophes(text: str, prose: str) -> str:
    """Those that touch a word. Those around a placeholder are kept with it."""
    return splice(text, (Edit(*each.span(), "'") for each in re.finditer(r"(?<=\w)''(?!\0)|(?<!\0)''(?=\w)", prose)))


def double_apostrophes(text: str, prose: str) -> str:
    return splice(text, (Edit(*each.span(), "''") for each in re.finditer("''?", prose)))
