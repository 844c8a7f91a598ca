import warnings
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from nmt.base import layout, params, sets
from nmt.base.files import atomic_folder, read_lines, write_json
from nmt.base.held_out import HeldOutIndex, index_of, is_few_templates
from nmt.base.records import Origin
from nmt.base.settings import validate
from nmt.base.text import Languages, ParallelText, Row, training_pairs
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.console.progress import say, track
from nmt.data.cleaning.dropped import DroppedPairs, listing_dropped_pairs
from nmt.data.cleaning.scored_splits import for_drawn, for_given, leaked_pairs, with_references
from nmt.data.cleaning.settings import CleanSettings, Tag, read_clean
from nmt.data.cleaning.sieve import SAMPLE, Filters, fit, for_synthetic, sample
from nmt.data.cleaning.slipped_lines import refuse_slips
from nmt.data.cleaning.tally import Tally
from nmt.data.cleaning.training_rules import for_training
from nmt.data.cleaning.wrong_language_files import refuse_mixed_up_files

# By the reason that emptied a split.
ADVICE = {
    "in_training": "The pairs drawn for it equal training pairs but for digits, punctuation or case. "
    "Give it a val file and a test file.",
    "in_test": "The val and test splits of {raw} hold the same sentences, so models would be chosen on what they "
    "are tested on. Remove the files of one split; it is then drawn from the training pairs.",
}


@dataclass
class TextSet:
    """The corpus, or an entry of `data` or `synthetic`, on its way from raw to clean."""

    name: str
    raw: ParallelText
    languages: Languages
    settings: CleanSettings
    folder: Path  # for the clean text
    record: Path  # for the tallies
    drawn: list[str] = field(default_factory=list)  # the splits that were taken from the training pairs
    filters: Filters = field(default_factory=dict)
    scored: dict[str, list[Row]] = field(default_factory=dict)  # the clean rows of val and test
    tallies: dict[str, Tally] = field(default_factory=dict)

    def drawn_pairs(self) -> list[Row]:
        return [pair for split in self.drawn for _, pair in self.numbered_pairs(split)]

    def numbered_pairs(self, split: str) -> Iterator[tuple[int, Row]]:
        """Yields a pair for each reference of a raw split, with the number of its row."""
        return ((number, pair) for number, row in enumerate(self.raw.rows(split)) for pair in training_pairs(row))


def main(synthetic: Annotated[str | None, typer.Argument(help="A key of `synthetic`, to clean that.")] = None) -> None:
    """Copy the corpus and each entry of `data` without empty, over-long, duplicate, leaked and noisy pairs."""
    params.raw("clean")  # says if there is no experiment
    if synthetic:
        _clean_synthetic(synthetic)
        return
    corpus, *entries = texts = _real_sets()
    refuse_mixed_up_files(*(text.raw.folder for text in texts if "language" in text.settings.filters))
    for text in texts:
        if text.settings.checks_alignment:
            refuse_slips(text.raw.folder)
        text.filters = fit(text.settings, text.raw.rows("train"), text.raw.languages)
    with listing_dropped_pairs(layout.DROPPED) as dropped:
        scored_entries = [entry for entry in entries if entry.name in sets.scored_entries()]
        held_out = _clean_scored_splits(corpus, scored_entries, dropped)
        # An entry with the corpus's own files then differs from the corpus in its cleaning alone.
        set_aside = set(corpus.drawn_pairs())
        for text in texts:
            _write(text, _training_pairs(text, held_out, dropped, set_aside), layout.DROPPED)
    write_json(layout.CLEAN_SETS / layout.NAMES, list(params.section("data")))
    params.note_used("clean")


def _real_sets() -> list[TextSet]:
    """Returns the corpus, and then each entry of `data`."""
    corpus = ParallelText.open(layout.RAW)
    texts = [TextSet("corpus", corpus, corpus.languages, read_clean(), layout.CLEAN, layout.CLEANING)]
    for name in params.section("data"):
        raw, folder = ParallelText.open(layout.RAW_SETS / name), layout.CLEAN_SETS / name
        languages = corpus.languages.beside(raw.languages.source, raw.languages.target)
        texts.append(TextSet(name, raw, languages, read_clean(name), folder, folder / layout.TALLIES))
    for text in texts:
        text.drawn = Origin.read(text.raw.folder / layout.ORIGIN).drawn
    return texts


