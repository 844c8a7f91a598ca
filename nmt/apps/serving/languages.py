"""From a client's language codes to a model's directions."""

import math
from collections.abc import Sequence
from typing import Any

from babel import Locale

from nmt.base.languages import base_language, distance, nearest, parse_tag, script_of
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.data.cleaning.identification import doubts, knows, likeliest, surely_not

AUTO = "auto"
ALIASES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's own


class Offer:
    """The directions that a server has, under the codes that its clients know."""

    def __init__(self, directions: Sequence[Languages]) -> None:
        self.directions = directions
        tags = list(dict.fromkeys(tag for each in directions for tag in (each.source, each.target)))
        codes = list(map(_code, tags))
        self._codes = {
            tag: code if codes.count(code) == 1 else tag.replace("_", "-")
            for tag, code in zip(tags, codes, strict=True)
        }

    def __str__(self) -> str:
        return in_words(Languages(self._codes[each.source], self._codes[each.target]) for each in self.directions)

    def listed(self) -> list[dict[str, Any]]:
        """A language that is only written is listed too, as Weblate looks for both sides here."""
        names = Locale("en").languages
        return [
            {
                "code": code,
                "name": names.get(code.replace("-", "_")) or names.get(base_language(code), code),
                "targets": [self._codes[each.target] for each in self.directions if each.source == tag],
            }
            for tag, code in self._codes.items()
        ]

    def fitting(self, source: str, target: str) -> list[Languages]:
        """At most one, unless the source is `auto`."""
        found = nearest({each: self._distance(each.target, target) for each in self.directions})
        if source != AUTO:
            found = nearest({each: self._distance(each.source, source) for each in found})
        if len({each.target if source == AUTO else each for each in found}) > 1:
            raise NmtError(f"{source} → {target} is ambiguous. This server translates {self}.")
        return found

    def detect(self, lines: Sequence[str], among: Sequence[Languages]) -> tuple[Languages, dict[str, Any]]:
        """The direction that a request's lines need, taken together, with LibreTranslate's `detectedLanguage`."""
        text, sources = [" ".join(lines)], [each.source for each in among]
        if among[1:] and not all(map(knows, sources)):
            raise NmtError(f"Name the source, as {', '.join(sources)} cannot be told apart.")
        best = min(among, key=lambda each: doubts(text, each.source, sources, shortest=1)[0])
        if surely_not(text, best.source)[0]:
            raise NmtError(f"The text seems to be in {likeliest(text)}. This server translates {self}.")
        doubt = float(doubts(text, best.source, shortest=1)[0])
        confidence = 0.0 if math.isnan(doubt) else 50 * (1 - math.tanh(doubt))
        return best, {"confidence": round(confidence, 1), "language": self._codes[best.source]}

    def _distance(self, tag: str, asked: str) -> int | None:
        """One script never stands in for another."""
        code, asked = self._codes[tag], ALIASES.get(asked, asked)
        return distance(code, asked) if script_of(code) == script_of(asked) else None


def _code(tag: str) -> str:
    """Clients fall back from `de-DE` to `de`, never the other way; and they would from `zh-Hant` to `zh`."""
    if not (language := parse_tag(tag)):
        return tag
    if language.language == "zh":
        return f"zh-{script_of(tag)}"
    if language.language == "no":  # clients ask for Norwegian by its usual written form, Bokmål
        language = language.update_dict({"language": "nb"})
    usual = language.update_dict({"territory": None}).maximize().territory
    if language.territory == usual and language.language != "pt":  # to them, `pt` is Portugal's
        language = language.update_dict({"territory": None})
    return language.simplify_script().to_tag()
