"""Cuts a message into pieces of prose that a model can translate, and makes a message of their translations.

`You have {n, plural, one {# file} other {# files}}.` has the pieces `You have # file.` and `You have # files.`: the
words around a choice move into its branches, so that they can agree with the number. In a piece, what the translator
would not protect by itself is hidden behind a *stand-in*: an example number, or a placeholder such as `{hidden_aaaa}`.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from string import ascii_lowercase

from nmt.apps.localization.messages.format_strings import ICU, JAVA, Syntax
from nmt.apps.localization.messages.line_breaks import keep_layout
from nmt.apps.localization.messages.not_prose import DATE_IN_PROSE
from nmt.apps.localization.messages.plural_branches import (
    COUNT,
    Form,
    bar_forms,
    bar_of,
    counts_in,
    icu_forms,
    needs_examples,
)
from nmt.base.text import Languages
from nmt.translation.protection.markup import icu
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import Edit, mask_spans, splice

Examples = Mapping[str, tuple[int, ...]]  # for a placeholder, the numbers that may stand in for it

MOST_BRANCHES = 1000  # of one message: nested plurals multiply
MOST_MOVED = 2  # the most choices into which the words around them are moved, as each multiplies the branches
_ALTERNATIVES = re.compile(r"[(\[<][\w.-]+(?:\|[\w.-]+)+[)\]>]")  # as in a usage line: [on|off]
# A count, marked by NUL, next to a digit or a placeholder. An example number there would merge with its neighbour.
_CROWDED = re.compile(r"[\d{}%#][.,]?\0|\0[.,]?[\d{}%#]")
_QUOTED_ARGUMENT = re.compile(r"(?<!\w)'(\{[^{}']*\})'")  # '{name}'


class CannotFill(Exception):
    """Raised for a message that cannot be translated. Its text completes the sentence "It stays empty, as …"."""


@dataclass(frozen=True)
class Piece:
    """A stretch of prose for the model, with what its stand-ins hide."""

    text: str  # as the model reads it
    hidden: Mapping[str, str]  # from each stand-in to what it stands for

    def restore(self, output: str) -> str | None:
        """Puts back what the stand-ins hide. Returns None unless the output has each as often as the text."""
        if not self.hidden:
            return output
        pattern = re.compile("|".join(map(_pattern_of, self.hidden)))
        if sorted(pattern.findall(output)) != sorted(pattern.findall(self.text)):
            return None
        return pattern.sub(lambda match: self.hidden[match[0]], output)


def _pattern_of(stand_in: str) -> str:
    """Returns the pattern that finds a stand-in. An example number must not be part of a longer number."""
    return rf"(?<!\d)(?<!\d[.,]){stand_in}(?![.,]?\d)" if stand_in.isdigit() else re.escape(stand_in)


@dataclass
class Composer:
    """Writes the translation of one message. It calls `translate` for the restored translation of each piece."""

    text: str
    syntaxes: Sequence[Syntax]
    languages: Languages
    protection: Protection
    translate: Callable[[Piece], str]
    _branches: int = field(default=0, init=False)

    def compose(self, numbers: Sequence[int]) -> str:
        """Returns the message's translation. If it is one form of a plural, `numbers` are those that it serves."""
        core = self.text.strip()
        if ICU in self.syntaxes:
            return self.text.replace(core, self._translate_icu(core, {}, None), 1)
        forms = None if self.syntaxes else bar_forms(core, self.languages)
        if forms:
            return self.text.replace(core, bar_of(core).join(map(self._translate_form, forms)), 1)
        examples = [number for number in numbers if number > 1][:4] or numbers
        return self._translate_form(Form(self.text, tuple(examples)))

    def _translate_form(self, form: Form) -> str:
        """Translates one plural form, with an example number for its count if the language needs one."""
        counts = counts_in(form.text) if form.examples and needs_examples(self.languages.target) else []
        return form.prefix + self._translate_prose(form.text, dict.fromkeys(counts, form.examples))

    def _translate_icu(self, text: str, examples: Examples, around: icu.Choice | None) -> str:
        """Translates an ICU message, or a branch of the choice `around`.

        Words agree with the number across a sentence, so the text around a choice moves into each branch if it can.
        """
        parts = list(icu.parts(text))
        choices = {place: choice for place, (_, choice) in enumerate(parts) if choice}
        if not choices:
            return self._translate_prose(text, examples)
        place, choice = next(iter(choices.items()))
        rest = [part for part, _ in parts[:place] + parts[place + 1 :]]
        # Inside another plural, a `#` would stand for that one's number. So it moves only if it can be written by name.
        can_name_count = around is not None and around.counts and not around.offset
        if _nesting_depth(text) <= MOST_MOVED and (can_name_count or "#" not in rest) and not _has_inline_codes(rest):
            named_count = f"{{{around.name}, number}}" if around else ""
            moved = [named_count if part == "#" else part for part in rest]
            if not any("#" in part and not icu.find_branches(part) for part in moved):
                return self._translate_choice(choice, examples, "".join(moved[:place]), "".join(moved[place:]))

        # Otherwise the sentence is translated with a placeholder for each choice, and each choice by itself.
        markers = {place: f"{{choice_{place}_}}" for place in choices}
        sentence = "".join(markers.get(place, part) for place, (part, _) in enumerate(parts))
        written = self._translate_prose(sentence, examples)
        for place, choice in choices.items():
            written = written.replace(markers[place], self._translate_choice(choice, examples))
        return written

    def _translate_choice(self, choice: icu.Choice, examples: Examples, before: str = "", after: str = "") -> str:
        """Returns the choice with the target language's branches, into which `before` and `after` have moved."""
        forms = icu_forms(choice, {key: before + text + after for key, text in choice.texts.items()}, self.languages)
        self._branches += len(forms)
        if self._branches > MOST_BRANCHES:
            raise CannotFill(f"its nested choices would need over {MOST_BRANCHES:,} branches")
        counts = ["#"]  # the ways in which a branch may show the number
        if not choice.offset:
            counts += [f"{{{choice.name}}}", f"{{{choice.name}, number}}"]
        shows_examples = needs_examples(self.languages.target, choice.kind)
        branches = {}
        for key, form in forms.items():
            own_examples = dict.fromkeys(counts, form.examples if shows_examples else ())
            branches[key] = self._translate_icu(form.text, {**examples, **own_examples}, choice)
        return choice.written(branches)

    def _translate_prose(self, text: str, examples: Examples) -> str:
        """Translates a text that has no choice and no plural forms, and keeps its line breaks and columns."""

        def translate_line(line: str) -> str:
            return self._escape_apostrophes(self.translate(self._make_piece(line, examples)))

        return keep_layout(text, self._mask, translate_line)

    def _mask(self, text: str) -> str:
        """Masks the spans and directives, which no line break may cut, as `keep_layout` expects."""
        masked = list(mask_spans(text, self.protection.outer_spans(text)))
        for match in self._directives(text):
            groups = match.groupdict()
            if not groups.get("prose"):
                masked[match.start() : match.end()] = ("\f" if groups.get("newline") else "\0") * len(match[0])
        return "".join(masked)

    def _directives(self, text: str, counts: bool = False) -> list[re.Match[str]]:
        """Returns the directives, and all else that only a message must keep. They may overlap."""
        patterns = [_ALTERNATIVES, DATE_IN_PROSE]
        if counts and not self.syntaxes:
            patterns.append(COUNT)
        found = [match for pattern in patterns for match in pattern.finditer(text)]
        found += [match for syntax in self.syntaxes for match in syntax.find(text)]
        return sorted(found, key=lambda match: (match.start(), -match.end()))

    def _make_piece(self, text: str, examples: Examples) -> Piece:
        """Puts stand-ins into a line: an example for its count, and a placeholder for what would not be protected.

        The translator then needs no patterns of this message's own, so all messages can share one search.
        """
        unprotected = mask_spans(text, self.protection.outer_spans(text))
        taken_numbers, names = set(re.findall(r"\d+", text)), _letter_names()
        stand_ins: dict[str, str] = {}  # by the directive that they hide
        hidden: dict[str, str] = {}
        edits: list[Edit] = []
        for match in self._directives(text, counts=bool(examples)):
            directive, groups = match[0], match.groupdict()
            start, end = match.span()
            if edits and start < edits[-1].end:
                continue
            if groups.get("prose"):
                edits.append(Edit(start, end, directive.replace("''", "'")))
                continue
            free_numbers = [str(number) for number in examples.get(directive, ()) if str(number) not in taken_numbers]
            if directive in stand_ins:
                stand_in = stand_ins[directive]
            elif free_numbers and text.count(directive) == 1 and not _CROWDED.search(text.replace(directive, "\0")):
                stand_in = free_numbers[0]
                taken_numbers.add(stand_in)
            elif directive == "#":
                stand_in = "%(hidden)d"  # which the translator shows to the model as a count
            elif unprotected[start:end].strip("\0") or groups.get("literal") not in (None, "%%"):
                # The colon makes a placeholder positional, so that the translator keeps its order.
                is_named = groups.get("name") or groups.get("number")
                stand_in = f"{{hidden_{next(names)}}}" if is_named else f"{{:hidden_{next(names)}}}"
            else:
                continue  # the translator protects it as it is
            stand_ins[directive], hidden[stand_in] = stand_in, directive
            edits.append(Edit(start, end, stand_in))
        return Piece(splice(text, edits), hidden)

    def _escape_apostrophes(self, translation: str) -> str:
        """Doubles the apostrophes that would start quoted text: all in Java, some in ICU."""
        if JAVA in self.syntaxes or ICU in self.syntaxes:
            return self._apostrophes.sub(lambda match: "''" if match[0] == "'" else match[0], translation)
        if self.syntaxes or "''" in self.text or "'{" in self.text:
            return translation
        # A message with `{name}` may be ICU's or not. Other quotation marks are right either way.
        return _QUOTED_ARGUMENT.sub(r'"\1"', translation).replace("'{", "’{")

    @cached_property
    def _apostrophes(self) -> re.Pattern[str]:
        """Returns a pattern for the apostrophes to double, and for the source's quoted signs, which stay."""
        syntax = JAVA if JAVA in self.syntaxes else ICU
        quoted = [re.escape(match[0]) for match in syntax.find(self.text) if match["literal"]]
        # In ICU an apostrophe quotes only before a special sign, so the others may stay single.
        lone = "'" if syntax is JAVA or "''" in self.text else r"'(?=[{}#<']|\Z)|(?<=')'"
        return re.compile("|".join([*quoted, lone]))


def _nesting_depth(text: str) -> int:
    """Returns how many choices deep the text would be, once all of it has moved inside them."""
    return sum(1 + max(map(_nesting_depth, choice.texts.values())) for _, choice in icu.parts(text) if choice)


def _has_inline_codes(parts: Sequence[str]) -> bool:
    """Tells whether any part holds an XLIFF element. Each has an id, so it should not be repeated."""
    return any(re.search(r"xliff\d", part) for part in parts)


def _letter_names() -> Iterator[str]:
    """Yields `aaaa`, `aaab` and so on. They have no digits, which could be taken for an example number."""
    return map("".join, product(ascii_lowercase, repeat=4))
