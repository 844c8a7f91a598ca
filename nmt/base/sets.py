"""Finds an experiment's sets of text by name: those that can be trained on, and those that are scored."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from nmt.base import layout, params
from nmt.base.text import Languages, ParallelText

CORPUS = "train"  # the corpus's name among the training sets


@dataclass(frozen=True)
class HeldOutSet:
    """A val or test set: sources with their references. Each system translates every source."""

    name: str
    text: ParallelText
    split: str  # val for choosing settings, test for reporting
    cleaned_out: bool = True  # whether cleaning took its twins out of the training sets

    @property
    def languages(self) -> Languages:
        return self.text.languages

    def read_by(self, directions: Collection[Languages]) -> "HeldOutSet | None":
        """Returns the set as a system with these directions reads it, or None if it cannot translate the set."""
        direction = self.languages.among(directions)
        return replace(self, text=self.text.read_as(direction)) if direction else None

    def sources(self) -> list[str]:
        return self.text.sources(self.split)

    def references(self) -> list[list[str]]:
        return self.text.all_references(self.split)


def corpus_sets() -> list[HeldOutSet]:
    """Returns the val and the test set of the corpus."""
    return [HeldOutSet(split, ParallelText.open(layout.CLEAN), split) for split in layout.HELD_OUT]


def data_sets(entry: str) -> list[HeldOutSet]:
    """Returns the val and the test set of an entry of `data`."""
    text = ParallelText.open(layout.CLEAN_SETS / entry)
    return [HeldOutSet(f"{entry}-{split}", text, split) for split in layout.HELD_OUT]


def named_test_set(name: str) -> HeldOutSet:
    """Returns an entry of `tests`."""
    return HeldOutSet(name, ParallelText.open(layout.TEST_SETS / name), "test", cleaned_out=False)


def scored_entries() -> list[str]:
    """Returns the names of the entries of `data` that have val and test splits."""
    return [name for name, entry in params.section("data").items() if not entry.get("training_only")]


def all_sets() -> list[HeldOutSet]:
    """Returns every val and test set. The names come from params.yaml, as a removed set's files stay on disk."""
    return [
        *corpus_sets(),
        *(held_out for entry in scored_entries() for held_out in data_sets(entry)),
        *map(named_test_set, params.section("tests")),
    ]


def made_sets() -> list[HeldOutSet]:
    """Returns the corpus's val and test set, and those of the further ones that have been made so far."""
    entries = [entry for entry in scored_entries() if (layout.CLEAN_SETS / entry).is_dir()]
    return [
        *corpus_sets(),
        *(held_out for entry in entries for held_out in data_sets(entry)),
        *(named_test_set(name) for name in params.section("tests") if (layout.TEST_SETS / name).is_dir()),
    ]


def training_text(name: str) -> ParallelText:
    """Returns the clean text of the corpus, or of an entry of `data` or `synthetic`."""
    parent = layout.SYNTHETIC if name in params.section("synthetic") else layout.CLEAN_SETS
    return ParallelText.open(layout.CLEAN if name == CORPUS else parent / name)


class SetDescription(NamedTuple):
    """What must be known of a set in order to plan a model that uses it."""

    languages: Languages
    has_val: bool


# Describes the set with a given name. The `check` stage does so from params.yaml, as no set has been made by then.
DescribeSet = Callable[[str], SetDescription]


def describe_set(name: str) -> SetDescription:
    """Describes a set from its files."""
    trainable = name == CORPUS or name in params.section("data") | params.section("synthetic")
    text = training_text(name) if trainable else named_test_set(name).text
    val, _ = text.paths("val")
    return SetDescription(text.languages, val.exists() and val.stat().st_size > 0)


def val_set_for(direction: Languages, describe: DescribeSet = describe_set, first: Iterable[str] = ()) -> str | None:
    """Returns the name of the set whose val split validates a direction, or None if no set has one for it.

    The sets in `first` are tried first, then the corpus, and then the entries of `data`.
    """
    for name in (*first, CORPUS, *params.section("data")):
        description = describe(name)
        if description.has_val and description.languages.among([direction]):
            return name
    return None
