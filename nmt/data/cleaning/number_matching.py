"""Which numbers of a pair stand on one side only, however each side writes them."""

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


def unmatched(pair: Row, languages: Languages) -> tuple[list[int], list[int]]:
    """Each side's numbers that the other has neither in digits nor in words."""
    source, target = numbers_in(pair[0]), numbers_in(pair[1])
    if source == target:
        return [], []
    ours, theirs = (Counter(filter(None, side)) for side in (source, target))
    left, right, both = list(ours - theirs), list(theirs - ours), "\n\n".join(pair)
    if left and right and _same_digits(left, right, both):
        return [], []
    is_time = bool(_TIME_OF_DAY.search(both))

    def missing(numbers: list[int], others: list[int], text: str, language: str) -> list[int]:
        found = {form for other in others for form in _forms(other, is_time)}
        return [
            number
            for number in numbers
            if found.isdisjoint(forms := _forms(number, is_time))
            and not any(_is_written(form, text, language) for form in forms)
        ]

    left, right = missing(left, right, pair[1], languages.target), missing(right, left, pair[0], languages.source)
    if left and right:
        return left, right
    # A number may be said twice on one side, and once on the other.
    return [each for each in left if each not in theirs], [each for each in right if each not in ours]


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
        while str(value).rstrip("0") == "1" and terms and terms[-1] < value:
            factor += terms.pop()
        terms.append(value * max(factor, 1))
    return sum(terms)


def can_spell(language: str) -> bool:
    return _speller(language) is not None


def _same_digits(left: list[int], right: list[int], text: str) -> bool:
    """Whether they are one number in other groups or units, as 1,914 and 1914 or 5 thousand and 5000."""
    one, other = ("".join(map(str, side)) for side in (left, right))
    scaled = abs(len(one) - len(other)) >= 3 or bool(_SCALED.search(text))
    return scaled and one.replace("0", "") == other.replace("0", "")


def _forms(number: int, is_time: bool) -> set[int]:
    """1990 may be the 90s, and 15:00 is 3 pm."""
    if 1900 < number < 2100:
        return {number, number % 100}
    return {number, number - 12} if is_time and 12 < number <= 24 else {number}


def _is_written(number: int, text: str, language: str) -> bool:
    styled = unicodedata.normalize("NFKC", " ".join(_STYLED_NUMBER.findall(text)))
    if number in numbers_in(styled):
        return True
    text = f"{text} {styled}"
    if 1 < number < 40 and "X" * (number // 10) + ROMAN_UNITS[number % 10] in re.findall(r"\b[IVX]+(?=e?\b)", text):
        return True
    folded = text.casefold()
    return any(stem in folded for stem in _stems(number, language))


@lru_cache(maxsize=4096)
def _stems(number: int, language: str) -> set[str]:
    """How the number's words begin, in every gender and case that the Unicode CLDR has, and its month's."""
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
    code = base_language(language)
    script = script_of(language)
    name = code if script == script_of(code) else f"{code}_{script}"
    name = "no" if name == "nb" else name
    return RbnfEngine.for_language(name) if name in RbnfEngine.get_supported_languages() else None
