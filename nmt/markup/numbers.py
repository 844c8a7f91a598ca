"""Numbers, which may change their format but not their digits."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from nmt.markup.spans import Span

_NUMBER = re.compile(r"\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,٫٬]\d+)*")
_DIGITS = re.compile(r"\d+")


def find_numbers(text: str) -> list[Span]:
    return [Span(*match.span(), match[0], "number") for match in _NUMBER.finditer(text)]


def count_kept(wanted: Sequence[Span], found: Sequence[Span]) -> int:
    """`1,000` is kept by `1000`, as a whole, and `10:30` by `10.30`, group by group."""
    whole = Counter(_digits(span.text) for span in wanted) & Counter(_digits(span.text) for span in found)
    return len(wanted) if not _groups(wanted) - _groups(found) else whole.total()


def _groups(numbers: Sequence[Span]) -> Counter[str]:
    return Counter(_digits(group) for number in numbers for group in _DIGITS.findall(number.text))


def _digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(character)) for character in text if character.isdecimal())
