"""Decides from a model's training pairs which signs, digits and names its translations must keep.

Their looks do not tell. `+` is an operator in English and a vowel in Wixarika, `eThekwini` is an ordinary Zulu word
that looks like `iPhone`, and the `2` of `V;FUT;2;SG` is a grammatical person. So training counts, for each kind of
thing, how often the translations carry it over (counting.py), and only what they usually carry over is forced.

For example, the six pairs from `hablar V;FUT;1;SG` → `hablaré` to `hablar V;FUT;3;PL` → `hablarán` give these counts,
each of which is (times carried over, times seen):

    {"number in a word 0": (0, 6), "number in a word": (0, 5)}

Must a translation of `V;FUT;2;SG` keep the `2`? `kinds_of` gives it two kinds. Its broad kind is "number in a word", as
only a semicolon parts it from letters. Its narrow kind adds a detail, here `0` for one digit. `CarryOver.forces` looks
up the narrow kind first and finds 0 of 6, which is below `USUALLY`, so the `2` is not forced. For the `12` of
`V;12;SG`, the narrow kind "number in a word 00" has no count, so the broad kind's is used. (Each narrow kind adds at
most five cases to its broad kind, so that none outweighs the others.)

If neither kind has a count, as for a model that was not trained here, what stands apart from words is forced, and what
could be part of a word's spelling is left to the model.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

import regex

from nmt.base.carry_over import CarryOverCounts
from nmt.translation.protection.markup.spans import IN_WORD, Span

LEAST_CASES = 5  # fewer say nothing about a kind
USUALLY = 2 / 3  # the share of cases from which a kind counts as carried over
COMMON = 0.1  # the share of pairs from which a model has learnt to deal with something by itself
MOSTLY = 0.5

# Kinds that are counted for whole pairs, with what it means that a pair carries them over.
CAPITALS = "capitals only"  # the translation has no small letter either
NO_LETTERS = "no letters"  # the translation is a copy
SENTENCES = "several sentences"  # the translation has as many
APOSTROPHES = "doubled apostrophes"  # the translation has no single one
NUMBER_FORMAT = "number format"  # a quantity such as 1,500 takes the target language's format
UNREADABLE = "word with a rare letter"  # the translation has the word as it is
STOP = "stop "  # before a sign. Counted where it closes a word; carried over if it ends the sentence on both sides

# A key that starts with this holds (pairs that have the thing, all pairs), as in "pairs with repeats": (40, 1000).
# SENTENCES, CAPITALS and APOSTROPHES have such a key beside their own. REPEATS, ADDED and DROPPED have no other.
PAIRS_WITH = "pairs with "
REPEATS = "repeats"  # in the translation alone
ADDED = "added "  # before a sign that the translation has and the source lacks
DROPPED = "dropped "  # before a sign that touches a letter in the source, and that the translation lacks

# The detail in the narrow kind of every name without an inner capital. Those are all hexadecimal: `0xff` or `3fa9c1`.
HEXADECIMAL = "0x"

# Some spellings have these as letters, as Uzbek has the backtick in o`zbek. Their words then look like markup.
LETTER_LIKE = "$%`*_"

_LETTER = rf"(?!\d)(?:{IN_WORD}|\p{{M}})"
# A letter just before or after a place, perhaps with one punctuation mark between
_LETTER_BEFORE = regex.compile(rf"(?<={_LETTER}[\p{{Po}}\p{{Pd}}\p{{Pc}}’]?)")
_LETTER_AFTER = regex.compile(rf"[\p{{Po}}\p{{Pd}}\p{{Pc}}’]?{_LETTER}")
# Signs that no language has as letters: brackets, currencies, `…`, `°` and `%`
_NEVER_SPELLING = regex.compile(r"[\p{Ps}\p{Pe}\p{Sc}…°%]|\.\.\.")
_BACKTICK_IN_WORD = regex.compile(r"(?<=\p{L})`(?=\p{L})")  # in o`zbek
_BARE_VARIABLE = re.compile(r"\$\w+\$?|%[a-z]{3,}|[*_]")  # spans that could be words: `$name`, `%name` or a lone `*`
_BEFORE_INNER_CAPITAL = re.compile("[A-Za-z]*?[a-z](?=[A-Z])")  # the `i` of `iPhone`


@dataclass(frozen=True)
class CarryOver:
    """The rules of protection for one direction of one model. With no counts, they are safe for any model."""

    counts: CarryOverCounts = field(default_factory=dict)
    forces_unknown: bool = False  # whether to force even inside a word what the counts say nothing about

    def forces(self, thing: Span, prose: str) -> bool:
        """Tells whether a translation must keep this literal or number of the source `prose`."""
        if self._letters.intersection(thing.text) and _touches_a_word(thing, prose):
            return False
        for kind in kinds_of(thing, prose):
            if kind in self.counts:
                return self._is_carried(kind)
        return self.forces_unknown or not could_be_spelling(thing, prose)

    def without_spelled_backticks(self, text: str) -> str:
        """Masks the backticks that are letters, lest they pair up with those around code."""
        return _BACKTICK_IN_WORD.sub("x", text) if "`" in self._letters else text

    def is_spelling(self, span: Span, text: str) -> bool:
        """Tells whether what looks like a span is only ordinary words that have its sign as a letter."""
        if span.text[0] not in self._letters or span.kind == "custom":
            return False
        beside = text[max(span.start - 1, 0) : span.start] + text[span.end : span.end + 1]
        return bool(_BARE_VARIABLE.fullmatch(span.text)) or any(map(str.isalpha, beside))

    @property
    def splits_sentences(self) -> bool:
        """Tells whether a line is translated sentence by sentence.

        A model that has mostly seen paragraphs takes them whole. So does one whose sources have dots that end nothing.
        """
        share = self._share_of_pairs(SENTENCES)
        return share < COMMON or (share < MOSTLY and self._is_carried(SENTENCES))

    @property
    def own_stops(self) -> list[str]:
        """Returns the signs with which the training pairs end sentences, beyond Unicode's full stops."""
        return [kind.removeprefix(STOP) for kind in self.counts if kind.startswith(STOP) and self._is_carried(kind)]

    @property
    def recases(self) -> bool:
        """Tells whether text in capitals is translated in ordinary case, and then put back in capitals."""
        return self._is_carried(CAPITALS) and self._share_of_pairs(CAPITALS) < COMMON

    @property
    def copies_text_without_letters(self) -> bool:
        """Tells whether a text such as `1 + 2` is copied instead of translated."""
        return self._is_carried(NO_LETTERS)

    @property
    def copies_unreadable_words(self) -> bool:
        """Tells whether a word with a letter that the model has never met is copied."""
        return self._is_carried(UNREADABLE)

    @property
    def doubles_apostrophes(self) -> bool:
        """Tells whether `''` is a message format's way to write `'`, and no part of the spelling."""
        return self._is_carried(APOSTROPHES) and self._share_of_pairs(APOSTROPHES) < COMMON

    @property
    def converts_numbers(self) -> bool:
        """Tells whether a quantity such as `1,500` takes the target language's format."""
        return self._is_carried(NUMBER_FORMAT)

    @property
    def expects_repeats(self) -> bool:
        """Tells whether right translations say something three times running, as a list of tags does."""
        return self._share_of_pairs(REPEATS) >= COMMON

    def writes(self, sign: str) -> bool:
        """Tells whether the target's spelling has this sign, so that it is no made-up placeholder."""
        return self._share_of_pairs(ADDED + sign) >= COMMON

    @cached_property
    def _letters(self) -> frozenset[str]:
        """Returns the signs of `LETTER_LIKE` that the corpus uses as letters.

        Real placeholders are on both sides of a pair, so a sign that is commonly on just one side is a letter.
        """
        return frozenset(
            sign for sign in LETTER_LIKE if self.writes(sign) or self._share_of_pairs(DROPPED + sign) >= COMMON
        )

    def _is_carried(self, kind: str) -> bool:
        """Tells whether translations usually carry this kind over. If there are no counts, they do."""
        carried, total = self.counts.get(kind, (1, 1))
        return carried >= USUALLY * total

    def _share_of_pairs(self, kind: str) -> float:
        """Returns the share of the training pairs that have a thing of this kind."""
        found, pairs = self.counts.get(PAIRS_WITH + kind, (0, 1))
        return found / pairs


