"""Takes the sentences out of the SGML and XML in which WMT, NIST, IWSLT and Europarl publish text.

There are two forms. A test set wraps each sentence in `<seg id="1">…</seg>`, and all else in it describes the set.
A training file has one sentence a line, with lines such as `<talkid>17</talkid>` between the documents.
Markup inside a sentence is text in both, and a file in neither form is left as it is.
"""

import html
import re
from collections.abc import Iterable, Iterator

from more_itertools import spy

from nmt.base.text import squeeze
from nmt.console.errors import NmtError

HEAD_LINES = 1000  # in which a file shows its form
SEGMENT_START = re.compile(r"<seg\s[^<>]*?\bid\s*=", re.IGNORECASE)

_SET_START = re.compile(r"<(\?xml|!doctype|mteval|srcset|refset|tstset|dataset|doc|p|seg)[\s>]", re.IGNORECASE)
_DOCUMENT_OR_SEGMENT = re.compile(
    r"<doc\b(?P<document>[^>]*)>"
    r"|<seg\b(?P<segment>[^>]*?)(?:/>|>(?:(?P<text>(?:(?!<seg\b).)*?)</seg\s*>|(?P<unclosed>)))",
    re.IGNORECASE | re.DOTALL,
)
_IDENTIFIER = re.compile(r"""\b(?:doc)?id\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
# `html.unescape` alone would also take the `&copy` of a URL's query, which has no semicolon.
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")

# Interface texts may hold `<title>` or `<p>`, but never these.
_DOCUMENT_START = re.compile(r"\s*<(talkid>|doc\s[^<>]*\bdocid\s*=|(chapter|speaker) id=)", re.IGNORECASE)
_METADATA = re.compile(
    r"<(url|keywords|speaker|talkid|reviewer|translator)\b[^<>]*>.*</\1>"
    r"|</?(doc|chapter|speaker|reviewer|translator|transcript|p)(\s[^<>]*|/)?>",
    re.IGNORECASE,
)
_HEADING = re.compile(r"<(title|description)>(.*)</\1>", re.IGNORECASE)


def without_sgml(lines: Iterable[str], label: str) -> Iterator[str]:
    """Returns a file's sentences, one for each line of plain text or each `<seg>`. `label` names it in messages."""
    head, lines = spy(lines, HEAD_LINES)
    first = next(filter(None, map(squeeze, head)), "")
    if _SET_START.match(first) and any(map(SEGMENT_START.search, head)):
        yield from _segments("\n".join(lines), label)
    elif first.startswith("<?xml"):
        raise NmtError(f"{label} is XML with no <seg id=…> elements. Give plain text, with one sentence a line.")
    elif first.startswith("<url>") or any(map(_DOCUMENT_START.match, head)):
        yield from map(_without_metadata, lines)
    else:
        yield from lines


def _segments(text: str, label: str) -> Iterator[str]:
    """Yields the text of each `<seg>`, and refuses a file in which a segment comes twice."""
    document: str | int = ""
    seen = set()
    for match in _DOCUMENT_OR_SEGMENT.finditer(text):
        if match["document"] is not None:
            document = _identifier(match["document"]) or match.start()
            continue
        identifier = _identifier(match["segment"])
        if match["unclosed"] is not None:
            raise _error(label, match, "this <seg> is not closed.")
        if identifier and (document, identifier) in seen:
            raise _error(
                label,
                match,
                f"segment {identifier} of this document comes a second time, so the file holds several texts. "
                "Put the source, each reference and each system's output in a file of its own.",
            )
        seen.add((document, identifier))
        yield squeeze(_ENTITY.sub(lambda entity: html.unescape(entity[0]), match["text"] or ""))


def _identifier(attributes: str) -> str:
    match = _IDENTIFIER.search(attributes)
    return "".join(match.groups("")) if match else ""


def _error(label: str, match: re.Match[str], problem: str) -> NmtError:
    line = match.string.count("\n", 0, match.start()) + 1
    return NmtError(f"{label}, line {line}: {problem}")


def _without_metadata(line: str) -> str:
    """Blanks a line that only describes a document. Removing it could shift one language against the other."""
    stripped = line.strip()
    if _METADATA.fullmatch(stripped):
        return ""
    heading = _HEADING.fullmatch(stripped)
    return heading[2] if heading else line
