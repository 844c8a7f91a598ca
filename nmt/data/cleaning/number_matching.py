"""Finds the numbers that only one side of a pair has, however each side writes them.

A number on one side is matched if the other side has it in the digits of any script, in other groups (1,914 and 1914),
in words ("7" and "sieben"), as a Roman numeral, as a month ("3" and "March") or as another form of a year or an hour.
"""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from functools import cache, lru_cache

import regex
from babel import Locale, UnknownLocaleError
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from nmt.base.languages import base_language, script_of
from nmt.base.text import Languages, Row

_DIGITS = re.compile(r"\d{1,18}")  # of any script
# A script's own numerals that are no decimal digits, such as Ethiopic ፻ (100) or Tamil ௰ (10).
_NUMERAL = r"[\p{No}&&\p{Decomposition_Type=None}]"
_HAS_NUMERAL = regex.compile(_NUMERAL, regex.V1)
_DIGITS_OR_NUMERALS = regex.compile(rf"[\d{_NUMERAL}]{{1,18}}", regex.V1)
_STYLED_NUMBER = regex.compile(r"[[\p{No}\p{Nl}]--\p{Decomposition_Type=None}]+", regex.V1)  # such as ², ½, ① and Ⅻ
ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
STEM = 4  # letters of a number's word that its inflected forms keep
_TIME_OF_DAY = re.compile(r"\d ?[ap]\.?m\b|o.clock|\d[:h]\d|\d ?[時时点點시]", re.IGNORECASE)
# Signs that the zeros may differ: 1.50 is 1,5, and 2 million is 200万 or 20 lakh.
_SCALED = re.compile(r"\d\D\d|\d ?[百千万萬亿億천만억]|lakh|crore|लाख|करोड़", re.IGNORECASE)


def unmatched_numbers(pair: Row, languages: Languages) -> tuple[list[int], list[int]]:
    """Returns the numbers of the source that the target lacks, and those of the target that the source lacks."""
    source_numbers, target_numbers = numbers_in(pair[0]), numbers_in(pair[1])
    if source_numbers == target_numbers:
        return [], []
    # Zeros are left out, as they come and go with the format: 8:00 is 8 Uhr.
    in_source, in_target = Counter(filter(None, source_numbers)), Counter(filter(None, target_numbers))
    source_only, target_only = list(in_source - in_target), list(in_target - in_source)
    both_sides = "\n\n".join(pair)
    if source_only and target_only and _same_digits(source_only, target_only, both_sides):
        return [], []
    is_time = bool(_TIME_OF_DAY.search(both_sides))

    def missing(numbers: list[int], other_numbers: list[int], other_text: str, other_language: str) -> list[int]:
        """Returns those of the numbers that the other side has in no other form either."""
        other_forms = {form for other in other_numbers for form in _forms(other, is_time)}

        def is_there(number: int) -> bool:
            forms = _forms(number, is_time)
            return bool(forms & other_forms) or any(_is_written(form, other_text, other_language) for form in forms)

        return [number for number in numbers if not is_there(number)]

    source_only, target_only = (
        missing(source_only, target_only, pair[1], languages.target),
        missing(target_only, source_only, pair[0], languages.source),
    )
    if source_only and target_only:
        return source_only, target_only
    # A number may be said twice on one side, and once on the other.
    return (
        [number for number in source_only if number not in in_target],
        [number for number in target_only if number not in in_source],
    )


def numbers_in(text: str) -> list[int]:
    """Returns the numbers that a text has in digits or in its script's own numerals."""
    if text.isascii() or not _HAS_NUMERAL.search(text):
        return list(map(int, _DIGITS.findall(text)))
    return list(map(_value, _DIGITS_OR_NUMERALS.findall(text)))


def _value(numerals: str) -> int:
    """Reads numerals that add up, where a power of ten multiplies the smaller ones before it: ፲፱፻፭ is 19 * 100 + 5."""
    if numerals.isdecimal():
        return int(numerals)
    terms: list[int] = []
    for value in (int(unicodedata.numeric(numeral, 0)) for numeral in numerals):
        factor = 0
        is_power_of_ten = str(value).rstrip("0") == "1"
        while is_power_of_ten and terms and terms[-1] < value:
            factor += terms.pop()
        terms.append(value * max(factor, 1))
    return sum(terms)


def can_spell(language: str) -> bool:
    """Tells whether we know how numbers are written out in this language."""
    return _speller(language) is not None


def _same_digits(left: list[int], right: list[int], text: str) -> bool:
    """Tells whether two sides have one number in other groups or units: 1,914 and 1914, or 5 thousand and 5000."""
    one, other = ("".join(map(str, side)) for side in (left, right))
    scaled = abs(len(one) - len(other)) >= 3 or bool(_SCALED.search(text))
    return scaled and one.replace("0", "") == other.replace("0", "")


def _forms(number: int, is_time: bool) -> set[int]:
    """Returns the numbers that may stand for this one: 1990 may be the 90s, and 15:00 is 3 pm."""
    if 1900 < number < 2100:
        return {number, number % 100}
    return {number, number - 12} if is_time and 12 < number <= 24 else {number}


def _is_written(number: int, text: str, language: str) -> bool:
    """Tells whether a text has the number as a sign such as ² or ①, as a Roman numeral, or in words."""
    styled = unicodedata.normalize("NFKC", " ".join(_STYLED_NUMBER.findall(text)))
    if number in numbers_in(styled):
        return True
    text = f"{text} {styled}"
    if 1 < number < 40:
        tens, units = divmod(number, 10)
        if "X" * tens + ROMAN_UNITS[units] in re.findall(r"\b[IVX]+(?=e?\b)", text):  # French writes XIXe
            return True
    folded = text.casefold()
    return any(stem in folded for stem in _stems(number, language))


@lru_cache(maxsize=4096)
def _stems(number: int, language: str) -> set[str]:
    """Returns how the words for a number begin, in every gender and case that the Unicode CLDR has.

    From 1 to 12, the name of the month is among them.
    """
    words: list[str] = []
    if speller := _speller(language):
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR):
            with suppress(RbnfError, ValueError):  # a language may lack one kind
                words += speller.format_number(number, purpose).text_by_ruleset.values()
    if 1 <= number <= 12:
        with suppress(UnknownLocaleError, ValueError):
            words += [names["wide"][number] for names in Locale.parse(base_language(language)).months.values()]
    return {word.casefold().replace("\u200b", "")[:STEM] for word in words}


@cache
def _speller(language: str) -> RbnfEngine | None:
    """Returns the CLDR's rules for writing out numbers in a language, if it has any."""
    code = base_language(language)
    script = script_of(language)
    name = code if script == script_of(code) else f"{code}_{script}"
    name = "no" if name == "nb" else name
    return RbnfEngine.for_language(name) if name in RbnfEngine.get_supported_languages() else None