def could_be_spelling(thing: Span, prose: str) -> bool:
    """Tells whether it may be part of a word: `eThekwini`, or a sign or digits that touch letters."""
    if thing.kind == "name":
        return True
    if thing.kind == "symbol" and not _NEVER_SPELLING.search(thing.text):
        return thing.text[0].islower() or _touches_a_word(thing, prose)
    return thing.kind == "number" and thing.text.isdecimal() and _touches_a_word(thing, prose)


def kinds_of(thing: Span, prose: str) -> tuple[str, str]:
    """Returns the narrow and the broad kind of a literal or a number, such as `symbol €` and `symbol`."""
    broad = f"{thing.kind} in a word" if thing.kind != "name" and could_be_spelling(thing, prose) else thing.kind
    if thing.kind == "name":  # `i` for iPhone, `ngo` for ngoMgqibelo
        prefix = _BEFORE_INNER_CAPITAL.match(thing.text)
        detail = prefix[0] if prefix else HEXADECIMAL
    elif thing.kind == "number":  # small numbers are often written as words where years are not
        detail = "0" * min(len(thing.text), 3)  # `0` for one digit, `00` for two, and `000` for anything longer
    else:
        detail = "".join(sorted({sign for sign in thing.text if not (sign.isalpha() or sign.isdecimal())} - {" "}))
    return f"{broad} {detail}", broad


def _touches_a_word(thing: Span, prose: str) -> bool:
    """Tells whether a letter is next to it. One punctuation mark may stand between, as in `V;FUT;2`."""
    return bool(_LETTER_BEFORE.match(prose, thing.start) or _LETTER_AFTER.match(prose, thing.end))
