"""Maps a client's language codes to the directions that the server's models translate."""

import math
from collections.abc import Sequence
from typing import Any

from babel import Locale

from nmt.base.languages import base_language, distance, nearest, parse_tag, script_of
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.data.cleaning.language_identification import knows, likeliest, rival_leads, surely_not

AUTO = "auto"
ALIASES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's own


class ServedLanguages:
    """Holds the directions that a server has, under the codes that its clients know."""

    def __init__(self, directions: Sequence[Languages]) -> None:
        self.directions = directions
        tags = list(dict.fromkeys(tag for direction in directions for tag in (direction.source, direction.target)))
        codes = list(map(_client_code, tags))
        # Where two of the models' tags would get the same code, each keeps its own.
        self._codes = {
            tag: code if codes.count(code) == 1 else tag.replace("_", "-")
            for tag, code in zip(tags, codes, strict=True)
        }

    def __str__(self) -> str:
        return in_words(
            Languages(self._codes[direction.source], self._codes[direction.target]) for direction in self.directions
        )

    def listed(self) -> list[dict[str, Any]]:
        """Returns the answer to `/languages`. It also lists mere targets, as Weblate looks for both sides."""
        names = Locale("en").languages
        return [
            {
                "code": code,
                "name": names.get(code.replace("-", "_")) or names.get(base_language(code), code),
                "targets": [self._codes[direction.target] for direction in self.directions if direction.source == tag],
            }
            for tag, code in self._codes.items()
        ]

    def fitting(self, source: str, target: str) -> list[Languages]:
        """Returns the directions that suit a request's codes: at most one, unless the source is `auto`."""
        found = nearest({direction: self._distance(direction.target, target) for direction in self.directions})
        if source != AUTO:
            found = nearest({direction: self._distance(direction.source, source) for direction in found})
        if len({direction.target if source == AUTO else direction for direction in found}) > 1:
            raise NmtError(f"{source} → {target} is ambiguous. This server translates {self}.")
        return found

    def detect(self, lines: Sequence[str], among: Sequence[Languages]) -> tuple[Languages, dict[str, Any]]:
        """Identifies the language of a request's lines, taken together, `among` these directions' sources.

        Returns the direction, and the value of LibreTranslate's field `detectedLanguage`.
        """
        text, sources = [" ".join(lines)], [direction.source for direction in among]
        if len(among) > 1 and not all(map(knows, sources)):
            raise NmtError(f"Name the source, as {', '.join(sources)} cannot be told apart.")
        best = min(among, key=lambda direction: rival_leads(text, direction.source, sources, shortest=1)[0])
        if surely_not(text, best.source)[0]:
            raise NmtError(f"The text seems to be in {likeliest(text)}. This server translates {self}.")
        doubt = float(rival_leads(text, best.source, shortest=1)[0])
        confidence = 0.0 if math.isnan(doubt) else 50 * (1 - math.tanh(doubt))  # from 0 to 100
        return best, {"confidence": round(confidence, 1), "language": self._codes[best.source]}

    def _distance(self, tag: str, asked: str) -> int | None:
        """Returns how far a model's language is from the one `asked` for, or None if it cannot serve.

        One script never stands in for another.
        """
        code, asked = self._codes[tag], ALIASES.get(asked, asked)
        return distance(code, asked) if script_of(code) == script_of(asked) else None


def _client_code(tag: str) -> str:
    """Returns the code under which clients look for a language, which is its shortest safe one.

    Clients fall back from `de-DE` to `de`, but never the other way, so the usual region is dropped. Chinese always
    names its script, or they would fall back from `zh-Hant` to a `zh` in simplified characters.
    """
    language = parse_tag(tag)
    if not language:
        return tag
    if language.language == "zh":
        return f"zh-{script_of(tag)}"
    if language.language == "no":  # clients ask for Norwegian by its usual written form, Bokmål
        language = language.update_dict({"language": "nb"})
    usual = language.update_dict({"territory": None}).maximize().territory
    if language.territory == usual and language.language != "pt":  # to them, `pt` is Portugal's
        language = language.update_dict({"territory": None})
    return language.simplify_script().to_tag()
