"""Parses XML into elements, and keeps the position of each in the text.

With the positions, `nmt localize` can change one element and leave the rest of the file as it is. A library that parses
and writes would change the layout.
"""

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
    """An XML element, with its tags as they are written and its position in the text."""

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
        """Yields the child elements, or only those with this name."""
        return (child for child in self.content if isinstance(child, Element) and name in (None, child.name))

    def opening_with(self, attributes: Mapping[str, str | None]) -> str:
        """Returns the opening tag with these attributes set, and all else as it was written.

        None removes an attribute.
        """
        still_to_set = dict(attributes)

        def change(old: re.Match[str]) -> str:
            if old[1] not in still_to_set:
                return old[0]
            value = still_to_set.pop(old[1])
            return "" if value is None else old[0].removesuffix(old[2]) + quoteattr(value)

        tag = _ATTRIBUTE.sub(change, self.opening[:-1].removesuffix("/").rstrip())
        return (
            tag
            + "".join(f" {name}={quoteattr(value)}" for name, value in still_to_set.items() if value is not None)
            + ">"
        )


def parse(path: Path, text: str) -> Element:
    """Returns the root element of a document. `path` names it in messages."""
    data, parser, stack = text.encode(), expat.ParserCreate("utf-8"), [Element("", {}, 0, "")]
    byte_position = character_position = 0  # expat counts bytes, and edits count characters

    def tag() -> re.Match[str]:
        """Returns the tag that the parser has reached."""
        nonlocal byte_position, character_position
        character_position += len(data[byte_position : parser.CurrentByteIndex].decode())
        byte_position = parser.CurrentByteIndex
        return _TAG.match(text, character_position)  # type: ignore[return-value]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise NmtError(f"{path}: elements are nested deeper than the limit of {MAX_DEPTH}.")
        opening = tag()
        stack.append(Element(name, attributes, opening.start(), opening[0], end=opening.end()))
        stack[-2].content.append(stack[-1])

    def end(_: str) -> None:
        element = stack.pop()
        if not element.opening.endswith("/>"):
            closing = tag()
            element.closing, element.end = closing[0], closing.end()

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
