"""The structure of ICU choices: `{n, plural, one {# file} other {# files}}`, `select` and `selectordinal`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

HEAD = r"\{\s*[\w.]+\s*,\s*(?:plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?"
QUOTED = r"'[{}](?:[^']|'')*+'|'#[^'{}]*+'"  # apostrophes make a sign plain text
# With two braces or a colon, as Angular's messages have them, beside ICU's own.
ARGUMENT = r"\{\{[^{}]*\}\}|\{\s*[\w.:$-]+\s*(?:,\s*\w+\s*(?:,[^{}]*)?)?\}"
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
MAX_DEPTH = 60  # of braces, of which a choice takes two
_HEAD = re.compile(HEAD)
_SELECTOR = re.compile(r"\s*(=?[\w.-]+)\s*\{")
_BRACE = re.compile(rf"''|{QUOTED}|[{{}}]")
_END = re.compile(r"\s*\}")
_TOKEN = re.compile(rf"''|{QUOTED}|(?P<head>{HEAD})|{ARGUMENT}|#|(?P<stray>'?[{{}}]|'#)")
# What only ICU would write, rightly or not: an argument with a type, or one that has branches.
_TYPED = re.compile(
    r"\{\s*[\w.]+\s*,\s*(?:(?:plural|selectordinal|select|number|date|time|choice)\s*[,}]|\w+[\s,]+=?\w+\s*\{)"
)


@dataclass(frozen=True)
class Choice:
    end: int
    branches: list[tuple[int, int]]  # where each one's text starts and ends
    texts: dict[str, str]  # by selector
    name: str
    kind: str
    offset: int

    @property
    def counts(self) -> bool:
        """Whether `#` stands for a number."""
        return self.kind != "select"

    def written(self, texts: dict[str, str]) -> str:
        """The choice with other branches."""
        offset = f"offset:{self.offset} " * bool(self.offset)
        return f"{{{self.name}, {self.kind}, {offset}{' '.join(f'{key} {{{text}}}' for key, text in texts.items())}}}"


def looks_like_icu(text: str) -> bool:
    return bool(_TYPED.search(text))


@lru_cache(maxsize=256)  # each choice around a nested one asks again
def find_branches(text: str, start: int = 0) -> Choice | None:
    """The choice that begins at `start`; None if its braces do not match."""
    if not (head := _HEAD.match(text, start)):
        return None
    place, branches, texts = head.end(), [], {}
    while selector := _SELECTOR.match(text, place):
        if (close := _closing_brace(text, selector.end())) is None:
            return None
        branches.append((selector.end(), close))
        texts[selector[1]] = text[selector.end() : close]
        place = close + 1
    if not (branches and (end := _END.match(text, place))):
        return None
    name, kind, offset = map(str.strip, head[0][1:].split(","))
    return Choice(end.end(), branches, texts, name, kind, int(offset.removeprefix("offset:")[:20] or 0))


def parts(message: str) -> Iterator[tuple[str, Choice | None]]:
    """The message cut into text, arguments, `#` and choices. A `ValueError` says what ICU would not accept."""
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
    """As `parts`, with those of every branch."""
    for text, choice in parts(message):
        yield text, choice
        for branch in choice.texts.values() if choice else ():
            yield from all_parts(branch)


def arguments(message: str) -> set[str]:
    """The names of all that it reads."""
    found = [(text, choice) for text, choice in all_parts(message) if text.startswith("{")]
    return {choice.name if choice else text.split(",")[0].strip("{ }") for text, choice in found}


def _checked(choice: Choice | None) -> Choice:
    if choice is None:
        raise ValueError(f"a choice's braces do not match, or it is nested over {MAX_DEPTH // 2} deep")
    if "other" not in choice.texts or len(choice.texts) < len(choice.branches):
        raise ValueError("a choice lacks the branch `other`, or has one twice")
    if choice.counts and not all(key in CATEGORIES or re.fullmatch(r"=-?\d+(\.\d+)?", key) for key in choice.texts):
        raise ValueError("a plural has a branch that is no plural category")
    return choice


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.start()
        if depth >= MAX_DEPTH:
            break
    return None
