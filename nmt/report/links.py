"""Makes links to sentences on the report's page. templates/address.js reads them."""

import html
import re
from collections.abc import Iterable, Sequence
from urllib.parse import parse_qsl, urlencode


def sentences_link(slug: str, systems: Sequence[str] = (), lines: Iterable[int] = (), words: str = "") -> str:
    """Returns the address that shows some sentences of a set, as one or two systems translated them.

    `slug` is that of the set's ranking. `lines` count from 1. `words` is a word or a phrase that must stand whole in
    the source, a reference or a shown translation.
    """
    view = {"set": slug, **dict(zip(("first", "second"), systems, strict=False))}
    view |= {"lines": ",".join(map(str, lines)), "search": f'"{words}"' if words else ""}
    return "#sentences?" + urlencode({key: value for key, value in view.items() if value}, safe=",")


def cited_lines(page: str) -> dict[str, set[int]]:
    """Returns, by the slug of their set, the lines that the links in a piece of HTML lead to."""
    cited: dict[str, set[int]] = {}
    for query in re.findall(r'<a [^>]*href="#sentences\?([^"]*)"', page):
        view = dict(parse_qsl(html.unescape(query)))
        if "lines" in view:
            cited.setdefault(view["set"], set()).update(map(int, view["lines"].split(",")))
    return cited
