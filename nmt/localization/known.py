"""The translations that people have already made, for the entries that repeat their texts."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from nmt.base.text import Languages
from nmt.localization.catalogue import Catalogue, Entry, Slot, Status
from nmt.localization.messages.translating import fault_of


class KnownTranslations:
    def __init__(self, catalogues: Iterable[Catalogue], languages: Languages) -> None:
        self.languages = languages
        self.found: dict[tuple[str, Hashable], list[tuple[str, Catalogue, Entry]]] = defaultdict(list)
        for catalogue in catalogues:
            for entry in catalogue.entries:
                for slot in entry.slots if entry.status == Status.TRANSLATED else ():
                    self.found[slot.message.text, slot.form].append((slot.present, catalogue, entry))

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
        texts = dict.fromkeys(text for text, _, _ in ranked)
        return next((text for text in texts if not fault_of(slot.message, text, self.languages)), None)
