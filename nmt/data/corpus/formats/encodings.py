"""Finds the encoding that a file states for itself. The corpus readers and `nmt localize` both decode by it."""

import codecs
import re

import webencodings
from webencodings import Encoding

from nmt.data.corpus.formats.po_syntax import header_fields

HEAD_BYTES = 1 << 18
IN_XML = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["']([^"']+)""")
IN_PO = re.compile(r"charset\s*=\s*(?!CHARSET)([\w.:-]+)", re.IGNORECASE)  # a template has `charset=CHARSET`


def stated_encoding(head: bytes) -> Encoding | None:
    """Returns the encoding of a file's byte-order mark, or else that of its XML declaration or PO header.

    Names mean what they do in a browser, so ISO-8859-1 includes the curly quotes that Windows adds to it.
    """
    _, marked = webencodings.decode(head[:3], "ascii")
    if marked.name.startswith("utf"):
        return marked
    label = (declared_label(head) or "").lower()
    if label.startswith("utf-16"):
        # The first character is ASCII, so its zero byte shows the byte order. Without one, the file was saved anew.
        label = {0: "utf-16be", 1: "utf-16le"}.get(head[:2].find(0), "")
    if not label or "ascii" in label:  # gettext's tools write this, and translators then type on in UTF-8
        return None
    return webencodings.lookup(label) or _python_encoding(label)


def declared_label(head: bytes) -> str | None:
    """Returns the encoding's name as an XML declaration or a PO header spells it."""
    text = head.decode(errors="replace").replace("\0", "")
    found = IN_XML.match(text) or IN_PO.search(header_fields(text).get("content-type", ""))
    return found[1] if found else None


def _python_encoding(label: str) -> Encoding | None:
    """Returns an encoding that gettext knows and browsers do not, such as CP850."""
    try:
        "a".encode(label)  # refuses the codecs that are not for text, such as `hex`
    except (LookupError, ValueError):
        return None
    return Encoding(label, codecs.lookup(label))
