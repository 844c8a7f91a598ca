"""Which language a catalogue is in, by what it declares and by its path, and where its source's catalogue lies."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nmt.base.languages import base_language, distance, nearest, parse_tag, script_of
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.labels import is_common, side_distance, tag_of

LOCALE_FOLDER = r"(?:_?locales?|i18n|l10n|intl|langs?|languages|translations|messages|po)"
# Where a path names a language, the surer places first.
SURE = (r"([^/]+)/LC_MESSAGES/[^/]+$", rf"/{LOCALE_FOLDER}/([^/]+)(?:/[^/]+){{1,3}}$", r"/([^/]+)$")
LESS_SURE = (r"/([^/.]+)\.[^/]+$", r"[._-](?=([^/]+)$)", r"/([^/]+?)(?:\.lproj)?/[^/]+$")


class OtherLanguage(NmtError):
    """The catalogue is sound, but not for this model."""


class Name(NamedTuple):
    """A path, cut around the language that it names."""

    before: str
    tag: str
    after: str
    sure: bool


def side_of(tag: str, languages: Languages) -> str | None:
    """`de` serves `de_AT`, but `zh` not `zh_TW`, nor `pt-BR` `pt-PT`. Any English can be read as English."""
    source, target = (
        code if parse_tag(code) or distance(tag, code) == 0 else base_language(code)
        for code in (languages.source, languages.target)
    )
    if side_distance(tag, "target", Languages(source, target)) is not None and script_of(tag) == script_of(target):
        return "target"
    return "source" if (base_language(tag), script_of(tag)) == (base_language(source), script_of(source)) else None


def contradicts(tag: str, side: str, languages: Languages) -> bool:
    """A model whose languages have private labels, such as `tgt`, contradicts nothing."""
    return bool(tag and script_of(getattr(languages, side))) and side_of(tag, languages) != side


def declared_tag(label: str, languages: Languages) -> str:
    """Blank for what templates have there, such as `LANGUAGE`."""
    tag = tag_of(label, languages) or label
    return tag if script_of(tag) or side_of(tag, languages) else ""


def name_of(path: Path, languages: Languages) -> Name | None:
    """As in `de/LC_MESSAGES/app.po`, `locales/de/app.json`, `de.json`, `de.app.xlf` or `app_de.arb`."""
    names = list(_names(path, languages))
    if names and not names[0].sure:  # `de.mt.po` is not Maltese, but `de/app_fr.arb` is French
        in_file = [each for each in names if "/" not in each.after]
        return next((each for each in in_file if side_of(each.tag, languages) == "target"), names[0])
    return next(iter(names), None)


def _names(path: Path, languages: Languages) -> Iterator[Name]:
    whole, regions = path.absolute().as_posix(), 0
    for pattern in (*SURE, *LESS_SURE):
        for match in re.finditer(pattern, whole.removesuffix(path.suffix), re.IGNORECASE):
            words, tag, sure = re.split("[-_@]", match[1]), tag_of(match[1], languages), pattern in SURE
            if not tag or (match.end(1) == regions and not sure):  # the `DE` of `fr_DE`
                continue
            if match[1].islower() and [side_of(word, languages) for word in words] == ["source", "target"]:
                continue  # `en-de` is a direction
            # Many a word is some language's code of three letters: `run`, `cat`, `sms`.
            usual = tag != match[1] or (words[0].lower() == base_language(tag) and (sure or len(words[0]) == 2))
            if side_of(tag, languages) or (is_common(tag) and usual):
                regions = match.end(1)
                yield Name(whole[: match.start(1)], tag, whole[match.end(1) :], sure)


def language_of(path: Path, declared: str, languages: Languages) -> str:
    name = name_of(path, languages)
    if name and path.suffix.lower() == ".pot" and not side_of(name.tag, languages):
        name = None  # a template is in no language, wherever it lies
    return declared_tag(declared, languages) or (name.tag if name else "")


def is_source(path: Path, declared: str, languages: Languages) -> bool:
    """Whether an input is the source language's own catalogue. One in a third language is refused."""
    tag = language_of(path, declared, languages)
    if contradicts(tag, "source", languages) and contradicts(tag, "target", languages):
        raise OtherLanguage(f"{path} is in {tag} by {_evidence(declared, languages)}, but the model is {languages}.")
    return bool(tag) and side_of(tag, languages) == "source"


def target_of(path: Path, declared: str, languages: Languages) -> str:
    """The language of an output, which must be the model's target."""
    tag, name = language_of(path, declared, languages), name_of(path, languages)
    if name and name.sure and side_of(name.tag, languages) is None and not contradicts(tag, "target", languages):
        tag, declared = name.tag, ""  # translation tools keep the source's name, but no third language's
    if contradicts(tag, "target", languages):
        evidence = _evidence(declared, languages)
        raise OtherLanguage(f"{path} is in {tag} by {evidence}, but the model writes {languages.target}.")
    return tag or languages.target


def _evidence(declared: str, languages: Languages) -> str:
    return "its own word" if declared_tag(declared, languages) else "its path"


def source_beside(path: Path, languages: Languages) -> Path | None:
    """The file whose path differs only in naming the source language."""
    if not (name := name_of(path, languages)) or side_of(name.tag, languages) == "source":
        return None
    found = {}
    for each in sorted(glob.glob(f"{glob.escape(name.before)}*{glob.escape(name.after)}")):  # noqa: PTH207
        label = Path(each).as_posix()[len(name.before) : -len(name.after) or None]
        tag = tag_of(label.removesuffix(".default"), languages)  # as Shopify's themes have it
        if tag and side_of(tag, languages) == "source" and Path(each).is_file():
            found[Path(each)] = (gap := distance(tag, languages.source)) is None, gap, tag[-2:].upper() != "US"
    return next(iter(nearest(found)), None)


def template_beside(path: Path, languages: Languages) -> Path | None:
    """`messages.xlf` for `messages.de.xlf` or `de.messages.xlf`."""
    name = name_of(path, languages)
    if not name or name.sure or "/" in name.after:
        return None
    template = Path(name.before + name.after[1:] if name.before.endswith("/") else name.before[:-1] + name.after)
    return template if template.is_file() else None
