"""Takes a text's decoration off before it is translated, and puts it back afterwards.

The decoration is what stands around the words: a *lead* such as a bullet, the *accelerator* that marks a menu item's
key, and a final *ellipsis*. For `- Save &As...` the model sees `Save As`, and its `Speichern unter` becomes
`- &Speichern unter...`. The doubled apostrophes of Java and ICU messages are undone and redone in the same way.

`prose` is a text with a NUL for each character of a span.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from nmt.base.languages import UNSPACED_CHARACTER
from nmt.translation.protection.markup.spans import Edit, Span, splice

IsWord = Callable[[str], bool]  # whether a string is a word, which tells the accelerator of `fi_les` from `file_name`
DECORATION_KINDS = ("lead", "accelerator", "ellipsis")
LONGEST_LABEL = 10  # in words
# Markdown's `> `, `## `, `- `, `- [x] ` and `1) `
_BULLETS = r">+ ?(?!=)|#{1,6} |[-*+•] (?:\[[ xX]\] )?|\d{1,3}\) "
_LEAD = re.compile(f"(?:{_BULLETS})+")
_NUMBERED_LEAD = re.compile(rf"(?:{_BULLETS}|\d{{1,3}}\. )+")  # also `1. `
_ELLIPSIS = re.compile(r"(?<![.…])\s?(?:\.{3,}|…+)$")  # the end of `Open...`
_APPENDED_ACCELERATOR = re.compile(r" ?\([&_][A-Za-z0-9]\)")  # `(&F)`, as East Asian menus have it
# `&File` or `Sa_ve`. The groups are the letters before the mark, the mark, and the letters after it.
_MARKED_WORD = re.compile(r"(?<![^\s\0(\"'“/-])([^\W_]*)([&_])([^\W_]+)(?![\w;=(&]|\.\w)")
_FINAL_PUNCTUATION = re.compile(r"[:：.。!?]?$")
_SENTENCE_END = re.compile(r"[.!?](\s|$)")
_HANGUL = re.compile("[가-힣]")
_LONE_AMPERSAND = re.compile(r"(?<!&)&(?![&#]|\w+;)")  # in `Cut & paste`, but not in `&&` or `&amp;`
_DOUBLED_IN_WORD = re.compile(r"(?<=\w)''(?!\0)|(?<!\0)''(?=\w)")  # in `don''t`, but not in `''{0}''`


def find_lead(prose: str, numbered: bool = False) -> list[Span]:
    """Returns the quotation, heading and list marks at the start of a line as one span, or an empty list.

    `1. ` counts only if `numbered`, as some languages write ordinals so.
    """
    lead = (_NUMBERED_LEAD if numbered else _LEAD).match(prose)
    return [Span(*lead.span(), lead[0], "lead")] if lead else []


def find_decoration(prose: str, numbered: bool = False, is_word: IsWord = lambda _: False) -> list[Span]:
    """Returns the lead, the accelerator and the ellipsis of a text, as far as it has them."""
    lead = find_lead(prose, numbered)
    ellipsis = [
        Span(*dots.span(), dots[0], "ellipsis") for dots in _ELLIPSIS.finditer(prose, lead[0].end if lead else 0)
    ]
    return [*lead, *_find_accelerator(prose[: ellipsis[0].start] if ellipsis else prose, is_word), *ellipsis]


def keeps_decoration(part: Span, prose: str) -> bool:
    """Tells whether an output's `prose` has this part of its source's decoration."""
    if part.kind == "accelerator":
        mark = "&" if "&" in part.text else "_"
        return bool(re.search(rf"{mark}[^\W_]", prose.replace("&&", "")))
    return prose.startswith(part.text) if part.kind == "lead" else prose.endswith(part.text.strip())


def _find_accelerator(prose: str, is_word: IsWord) -> list[Span]:
    """Returns the mark of the text's accelerator, or an empty list. A text with several candidates has none.

    `R&D`, `Drag&Drop` and `user_name` hold no accelerator, and `_private` holds one only in a short label.
    """
    if "&" not in prose and "_" not in prose:
        return []
    if appended := _APPENDED_ACCELERATOR.search(prose):
        return [Span(*appended.span(), appended[0], "accelerator")]
    is_label = len(prose.split()) <= LONGEST_LABEL and not _SENTENCE_END.search(prose)
    found = []
    for word in _MARKED_WORD.finditer(prose):
        before, mark, after = word.groups()
        if before:
            one_word = before.istitle() or (is_word(before + after) and not (is_word(before) and is_word(after)))
            fits = after.islower() and (before + after).isalpha() and (mark == "&" or (is_label and one_word))
        else:
            follows_span = prose[word.start() - 1 : word.start()] == "\0"
            fits = mark == "&" or after[0].isupper() or (is_label and not follows_span)
        if fits:
            found.append(Span(*word.span(2), mark, "accelerator"))
    return found if len(found) == 1 else []


@dataclass(frozen=True)
class Decoration:
    """A text split into its bare words and what stood around them."""

    whole: str  # as it was given
    text: str  # without the decoration
    lead: str = ""
    accelerator: str = ""  # `&F`, or as it was appended: `(&F)`
    ellipsis: str = ""

    @classmethod
    def take_off(
        cls, whole: str, prose: str, numbered: bool, is_word: IsWord, forces: Callable[[Span, str], bool] | None = None
    ) -> "Decoration":
        """Splits a text. A part for which `forces` is false stays in it, for the model to translate."""
        spans = [span for span in find_decoration(prose, numbered, is_word) if forces is None or forces(span, prose)]
        parts: dict[str, str] = {}
        for span in spans:
            end = span.end + 1 if span.text in ("&", "_") else span.end  # an accelerator is recorded with its letter
            parts[span.kind] = whole[span.start : end]
        return cls(whole, splice(whole, (Edit(span.start, span.end, "") for span in spans)).strip(), **parts)

    def put_back(self, translation: str, words_of: Callable[[str], str]) -> str:
        """Returns the translation of `text`, decorated as the source was.

        `words_of` masks the parts of a text that an accelerator may not be put into.
        """
        if translation == self.text:
            return self.whole
        if self.ellipsis:
            translation = translation.rstrip(".。… ")
        if self.accelerator:
            translation = self._with_accelerator(translation, words_of(translation))
        return self.lead + translation + self.ellipsis

    def _with_accelerator(self, text: str, words: str) -> str:
        """Returns the text with an accelerator. `words` is the text with all but its words masked."""
        is_inline = len(self.accelerator) == 2
        place = self._letter_to_mark(words) if is_inline else None
        if place is not None:
            mark = self.accelerator[0]
        else:  # it is appended, as in Chinese, Japanese and Korean menus
            place = min(ending.start() for ending in _FINAL_PUNCTUATION.finditer(words))
            mark = self.accelerator if "(" in self.accelerator else f"({self.accelerator.upper()})"
        edits = [Edit(place, place, mark)]
        if "&" in self.accelerator:  # any other ampersand would be taken for a second accelerator
            edits += [Edit(*ampersand.span(), "&&") for ampersand in _LONE_AMPERSAND.finditer(words)]
        return splice(text, edits)

    def _letter_to_mark(self, words: str) -> int | None:
        """Returns the offset of the letter that becomes the key, or None if no letter suits.

        The source's key is preferred, as the keys of one menu must differ. Otherwise it is the first letter.
        """
        key = re.escape(self.accelerator[-1])
        typable = UNSPACED_CHARACTER.sub("\0", _HANGUL.sub("\0", words))
        patterns = [rf"(?<!\w){key}"]  # the same key at the start of a word
        if typable == words:
            patterns += [key, r"[A-Za-z]", r"[^\W\d_]"]
        for pattern in patterns:
            if letter := re.search(pattern, typable, re.IGNORECASE):
                return letter.start()
        return None


def doubles_apostrophes(prose: str) -> bool:
    """Tells whether all apostrophes are doubled, as in Java and ICU, where a single one quotes text."""
    return "''" in prose and "'" not in prose.replace("''", "")


def undouble_apostrophes(text: str, prose: str) -> str:
    """Turns `don''t` into `don't`. The apostrophes around a placeholder stay, as they are kept with it."""
    return splice(text, (Edit(*pair.span(), "'") for pair in _DOUBLED_IN_WORD.finditer(prose)))


def double_apostrophes(text: str, prose: str) -> str:
    """Doubles every single apostrophe outside the spans."""
    return splice(text, (Edit(*found.span(), "''") for found in re.finditer("''?", prose)))
