"""The translations that people have already made, for the entries that repeat their texts or come close."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from nmt.apps.localization.catalogue import Catalogue, Entry, Slot, Status
from nmt.apps.localization.messages.translating import fault_of
from nmt.base.text import Languages
from nmt.translation.memory.index import Memory
from nmt.translation.protection.lines import with_edges

COPIED_WORDS = 3  # a text so long that is its own translation was never translated


class KnownTranslations:
    def __init__(self, catalogues: Iterable[Catalogue], languages: Languages, further: Memory | None) -> None:
        """`further` is the user's own memory, which yields to the catalogues."""
        self.languages, self.further = languages, further
        self.found: dict[tuple[str, Hashable], list[tuple[str, Catalogue, Entry]]] = defaultdict(list)
        for catalogue in catalogues:
            for entry in catalogue.entries:
                for slot in entry.slots if entry.status == Status.TRANSLATED else ():
                    self.found[slot.message.text, slot.form].append((slot.present, catalogue, entry))

    def as_memory(self) -> Memory | None:
        pairs = ((source, text) for (source, _), found in self.found.items() for text, _, _ in found)
        own = Memory.of(pair for pair in pairs if pair[0] != pair[1] or len(pair[0].split()) < COPIED_WORDS)
        return own.before(self.further) if self.further else own or None

    def get(self, slot: Slot, entry: Entry, catalogue: Catalogue) -> str | None:
        """The best valid one: of the same region, then the same key, then the same file, then the commonest."""
        found = self.found.get((slot.message.text, slot.form), [])
        uses = Counter(text for text, _, _ in found)
        ranked = sorted(
            found,
            key=lambda each: (
                each[1].language != catalogue.language,
                each[2].keys != entry.keys,
                each[1] is not catalogue,
                -uses[each[0]],
            ),
        )
        texts, message = [text for text, _, _ in ranked], slot.message
        if self.further and not message.numbers and "\n" not in message.text.strip():  # it keeps no forms or breaks
            texts += [with_edges(message.text, text) for text in self.further.translations(message.text)]
        return next((text for text in dict.fromkeys(texts) if not fault_of(message, text, self.languages)), None)
