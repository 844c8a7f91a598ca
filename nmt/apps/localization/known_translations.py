"""Reuses the translations that people have already made, for entries that repeat their texts or come close."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from nmt.apps.localization.catalogue import Catalogue, Entry, Slot, Status
from nmt.apps.localization.messages.translating import fault_of
from nmt.base.text import Languages
from nmt.translation.memory.index import Memory
from nmt.translation.protection.lines import with_edges

COPIED_WORDS = 3  # a text of this many words that equals its translation was never translated


class _Known(NamedTuple):
    """A person's translation, and where it was found."""

    text: str
    catalogue: Catalogue
    entry: Entry


class KnownTranslations:
    """Holds the reviewed translations of some catalogues. They take precedence over the user's translation memory."""

    def __init__(self, catalogues: Iterable[Catalogue], languages: Languages, user_memory: Memory | None) -> None:
        self._languages, self._user_memory = languages, user_memory
        self._by_source: dict[tuple[str, Hashable], list[_Known]] = defaultdict(list)  # by text and plural form
        for catalogue in catalogues:
            for entry in catalogue.entries:
                if entry.status == Status.TRANSLATED:
                    for slot in entry.slots:
                        self._by_source[slot.message.text, slot.form].append(_Known(slot.present, catalogue, entry))

    def as_memory(self) -> Memory | None:
        """Returns all that is known as one translation memory, whose near matches can guide the model."""
        pairs = ((source, known.text) for (source, _), found in self._by_source.items() for known in found)
        own = Memory.of(
            (source, text) for source, text in pairs if source != text or len(source.split()) < COPIED_WORDS
        )
        return own.before(self._user_memory) if self._user_memory else own or None

    def get(self, slot: Slot, entry: Entry, catalogue: Catalogue) -> str | None:
        """Returns the best valid translation of exactly this slot's text, or None.

        The best is of the same region, then of the same key, then of the same file, and then the commonest.
        """
        message = slot.message
        found = self._by_source.get((message.text, slot.form), [])
        uses = Counter(known.text for known in found)
        ranked = sorted(
            found,
            key=lambda known: (
                known.catalogue.language != catalogue.language,
                known.entry.keys != entry.keys,
                known.catalogue is not catalogue,
                -uses[known.text],
            ),
        )
        texts = [known.text for known in ranked]
        # A memory stores neither plural forms nor line breaks.
        if self._user_memory and not message.numbers and "\n" not in message.text.strip():
            texts += [with_edges(message.text, text) for text in self._user_memory.translations(message.text)]
        return next((text for text in dict.fromkeys(texts) if not fault_of(message, text, self._languages)), None)
