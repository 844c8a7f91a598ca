"""Tells which language a label names, and so which columns of a table or keys of a JSON record hold the two sides.

A label may be a tag (`de`, `de_AT`), a language's name in English or in either language (`German`, `Deutsch`), or a
word for a side (`target`, `reference`), perhaps among other words (`German translation`, `text_de`). `rank` says how
well a label names a side, and `find_columns` takes the best label for each.
"""

import re
import unicodedata
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from babel import Locale, localedata
from langcodes.registry_parser import parse_registry

from nmt.base.languages import base_language, distance, nearest, parse_tag
from nmt.base.text import Languages, normalize, squeeze
from nmt.console.errors import NmtError
from nmt.data.corpus.reader_interface import Reading

# Words for a side that name no language, the surer ones first.
ROLES = {
    "source": (("source", "src"), ("original",)),
    "target": (("target", "tgt", "trg"), ("reference", "ref", "translation")),
}
# These words leave a label's meaning as it is: `text_en`, `German translation`, `Target (de)`.
FILLERS = ("text", "sentence", "segment", "term", "string")
ROLE_WORDS = {word for tiers in ROLES.values() for tier in tiers for word in tier}
MAX_LABEL_CHARACTERS = 60
_COMBINING_ACCENT = re.compile("[\u0300-\u036f]")  # people type `espanol` in a file's name


def fold(label: str) -> str:
    """Returns a text without differences of case, spacing and Unicode form.

    Val and test are drawn by a hash of this, so a change here moves pairs between the splits.
    """
    return " ".join(normalize(label).casefold().split())


@cache
def _names(language: str) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the names that speakers of a language use, with their codes: those of languages, and those of regions and
    scripts.
    """
    if not localedata.exists(language):
        return {}, {}
    locale = Locale(language)
    details = {fold(name): code for code, name in (*locale.territories.items(), *locale.scripts.items())}
    named = {fold(name): code for code, name in locale.languages.items()}
    unaccented = {_COMBINING_ACCENT.sub("", unicodedata.normalize("NFD", name)): code for name, code in named.items()}
    return unaccented | named, details | {"usa": "US", "uk": "GB"}


@cache
def _registered_names(languages: Languages) -> dict[str, str]:
    """Returns the names of those of the two languages that are too small for CLDR to name, such as Bribri."""
    codes = {base_language(code) for code in (languages.source, languages.target) if parse_tag(code)}
    if not (unnamed := codes - set(_names("en")[0].values())):
        return {}
    entries = (entry for entry in parse_registry() if entry["Type"] == "language" and entry["Subtag"] in unnamed)
    return {fold(name): entry["Subtag"] for entry in entries for name in entry["Description"]}


@lru_cache(maxsize=4096)
def tag_of(label: str, languages: Languages) -> str | None:
    """Returns the language tag that a label is or names, if any: `de_AT`, `Deutsch` or `German (Austria)`."""
    label = squeeze(label)
    if len(label) > MAX_LABEL_CHARACTERS:
        return None
    if parse_tag(label) or any(distance(label, code) == 0 for code in (languages.source, languages.target)):
        return label
    label = fold(label)
    name, *details = (part.strip() for part in re.split(r"[(),\[\]（）]| [-–] ", label))
    for speaker in ("en", base_language(languages.source), base_language(languages.target)):
        known, regions_and_scripts = _names(speaker)
        named = ChainMap(known, _registered_names(languages))
        tag = named.get(label) or named.get(name) or (name if parse_tag(name) else None)
        if not tag:
            continue
        for detail in () if label in named else filter(None, details):
            if parse_tag(detail) and base_language(detail) == base_language(tag):
                tag = detail  # German (de-AT)
            elif parse_tag(longer := f"{tag}-{regions_and_scripts.get(detail, detail)}"):
                tag = longer
            else:
                tag = f"{tag}-x-other"  # German (informal) yields to German
        return tag
    return None


def side_distance(label: str, side: str, languages: Languages) -> int | None:
    """Returns how far a label's language is from that of a side, "source" or "target".

    It is None for another language, and for one that is closer to the other side.
    """
    tag = tag_of(label, languages) or label
    gaps = {name: distance(tag, getattr(languages, name)) for name in ROLES}
    return gaps[side] if side in nearest(gaps) else None


def is_counter(label: str) -> bool:
    """Tells whether a label is `id` or `no`. Those are Indonesian and Norwegian, but far more often a row's number."""
    return fold(label).strip("._#:") in ("id", "no")


def is_own_name(label: str, code: str) -> bool:
    """Tells whether a label is a language's name in that language, as `Deutsch` is of `de`."""
    language = base_language(code)
    codes_by_name, _ = _names(language)
    return codes_by_name.get(fold(label)) == language


def is_common(tag: str) -> bool:
    """Tells whether a tag is that of one of the few hundred languages with a locale.

    Thousands of short words are the code of some rarer language.
    """
    return bool(parse_tag(tag)) and localedata.exists(base_language(tag))


def _unnumbered(label: str) -> str:
    """Returns a label without the number that marks a further reference, as in `de.2`, `ref2` or `German (2)`."""
    return re.sub(r"[\s._#(-]*(?<!\d)\d{1,2}\)?$", "", fold(label))


