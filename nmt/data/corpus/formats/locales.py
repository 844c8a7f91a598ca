"""A tree of gettext catalogues: which language each is in, and which belong together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from nmt.base.languages import base_language, nearest, parse_tag
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.corpus.archives import Document
from nmt.data.corpus.formats.po import MessageKey, Rendering, read_catalogue
from nmt.data.corpus.formats.po_syntax import header_fields
from nmt.data.corpus.labels import ROLES, is_common, side_distance, tag_of
from nmt.data.corpus.reader_interface import Part, Reading

# farm.water, FARM_WATER, farmWater, farm-water, 1001
KEY = re.compile(r"(?=[\w.:/-]+$)(.*\w[._:/]\w|.*[a-z][A-Z]|[a-z\d]+(-[a-z\d]+)+$|\d{3})", re.ASCII)


class Place(NamedTuple):
    tag: str
    rest: str  # the path without it, which a catalogue shares with its fellows in other languages
    sure: bool


def languages_in(path: PurePosixPath, languages: Languages) -> Iterator[Place]:
    """Each language that a path names: `de/LC_MESSAGES/app.po`, `de.po`, `de/app.po` or `app.de.po`."""
    text = str(path.with_suffix(""))
    sure = [*re.finditer(r"([^/]+)/LC_MESSAGES/", text), *re.finditer(r"([^/]+)$", text)]
    less_sure = [*re.finditer(r"[._-](?=([^/]+)$)", text), *reversed([*re.finditer(r"([^/]+?)(?:\.lproj)?/", text)])]
    for match in (*sure, *less_sure):
        if {_side(word, languages) for word in re.split("[-_]", match[1])} == {"source", "target"}:
            continue  # `en-de` is a direction, not the English of Germany
        tag = tag_of(match[1], languages)
        if tag and (is_common(tag) or _side(tag, languages)):
            yield Place(tag, f"{text[: match.start(1)]}*{text[match.end(1) :]}", match in sure)


def _side(tag: str, languages: Languages) -> str | None:
    return next((side for side in ("target", "source") if side_distance(tag, side, languages) is not None), None)


@dataclass(frozen=True)
class PoFile:
    document: Document
    language: str
    named: str  # its language as its path spells it
    family: str

    @classmethod
    def identify(cls, document: Document, languages: Languages) -> "PoFile":
        """By its header, or else its path. With neither, it translates into the target language."""
        stated = header_fields(document.head()).get("language", "")
        stated = "" if stated.upper() in ("LANGUAGE", "LL") else tag_of(stated, languages) or stated
        places = list(languages_in(document.path, languages))
        for tag, rest, _ in places:
            if (
                not stated
                or base_language(tag) == base_language(stated)
                or _side(tag, languages) == (_side(stated, languages) or "")
            ):
                return cls(document, stated if stated and tag.isalpha() else tag, tag, rest)
        for place in places[:1]:
            if place.sure and (_side(place.tag, languages) or _side(stated, languages)):
                raise NmtError(
                    f"{document.label} is {place.tag} by its path, but {stated} by its Language header. "
                    "Mend one of them."
                )
        return cls(document, stated or languages.target, stated or languages.target, str(document.path))

    @cached_property
    def messages(self) -> dict[MessageKey, Rendering]:
        return read_catalogue(self.document, self.language)

    @cached_property
    def keys(self) -> list[str]:
        """Its msgids, if most are keys rather than text."""
        keys = [each.msgid for each in self.messages.values() if KEY.match(each.msgid) and each.text != each.msgid]
        return keys if len(keys) > max(1, len(self.messages) / 2) else []


def read_catalogues(documents: list[Document], reading: Reading) -> list[Part]:
    """Join the source's and the target's catalogues on msgid. The msgids stand in for the language they are in."""
    languages = reading.languages
    catalogues = [PoFile.identify(document, languages) for document in documents]
    sources, targets = (_closest(catalogues, side, reading) for side in ROLES)
    stated = reading.settings.msgid_language
    original = stated or _msgid_language(catalogues, [*sources.values()], [*targets.values()], languages)
    parts, lonely = [], []
    for family in targets | sources:
        found = sources.get(family), targets.get(family)
        present = [each for each in found if each]
        keyed = stated is None and next((each for each in present if each.keys), None)
        msgids = _side(original, languages) if original and not keyed else None
        if all(each or side == msgids for each, side in zip(found, ROLES, strict=True)):
            label = " and ".join(each.document.label for each in present)
            columns = " → ".join(f"msgstr ({each.named})" if each else "msgid" for each in found)
            paths = tuple(each.document.path for each in present)
            parts.append(Part(label, columns, partial(_join, *found, msgids), paths))
        elif keyed and found[1]:
            raise NmtError(
                f"{keyed.document.label} has keys for msgids, such as {keyed.keys[0]!r}, and no catalogue of the same "
                f"name in {languages.source} gives their text."
                + reading.advice("msgid_language", f"{languages.source} if they are text after all")
            )
        else:
            lonely += present
    chosen = {*sources.values(), *targets.values()}
    _report_skipped([each for each in catalogues if each not in chosen], "in other languages")
    _report_skipped(lonely, "no catalogue of the same name is in the other language")
    return parts


def _closest(catalogues: list[PoFile], side: str, reading: Reading) -> dict[str, PoFile]:
    """Each family's catalogue for one side. Where `pt` stands beside `pt_BR`, no `pt_BR` is taken for `pt`."""
    families: dict[str, dict[PoFile, tuple[int, int]]] = defaultdict(dict)
    for each in catalogues:
        if (gap := side_distance(each.language, side, reading.languages)) is not None:
            families[each.family][each] = gap, side_distance(each.named, side, reading.languages) or 0
    chosen, beaten = {}, set()
    for family, found in families.items():
        chosen[family], *ties = nearest(found)
        if ties:
            raise NmtError(
                f"{chosen[family].document.label} and {ties[0].document.label} could each be "
                f"{getattr(reading.languages, side)!r}. Use the tag of one as corpus.{side}."
            )
        beaten |= {parse_tag(each.named) for each in found} - {parse_tag(chosen[family].named)}
    return {family: each for family, each in chosen.items() if parse_tag(each.named) not in beaten}


