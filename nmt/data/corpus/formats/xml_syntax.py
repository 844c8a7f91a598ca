"""An XML document's elements, with the place of each. A library that parses and writes would change the layout."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from nmt.console.errors import NmtError
from nmt.data.corpus.formats.xml_stream import MAX_DEPTH

_TAG = re.compile(r"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_ATTRIBUTE = re.compile(r"""\s([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


@dataclass
class Element:
    qualified_name: str
    attributes: dict[str, str]
    start: int
    opening: str  # its first tag, as written
    closing: str = ""  # empty if the first closes itself
    end: int = 0
    content: list["str | Element"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition(":")[2]

    def children(self, name: str | None = None) -> Iterator["Element"]:
        return (each for each in self.content if isinstance(each, Element) and name in (None, each.name))

    def opening_with(self, attributes: Mapping[str, str | None]) -> str:
        """None takes an attribute out."""
        left = dict(attributes)

        def change(old: re.Match[str]) -> str:
            if old[1] not in left:
                return old[0]
            return "" if (value := left.pop(old[1])) is None else old[0].removesuffix(old[2]) + quoteattr(value)

        tag = _ATTRIBUTE.sub(change, self.opening[:-1].removesuffix("/").rstrip())
        return tag + "".join(f" {name}={quoteattr(value)}" for name, value in left.items() if value is not None) + ">"


def parse(path: Path, text: str) -> Element:
    data, parser, stack = text.encode(), expat.ParserCreate("utf-8"), [Element("", {}, 0, "")]
    counted = [0, 0]  # expat counts bytes, and edits count characters

    def tag() -> re.Match[str]:
        counted[:] = parser.CurrentByteIndex, counted[1] + len(data[counted[0] : parser.CurrentByteIndex].decode())
        return _TAG.match(text, counted[1])  # type: ignore[return-value]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise NmtError(f"{path}: elements are nested deeper than the limit of {MAX_DEPTH}.")
        opening = tag()
        stack.append(Element(name, attributes, opening.start(), opening[0], end=opening.end()))
        stack[-2].content.append(stack[-1])

    def end(_: str) -> None:
        if not (element := stack.pop()).opening.endswith("/>"):
            element.closing, element.end = (closing := tag())[0], closing.end()

    def refuse(*_: object) -> None:
        raise NmtError(f"{path} defines or uses entities of its own, which are not read.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda characters: stack[-1].content.append(characters)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise NmtError(f"{path} is not well-formed XML: {error}.") from None
    return next(stack[0].children())
