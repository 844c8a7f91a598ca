"""Finding a language among column names, JSON keys or TMX tags."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from babel import Locale, localedata

from nmt.base.errors import NmtError
from nmt.base.text import Languages, Pair


def _fold(label: str) -> str:
    return "-".join(label.replace("_", " ").split()).casefold()


def same_language(label: str, code: str) -> bool:
    """Whether the label is the code, the code with a region (`en-US`), or the language's English or own name."""
    label, code = _fold(label), _fold(code)
    base, _, region = label.partition("-")
    names = [Locale("en").languages.get(code), _own_name(code)]
    return label == code or (base == code and _is_region(region)) or label in [_fold(name) for name in names if name]


def _own_name(code: str) -> str | None:
    return Locale(code).display_name if localedata.exists(code) else None


def _is_region(text: str) -> bool:
    english = Locale("en")
    return all(part.upper() in english.territories or part.title() in english.scripts for part in text.split("-"))


@lru_cache(maxsize=256)
def find_sides(labels: tuple[str, ...], languages: Languages, where: str) -> tuple[int | None, int | None]:
    """The places of the source and the target among `labels`. An exact code wins over a looser match."""

    def find(code: str, *roles: str) -> int | None:
        exact = [place for place, label in enumerate(labels) if _fold(label) == _fold(code)]
        loose = [place for place, label in enumerate(labels) if same_language(label, code)]
        places = exact or loose or [place for place, label in enumerate(labels) if _fold(label) in roles]
        if len(places) > 1:
            raise NmtError(
                f"{where}: {' and '.join(repr(labels[place]) for place in places)} could each be {code!r}. "
                f"Use one as corpus.{roles[0]}, or remove the other."
            )
        return places[0] if places else None

    return find(languages.source, "source", "src"), find(languages.target, "target", "tgt", "trg")


def pick_sides(records: Iterable[Sequence[tuple[str, object]]], languages: Languages, where: str) -> Iterator[Pair]:
    """Pairs from records of (label, text). A record that lacks a language has a blank side."""
    seen: dict[str, None] = {}
    any_pair = False
    for number, record in enumerate(records, 1):
        labels = tuple(label for label, _ in record)
        places = find_sides(labels, languages, where)
        source, target = ("" if place is None or record[place][1] is None else record[place][1] for place in places)
        if not (isinstance(source, str) and isinstance(target, str)):
            raise NmtError(f"{where}, record {number}: a language's value is not text.")
        any_pair = any_pair or None not in places
        if len(seen) < 30:
            seen |= dict.fromkeys(labels)
        yield source, target
    if not any_pair:
        raise NmtError(
            f"{where} has no record with both {languages.source} and {languages.target}. "
            f"It has: {', '.join(seen) or 'nothing'}."
        )
