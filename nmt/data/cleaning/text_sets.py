"""A set of text on its way from raw to clean: where it is read from, what is known of it, and how it is written."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from nmt.base import layout, params
from nmt.base.files import atomic_folder, write_json
from nmt.base.records import Origin
from nmt.base.text import Languages, ParallelText, Row, training_pairs
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.cleaning.filters import Filters
from nmt.data.cleaning.settings import CleanSettings, read_clean
from nmt.data.cleaning.tally import Tally

# What to tell the user when a split is left empty, by the reason for which its pairs were dropped.
ADVICE = {
    "in_training": "The pairs drawn for it equal training pairs but for digits, punctuation or case. "
    "Give it a val file and a test file.",
    "in_test": "The val and test splits of {raw} hold the same sentences, so models would be chosen on what they "
    "are tested on. Remove the files of one split; it is then drawn from the training pairs.",
}


@dataclass
class TextSet:
    """The corpus, or an entry of `data` or `synthetic`, while it is being cleaned."""

    name: str
    raw: ParallelText
    languages: Languages
    settings: CleanSettings
    clean_folder: Path
    tallies_file: Path
    drawn: list[str] = field(default_factory=list)  # the splits that had no files, and were drawn from the corpus
    # Cleaning fills in the rest.
    filters: Filters = field(default_factory=dict)
    held_out_rows: dict[str, list[Row]] = field(default_factory=dict)  # the clean rows of val and test
    tallies: dict[str, Tally] = field(default_factory=dict)  # by split
    warned: list[str] = field(default_factory=list)  # the warnings that the report is to repeat

    def drawn_pairs(self) -> list[Row]:
        """Returns the raw pairs of the drawn splits."""
        return [pair for split in self.drawn for _, pair in self.numbered_pairs(split)]

    def numbered_pairs(self, split: str) -> Iterator[tuple[int, Row]]:
        """Yields a pair for each reference of a raw split, with the number of its row."""
        return ((number, pair) for number, row in enumerate(self.raw.rows(split)) for pair in training_pairs(row))

    def write(self, clean_training_pairs: Iterable[Row], dropped_file: Path) -> None:
        """Writes the clean text and the tallies, and tells the user what was dropped."""
        with atomic_folder(self.clean_folder) as scratch:
            cleaned = ParallelText.create(scratch, self.languages)
            cleaned.write("train", clean_training_pairs)
            self.refuse_empty("train")
            for split in layout.HELD_OUT:
                cleaned.write(split, self.held_out_rows.get(split, []))

        tallies = {split: self.tallies[split] for split in layout.SPLITS if split in self.tallies}
        for split, tally in tallies.items():
            tally.listed_in = dropped_file.as_posix()
            say(f"{self.clean_folder}, {split}: {tally}")
        filtered_out = sum(tallies["train"].dropped[name] for name in self.filters)
        if filtered_out > tallies["train"].kept:
            warning = (
                f"The filters dropped most pairs of {self.clean_folder}, {filtered_out:,}; {dropped_file} has them."
            )
            warnings.warn(warning, stacklevel=1)
            self.warned.append(warning)
        tallies["train"].warnings = self.warned
        write_json(self.tallies_file, {split: asdict(tally) for split, tally in tallies.items()})

    def refuse_empty(self, split: str) -> None:
        """Raises an error that says what to do, if cleaning has left no pair in this split."""
        tally = self.tallies[split]
        if tally.kept:
            return
        sentences = [f"No pair is left in the {split} split of {self.clean_folder}: {tally}."]
        sentences += [ADVICE[reason].format(raw=self.raw.folder) for reason in ADVICE if tally.dropped[reason]]
        if any(tally.dropped.get(name) for name in self.filters):
            sentences.append("If those pairs are right, take their filter out of clean.filters.")
        raise NmtError(" ".join(sentences))


def open_real_sets() -> list[TextSet]:
    """Returns the sets that no model wrote: the corpus, and then each entry of `data`."""
    corpus = ParallelText.open(layout.RAW)
    texts = [TextSet("corpus", corpus, corpus.languages, read_clean(), layout.CLEAN, layout.CLEANING)]
    for name in params.section("data"):
        raw, folder = ParallelText.open(layout.RAW_SETS / name), layout.CLEAN_SETS / name
        languages = corpus.languages.beside(raw.languages.source, raw.languages.target)
        texts.append(TextSet(name, raw, languages, read_clean(name), folder, folder / layout.TALLIES))
    for text in texts:
        text.drawn = Origin.read(text.raw.folder / layout.ORIGIN).drawn
    return texts


def open_synthetic_set(name: str) -> TextSet:
    """Returns an entry of `synthetic`: pairs of which a model wrote one side."""
    raw, folder = ParallelText.open(layout.UNCLEANED / name), layout.SYNTHETIC / name
    return TextSet(name, raw, raw.languages, read_clean(), folder, folder / layout.TALLIES)
