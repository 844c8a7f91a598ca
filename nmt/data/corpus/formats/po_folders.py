"""Reads a folder of gettext (PO) catalogues: finds the language of each, and which belong together.

A catalogue maps each `msgid`, which is usually English text, to its translation. For English to German, `de/app.po`
alone gives the pairs. For French to German, `fr/app.po` and `de/app.po` are joined on their msgids. Catalogues whose
paths differ only in the language, as those two do, are a *family*.
"""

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
from nmt.data.corpus.documents import Document
from nmt.data.corpus.formats.po import MessageKey, TranslatedMessage, read_catalogue
from nmt.data.corpus.formats.po_syntax import header_fields
from nmt.data.corpus.language_labels import ROLES, is_common, side_distance, tag_of
from nmt.data.corpus.reader_interface import Part, Reading

# Matches a msgid that is a key and no text: farm.water, FARM_WATER, farmWater, farm-water, 1001
KEY = re.compile(r"(?=[\w.:/-]+$)(.*\w[._:/]\w|.*[a-z][A-Z]|[a-z\d]+(-[a-z\d]+)+$|\d{3})", re.ASCII)


class LanguageInPath(NamedTuple):
    """A language that a path names."""

    tag: str
    rest: str  # the path without it, which a catalogue shares with its fellows in other languages
    sure: bool  # whether it stands where gettext expects a language


def languages_in(path: PurePosixPath, languages: Languages) -> Iterator[LanguageInPath]:
    """Yields each language that a path names, the surest first: `de/LC_MESSAGES/app.po`, `de.po` or `app.de.po`."""
    text = str(path.with_suffix(""))
    sure = [*re.finditer(r"([^/]+)/LC_MESSAGES/", text), *re.finditer(r"([^/]+)$", text)]
    less_sure = [*re.finditer(r"[._-](?=([^/]+)$)", text), *reversed([*re.finditer(r"([^/]+?)(?:\.lproj)?/", text)])]
    for match in (*sure, *less_sure):
        if {_side_of(word, languages) for word in re.split("[-_]", match[1])} == {"source", "target"}:
            continue  # `en-de` is a direction, not the English of Germany
        tag = tag_of(match[1], languages)
        if tag and (is_common(tag) or _side_of(tag, languages)):
            yield LanguageInPath(tag, f"{text[: match.start(1)]}*{text[match.end(1) :]}", match in sure)


def _side_of(tag: str, languages: Languages) -> str | None:
    """Returns the side, "source" or "target", whose language a tag names, if any."""
    return next((side for side in ("target", "source") if side_distance(tag, side, languages) is not None), None)


@dataclass(frozen=True)
class PoFile:
    """A catalogue, with its language and its family."""

    document: Document
    language: str
    named: str  # its language as its path spells it
    family: str

    @classmethod
    def identify(cls, document: Document, languages: Languages) -> "PoFile":
        """Finds a catalogue's language in its header, or else in its path. With neither, it is the target's."""
        stated = header_fields(document.head()).get("language", "")
        stated = "" if stated.upper() in ("LANGUAGE", "LL") else tag_of(stated, languages) or stated
        in_path = list(languages_in(document.path, languages))
        for tag, rest, _ in in_path:
            if (
                not stated
                or base_language(tag) == base_language(stated)
                or _side_of(tag, languages) == (_side_of(stated, languages) or "")
            ):
                return cls(document, stated if stated and tag.isalpha() else tag, tag, rest)
        for named_in_path in in_path[:1]:
            if named_in_path.sure and (_side_of(named_in_path.tag, languages) or _side_of(stated, languages)):
                raise NmtError(
                    f"{document.label} is {named_in_path.tag} by its path, but {stated} by its Language header. "
                    "Mend one of them."
                )
        return cls(document, stated or languages.target, stated or languages.target, str(document.path))

    @cached_property
    def messages(self) -> dict[MessageKey, TranslatedMessage]:
        return read_catalogue(self.document, self.language)

    @cached_property
    def keys(self) -> list[str]:
        """The msgids that are keys and no text, if most are. Otherwise it is empty."""
        keys = [
            message.msgid
            for message in self.messages.values()
            if KEY.match(message.msgid) and message.text != message.msgid
        ]
        return keys if len(keys) > max(1, len(self.messages) / 2) else []


