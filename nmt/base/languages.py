"""Reads and compares language tags, however they are spelled: `de`, `deu`, `pt_BR`, `sr@latin` or `cmn_Hans`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

from langcodes import Language

T = TypeVar("T")

# In no standard, but common in corpora.
ALIASES = {"zhs": "zh-Hans", "zht": "zh-Hant", "cn": "zh", "jp": "ja", "cz": "cs"}
# Registered for small languages, but in a corpus they are the names of its sides.
NOT_LANGUAGES = ("src", "tgt", "trg", "und")
GETTEXT_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl", "arabic": "Arab", "devanagari": "Deva"}
# Matches a locale's name, language_REGION.codeset@modifier, and so also a BCP 47 tag such as pt-BR.
_LOCALE = re.compile(r"([a-z]{2,3})((?:[-_][a-z0-9]{1,8})*)(?:\.(?:utf|iso)[\w-]+)?(?:@([a-z]+))?")

# No spaces between words: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han, as the inside of a character class.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
UNSPACED_LANGUAGES = ("zh", "yue", "ja", "th", "km", "lo", "my", "bo", "dz", "shn")
SCRIPTS_WITH_UNSPACED_SENTENCES = ("Hans", "Hant", "Hani", "Jpan")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> Language | None:
    """Returns the tag in its standard form, or None if it is not the tag of a language."""
    match = _LOCALE.fullmatch(tag.strip().lower())
    if not match or match[1] in NOT_LANGUAGES:
        return None
    code, subtags, modifier = match.groups()
    try:
        language = Language.get(ALIASES.get(code, code) + subtags).prefer_macrolanguage()
    except ValueError:
        return None
    if not language.is_valid() or language.extlangs:
        return None
    if script := GETTEXT_SCRIPTS.get(modifier):
        return language.update_dict({"script": script})
    return language.update_dict({"variants": [modifier]}) if modifier and modifier != "euro" else language


def base_language(tag: str) -> str:
    """Returns the language alone, by its shortest code: `zh` for `zht`, `zh_CN` or `cmn`.

    A name that is no language, such as `src`, is returned as it is.
    """
    language = _parse_leniently(tag)
    return language.language if language and language.language else tag


def script_of(tag: str) -> str | None:
    """Returns the script that the tag states or implies, such as `Latn` or `Hant`, or None if it is no language."""
    language = _parse_leniently(tag)
    script = language.maximize().script if language else None
    return "Kore" if script == "Hang" else script  # NLLB's kor_Hang is Korean as everyone writes it


def same_language(one: str, other: str) -> bool:
    """Tells whether two tags name one language in one script: `pt-BR` and `pt-PT` do, but not `sr` and `sr-Latn`."""
    return (base_language(one), script_of(one)) == (base_language(other), script_of(other))


def _parse_leniently(tag: str) -> Language | None:
    """Parses a tag that may have a suffix of the user's own, such as `zh_tok`."""
    return parse_tag(tag) or parse_tag(re.split("[-_@]", tag)[0])


def distance(found: str, wanted: str) -> int | None:
    """Returns how far one tag is from another, from 0 for the same spelling, or None if they contradict each other.

    What a tag leaves unsaid contradicts nothing, so `pt` may stand for `pt-BR`, but `pt-PT` may not.
    """
    if found.strip().lower().replace("_", "-") == wanted.lower().replace("_", "-"):
        return 0
    one, other = parse_tag(found), parse_tag(wanted)
    if one is None or other is None:
        return None
    if one.language != other.language and {one.language, other.language} != {"no", "nb"}:
        return None
    other_script = script_of(found) != script_of(wanted)
    if other_script and all(tag.script or tag.territory for tag in (one, other)):
        return None
    details = [(one.territory, other.territory), (one.variants, other.variants), (one.private, other.private)]
    if any(mine and theirs and mine != theirs for mine, theirs in details):
        return None
    differences = sum(mine != theirs for mine, theirs in [(one.language, other.language), *details])
    return 1 + differences + (5 if other_script else 0)  # another script outweighs all other differences together


def nearest(distances: Mapping[T, Any]) -> list[T]:
    """Returns the keys that share the smallest distance, in their order. A distance of None is no match."""
    least = min((gap for gap in distances.values() if gap is not None), default=None)
    return [key for key, gap in distances.items() if gap is not None and gap == least]
