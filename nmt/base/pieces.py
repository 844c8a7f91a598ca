"""The sentences of a line, cut generously, for finding held-out text inside other text."""

import re

BLOCKS = "p|br|hr|div|li|ul|ol|dt|dd|tr|td|th|h[1-6]|blockquote"  # of HTML
SHORTEST_SENTENCE = 8  # bytes; a shorter piece of a held-out line is rather an abbreviation
_BETWEEN_SENTENCES = re.compile(
    rf"(?<=[.!?।؟])[^\w\s]{{0,3}}\s+|(?<=[。！？])|</?(?i:{BLOCKS})\b[^<>]{{0,200}}>|\s\|\s|\\n"
)


def pieces_of(line: str) -> set[str]:
    """The line, and all that may be a sentence of it."""
    return {line, *filter(None, map(str.strip, _BETWEEN_SENTENCES.split(line)))}


def secrets_of(line: str) -> set[str]:
    """What gives a held-out line away. It is translated sentence by sentence, so each of those does."""
    return {each for each in pieces_of(line) if each == line or len(each.encode()) >= SHORTEST_SENTENCE}
