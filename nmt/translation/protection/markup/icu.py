"""Parses messages in ICU's MessageFormat, which many programs use for plurals and genders.

An *argument* such as `{name}` is replaced by a value. A *choice* such as `{n, plural, one {# file} other {# files}}`
picks one of its *branches* by a *selector* (`one`, `other`, `=0`), and `#` stands for the number. The other kinds of
choice are `select` and `selectordinal`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

# The start of a choice: `{n, plural,` or `{n, plural, offset:1`
HEAD = r"\{\s*[\w.]+\s*,\s*(?:plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?"
QUOTED = r"'[{}](?:[^']|'')*+'|'#[^'{}]*+'"  # `'{'` or `'#'`, where apostrophes make a special sign plain text
# `{name}` or `{n, number}`. Angular's messages also have `{{name}}`, and names with a colon.
ARGUMENT = r"\{\{[^{}]*\}\}|\{\s*[\w.:$-]+\s*(?:,\s*\w+\s*(?:,[^{}]*)?)?\}"
CATEGORIES = ("zero", "one", "two", "few", "many", "other")  # CLDR's plural categories
MAX_DEPTH = 60  # of braces, of which a choice takes two
_HEAD = re.compile(HEAD)
_SELECTOR = re.compile(r"\s*(=?[\w.-]+)\s*\{")  # `one {` or `=0 {`
_EXACT_SELECTOR = re.compile(r"=-?\d+(\.\d+)?")  # `=0`
# A brace. Quoted text is matched too, so that the braces in it are skipped.
_BRACE = re.compile(rf"''|{QUOTED}|[{{}}]")
_END = re.compile(r"\s*\}")
# Anything in a message that is not plain text. A `stray` brace or apostrophe makes the message invalid.
_TOKEN = re.compile(rf"''|{QUOTED}|(?P<head>{HEAD})|{ARGUMENT}|#|(?P<stray>'?[{{}}]|'#)")
# What only an ICU message holds, even a malformed one: a type, as in `{n, number}`, or branches, as in `{n, x, one {`.
_TYPED = re.compile(
    r"\{\s*[\w.]+\s*,\s*(?:(?:plural|selectordinal|select|number|date|time|choice)\s*[,}]|\w+[\s,]+=?\w+\s*\{)"
)


@dataclass(frozen=True)
class Choice:
    """A parsed choice, such as `{n, plural, one {# file} other {# files}}`."""

    end: int  # the offset after its last brace
    branches: list[tuple[int, int]]  # where the text of each branch starts and ends
    texts: dict[str, str]  # the text of each branch, by selector
    name: str  # of the argument: `n`
    kind: str  # `plural`, `select` or `selectordinal`
    offset: int  # what ICU subtracts from the number before it picks a category

    @property
    def counts(self) -> bool:
        """Tells whether it chooses by a number, for which `#` then stands."""
        return self.kind != "select"

    def written(self, texts: dict[str, str]) -> str:
        """Returns this choice in ICU's syntax, with `texts` as its branches."""
        offset = f"offset:{self.offset} " if self.offset else ""
        branches = " ".join(f"{selector} {{{text}}}" for selector, text in texts.items())
        return f"{{{self.name}, {self.kind}, {offset}{branches}}}"


def looks_like_icu(text: str) -> bool:
    return bool(_TYPED.search(text))


@lru_cache(maxsize=256)  # each choice around a nested one asks again
def find_branches(text: str, start: int = 0) -> Choice | None:
    """Parses the choice that begins at `start`. Returns None if none does, or its braces do not match."""
    if not (head := _HEAD.match(text, start)):
        return None
    place, branches, texts = head.end(), [], {}
    while selector := _SELECTOR.match(text, place):
        if (close := _closing_brace(text, selector.end())) is None:
            return None
        branches.append((selector.end(), close))
        texts[selector[1]] = text[selector.end() : close]
        place = close + 1
    end = _END.match(text, place)
    if not (branches and end):
        return None
    name, kind, offset = map(str.strip, head[0][1:].split(","))
    return Choice(end.end(), branches, texts, name, kind, int(offset.removeprefix("offset:")[:20] or 0))


def parts(message: str) -> Iterator[tuple[str, Choice | None]]:
    """Cuts a message into plain text, arguments, `#` and choices, and yields each with its `Choice` if it is one.

    Raises a `ValueError` that says why, if ICU would not accept the message.
    """
    place = 0
    while token := _TOKEN.search(message, place):
        if token["stray"]:
            raise ValueError("its braces or apostrophes do not match")
        choice = _checked(find_branches(message, token.start())) if token["head"] else None
        yield message[place : token.start()], None
        place = choice.end if choice else token.end()
        yield message[token.start() : place], choice
    yield message[place:], None


def all_parts(message: str) -> Iterator[tuple[str, Choice | None]]:
    """Yields the `parts` of a message, and also those inside every branch."""
    for text, choice in parts(message):
        yield text, choice
        for branch in choice.texts.values() if choice else ():
            yield from all_parts(branch)


def arguments(message: str) -> set[str]:
    """Returns the names of all arguments that the message reads, including those that choices depend on."""
    found = [(text, choice) for text, choice in all_parts(message) if text.startswith("{")]
    return {choice.name if choice else text.split(",")[0].strip("{ }") for text, choice in found}


def _checked(choice: Choice | None) -> Choice:
    """Returns the choice, or raises a `ValueError` if ICU would not accept it."""
    if choice is None:
        raise ValueError(f"a choice's braces do not match, or it is nested over {MAX_DEPTH // 2} deep")
    if "other" not in choice.texts or len(choice.texts) < len(choice.branches):
        raise ValueError("a choice lacks the branch `other`, or has one twice")
    if choice.counts and not all(key in CATEGORIES or _EXACT_SELECTOR.fullmatch(key) for key in choice.texts):
        raise ValueError("a plural has a branch that is no plural category")
    return choice


def _closing_brace(text: str, start: int) -> int | None:
    """Returns the offset of the brace that closes the branch whose text begins at `start`, if any does."""
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.start()
        if depth >= MAX_DEPTH:
            break
    return None
