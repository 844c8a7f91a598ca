"""Numbers, which may change their format but not their value."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol
from more_itertools import chunked

from nmt.base.languages import base_language, parse_tag
from nmt.base.text import Languages
from nmt.translation.protection.markup.spans import Span

_NUMBER = re.compile(r"\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,٫٬]\d+)*")
_DIGITS = re.compile(r"\d+")
_THOUSANDS = re.compile(r"\D(?=\d{3}(?!\d)|\d\d,\d{3}(?!\d))")
_TIME_OR_DATE = re.compile(r"(?<!\d)\d+(?:[:/-]\d+)+")
_ADDRESS = re.compile(r"(?:[012]?\d\d?\.){3}[012]?\d\d?")
_PLAIN_SEPARATORS = str.maketrans("\u00a0\u2009\u202f’", "   '")
# The languages that write `3. Mai` for the third of May.
ORDINALS_WITH_A_DOT = re.compile("bs|cs|da|de|et|eu|fi|hr|hu|is|lv|n[bno]|pl|s[klr]|tr")


def find_numbers(text: str) -> list[Span]:
    return [Span(*match.span(), match[0], "number") for match in _NUMBER.finditer(text)]


def count_kept(source: str, output: str) -> int:
    """`1,000` is kept by `1000`, and `10:30` by `10.30`. But `62, 7` is not kept by `62,7`, nor `1.5` by `15`."""
    if not _NUMBER.search(source):
        return 0
    wanted, found = (Counter(_figure(span.text) for span in find_numbers(text)) for text in (source, output))
    lost, new = _groups((wanted - found).elements()), _groups((found - wanted).elements())
    clocks = _groups(_TIME_OR_DATE.findall(f"{source} {output}"))
    return wanted.total() if lost <= new and lost <= clocks else (wanted & found).total()


def localized(number: str, languages: Languages) -> str:
    """`1,000.5` as `1.000,5`, from English to German. What is no quantity, such as `1.2.3`, stays."""
    ours, theirs = separators(languages.source), separators(languages.target)
    if not (ours and theirs) or ours == theirs or _ADDRESS.fullmatch(number):
        return number
    (group, decimal), plain = map(re.escape, ours), number.translate(_PLAIN_SEPARATORS)
    grouped = rf"(?!0)(\d{{1,3}}({group}\d{{3}})*|\d\d?({group}\d\d)+){group}\d{{3}}"  # the second as in India
    if not re.fullmatch(rf"({grouped}|\d+)({decimal}\d+)?", plain):
        return number
    whole, point, fraction = plain.partition(ours[1])
    if ours[0] in whole:
        whole = theirs[0].join(map("".join, chunked(whole.replace(ours[0], "")[::-1], 3)))[::-1]
    return whole + theirs[1] * len(point) + fraction


def spellings(number: str, languages: Languages) -> list[str]:
    """Those that keep its value. `2.5` may be a version, and is not misread in German; `1,500` and `1.500` are."""
    theirs = localized(number, languages)
    misread = number[0] != "0" and re.search(r"\D\d{3}(?!\d)", number)
    return [theirs] if misread or theirs == number else [number, theirs]


@cache
def locale_of(language: str) -> Locale | None:
    """The language's conventions in CLDR, if it has any. Mexico's are not Spain's."""
    tag, base = parse_tag(language), base_language(language)
    for name in (f"{base}_{tag.territory}", base) if tag and tag.territory else (base,):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return None


@cache
def separators(language: str) -> str | None:
    """The language's separator of thousands, followed by that of decimals."""
    locale = locale_of(language)
    return (get_group_symbol(locale) + get_decimal_symbol(locale)).translate(_PLAIN_SEPARATORS) if locale else None


def _figure(number: str) -> str:
    """Alike for all formats of a number."""
    return ".".join(map(_digits, _DIGITS.findall(_THOUSANDS.sub("", number))))


def _groups(numbers: Iterable[str]) -> Counter[str]:
    return Counter(_digits(group) for number in numbers for group in _DIGITS.findall(number))


def _digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(character)) for character in text if character.isdecimal())
