"""Cutting a message into the pieces of prose that a model can translate, and making a message of their translations."""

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
MOST_MOVED = 2  # choices that a sentence is written out for
_ALTERNATIVES = re.compile(r"[(\[<][\w.-]+(?:\|[\w.-]+)+[)\]>]")  # as in a usage line: [on|off]

_CROWDED = re.compile(r"[\d{}%#][.,]?\0|\0[.,]?[\d{}%#]")  # a number in this place would merge with its neighbour


class Unfit(Exception):
    """Its text completes "It stays empty, as …"."""


@dataclass(frozen=True)
class Piece:
    text: str  # as the model reads it
    hidden: Mapping[str, str]  # from a marker or an example number in the text to what it stands for

    def restore(self, output: str) -> str | None:
        """None if the output has not each of them as often as the text."""
        if not self.hidden:
            return output
        pattern = re.compile("|".join(map(_shown, self.hidden)))
        if sorted(pattern.findall(output)) != sorted(pattern.findall(self.text)):
            return None
        return pattern.sub(lambda match: self.hidden[match[0]], output)


def _shown(stand_in: str) -> str:
    return rf"(?<!\d)(?<!\d[.,]){stand_in}(?![.,]?\d)" if stand_in.isdigit() else re.escape(stand_in)


@dataclass
class Composer:
    """Writes one message's translation. `translate` gives a piece's, with nothing hidden any more."""

    text: str
    syntaxes: Sequence[Syntax]
    languages: Languages
    protection: Protection
    translate: Callable[[Piece], str]
    _branches: int = field(default=0, init=False)

    def compose(self, numbers: Sequence[int]) -> str:
        """`numbers` are those that the message serves, if it is one of a plural's forms."""
        core = self.text.strip()
        if ICU in self.syntaxes:
            return self.text.replace(core, self._icu(core, {}, None), 1)
        if not self.syntaxes and (forms := bar_forms(core, self.languages)):
            return self.text.replace(core, bar_of(core).join(map(self._form, forms)), 1)
        return self._form(Form(self.text, tuple([number for number in numbers if number > 1][:4] or numbers)))

    def _form(self, form: Form) -> str:
        counts = counts_in(form.text) if form.examples and needs_examples(self.languages.target) else []
        return form.prefix + self._prose(form.text, dict.fromkeys(counts, form.examples))

    def _icu(self, text: str, examples: Examples, around: icu.Choice | None) -> str:
        """Words agree with the number across a sentence, so the text around a choice moves into each branch."""
        parts = list(icu.parts(text))
        choices = {place: choice for place, (_, choice) in enumerate(parts) if choice}
        if not choices:
            return self._prose(text, examples)
        place, choice = next(iter(choices.items()))
        rest = [part for part, _ in parts[:place] + parts[place + 1 :]]
        counted = around is not None and around.counts and not around.offset
        if _weight(text) <= MOST_MOVED and (counted or "#" not in rest) and not _has_inline_codes(rest):
            number = f"{{{around.name}, number}}" if around else ""
            moved = [number if part == "#" else part for part in rest]
            if not any("#" in part and not icu.find_branches(part) for part in moved):
                return self._choice(choice, examples, "".join(moved[:place]), "".join(moved[place:]))
        markers = {place: f"{{choice_{place}_}}" for place in choices}
        written = self._prose("".join(markers.get(place, part) for place, (part, _) in enumerate(parts)), examples)
        for place, choice in choices.items():
            written = written.replace(markers[place], self._choice(choice, examples))
        return written

    def _choice(self, choice: icu.Choice, examples: Examples, before: str = "", after: str = "") -> str:
        forms = icu_forms(choice, {key: before + text + after for key, text in choice.texts.items()}, self.languages)
        self._branches += len(forms)
        if self._branches > MOST_BRANCHES:
            raise Unfit(f"its nested choices would need over {MOST_BRANCHES:,} branches")
        counts = ["#", *[f"{{{choice.name}}}", f"{{{choice.name}, number}}"] * (not choice.offset)]
        shown = needs_examples(self.languages.target, choice.kind)
        return choice.written(
            {
                key: self._icu(form.text, {**examples, **dict.fromkeys(counts, form.examples * shown)}, choice)
                for key, form in forms.items()
            }
        )

    def _prose(self, text: str, examples: Examples) -> str:
        return keep_layout(text, self._mask, lambda line: self._quote(self.translate(self._piece(line, examples))))

    def _mask(self, text: str) -> str:
        masked = list(mask_spans(text, self.protection.outer_spans(text)))
        for match in self._matches(text):
            if not (groups := match.groupdict()).get("prose"):
                masked[match.start() : match.end()] = ("\f" if groups.get("newline") else "\0") * len(match[0])
        return "".join(masked)

    def _matches(self, text: str, counts: bool = False) -> list[re.Match[str]]:
        """Directives, and what else only a message has to keep. In order, but they may overlap."""
        patterns = [_ALTERNATIVES, DATE_IN_PROSE, *[COUNT] * (counts and not self.syntaxes)]
        found = [match for pattern in patterns for match in pattern.finditer(text)]
        found += [match for syntax in self.syntaxes for match in syntax.find(text)]
        return sorted(found, key=lambda each: (each.start(), -each.end()))

    def _piece(self, text: str, examples: Examples) -> Piece:
        """What the translator would not protect becomes a marker that it does, so all messages share one search."""
        covered = mask_spans(text, self.protection.outer_spans(text))
        hidden: dict[str, str] = {}
        taken, names = set(re.findall(r"\d+", text)), _names()
        edits: list[Edit] = []
        shown: dict[str, str] = {}
        for match in self._matches(text, counts=bool(examples)):
            (start, end), groups = match.span(), match.groupdict()
            if edits and start < edits[-1].end:
                continue
            if groups.get("prose"):
                edits.append(Edit(start, end, match[0].replace("''", "'")))
                continue
            free = [str(each) for each in examples.get(match[0], ()) if str(each) not in taken]
            if match[0] in shown:
                stand_in = shown[match[0]]
            elif free and text.count(match[0]) == 1 and not _CROWDED.search(text.replace(match[0], "\0")):
                taken.add(stand_in := free[0])
            elif match[0] == "#":
                stand_in = "%(hidden)d"  # which the translator shows as a count
            elif covered[start:end].strip("\0") or groups.get("literal") not in (None, "%%"):
                in_order = not (groups.get("name") or groups.get("number"))
                stand_in = f"{{{':' * in_order}hidden_{next(names)}}}"
            else:
                continue
            shown[match[0]], hidden[stand_in] = stand_in, match[0]
            edits.append(Edit(start, end, stand_in))
        return Piece(splice(text, edits), hidden)

    def _quote(self, translation: str) -> str:
        """An apostrophe starts quoted text: always in Java's messages, and before a special sign in ICU's."""
        if JAVA in self.syntaxes or ICU in self.syntaxes:
            return self._apostrophes.sub(lambda each: "''" if each[0] == "'" else each[0], translation)
        if self.syntaxes or "''" in self.text or "'{" in self.text:
            return translation
        # `{name}` may be ICU's or not, and these are right either way.
        return re.sub(r"(?<!\w)'(\{[^{}']*\})'", r'"\1"', translation).replace("'{", "’{")

    @cached_property
    def _apostrophes(self) -> re.Pattern[str]:
        """Those to double, and the source's quoted signs, which stay."""
        syntax = JAVA if JAVA in self.syntaxes else ICU
        quoted = [re.escape(match[0]) for match in syntax.find(self.text) if match["literal"]]
        lone = "'" if syntax is JAVA or "''" in self.text else r"'(?=[{}#<']|\Z)|(?<=')'"
        return re.compile("|".join([*quoted, lone]))


def _weight(text: str) -> int:
    """How many choices deep the text is, once it is all inside them."""
    return sum(1 + max(map(_weight, choice.texts.values())) for _, choice in icu.parts(text) if choice)


def _has_inline_codes(parts: Sequence[str]) -> bool:
    """Each of XLIFF's has an id, so it is better not repeated."""
    return any(re.search(r"xliff\d", part) for part in parts)


def _names() -> Iterator[str]:
    """Without digits, which could be taken for an example number."""
    return map("".join, product(ascii_lowercase, repeat=4))
