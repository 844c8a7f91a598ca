"""Turns a model's training sets into minibatches of tokens, and works out its `auto` settings from them."""

import shutil
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from nmt.base import layout, params
from nmt.base.carry_over import CarryOverCounts
from nmt.base.files import read_json, write_json
from nmt.base.sets import training_text
from nmt.base.settings import AUTO
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.data.preparation.batching import Batches, TokenPairs, write_tokens
from nmt.data.preparation.mixing import Mixture
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.direction_matching import can_translate
from nmt.pipeline.runs.carry_over import count_by_direction
from nmt.pipeline.runs.shared_work import made_once
from nmt.pipeline.runs.trained_plan import StartingPoint, TrainedPlan
from nmt.training import auto

NOTES = "sets.json"  # beside the tokens: how many pairs each set has, and which were left out


@dataclass(frozen=True)
class TrainingData:
    """A model's encoded pairs, and all that follows from them. It is the same for all its seeds."""

    mixture: Mixture
    batches: Batches
    carry_over: dict[Languages, CarryOverCounts]
    fine_tuning: bool  # whether the starting weights can translate these languages already
    chosen: dict[str, float]  # for each of the plan's `auto` keys
    sizes: dict[str, float]  # of the vocabulary and the minibatches, where they are `auto`

    @classmethod
    def prepare(cls, plan: TrainedPlan, start: StartingPoint, folder: Path) -> "TrainingData":
        """Encodes the pairs with the vocabulary of `start`, into `folder` unless the stage `tokenize` has done that."""
        mixture, batches = _encode(plan, start.vocab, folder)
        tokens, fine_tuning = batches.count_tokens(mixture.in_epoch(0)), _knows_the_languages(plan, start)
        workload = auto.Workload(tokens, len(batches), fine_tuning, start.learning_rate)
        chosen, sizes = auto.choose(plan.auto, plan.train, workload), _chosen_sizes(plan, start.vocab, tokens)
        return cls(mixture, batches, count_by_direction(plan.sets.training), fine_tuning, chosen, sizes)


def _knows_the_languages(plan: TrainedPlan, start: StartingPoint) -> bool:
    """Tells whether the starting weights can already translate in all of the plan's directions."""
    if plan.from_scratch or start.has_new_languages:
        return False
    learnt = plan.start_directions()
    return all(can_translate(learnt, direction) for direction in plan.sets.directions)


def _encode(plan: TrainedPlan, vocab: Tokenizer, folder: Path) -> tuple[Mixture, Batches]:
    """Returns the pairs as tokens, and their minibatches. It takes those of the earlier stages where they fit."""
    if plan.uses_tokens:
        mixture = Mixture(TokenPairs.open(layout.TOKENS, vocab.special))
    else:
        sizes, sets = _copy_tokens(plan, vocab, folder), plan.sets
        direction_of_set = np.array(
            [sets.directions.index(direction) for direction in sets.training.values()], np.int16
        )
        pairs = replace(TokenPairs.open(folder, vocab.special), directions=direction_of_set.repeat(sizes))
        mixture = Mixture(pairs, sizes, list(plan.data.values()))
    if plan.uses_batches:
        return mixture, Batches.open(layout.BATCHES)
    return mixture, mixture.plan(plan.batch, plan.batch_seed, plan.train.pairs)


def _copy_tokens(plan: TrainedPlan, vocab: Tokenizer, folder: Path) -> list[int]:
    """Fills `folder` with the model's sets as tokens, and returns the number of pairs in each. They are encoded once.

    The run reads a copy, as it may last longer than the store keeps the original.
    """
    vocabulary = [plan.tokenize, plan.batch_seed] if plan.from_scratch else plan.architecture
    decided_by = {"tokens": plan.sets.training, "vocabulary": vocabulary}
    stored = made_once(partial(_write_sets, plan.sets.training, vocab), decided_by, map(Path, plan.in_full.reads))
    shutil.copytree(stored, folder, dirs_exist_ok=True)
    notes = read_json(folder / NOTES)
    for warning in notes["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return notes["sizes"]


def _write_sets(sets: dict[str, Languages], vocab: Tokenizer, folder: Path) -> None:
    """Encodes the pairs that the vocabulary can spell. The others would teach the model to drop text."""
    sizes, problems = [], []
    for name, direction in sets.items():
        left_out = Counter[str]()
        sizes.append(write_tokens(_spellable_pairs(name, direction, vocab, left_out), vocab, folder))
        if left_out:
            count, such = left_out.total(), " ".join(character for character, _ in left_out.most_common(8))
            problem = f"{count:,} pairs of {name} hold characters that the model cannot spell, such as {such}"
            if not sizes[-1]:
                raise NmtError(f"All {problem}")
            problems.append(f"{problem}; it trains on the other {sizes[-1]:,}.")
    write_json(folder / NOTES, {"sizes": sizes, "warnings": problems})


def _spellable_pairs(name: str, languages: Languages, vocab: Tokenizer, left_out: Counter[str]) -> Iterator[Pair]:
    """Yields the pairs of a set that the vocabulary can spell, and counts the others by the character at fault."""
    for source, target in training_text(name).read_as(languages).pairs("train"):
        if lost := vocab.unspellable(source) or vocab.unspellable(target, target=True):
            left_out[lost[0]] += 1
        else:
            yield source, target


def _chosen_sizes(plan: TrainedPlan, vocab: Tokenizer, tokens_per_epoch: int) -> dict[str, float]:
    """Returns the sizes of the vocabulary and the minibatches, where they were left to the corpus."""
    sizes: dict[str, float] = {}
    vocab_size = plan.tokenize.vocab_size if plan.tokenize else params.section("tokenize").get("vocab_size")
    if plan.from_scratch and vocab_size == AUTO:
        sizes["tokenize.vocab_size"] = len(vocab)
    if plan.batch.tokens == AUTO:
        sizes["batch.tokens"] = plan.batch.tokens_for(tokens_per_epoch)
    return sizes
