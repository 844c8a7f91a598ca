"""An experiment's text, by name: what can be trained on, and what is translated and scored."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from nmt.base import layout, params
from nmt.base.text import Languages, ParallelText

CORPUS = "train"  # the corpus's name among the training sets


@dataclass(frozen=True)
class HeldOutSet:
    """Sources with their references. Each system gives one line for each of them."""

    name: str
    text: ParallelText
    split: str  # val for choosing settings, test for reporting
    cleaned_out: bool = True  # whether cleaning took its twins out of the training sets

    @property
    def languages(self) -> Languages:
        return self.text.languages

    def read_by(self, directions: Collection[Languages]) -> "HeldOutSet | None":
        """As a system with these directions translates it, if it can."""
        direction = self.languages.among(directions)
        return replace(self, text=self.text.read_as(direction)) if direction else None

    def sources(self) -> list[str]:
        return self.text.sources(self.split)

    def references(self) -> list[list[str]]:
        return self.text.all_references(self.split)


def corpus_sets() -> list[HeldOutSet]:
    return [HeldOutSet(split, ParallelText.open(layout.CLEAN), split) for split in layout.HELD_OUT]


def data_sets(entry: str) -> list[HeldOutSet]:
    text = ParallelText.open(layout.CLEAN_SETS / entry)
    return [HeldOutSet(f"{entry}-{split}", text, split) for split in layout.HELD_OUT]


def named_test_set(name: str) -> HeldOutSet:
    return HeldOutSet(name, ParallelText.open(layout.TEST_SETS / name), "test", cleaned_out=False)


def scored_entries() -> list[str]:
    """The entries of `data` that have val and test splits."""
    return [name for name, entry in params.section("data").items() if not entry.get("training_only")]


def all_sets() -> list[HeldOutSet]:
    """The names come from params.yaml, as a removed set's files stay on disk."""
    return [
        *corpus_sets(),
        *(each for entry in scored_entries() for each in data_sets(entry)),
        *map(named_test_set, params.section("tests")),
    ]


def training_text(name: str) -> ParallelText:
    """The cleaned text of the corpus, or of an entry of `data` or `synthetic`."""
    tier = layout.SYNTHETIC if name in params.section("synthetic") else layout.CLEAN_SETS
    return ParallelText.open(layout.CLEAN if name == CORPUS else tier / name)


class SetDescription(NamedTuple):
    """What a model's plan must know of a set that it names."""

    languages: Languages
    has_val: bool


# By a set's name. `check` reads them from params.yaml, as no set is made yet.
DescribeSet = Callable[[str], SetDescription]


def describe_set(name: str) -> SetDescription:
    """Of a set that is made."""
    trainable = name == CORPUS or name in params.section("data") | params.section("synthetic")
    text = training_text(name) if trainable else named_test_set(name).text
    val, _ = text.paths("val")
    return SetDescription(text.languages, val.exists() and val.stat().st_size > 0)


def val_set_for(direction: Languages, describe: DescribeSet = describe_set, first: Iterable[str] = ()) -> str | None:
    """The set whose val split stands for a direction: one of `first`, or the corpus, or an entry of `data`."""

    def fits(each: SetDescription) -> bool:
        return each.has_val and bool(each.languages.among([direction]))

    return next((name for name in (*first, CORPUS, *params.section("data")) if fits(describe(name))), None)
