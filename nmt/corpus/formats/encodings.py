"""The encoding that a file declares."""

import codecs
import re

from nmt.corpus.formats.po_syntax import header_fields

HEAD_BYTES = 1 << 18
MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
IN_XML = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["']([^"']+)""")
IN_PO = re.compile(r"charset\s*=\s*(?!CHARSET)([\w.:-]+)", re.IGNORECASE)  # a template has `charset=CHARSET`


def declared_encoding(head: bytes) -> str | None:
    """By a byte-order mark, an XML declaration or a PO file's header."""
    if marked := next((name for mark, name in MARKS.items() if head.startswith(mark)), None):
        return marked
    text = head.decode(errors="replace").replace("\0", "")
    found = IN_XML.match(text) or IN_PO.search(header_fields(text).get("content-type", ""))
    if found and found[1].lower().startswith("utf-16"):  # files keep that word when saved as UTF-8
        return {0: "utf-16be", 1: "utf-16le"}.get(head[:2].find(0))
    return found[1] if found else None
