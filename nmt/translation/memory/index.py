"""Stores known pairs, and finds those whose sources are closest to a text.

An inverted index (tantivy) finds candidates that share the text's rarest words, and edit distance ranks them. For
"Delete the old backups", it looks up "backu", "delet" and "old", and "Delete old backups" then comes out on top.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import regex
from rapidfuzz.distance import Indel, Levenshtein
from tantivy import Document, Index, Occur, Query, SchemaBuilder, Searcher

from nmt.base.files import stable_hash
from nmt.base.text import Pair, normalize, squeeze

CANDIDATES = 40  # pairs that are ranked by edit distance
STEM = 5  # a word is indexed by its first letters, so that its other forms find it
RAREST = 12  # only so many of a text's words are looked up, the rarest first
LONGEST = 2000  # characters; a longer text can only match exactly
ALMOST = 0.99  # the similarity of texts that differ in case or spacing alone
RECENT = 1024  # texts whose matches are kept, as a line and its one segment ask the same
VOTES = 200  # translations of one source that are counted
WRITER_BYTES = 400_000_000  # at most; a few million pairs then make one segment, in which ties go to the earlier pair
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
WORD = regex.compile(rf"(?V1)[\w--{_UNSPACED}]+|\X(?<!\s)")


@dataclass(frozen=True)
class Match:
    """Holds a known pair, and how close its source is to the text that was looked up."""

    source: str
    target: str
    similarity: float  # from 0 to 1; only the same text has 1


@dataclass(frozen=True)
class NearMatches:
    """Holds the pairs of a memory that are close to one sentence."""

    matches: Sequence[Match] = ()  # to copy from
    others: Sequence[Match] = ()  # they only tell which words go with which


@lru_cache(maxsize=4096)
def words_of(text: str) -> Sequence[str]:
    """Returns the words and signs of a text. In a script without spaces, each character counts as a word."""
    return WORD.findall(text)


def similarity(one: str, other: str) -> float:
    """Returns the mean of the shares of words and of characters that need no edit, whatever their case."""
    if one == other:
        return 1.0
    one, other = one.casefold(), other.casefold()
    by_words = Levenshtein.normalized_similarity(words_of(one), words_of(other))
    return min((by_words + Indel.normalized_similarity(one, other)) / 2, ALMOST)


class Memory:
    """Looks up known pairs by their sources. It never changes, so calls and threads may share one."""

    def __init__(self, *indexes: Index) -> None:
        """With several indexes, an earlier one's translation of a source comes before a later one's."""
        self._indexes, self._searchers = indexes, [(index.schema, index.searcher()) for index in indexes]
        self._ranked = lru_cache(RECENT)(self._rank)

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> Self:
        """Returns a memory of these pairs that is not stored anywhere."""
        return cls(build_index(pairs))

    @classmethod
    def at(cls, folder: Path) -> Self:
        """Opens the index that `build_index` wrote to a folder."""
        index = Index.open(str(folder))
        index.config_reader(reload_policy="manual")
        return cls(index)

    def before(self, other: "Memory") -> "Memory":
        """Returns a memory of both, in which this one's translations come first."""
        return Memory(*self._indexes, *other._indexes)

    def __len__(self) -> int:
        return sum(searcher.num_docs for _, searcher in self._searchers)

    def translations(self, text: str) -> list[str]:
        """Returns the translations of this very text: the commonest first, and of equals the earliest."""
        key = stable_hash(normalize(text))
        found: list[str] = []
        for schema, searcher in self._searchers:
            pairs = _found(searcher, Query.term_query(schema, "key", key, "basic"), VOTES)
            votes = Counter(target for _, target in pairs)
            found += [target for target, _ in votes.most_common() if target not in found]
        return found

    def closest(self, text: str, count: int = 1) -> list[Match]:
        """Returns the pairs of up to `count` sources, closest first. Each shares the start of a word with the text."""
        return self._ranked(normalize(text), max(count, CANDIDATES))[:count]

    def _rank(self, text: str, count: int) -> list[Match]:
        """Returns the exact match, if any, and `count` candidates from each index, closest first."""
        exact = self.translations(text)
        found = {text: Match(text, exact[0], 1.0)} if exact else {}
        if len(text) > LONGEST:
            return list(found.values())
        for schema, searcher in self._searchers:
            counts = {stem: searcher.doc_freq("stems", stem) for stem in stems_of(text)}
            rarest = sorted((stem for stem in counts if counts[stem]), key=counts.__getitem__)[:RAREST]
            terms = [(Occur.Should, Query.term_query(schema, "stems", stem, "freq")) for stem in rarest]
            for source, target in _found(searcher, Query.boolean_query(terms), count):
                found.setdefault(source, Match(source, target, similarity(text, source)))
        return sorted(found.values(), key=lambda match: -match.similarity)


def build_index(pairs: Iterable[Pair], folder: Path | None = None) -> Index:
    """Indexes the pairs that have both sides, in an empty `folder` if the index is to last."""
    fields = SchemaBuilder().add_integer_field("key", indexed=True)
    fields.add_text_field("stems", tokenizer_name="whitespace", index_option="freq")
    index = Index(fields.add_bytes_field("pair", stored=True).build(), str(folder) if folder else None)
    index.config_reader(reload_policy="manual")  # or a thread would watch the folder, and open the new files
    seen: set[int] = set()
    with index.writer(WRITER_BYTES, num_threads=1) as writer:
        for source, target in pairs:
            if (source := normalize(source)) and normalize(target):
                document, key = Document(), stable_hash(source)
                document.add_integer("key", key)
                target = squeeze(unicodedata.normalize("NFC", target))
                document.add_bytes("pair", f"{source}\n{target}".encode(errors="replace"))
                if key not in seen and len(source) <= LONGEST:  # copies would crowd out the other candidates
                    document.add_text("stems", " ".join(stems_of(source)))
                seen.add(key)
                writer.add_document(document)
    index.reload()
    return index


def _found(searcher: Searcher, query: Query, limit: int) -> list[Pair]:
    """Returns the pairs that best fit a query."""
    hits = searcher.search(query, limit, count=False).hits
    stored = (searcher.doc(address)["pair"][0].decode().partition("\n") for _, address in hits)
    return [(source, target) for source, _, target in stored]


@lru_cache(maxsize=4096)
def stems_of(text: str) -> Sequence[str]:
    """Returns the first letters of each word, in small letters."""
    return [word[:STEM] for word in words_of(text.casefold()) if word[0].isalnum()]