def read_catalogues(documents: list[Document], reading: Reading) -> list[Part]:
    """Returns a part for each family that has both languages.

    The msgids serve as the side whose language they are in.
    """
    languages = reading.languages
    catalogues = [PoFile.identify(document, languages) for document in documents]
    sources, targets = (_closest(catalogues, side, reading) for side in ROLES)
    stated = reading.settings.msgid_language
    msgid_language = stated or _msgid_language(catalogues, [*sources.values()], [*targets.values()], languages)
    parts, unpaired = [], []
    for family in targets | sources:
        found = sources.get(family), targets.get(family)
        present = [catalogue for catalogue in found if catalogue]
        keyed = stated is None and next((catalogue for catalogue in present if catalogue.keys), None)
        msgid_side = _side_of(msgid_language, languages) if msgid_language and not keyed else None
        if all(catalogue or side == msgid_side for catalogue, side in zip(found, ROLES, strict=True)):
            label = " and ".join(catalogue.document.label for catalogue in present)
            columns = " → ".join(f"msgstr ({catalogue.named})" if catalogue else "msgid" for catalogue in found)
            paths = tuple(catalogue.document.path for catalogue in present)
            parts.append(Part(label, columns, partial(_join, *found, msgid_side), paths))
        elif keyed and found[1]:
            raise NmtError(
                f"{keyed.document.label} has keys for msgids, such as {keyed.keys[0]!r}, and no catalogue of the same "
                f"name in {languages.source} gives their text."
                + reading.advice("msgid_language", f"{languages.source} if they are text after all")
            )
        else:
            unpaired += present
    chosen = {*sources.values(), *targets.values()}
    _report_skipped([catalogue for catalogue in catalogues if catalogue not in chosen], "in other languages")
    _report_skipped(unpaired, "no catalogue of the same name is in the other language")
    return parts


def _closest(catalogues: list[PoFile], side: str, reading: Reading) -> dict[str, PoFile]:
    """Returns each family's catalogue for one side.

    If any family has `pt` beside `pt_BR`, no `pt_BR` is taken for `pt`.
    """
    families: dict[str, dict[PoFile, tuple[int, int]]] = defaultdict(dict)
    for catalogue in catalogues:
        if (gap := side_distance(catalogue.language, side, reading.languages)) is not None:
            families[catalogue.family][catalogue] = gap, side_distance(catalogue.named, side, reading.languages) or 0
    chosen, beaten = {}, set()
    for family, found in families.items():
        chosen[family], *ties = nearest(found)
        if ties:
            raise NmtError(
                f"{chosen[family].document.label} and {ties[0].document.label} could each be "
                f"{getattr(reading.languages, side)!r}. Use the tag of one as corpus.{side}."
            )
        beaten |= {parse_tag(catalogue.named) for catalogue in found} - {parse_tag(chosen[family].named)}
    return {family: catalogue for family, catalogue in chosen.items() if parse_tag(catalogue.named) not in beaten}


def _msgid_language(
    catalogues: list[PoFile], sources: list[PoFile], targets: list[PoFile], languages: Languages
) -> str | None:
    """Returns the language that the msgids are in, or None if it is neither side's and not English.

    It is English, as gettext intends, unless the catalogues show otherwise. A catalogue in the msgids' own language
    mostly copies them or is blank, so an English one that is full of new text shows that they are not English.
    """

    def count(chosen: list[PoFile]) -> Counter[str]:
        """Counts the translations that are blank, that copy their msgid, and that are new text."""
        counts = Counter[str]()
        for catalogue in chosen:
            if catalogue.keys:
                continue
            for message in catalogue.messages.values():
                if not message.text:
                    counts["blank"] += 1
                else:
                    counts["copied" if message.text == message.msgid else "new"] += 1
        return counts

    counts = {languages.source: count(sources), languages.target: count(targets)}
    english = count(
        [
            catalogue
            for catalogue in catalogues
            if parse_tag(catalogue.language) in (parse_tag("en"), parse_tag("en-US"))
        ]
    )
    english = next((counted for code, counted in counts.items() if base_language(code) == "en"), english)
    untranslated = [code for code, counted in counts.items() if counted["new"] <= counted["copied"]]
    if english["new"] > english.total() / 2:
        return untranslated[0] if len(untranslated) == 1 else None
    if any(base_language(code) == "en" for code in counts):
        return "en"
    copying = [code for code in untranslated if counts[code]["copied"]]
    alone = untranslated if len(catalogues) in (len(sources), len(targets)) else []
    return next(iter(copying + alone), "en")


def _join(source: PoFile | None, target: PoFile | None, msgid_side: str | None) -> Iterator[Pair]:
    """Yields the pairs of two catalogues, matched by msgid.

    On `msgid_side`, a msgid serves where no translation does.
    """

    def text(catalogue: PoFile | None, side: str, key: MessageKey, msgid: str) -> str:
        found = catalogue.messages.get(key) if catalogue else None
        if catalogue and catalogue.keys and found and found.text == msgid and KEY.match(msgid):
            return ""  # the key stands in for a missing translation
        return (found.text if found else "") or (msgid if side == msgid_side else "")

    leader = source if msgid_side == "target" else target
    for key, message in leader.messages.items() if leader else ():
        yield text(source, "source", key, message.msgid), text(target, "target", key, message.msgid)


def _report_skipped(catalogues: list[PoFile], reason: str) -> None:
    """Tells the user in one line of all the catalogues that are skipped for one reason."""
    if catalogues:
        files = catalogues[0].document.label + (f" and {len(catalogues) - 1:,} more" if catalogues[1:] else "")
        say(f"Skipping {files}: {reason} ({', '.join(sorted({catalogue.named for catalogue in catalogues}))})")
