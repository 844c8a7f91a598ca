"""An engine whose output is known, to test what is done around it."""

from nmt import Translator
from nmt.base.text import Languages
from nmt.search.request import Hypothesis
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.search_engine import SearchEngine

# The counts of a corpus that carries everything over, even what could be a word's spelling.
EVERYTHING = CarryOver({"name": (1, 1), "symbol in a word": (1, 1), "number in a word": (1, 1)})


class Characters:
    def __init__(self, unknown=""):
        self.unknown = unknown

    def encode(self, lines):
        return [list(map(ord, line)) for line in lines]

    encode_targets = encode

    def decode(self, ids):
        return "".join(map(chr, ids))

    def unspellable(self, text, target=False):
        return "".join(dict.fromkeys(character for character in text if character in self.unknown))


class Scripted(SearchEngine):
    """It writes `rewrite(source)`, if the constraints allow that, and otherwise the source."""

    def __init__(self, rewrite, languages, unknown, carry_over=EVERYTHING):
        self.carry_over_counts = carry_over.counts
        self.rewrite, self.languages, self.vocab, self.seen = rewrite, languages, Characters(unknown), []

    def search(self, requests, options):
        found = []
        for request in requests:
            self.seen.append(source := self.vocab.decode(request.tokens))
            output = self.rewrite(source)
            if request.constraints and not request.constraints.accepts(output):
                output = source
                assert request.constraints.accepts(source), source
            found.append([Hypothesis(self.vocab.encode([output])[0], -len(output), -len(output) / 10)])
        return found


def scripted(rewrite=lambda source: f"«{source}»", source="en", target="de", unknown="", carry_over=EVERYTHING):
    return Translator(Scripted(rewrite, Languages(source, target), unknown, carry_over))
