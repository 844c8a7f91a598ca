"""Known pairs, searched by their sources: an inverted index finds candidates, and edit distance ranks them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import regex
from rapidfuzz.distance import Indel, Levenshtein
from tantivy import Document, Index, Occur, Query, SchemaBuilder

from nmt.base.files import stable_hash
from nmt.base.text import Pair, normalize, squeeze

CANDIDATES = 40
STEM = 5  # a word is indexed by its first letters, so that its other forms find it
RAREST = 12  # of a text's words are looked up
LONGEST = 2000  # characters; a longer text can only match exactly
ALMOST = 0.99  # the similarity of texts that differ in case or spacing alone
VOTES = 200  # translations of one source that are counted
WRITER_BYTES = 400_000_000  # at most; a few million pairs then make one segment, in which ties go to the earlier pair
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_WORD = regex.compile(rf"(?V1)[\w--{_UNSPACED}]+|\X(?<!\s)")


@dataclass(frozen=True)
class Match:
    source: str
    target: str
    similarity: float  # from 0 to 1; only the same text has 1


def words_of(text: str) -> list[str]:
    """Words and signs. In a script without spaces, each character counts as a word."""
    return _WORD.findall(text)


def similarity(one: str, other: str) -> float:
    """The mean of the share of words and the share of characters that need no edit, whatever their case."""
    if one == other:
        return 1.0
    one, other = one.casefold(), other.casefold()
    by_words = Levenshtein.normalized_similarity(words_of(one), words_of(other))
    return min((by_words + Indel.normalized_similarity(one, other)) / 2, ALMOST)


class Memory:
    """It never changes, so calls and threads may share one."""

    def __init__(self, index: Index) -> None:
        index.config_reader(reload_policy="manual")
        self._schema, self._searcher = index.schema, index.searcher()

    @classmethod
    def of(cls, pairs: Iterable[Pair], folder: Path | None = None) -> Self:
        """Index the pairs that have both sides, in an empty `folder` if the index is to last."""
        fields = SchemaBuilder().add_integer_field("key", indexed=True)
        fields.add_text_field("stems", tokenizer_name="whitespace", index_option="freq")
        index = Index(fields.add_bytes_field("pair", stored=True).build(), str(folder) if folder else None)
        seen: set[int] = set()
        with index.writer(WRITER_BYTES, num_threads=1) as writer:
            for source, target in pairs:
                if (source := normalize(source)) and normalize(target):
                    document, key = Document(), stable_hash(source)
                    document.add_integer("key", key)
                    document.add_bytes("pair", f"{source}\n{squeeze(target)}".encode(errors="replace"))
                    if key not in seen and len(source) <= LONGEST:  # copies would crowd out the other candidates
                        document.add_text("stems", " ".join(_stems(source)))
                    seen.add(key)
                    writer.add_document(document)
        return cls(index)

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(Index.open(str(folder)))

    def __len__(self) -> int:
        return self._searcher.num_docs

    def translations(self, text: str) -> list[str]:
        """Those of this very text: the commonest first, and of equals the earliest."""
        query = Query.term_query(self._schema, "key", stable_hash(normalize(text)), "basic")
        return [target for target, _ in Counter(target for _, target in self._found(query, VOTES)).most_common()]

    def closest(self, text: str, count: int = 1) -> list[Match]:
        """The pairs of up to `count` sources, the closest first. Each shares the start of a word with the text."""
        text = normalize(text)
        sources = {text: 1.0} if self.translations(text) else {}
        if count > len(sources) and len(text) <= LONGEST:
            counts = {stem: self._searcher.doc_freq("stems", stem) for stem in _stems(text)}
            rarest = sorted(filter(counts.get, counts), key=counts.__getitem__)[:RAREST]
            terms = [(Occur.Should, Query.term_query(self._schema, "stems", stem, "freq")) for stem in rarest]
            for source, _ in self._found(Query.boolean_query(terms), max(CANDIDATES, 2 * count)):
                sources[source] = similarity(text, source)
        best = sorted(sources, key=lambda source: -sources[source])[:count]
        return [Match(source, self.translations(source)[0], sources[source]) for source in best]

    def _found(self, query: Query, limit: int) -> list[Pair]:
        hits = self._searcher.search(query, limit, count=False).hits
        stored = (self._searcher.doc(address)["pair"][0].decode().partition("\n") for _, address in hits)
        return [(source, target) for source, _, target in stored]


def _stems(text: str) -> list[str]:
    return [word[:STEM] for word in words_of(text.casefold()) if word[0].isalnum()]
