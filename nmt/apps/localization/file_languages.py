"""Works out which language a catalogue is in, and where the source language's catalogue lies.

A file may declare its language, as a PO header does, or its path may name it, as `locales/de/app.json` does. The
*side* of a language is "source" or "target", if it is one of the model's two.
"""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nmt.base.languages import base_language, distance, nearest, parse_tag, script_of
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.language_labels import is_common, side_distance, tag_of

LOCALE_FOLDER = r"(?:_?locales?|i18n|l10n|intl|langs?|languages|translations|messages|po)"
# The places at which a path, without its file ending, may name a language. The surer places come first.
SURE = (
    r"([^/]+)/LC_MESSAGES/[^/]+$",  # de/LC_MESSAGES/app.po
    rf"/{LOCALE_FOLDER}/([^/]+)(?:/[^/]+){{1,3}}$",  # locales/de/app.json
    r"/([^/]+)$",  # de.json
)
LESS_SURE = (
    r"/([^/.]+)\.[^/]+$",  # de.app.xlf
    r"[._-](?=([^/]+)$)",  # app_de.arb
    r"/([^/]+?)(?:\.lproj)?/[^/]+$",  # de/app.json or de.lproj/app.xliff
)


class OtherLanguage(NmtError):
    """Raised for a catalogue that is valid, but not in this model's languages."""


class LanguageInPath(NamedTuple):
    """A path, cut around the language that it names: `/app/locales/`, `de` and `/help.json`."""

    before: str
    tag: str
    after: str
    sure: bool  # whether the tag stands at one of the `SURE` places


def side_of(tag: str, languages: Languages) -> str | None:
    """Returns "source" or "target" if the tag names that language of the model, and otherwise None.

    A model that writes `de` serves `de_AT`, but `zh` does not serve `zh_TW`, nor `pt-BR` `pt-PT`. For the source the
    region does not matter, as any English can be read as English.
    """
    source, target = (
        code if parse_tag(code) or distance(tag, code) == 0 else base_language(code)
        for code in (languages.source, languages.target)
    )
    if side_distance(tag, "target", Languages(source, target)) is not None and script_of(tag) == script_of(target):
        return "target"
    return "source" if (base_language(tag), script_of(tag)) == (base_language(source), script_of(source)) else None


def contradicts(tag: str, side: str, languages: Languages) -> bool:
    """Tells whether the tag names another language than that side of the model has.

    A model whose languages have private labels, such as `tgt`, contradicts nothing.
    """
    return bool(tag and script_of(getattr(languages, side))) and side_of(tag, languages) != side


def declared_tag(label: str, languages: Languages) -> str:
    """Returns the tag of a language that a file declares, or "" for a template's filler such as `LANGUAGE`."""
    tag = tag_of(label, languages) or label
    return tag if script_of(tag) or side_of(tag, languages) else ""


def language_in_path(path: Path, languages: Languages) -> LanguageInPath | None:
    """Returns the language that a path most likely names, as `locales/de/app.json` names German."""
    names = list(_languages_in_path(path, languages))
    if names and not names[0].sure:  # `de.mt.po` is not Maltese, but `de/app_fr.arb` is French
        in_file = [name for name in names if "/" not in name.after]
        return next((name for name in in_file if side_of(name.tag, languages) == "target"), names[0])
    return next(iter(names), None)


def _languages_in_path(path: Path, languages: Languages) -> Iterator[LanguageInPath]:
    """Yields every language that the path may name, the surer first."""
    whole = path.absolute().as_posix()
    end_of_last_tag = 0
    for pattern in (*SURE, *LESS_SURE):
        for match in re.finditer(pattern, whole.removesuffix(path.suffix), re.IGNORECASE):
            label, sure = match[1], pattern in SURE
            words, tag = re.split("[-_@]", label), tag_of(label, languages)
            if not tag or (match.end(1) == end_of_last_tag and not sure):  # the `DE` of `fr_DE` is a region
                continue
            if label.islower() and [side_of(word, languages) for word in words] == ["source", "target"]:
                continue  # `en-de` is a direction
            # Many ordinary words are some language's code of three letters: `run`, `cat`, `sms`.
            is_usual_code = tag != label or (words[0].lower() == base_language(tag) and (sure or len(words[0]) == 2))
            if side_of(tag, languages) or (is_common(tag) and is_usual_code):
                end_of_last_tag = match.end(1)
                yield LanguageInPath(whole[: match.start(1)], tag, whole[match.end(1) :], sure)


def language_of(path: Path, declared: str, languages: Languages) -> str:
    """Returns the language that a file has `declared`, or else the one that its path names, or else ""."""
    name = language_in_path(path, languages)
    if name and path.suffix.lower() == ".pot" and not side_of(name.tag, languages):
        name = None  # a template is in no language, wherever it lies
    return declared_tag(declared, languages) or (name.tag if name else "")


def is_source(path: Path, declared: str, languages: Languages) -> bool:
    """Tells whether an input is the source language's own catalogue. One in a third language is refused."""
    tag = language_of(path, declared, languages)
    if contradicts(tag, "source", languages) and contradicts(tag, "target", languages):
        raise OtherLanguage(f"{path} is in {tag} by {_evidence(declared, languages)}, but the model is {languages}.")
    return bool(tag) and side_of(tag, languages) == "source"


def target_of(path: Path, declared: str, languages: Languages) -> str:
    """Returns the language of an output, and raises `OtherLanguage` unless the model writes it."""
    tag, name = language_of(path, declared, languages), language_in_path(path, languages)
    if name and name.sure and side_of(name.tag, languages) is None and not contradicts(tag, "target", languages):
        # Translation tools leave a file under the source language's name, but never under a third language's.
        tag, declared = name.tag, ""
    if contradicts(tag, "target", languages):
        evidence = _evidence(declared, languages)
        raise OtherLanguage(f"{path} is in {tag} by {evidence}, but the model writes {languages.target}.")
    return tag or languages.target


def _evidence(declared: str, languages: Languages) -> str:
    return "its own word" if declared_tag(declared, languages) else "its path"


def source_beside(path: Path, languages: Languages) -> Path | None:
    """Returns the file whose path differs only in naming the source language: `en/app.json` for `de/app.json`."""
    name = language_in_path(path, languages)
    if not name or side_of(name.tag, languages) == "source":
        return None
    ranks = {}  # the lowest wins: the nearest variety of the language, and among equals the American
    for sibling in map(Path, sorted(glob.glob(f"{glob.escape(name.before)}*{glob.escape(name.after)}"))):  # noqa: PTH207
        label = sibling.as_posix()[len(name.before) : -len(name.after) or None]
        tag = tag_of(label.removesuffix(".default"), languages)  # Shopify's themes have `en.default.json`
        if tag and side_of(tag, languages) == "source" and sibling.is_file():
            gap = distance(tag, languages.source)
            ranks[sibling] = (gap is None, gap, tag[-2:].upper() != "US")
    return next(iter(nearest(ranks)), None)


def template_beside(path: Path, languages: Languages) -> Path | None:
    """Returns the file whose name lacks the language: `messages.xlf` for `messages.de.xlf`."""
    name = language_in_path(path, languages)
    if not name or name.sure or "/" in name.after:
        return None
    template = Path(name.before + name.after[1:] if name.before.endswith("/") else name.before[:-1] + name.after)
    return template if template.is_file() else None
