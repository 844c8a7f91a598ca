"""Detects outputs that are no translation of their source: cut off, looping, copied or in another language."""

import re
from collections.abc import Sequence

from nmt.base.languages import UNSPACED_CHARACTER, script_of
from nmt.base.repetition import loops
from nmt.base.text import Languages, normalize
from nmt.data.cleaning.language_identification import SURE, rival_leads
from nmt.translation.outputs import Translation
from nmt.translation.protection.markup.spans import find_spans, mask_spans

SIGNS = "%{}<>|$~&#@`\\"  # each starts a directive, a tag, a plural form or a link in some format
UNSPELLED = "⁇\ufffd"  # what a tokenizer writes for a character that it cannot spell
LONG = 40  # from this many characters on, a text's length says what to expect of its translation's
_WORD = re.compile(r"[^\W\d_]{2,}")  # two letters or more
_SENTENCE_END = re.compile(r"[.!?…]+(?:\s+|$)")
_ENGLISH_ORDINAL = re.compile(r"\d(?:st|nd|rd|th)\b")  # the `1st` of `21st`
# What is quoted, such as the label of a button, may rightly stay in the source's language.
_QUOTATION = re.compile(r'«[^«»]*»|‹[^‹›]*›|»[^«»]*«|[„“][^„“”]*[“”]|"[^"]*"')


def flaw_of(source: str, output: Translation) -> str | None:
    """Returns what is wrong with an output, or None. Another candidate of the search may be free of the flaw."""
    text = output.text
    if output.cut_off:
        return "its translation was cut off"
    if loops(_prose(source), _prose(text)) or len(text) > 4 * len(source) + 2 * LONG:
        return "the model repeated itself"
    if any(sign in text and sign not in source for sign in UNSPELLED):
        return "the model could not spell its translation"
    if added := [sign for sign in SIGNS if text.count(sign) > source.count(sign)]:
        return f"the model added a {added[0]}"
    short = len(source) >= LONG and 4 * len(text) < len(source) and not UNSPACED_CHARACTER.search(text)
    if short or (_words(source) and not any(map(str.isalpha, _prose(text)))):
        return "the model left most of it out"
    return None


def is_copy(source: str, output: str, languages: Languages) -> bool:
    """Tells whether a sentence came through unchanged, though it is more than a name or a shared word."""
    written = set(_SENTENCE_END.split(normalize(output)))
    same_script = script_of(languages.source) == script_of(languages.target)
    for sentence in written.intersection(_SENTENCE_END.split(normalize(source))):
        words = _words(sentence)
        # Names have capitals. In another script, only abbreviations such as `USB` may stay.
        if same_script and any(not word[0].isupper() and word == word.lower() for word in words[1:]):
            return True
        if not same_script and any(word[1:] == word[1:].lower() for word in words):
            return True
    return False


def keeps_english_ordinal(example: str, output: str) -> bool:
    """Tells whether the output still writes the example number with an English ending, as in `2nd`."""
    return any(found[0][0] == example[-1] for found in _ENGLISH_ORDINAL.finditer(_QUOTATION.sub(" ", output)))


def in_other_language(
    texts: Sequence[str], language: str, sure: float = SURE, rivals: Sequence[str] | None = None
) -> list[bool]:
    """Tells for each text whether it is surely not in `language`. Of a short text one cannot be sure."""
    prose = [" ".join(_QUOTATION.sub(" ", _prose(text)).split()) for text in texts]
    return (rival_leads(prose, language, rivals) > sure).tolist() if any(prose) else [False] * len(prose)


def _prose(text: str) -> str:
    return mask_spans(text, find_spans(text), " ")


def _words(text: str) -> list[str]:
    return _WORD.findall(_prose(text))
