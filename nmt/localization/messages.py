"""What is written is valid and complete, or it is not written: from a catalogue's messages to their translations."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from more_itertools import map_reduce

from nmt.base.text import Languages
from nmt.markup.protection import Protection
from nmt.markup.spans import mask_spans
from nmt.translation.lines import with_edges
from nmt.translation.translator import Translator

_LAYOUT = re.compile(r"[\r\n\t\f\v]\s*| {3,}")
# In a format string every sign counts, even the `% d` of "100% done".
_PERCENT = (
    r"%(?:\d+\$|\([^()]*\))?[-+ #0'I]*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?(?:<PRI\w+>|[hlLqjzt]*[A-Za-z%@])"
)
PATTERNS = {
    **{f"{name}-format": _PERCENT for name in ("c", "objc", "python", "php", "perl", "javascript", "ruby", "awk")},
    **{f"{name}-format": r"\{\{|\}\}" for name in ("python-brace", "csharp", "c++", "rust")},
    **{f"{name}-format": r"%L?(?:\d+|n)" for name in ("qt", "qt-plural", "kde")},
}


@dataclass(frozen=True)
class Message:
    """One text to translate, with what its catalogue says about it."""

    text: str
    flags: frozenset[str] = frozenset()  # gettext's, such as `c-format`, and its file's kind: `po`, `xliff` or `json`
    limit: int | None = None  # in characters
    hint: str = ""  # its key, context and the developer's comments


@dataclass(frozen=True)
class Outcome:
    text: str | None  # None if the entry must stay empty
    reason: str = ""  # for that; completes "It stays empty, as …"
    score: float | None = None  # of its least likely sentence; None if the model had nothing to translate


def translate_messages(
    translator: Translator, messages: Iterable[Message], options: Mapping[str, Any]
) -> dict[Message, Outcome]:
    """`options` are those of `Translator.search`."""
    outcomes = {}
    for patterns, alike in map_reduce(dict.fromkeys(messages), _patterns).items():
        settings = {**options, "patterns": [*options.get("patterns", []), *patterns]}
        lines = {message: _lines(message.text, Protection(settings["patterns"])) for message in alike}
        distinct = list(dict.fromkeys(line.strip() for own in lines.values() for line in own))
        found = dict(zip(distinct, translator.search_quietly(distinct, **settings), strict=True))
        for message, own in lines.items():
            best = [found[line.strip()][0][0] for line in own]
            text = "".join(with_edges(line, each.text) for line, each in zip(own, best, strict=True))
            fault = fault_of(message, text, translator.languages)
            outcomes[message] = Outcome(None, fault) if fault else Outcome(text, "", min(each.score for each in best))
    return outcomes


def fault_of(message: Message, translation: str, languages: Languages) -> str | None:
    """Why this translation, whoever made it, cannot be written for this message."""
    return None if Protection(_patterns(message)).check(message.text, translation).intact else "its markup would break"


def _patterns(message: Message) -> tuple[str, ...]:
    return tuple(sorted({PATTERNS[flag] for flag in message.flags & PATTERNS.keys()}))


def _lines(text: str, protection: Protection) -> list[str]:
    ends = [gap.end() for gap in _LAYOUT.finditer(mask_spans(text, protection.outer_spans(text)))]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