@lru_cache(maxsize=4096)
def rank(label: str, side: str, languages: Languages) -> tuple[int, int] | None:
    """Returns how well a label names the source or the target, as (tier, distance), or None if it does not.

    Lower is better. Tier 0 is the language's exact code, 1 its tag or name, 2 and 3 that among other words, 4 and 5 a
    word for the side, 6 `id` or `no`, and 7 `term`.
    """
    if len(label) > MAX_LABEL_CHARACTERS:
        return None
    code = getattr(languages, side)
    if distance(fold(label), code) == 0 and not is_counter(label):
        return 0, 0
    label = _unnumbered(label) if side == "target" else fold(label)
    if side == "source" and label == "term":  # a glossary's, beside `translation`
        return 7, 0
    words = [word for word in re.split(r"[\s_.:()\[\]]+", label) if word and word not in FILLERS]
    rest = [word for word in words if word not in ROLE_WORDS]
    for tier, name in enumerate((label, " ".join(rest), "-".join(rest)), 1):
        if (tag := tag_of(name, languages)) and (gap := side_distance(tag, side, languages)) is not None:
            return 6 if is_counter(label) else tier, gap
    for tier, roles in enumerate(ROLES[side], 4):
        if words and words[0] in roles and not rest:
            return tier, 0
    return None


def names_both(labels: Sequence[str], reading: Reading) -> bool:
    """Tells whether these labels make a header: they hold the names that `columns` gives, or else name both sides."""
    if names := [fold(column) for column in reading.settings.columns or [] if isinstance(column, str)]:
        return set(names) <= set(map(fold, labels))
    sources, targets = (_candidates(labels, side, reading.languages) for side in ROLES)
    return bool(sources and targets) and len(sources | targets) > 1


@cache
def header_words(languages: Languages) -> re.Pattern[str]:
    """Returns a pattern that every label for a side matches, as a quick first test for each row of a long table."""
    codes = {base_language(languages.source), base_language(languages.target)}
    words = {*ROLE_WORDS, *codes, languages.source, languages.target, *_registered_names(languages)}
    for code in codes:
        words |= {name for speaker in ("en", *codes) for name, named in _names(speaker)[0].items() if named == code}
        if language := parse_tag(code):
            with suppress(LookupError):  # not every language has codes of three letters
                words |= {language.to_alpha3(), language.to_alpha3("B")}
    return re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, words))})(?![a-z])", re.IGNORECASE)


def _candidates(labels: Sequence[str], side: str, languages: Languages) -> dict[int, tuple[int, int]]:
    """Returns the rank of each label that names this side, by its index."""
    return {index: found for index, label in enumerate(labels) if (found := rank(label, side, languages))}


def find_columns(
    labels: Sequence[str], values: Callable[[int], Iterable[str]], reading: Reading, where: str
) -> list[int]:
    """Returns the index of the source's label, and then that of each reference, among labels that name both sides.

    `values` gives some values of the column with an index.
    """
    advice = reading.advice("columns", "the names or positions of the source and the target")
    folded = list(map(fold, labels))
    if columns := reading.settings.columns:
        if repeated := [column for column in columns if isinstance(column, str) and folded.count(fold(column)) > 1]:
            raise NmtError(f"{where} has several columns named {repeated[0]!r}. Give their positions instead.")
        return [folded.index(fold(column)) if isinstance(column, str) else column - 1 for column in columns]

    def find(side: str) -> list[int]:
        """Returns the index of the best label for a side, and then those of any further references."""
        code, ranks = getattr(reading.languages, side), _candidates(labels, side, reading.languages)
        counters = [index for index in ranks if is_counter(labels[index]) and _are_identifiers(values(index))]
        ranks = {index: found for index, found in ranks.items() if index not in counters}
        if not ranks:
            raise NmtError(
                f"{where}: {labels[counters[0]]!r} holds numbers or keys, and nothing else is {code}.{advice}"
            )
        best = nearest(ranks)
        if len(best) > 1 and (side == "source" or len({_unnumbered(labels[index]) for index in best}) > 1):
            names = " and ".join(repr(labels[index]) for index in best)
            raise NmtError(f"{where}: {names} could each be {code!r}.{advice}")
        name = _unnumbered(labels[best[0]])
        further_references = [index for index in ranks if index not in best and _unnumbered(labels[index]) == name]
        return best + further_references

    source, targets = find("source")[0], find("target")
    if source in targets:
        raise NmtError(f"{where}: {labels[source]!r} could be either language.{advice}")
    return [source, *targets]


def _are_identifiers(values: Iterable[str]) -> bool:
    """Tells whether a column holds numbers or keys, such as `17` or `menu.open`, and no text."""
    filled = [value.strip() for value in values if value.strip()]
    return bool(filled) and all(re.search(r"\d|\w[._/:]\w", value) and " " not in value for value in filled)


def closest(available: Iterable[str], side: str, languages: Languages, corpus: str) -> str:
    """Returns the one of a built-in corpus's languages that the user means for a side."""
    code, tags = getattr(languages, side), sorted(set(available))
    best = nearest({tag: distance(tag, code) for tag in tags})
    if len(best) != 1:
        raise NmtError(f"corpus.{side} is {code!r}, but {corpus} has only: {', '.join(best or tags)}")
    return best[0]