def _msgid_language(
    catalogues: list[PoFile], sources: list[PoFile], targets: list[PoFile], languages: Languages
) -> str | None:
    """English, as gettext has it, unless the catalogues show otherwise."""

    def count(chosen: list[PoFile]) -> Counter[str]:
        messages = (message for each in chosen if not each.keys for message in each.messages.values())
        return Counter(
            "blank" if not each.text else "copied" if each.text == each.msgid else "new" for each in messages
        )

    counts = {languages.source: count(sources), languages.target: count(targets)}
    english = count([each for each in catalogues if parse_tag(each.language) in (parse_tag("en"), parse_tag("en-US"))])
    english = next((counted for code, counted in counts.items() if base_language(code) == "en"), english)
    untranslated = [code for code, counted in counts.items() if counted["new"] <= counted["copied"]]
    if english["new"] > english.total() / 2:
        return untranslated[0] if len(untranslated) == 1 else None
    if any(base_language(code) == "en" for code in counts):
        return "en"
    copying = [code for code in untranslated if counts[code]["copied"]]
    alone = untranslated if len(catalogues) in (len(sources), len(targets)) else []
    return next(iter(copying + alone), "en")


def _join(source: PoFile | None, target: PoFile | None, msgids: str | None) -> Iterator[Pair]:
    def text(catalogue: PoFile | None, side: str, key: MessageKey, msgid: str) -> str:
        found = catalogue.messages.get(key) if catalogue else None
        if catalogue and catalogue.keys and found and found.text == msgid and KEY.match(msgid):
            return ""  # the key stands in for a missing translation
        return (found.text if found else "") or (msgid if side == msgids else "")

    leader = source if msgids == "target" else target
    for key, message in leader.messages.items() if leader else ():
        yield text(source, "source", key, message.msgid), text(target, "target", key, message.msgid)


def _report_skipped(catalogues: list[PoFile], reason: str) -> None:
    if catalogues:
        files = catalogues[0].document.label + (f" and {len(catalogues) - 1:,} more" if catalogues[1:] else "")
        say(f"Skipping {files}: {reason} ({', '.join(sorted({each.named for each in catalogues}))})")
