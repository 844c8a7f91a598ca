"""Numbers, which may change their format but not their digits."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

from babel import UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

from nmt.base.languages import base_language
from nmt.base.text import Languages
from nmt.markup.spans import Span

_NUMBER = re.compile(r"\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,٫٬]\d+)*")
_DIGITS = re.compile(r"\d+")


def find_numbers(text: str) -> list[Span]:
    return [Span(*match.span(), match[0], "number") for match in _NUMBER.finditer(text)]


def count_kept(wanted: Sequence[Span], found: Sequence[Span]) -> int:
    """`1,000` is kept by `1000`, as a whole, and `10:30` by `10.30`, group by group."""
    whole = Counter(_digits(span.text) for span in wanted) & Counter(_digits(span.text) for span in found)
    return len(wanted) if not _groups(wanted) - _groups(found) else whole.total()


def localized(number: str, languages: Languages) -> str:
    """`1,000.5` as `1.000,5`, from English to German. What is no quantity, such as `1.2.3`, stays."""
    ours, theirs = _separators(languages.source), _separators(languages.target)
    if not (ours and theirs):
        return number
    group, decimal = map(re.escape, ours)
    quantity = re.fullmatch(rf"(\d{{1,3}}({group}\d{{3}})+|\d+)({decimal}\d+)?", number)
    return number.translate(str.maketrans(ours, theirs)) if quantity else number


@cache
def _separators(language: str) -> str | None:
    """Of thousands, then of decimals."""
    try:
        symbols = get_group_symbol(base_language(language)), get_decimal_symbol(base_language(language))
    except (UnknownLocaleError, ValueError):
        return None
    return "".join(symbol if symbol.isascii() else " " for symbol in symbols)


def _groups(numbers: Sequence[Span]) -> Counter[str]:
    return Counter(_digits(group) for number in numbers for group in _DIGITS.findall(number.text))


def _digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(character)) for character in text if character.isdecimal())
