"""Tells a quantity, which must take the target language's format, from a code or a list that only looks like one.

German reads `1,500` as one and a half, so an English `1,500 km` must become `1.500 km`. But the colour `255,128,100`
and the datapoint `9.001` must stay as they are. What stands beside a number decides, and where that is not enough,
the reading is marked as unsure, so that a person can check it.
"""

import re
from functools import cache
from typing import NamedTuple

import regex
from babel import Locale
from babel.numbers import is_currency
from babel.units import format_unit

from nmt.base.text import Languages
from nmt.translation.protection.markup.numbers import locale_of, separators, spellings
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import Span

REACH = 20  # characters on either side of a number that are looked at
# What comes before a number that only names something: `version `, `§ ` or an opening quotation mark
_LABEL = re.compile(r"""(?:\b(?i:version|firmware|release|section|chapter|type)|§):? ?$|["“`]$""")
_WORD_BEFORE = regex.compile(r"(\p{L}+|\p{Sc}):?\s?$")  # the `USD` of `USD 1,500`
_WORD_AFTER = regex.compile(r"[\s-]?([\p{L}\p{M}]+|[\p{Sc}%‰°])")  # the `km` of `1,500 km`
_SIGN_OF_AMOUNT = regex.compile(r"[\p{Sc}%‰°]")
_SI_PREFIX = re.compile("^[kMGTmµμn]")  # the `k` of `kWh`
_ROUND = re.compile(r"\d\d?\D\d00|.*\D000")  # `1,500` or `250,000`
# What may be a list of numbers: `101,102`, or the colour `0,128,255`
_LIST = re.compile(r"\d{3}(?:\D\d{3})+|(?:[01]?\d?\d|2[0-5]\d)(?:\D(?:1\d\d|2[0-5]\d)){2,}")
_SERIAL = re.compile(r"\d+\.00\d")  # `9.001`
_MEASURE = regex.compile(r"[\d\W]+(\p{L}+)\.?")  # `1.5 metres`, with the unit as its group


class NumberReading(NamedTuple):
    """The verdict on one number: whether it is a quantity, and whether that is more than a guess."""

    is_quantity: bool
    is_sure: bool


def read_number(number: Span, text: str, languages: Languages) -> NumberReading:
    """Decides whether a number of `text` is a quantity, by its shape and by the words beside it.

    It is asked about numbers whose separators would mean something else in the target language.
    """
    start = max(number.start - REACH, 0)
    word_before, word_after = _WORD_BEFORE.search(text, start, number.start), _WORD_AFTER.match(text, number.end)
    before = word_before[1] if word_before else ""
    after = word_after[1] if word_after else ""
    own_separators = set(re.findall(r"\D", number.text))
    if own_separators == {"."} and _LABEL.search(text, start, number.start):
        return NumberReading(is_quantity=False, is_sure=True)
    if len(own_separators) > 1 or _is_currency(before) or _is_currency(after) or _is_unit(after, languages.source):
        return NumberReading(is_quantity=True, is_sure=True)
    after_acronym = len(before) > 1 and before.isupper()
    decimal_sign = (separators(languages.source) or "")[1:]
    if decimal_sign in own_separators:  # three decimals or more, and nothing that it measures
        return NumberReading(is_quantity=False, is_sure=after_acronym)
    if _ROUND.fullmatch(number.text):
        return NumberReading(is_quantity=True, is_sure=True)
    if own_separators.isdisjoint(".,"):  # spaces and apostrophes group digits in no code
        return NumberReading(is_quantity=not _LIST.fullmatch(number.text), is_sure=not _LIST.fullmatch(number.text))
    like_a_code = after_acronym or _LIST.fullmatch(number.text) or _SERIAL.fullmatch(number.text)
    return NumberReading(is_quantity=bool(after) and not like_a_code, is_sure=False)  # it may count the word after it


def has_unsure_number(text: str, protection: Protection, languages: Languages) -> bool:
    """Tells whether a number of the text would be misread if `read_number` had guessed wrong."""
    misread = (
        number for number in protection.forced_numbers(text) if number.text not in spellings(number.text, languages)
    )
    return protection.carry_over.converts_numbers and not all(
        read_number(number, text, languages).is_sure for number in misread
    )


def _is_currency(word: str) -> bool:
    return bool(_SIGN_OF_AMOUNT.fullmatch(word)) or (word.isupper() and is_currency(word))


def _is_unit(word: str, language: str) -> bool:
    units = _units(language)
    return word in units or (len(word) <= 4 and _SI_PREFIX.sub("", word) in _units("root"))


@cache
def _units(language: str) -> frozenset[str]:
    """Returns the language's one-word units and magnitudes (`million`) in CLDR, and the international symbols."""
    locale = Locale("root") if language == "root" else locale_of(language) or Locale("root")
    measures = [
        format_unit(value, unit, length, locale=locale)
        for unit in map(str, Locale("en").unit_display_names)
        if "-" in unit and unit in locale.unit_display_names
        for length in ("long", "short")
        for value in (1.5, 1500)
    ]
    magnitudes = locale.compact_decimal_formats["long"].get("other", {})
    measures += [magnitude.pattern for magnitude in magnitudes.values()]
    words = map(_MEASURE.fullmatch, measures)
    own = frozenset(word[1] for word in words if word) - {"in", "a"}  # which are mostly no inches or years
    return own if language == "root" else own | _units("root")
