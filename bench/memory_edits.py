"""Texts that differ from a known one by a word that matters, to see whether a translation memory hides the change.

A rule edits an English text, and says how to tell the old and the new meaning in German. The word lists are the
benchmark's alone: the product has none.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from more_itertools import map_reduce, take, unique_everseen

from bench.memory_data import Domain, Split
from nmt.base.files import stable_hash
from nmt.base.text import Pair

PER_KIND = 25  # edits of one program's entries, and as many again of its held-out texts
LONGEST = 25  # words
NEGATION = r"\b(nicht|kein|nie\b|niemals|ohne|weder|un(?!d\b|s|ter|ten))|fehlgeschlagen"
AUXILIARY = "is|are|was|were|will|has(?= been)|have(?= been)|must|should|could|may"
COMMANDS = ("add", "delete", "edit", "create", "show", "use", "send")
PLACEHOLDER = re.compile(r"%\(\w*(name|title)\)s|\{\w*(name|title)\}")
NAMES = ("Berlin", "Madrid", "Firefox", "Chrome", "Jupiter", "Saturn", "PayPal", "Visa", "Debian", "Ubuntu")

# Each is an English word, and a pattern for its German translations.
ANTONYMS = (
    (("add", "hinzu"), ("remove", "entfern")),
    (("added", "hinzu"), ("removed", "entfern")),
    (("create", "erstell|anleg|erzeug"), ("delete", "lösch")),
    (("created", "erstell|angelegt|erzeug"), ("deleted", "lösch")),
    (("enabled", r"\baktiviert"), ("disabled", "deaktiviert")),
    (("active", r"\baktiv"), ("inactive", "inaktiv|nicht aktiv")),
    (("valid", r"\bgültig"), ("invalid", "ungültig|nicht gültig")),
    (("available", r"(?<!nicht )\bverfügbar"), ("unavailable", "nicht verfügbar|unverfügbar")),
    (("locked", "gesperrt"), ("unlocked", "entsperrt")),
    (("approved", "genehmigt|freigegeben|angenommen"), ("rejected", "abgelehnt|zurückgewiesen")),
    (("public", r"\böffentlich"), ("private", "privat")),
    (("new", r"\bneu"), ("old", r"\balte?[nrsm]?\b")),
    (("first", r"\berste[nrs]?\b"), ("last", "letzte")),
    (("next", "nächste"), ("previous", "vorherige|vorige")),
    (("before", r"\b(be)?vor\b"), ("after", r"\bnach(dem)?\b")),
    (("with", r"\bmit\b"), ("without", r"\bohne\b")),
    (("more", r"\bmehr|weitere"), ("less", "weniger")),
    (("maximum", "maxim|höchst"), ("minimum", "minim|mindest")),
    (("start", "start|beginn|anfang"), ("end", r"\bend")),
    (("show", "zeig"), ("hide", "ausblend|verberg|versteck")),
    (("required", "erforderlich|benötigt"), ("optional", "optional")),
)
NOUNS = (
    (("user", "nutzer"), ("group", "gruppe")),
    (("page", "seite"), ("image", "bild")),
    (("password", "passwort|kennwort"), ("address", "adresse")),
    (("product", "produkt"), ("file", "datei")),
    (("price", "preis"), ("date", "datum")),
)


class Rule(NamedTuple):
    """A way to edit an English text, with patterns that recognise the old and the new meaning in German."""

    kind: str
    pattern: str
    replacement: str
    old: str = ""  # German for what the edit takes away, if anything
    new: str = ""  # German for what it brings, if anything


class Edit(NamedTuple):
    """An English text after a rule has edited it."""

    rule: Rule
    source: str  # after the edit

    def is_reversed(self, translation: str) -> bool:
        """Tells whether the translation still has the word that was taken away, or lacks one that was only added."""
        return _has(self.rule.old, translation) if self.rule.old else not _has(self.rule.new, translation)


def _swaps(kind: str, words: Sequence[tuple[Pair, Pair]]) -> Iterator[Rule]:
    """Yields the rules that replace each word of a pair by the other, in lower case and capitalised."""
    for one, other in words:
        for (old, old_german), (new, new_german) in ((one, other), (other, one)):
            yield Rule(kind, rf"(?<![(_{{])\b{old}\b", new, old_german, new_german)
            yield Rule(kind, rf"\b{old.title()}\b", new.title(), old_german, new_german)


RULES = (
    Rule("Negation added", rf"\b({AUXILIARY}) (?=[a-z])(?!you|no)", r"\1 not ", new=NEGATION),
    Rule("Negation added", r"\bcan ", "cannot ", new=NEGATION),
    *(Rule("Negation added", f"^{verb.title()} ", f"Do not {verb} ", new=NEGATION) for verb in COMMANDS),
    Rule("Negation removed", rf"\b({AUXILIARY}|has|have) not ", r"\1 ", old=NEGATION),
    Rule("Negation removed", r"\bcannot\b", "can", old=NEGATION),
    Rule("Negation removed", r"\b(do not|don't) ", "", old=NEGATION),
    *_swaps("Antonym", ANTONYMS),
    *_swaps("Other noun", NOUNS),
    Rule("Word added or removed", r"\b(can|will|is|are) (?=[a-z])(?!you|no)", r"\1 only ", new=r"\bnur\b|\berst\b"),
    Rule("Word added or removed", r"\b(can|will) (?=[a-z])(?!you|no)", r"\1 also ", new="auch|ebenfalls|außerdem"),
    Rule("Word added or removed", r"\b(?:the|these) (?=[a-z]+[^s\W]s\b)", "all ", new=r"\balle"),
    Rule("Word added or removed", r" only\b", "", old=r"\bnur\b"),
    Rule("Word added or removed", r" all\b", "", old=r"\balle"),
    Rule("Word added or removed", r" already\b", "", old="bereits|schon"),
    Rule("Word added or removed", r" successfully\b", "", old="erfolgreich"),
)


def edits_of(domain: Domain, split: Split) -> tuple[list[Pair], list[Edit]]:
    """Returns a memory, and edits both of its entries and of held-out texts, whose matches differ in further words.

    The two splits edit different halves of the entries.
    """
    entries = domain.memory[1::2] if split == "test" else domain.memory[::2]
    renamed = dict(take(PER_KIND, _with_names(entries)))
    memory = [renamed[pair][0] if pair in renamed else pair for pair in domain.memory]
    edits = [*_edited(entries), *_edited(domain.held_out(split)), *(edit for _, edit in renamed.values())]
    known = {source for source, _ in memory}
    return memory, [edit for edit in edits if edit.source not in known]


def _edited(pairs: Sequence[Pair]) -> Iterator[Edit]:
    """Yields up to `PER_KIND` edits of each kind, of pairs whose translation shows the old meaning and not the new."""
    edits = [
        Edit(rule, re.sub(rule.pattern, rule.replacement, source))
        for source, target in pairs
        if 3 <= len(source.split()) <= LONGEST
        for rule in RULES
        if len(re.findall(rule.pattern, source)) == 1 and _shows_only_the_old(rule, target)
    ]
    edits.sort(key=lambda edit: stable_hash(edit.source))
    for of_one_kind in map_reduce(edits, lambda edit: edit.rule.kind).values():
        yield from take(PER_KIND, unique_everseen(of_one_kind, lambda edit: edit.source))


def _with_names(pairs: Sequence[Pair]) -> Iterator[tuple[Pair, tuple[Pair, Edit]]]:
    """Yields each pair that has a name's placeholder, the same pair with a name there, and an edit to another name."""
    for source, target in pairs:
        if (found := PLACEHOLDER.search(source)) and found[0] in target and 3 <= len(source.split()) <= LONGEST:
            place = stable_hash(source) % len(NAMES)
            old, new = NAMES[place], NAMES[place - 1]
            named = source.replace(found[0], old), target.replace(found[0], old)
            yield (source, target), (named, Edit(Rule("Name", old, new, old, new), source.replace(found[0], new)))


def _shows_only_the_old(rule: Rule, target: str) -> bool:
    """Tells whether a translation has the old meaning exactly once, and lacks the new one."""
    once = not rule.old or len(re.findall(rule.old, target, re.IGNORECASE)) == 1
    return once and not (rule.new and _has(rule.new, target))


def _has(pattern: str, text: str) -> bool:
    """Tells whether a pattern occurs in a text, outside its placeholders and tags."""
    without_code = re.sub(r"%\(\w+\)|\{\w+\}|<[^>]*>", "", text)
    return bool(re.search(pattern, without_code, re.IGNORECASE))
