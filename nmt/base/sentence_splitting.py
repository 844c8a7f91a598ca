"""Cuts a line wherever a sentence may end, so that held-out text can be found inside other text.

It cuts too often rather than too seldom, as a missed cut could let a test sentence leak.
"""

import re

BLOCKS = "p|br|hr|div|li|ul|ol|dt|dd|tr|td|th|h[1-6]|blockquote"  # of HTML
SHORTEST_SENTENCE = 8  # bytes; a shorter piece of a held-out line is rather an abbreviation
_BETWEEN_SENTENCES = re.compile(
    rf"(?<=[.!?।؟])[^\w\s]{{0,3}}\s+|(?<=[。！？])|</?(?i:{BLOCKS})\b[^<>]{{0,200}}>|\s\|\s|\\n"
)


def line_and_sentences(line: str) -> set[str]:
    """Returns the line, and every part of it that may be a sentence."""
    return {line, *filter(None, map(str.strip, _BETWEEN_SENTENCES.split(line)))}


def held_out_sentences(line: str) -> set[str]:
    """Returns the texts that would leak a held-out line: the line itself, and each of its sentences.

    They count because a line is translated sentence by sentence.
    """
    return {
        sentence
        for sentence in line_and_sentences(line)
        if sentence == line or len(sentence.encode()) >= SHORTEST_SENTENCE
    }
