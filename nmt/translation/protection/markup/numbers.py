"""Finds and compares numbers, which may change their format in translation but not their value."""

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

# `12`, `3.5`, `1,000.25` or `1 000 000`
_NUMBER = re.compile(r"\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,٫٬]\d+)*")
_DIGITS = re.compile(r"\d+")
_THOUSANDS_SEPARATOR = re.compile(r"\D(?=\d{3}(?!\d)|\d\d,\d{3}(?!\d))")  # the commas of `1,000` and `1,00,000`
_TIME_OR_DATE = re.compile(r"(?<!\d)\d+(?:[:/-]\d+)+")  # `10:30` or `2024-05-01`
_IP_ADDRESS = re.compile(r"(?:[012]?\d\d?\.){3}[012]?\d\d?")  # `192.168.100.200`
_GROUP_OF_THREE = re.compile(r"\D\d{3}(?!\d)")  # the `,500` of `1,500`
_SIGN_BEFORE_LAST_THREE = re.compile(r"([.,٫٬])\d{3}$")  # the dot of `2.125`, which marks decimals or thousands
_PLAIN_SEPARATORS = str.maketrans("\u00a0\u2009\u202f’", "   '")
# The languages that write `3. Mai` for the third of May.
ORDINALS_WITH_A_DOT = re.compile("bs|cs|da|de|et|eu|fi|hr|hu|is|lv|n[bno]|pl|s[klr]|tr")


def find_numbers(text: str) -> list[Span]:
    """Returns the numbers of a text that are written in digits, in order."""
    return [Span(*match.span(), match[0], "number") for match in _NUMBER.finditer(text)]


def count_kept(source: str, output: str, languages: Languages | None = None) -> int:
    """Returns how many of the source's numbers the output has, in any format.

    `1,000` is kept by `1000`, and `10:30` by `10.30`. But `62, 7` is not kept by `62,7`, nor `1.5` by `15`.

    Only the `languages` tell whether `2.125` is kept by `2125`: it is from German, but not from English. Without them,
    a sign before three digits is taken to mark thousands. A number that is copied as it stands always counts as kept,
    as it may be a code. Whether it must be converted is decided before translating (quantities.py).
    """
    if not _NUMBER.search(source):
        return 0
    in_source, in_output = _NUMBER.findall(source), _NUMBER.findall(output)
    source_language, target_language = (languages.source, languages.target) if languages else (None, None)
    wanted = Counter(_compared_form(number, source_language, in_output) for number in in_source)
    found = Counter(_compared_form(number, target_language, in_source) for number in in_output)
    lost, new = _digit_groups((wanted - found).elements()), _digit_groups((found - wanted).elements())
    # `10:30` is two numbers and `10.30` is one, so the digits of times and dates may be grouped anew.
    in_times_and_dates = _digit_groups(_TIME_OR_DATE.findall(f"{source} {output}"))
    if lost <= new and lost <= in_times_and_dates:
        return wanted.total()
    return (wanted & found).total()


def localized(number: str, languages: Languages) -> str:
    """Rewrites a number with the target language's separators: `1,000.5` as `1.000,5`, from English to German.

    What is no quantity, such as `1.2.3`, is returned as it is.
    """
    source_signs, target_signs = separators(languages.source), separators(languages.target)
    if not (source_signs and target_signs) or source_signs == target_signs or _IP_ADDRESS.fullmatch(number):
        return number
    (source_group, source_point), (target_group, target_point) = tuple(source_signs), tuple(target_signs)
    plain = number.translate(_PLAIN_SEPARATORS)
    if not _is_well_formed(plain, source_group, source_point):
        return number
    whole, point, fraction = plain.partition(source_point)
    if source_group in whole:
        digits_backwards = whole.replace(source_group, "")[::-1]
        whole = target_group.join(map("".join, chunked(digits_backwards, 3)))[::-1]
    return whole + target_point + fraction if point else whole


def _is_well_formed(number: str, group: str, point: str) -> bool:
    """Tells whether it is a quantity with these separators: `1234.5`, `1,234.5`, or `1,23,456` as in India."""
    group, point = re.escape(group), re.escape(point)
    grouped = rf"(?!0)(\d{{1,3}}({group}\d{{3}})*|\d\d?({group}\d\d)+){group}\d{{3}}"
    return bool(re.fullmatch(rf"({grouped}|\d+)({point}\d+)?", number))


def spellings(number: str, languages: Languages) -> list[str]:
    """Returns the ways to write a source's number in the target language that keep its value.

    `2.5` may be a version and is not misread in German, so it may stay. `1,500` would be misread, so it must change.
    """
    converted = localized(number, languages)
    would_be_misread = number[0] != "0" and _GROUP_OF_THREE.search(number)
    return [converted] if would_be_misread or converted == number else [number, converted]


@cache
def locale_of(language: str) -> Locale | None:
    """Returns the language's conventions in CLDR, or None. The region counts: Mexico's are not Spain's."""
    tag, base = parse_tag(language), base_language(language)
    for name in (f"{base}_{tag.territory}", base) if tag and tag.territory else (base,):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return None


@cache
def separators(language: str) -> str | None:
    """Returns the language's separator of thousands followed by its decimal sign, or None if unknown."""
    locale = locale_of(language)
    return (get_group_symbol(locale) + get_decimal_symbol(locale)).translate(_PLAIN_SEPARATORS) if locale else None


def _compared_form(number: str, language: str | None, other_side: list[str]) -> str:
    """Returns a number's normal form, but with its decimal point if the other side of the pair has dropped that.

    The English `2.125` thus stays `2.125` against `2125`, and is `2125` against `2,125` or a copy of itself.
    """
    form, sign = _normal_form(number), _SIGN_BEFORE_LAST_THREE.search(number)
    if not (sign and language):
        return form
    has_three_decimals = (separators(language) or "").endswith(sign[1]) and number.count(sign[1]) == 1
    if not has_three_decimals:
        return form
    other_side_has_a_sign = any(
        _SIGN_BEFORE_LAST_THREE.search(other) and _normal_form(other) == form for other in other_side
    )
    return form if other_side_has_a_sign else f"{form[:-3]}.{form[-3:]}"


def _normal_form(number: str) -> str:
    """Returns a spelling that all formats of one number share: `1000.5` for `1,000.5` and `1.000,5`."""
    return ".".join(map(_ascii_digits, _DIGITS.findall(_THOUSANDS_SEPARATOR.sub("", number))))


def _digit_groups(numbers: Iterable[str]) -> Counter[str]:
    """Counts the runs of digits in the numbers."""
    return Counter(_ascii_digits(group) for number in numbers for group in _DIGITS.findall(number))


def _ascii_digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(character)) for character in text if character.isdecimal())
