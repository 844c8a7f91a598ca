"""Recognises messages that are no text to translate: keys, settings, and formats of dates and times."""

import re

_KEY = re.compile(
    r"(?!www\.|.*\.(?:com|org|net|io)$)[A-Za-z][\w-]+(?:(?:\.|::?)[\w-]{2,})+"  # menu.open
    r"|[a-z][a-z\d]*(?:_[a-z\d]+)+|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[A-Za-z]+(?:_[A-Za-z\d]+){2,}"  # a_b, but not Sa_ve
    r"|[a-z]{2,}(?:[A-Z][a-z]+)+",  # menuOpen
    re.ASCII,
)
# Messages by which GNOME and others ask for the translator's name, or the direction of the script
_SETTING = re.compile(r"translator[-_]credits|(?:default:)?(?:ltr|rtl)", re.IGNORECASE)
_STRFTIME = re.compile(r"%[-_0^#:]?[EO]?([A-Za-z])")  # `%Y` or `%-d`, with the letter as its group
_QUOTED = re.compile(r"'[^']*'|\[[^\[\]]*\]|\\.")  # plain text in a format: CLDR's `'at'`, moment's `[at]`, PHP's `\a`
_WORD = re.compile(r"[^\W\d_]+")
# A word of a format, such as `MMM`, `Do` or `yyyyMMdd`. A field is one letter, once or several times. Only doubled
# ones may touch each other, or "mass" would be a time.
_FIELDS = re.compile(r"(?a:([A-Za-z])\1*|[DMQdw]o|[dj]S|[gh]?i?[aA]|Ymd|His|T?(?:([yYMdDHhmsS])\2++T?)+[aAZzX]?)")
_DOUBLED = r"(?:yy+|YY+|MM+|dd+|DD+|EE+|LL+|HH|hh|mm|ss)"  # fields that are no word of any language
_MAIN_FIELDS = set("yYmMdDjFhHgGiln")  # two of these make a format, where `m/s` and `Y/N` are none
# A key or a comment that speaks of a format: `date_format` or `format of the time`
_HINT = re.compile(r"(?:date|time|day|month|year).{0,20}(?:format|pattern)|format.{0,20}(?:date|time)|strftime", re.I)

# A format inside a sentence: the `YYYY-MM-DD` of `Enter a date as YYYY-MM-DD`
DATE_IN_PROSE = re.compile(rf"\b{_DOUBLED}(?:[-/.:, ]{{1,2}}(?:{_DOUBLED}|[dDM])\b)+|\b[hH]:mm(?::ss)?\b")


def is_key(text: str) -> bool:
    """Tells whether the text is only an identifier, such as `menu.open`."""
    return bool(_KEY.fullmatch(text.strip()))


def is_setting(text: str, hint: str, language: str) -> bool:
    """Tells whether the message asks the translator for a value: their name, or the language's code or direction."""
    return text in (language, language.replace("-", "_")) or bool(_SETTING.fullmatch(text) or "OF TRANSLATORS" in hint)


def is_date_format(text: str, hint: str, is_printf: bool) -> bool:
    """Tells whether the text is a format of dates or times for strftime, CLDR, moment, PHP or Django.

    `hint` is the message's key and comments, which settle doubtful cases such as `P` or `LT`.
    """
    hinted = bool(_HINT.search(hint))
    if letters := set(_STRFTIME.findall(text)):
        worded = set(_WORD.findall(_STRFTIME.sub(" ", text))) - {"T", "Z", "UTC"}
        only_of_dates = set("YyHI" if is_printf else "YyHIMBbAm")  # `%d` and `%s` may as well be printf's
        return not worded and bool(hinted or letters & only_of_dates)
    words = _WORD.findall(_QUOTED.sub(" ", text))
    if hinted and len(words) == 1 and words[0] in ("LT", "LTS"):
        return True
    if not (words and all(map(_FIELDS.fullmatch, words))) or re.search(r"[{<]", text):
        return False
    doubled = re.findall(_DOUBLED, " ".join(words))
    main_fields = [word for word in words if word[0] in _MAIN_FIELDS]
    return hinted or len(main_fields) > 1 or len("".join(doubled)) > 2 or bool(doubled and len(words) > 1)