def _clean_scored_splits(corpus: TextSet, entries: list[TextSet], dropped: DroppedPairs) -> HeldOutIndex:
    """Settles the val and test rows of every set, and returns the index of them all."""
    texts, held_out = [corpus, *entries], HeldOutIndex(numbers_count=_numbers_count(corpus.raw))
    leaked = [leaked_pairs(text.drawn_pairs(), _comes_first(text, corpus), text.languages) for text in texts]
    for split in ("test", "val"):  # in this order, so that the index holds the test rows when val is judged
        for text, in_training in zip(texts, leaked, strict=True):
            tally, note = text.tallies.setdefault(split, Tally()), dropped.of(text.name, text.raw, split)
            if split in text.drawn:
                judge = for_drawn(text.settings, text.languages, held_out, in_training)
                rows = with_references(tally.sift(text.numbered_pairs(split), judge, text.filters, note))
            else:
                rows = list(tally.sift(enumerate(text.raw.rows(split)), for_given(text.languages, held_out), {}, note))
            text.scored[split] = list(tally.count_kept(rows))
            _refuse_empty(text, split)
        for text in texts:
            held_out.add(text.scored[split], text.languages)
    return held_out


def _numbers_count(corpus: ParallelText) -> bool:
    """Tells whether the corpus is a few templates. Overlooking its numbers would leave nothing to train on."""
    return is_few_templates(sample(read_lines(corpus.paths("train")[0]), SAMPLE))


def _comes_first(text: TextSet, corpus: TextSet) -> Iterable[Row]:
    """Returns the pairs that a set's drawn splits give way to: its own training pairs, and perhaps the corpus's.

    More text in the corpus's direction gives way to the corpus, so that adding it leaves the corpus as it is.
    """
    pairs: Iterable[Row] = text.raw.rows("train")
    if text is not corpus and text.languages == corpus.languages:
        pairs = chain(pairs, corpus.raw.rows("train"), corpus.raw.pairs("val"))
    return track(pairs, "Looking for twins of the drawn pairs")


def _training_pairs(text: TextSet, held_out: HeldOutIndex, dropped: DroppedPairs, set_aside: set[Row]) -> Iterator[Row]:
    text.tallies = {"train": (tally := Tally())} | {split: text.tallies[split] for split in reversed(text.scored)}
    judge = for_training(text.settings, text.languages, held_out, set_aside)
    note = dropped.of(text.name, text.raw, "train")
    return tally.count_kept(tally.sift(enumerate(text.raw.rows("train")), judge, text.filters, note))


def _clean_synthetic(name: str) -> None:
    """The limits are those of real pairs. The tag comes last, where it cannot hide a twin."""
    tag = validate(Tag, params.read(key := f"synthetic.{name}", dict[str, Any]).get("tag"), f"{key}.tag")
    made, folder = ParallelText.open(layout.UNCLEANED / name), layout.SYNTHETIC / name
    text = TextSet(name, made, made.languages, read_clean(), folder, folder / layout.TALLIES)
    alike = (real.raw for real in _real_sets() if real.languages.among([made.languages]))
    real_pairs = ParallelText(next(alike, made).folder, made.languages).rows("train")
    text.filters = for_synthetic(fit(text.settings, real_pairs, made.languages), made.rows(layout.CUT_OFF))
    scored = chain(sets.corpus_sets(), *map(sets.data_sets, sets.scored_entries()))
    held_out = index_of(scored, numbers_count=_numbers_count(ParallelText.open(layout.RAW)))
    with listing_dropped_pairs(listing := layout.SYNTHETIC / f"{name}.dropped.tsv") as dropped:
        pairs = _training_pairs(text, held_out, dropped, set())
        _write(text, ((f"{tag} {source}" if tag else source, target) for source, target in pairs), listing)


def _write(text: TextSet, pairs: Iterable[Row], listing: Path) -> None:
    """Writes a set's clean text and its tallies. `listing` is the file of the pairs that it lost."""
    with atomic_folder(text.folder) as scratch:
        cleaned = ParallelText.create(scratch, text.languages)
        cleaned.write("train", pairs)
        _refuse_empty(text, "train")
        for split in layout.HELD_OUT:
            cleaned.write(split, text.scored.get(split, []))
    for split, tally in text.tallies.items():
        tally.listed_in = listing.as_posix()
        say(f"{text.folder}, {split}: {tally}")
    training = text.tallies["train"]
    if (noisy := sum(training.dropped[reason] for reason in text.filters)) > training.kept:
        warnings.warn(f"The filters dropped most pairs of {text.folder}, {noisy:,}; {listing} has them.", stacklevel=1)
    write_json(text.record, {split: asdict(tally) for split, tally in text.tallies.items()})


def _refuse_empty(text: TextSet, split: str) -> None:
    tally = text.tallies[split]
    if tally.kept:
        return
    sentences = [f"No pair is left in the {split} split of {text.folder}: {tally}."]
    sentences += [ADVICE[reason].format(raw=text.raw.folder) for reason in ADVICE if tally.dropped[reason]]
    if any(map(tally.dropped.get, text.filters)):
        sentences.append("If those pairs are right, take their filter out of clean.filters.")
    raise NmtError(" ".join(sentences))


if __name__ == "__main__":
    run_command(main)
