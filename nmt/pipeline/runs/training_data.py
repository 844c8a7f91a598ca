"""The pairs that a model trains on, as tokens in minibatches, and the settings that `auto` takes from them."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from nmt.backends.hub.directions import can_translate
from nmt.backends.hub.model import HubModel
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout, params
from nmt.base.carry_over import CarryOverCounts
from nmt.base.files import atomic_folder
from nmt.base.sets import training_text
from nmt.base.settings import AUTO
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.data.preparation.batching import Batches, TokenPairs, write_tokens
from nmt.data.preparation.mixing import Mixture
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.models.folder import Model
from nmt.pipeline.runs.carry_over import count_by_direction
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.start import directions_of_start
from nmt.training import auto


@dataclass(frozen=True)
class TrainingData:
    """What all of a model's seeds share: its encoded pairs, and all that follows from them."""

    mixture: Mixture
    batches: Batches
    carry_over: dict[Languages, CarryOverCounts]
    fine_tuning: bool  # whether the starting weights can translate these languages already
    chosen: dict[str, float]  # for each of the plan's `auto` keys
    sizes: dict[str, float]  # of the vocabulary and the minibatches, where they are `auto`

    @classmethod
    def prepare(cls, plan: ModelPlan, start: Model, folder: Path) -> "TrainingData":
        """Encode the pairs with the vocabulary of `start`, into `folder` unless `tokenize` has done that."""
        mixture, batches = _encode(plan, start, folder)
        tokens, fine_tuning = batches.count_tokens(mixture.in_epoch(0)), _knows_the_languages(plan, start)
        workload = auto.Workload(tokens, len(batches), fine_tuning, _suitable_rate(plan, start))
        chosen, sizes = auto.choose(plan.auto, plan.train, workload), _chosen_sizes(plan, start, tokens)
        return cls(mixture, batches, count_by_direction(plan.course.data), fine_tuning, chosen, sizes)


def _knows_the_languages(plan: ModelPlan, start: Model) -> bool:
    if plan.from_scratch or (isinstance(start, HubModel) and start.new_languages):
        return False
    learnt = directions_of_start(plan)
    return all(can_translate(learnt, direction) for direction in plan.course.directions)


def _encode(plan: ModelPlan, model: Model, folder: Path) -> tuple[Mixture, Batches]:
    if plan.uses_tokens:
        data = Mixture(TokenPairs.open(layout.TOKENS, model.vocab.special))
    else:
        course, vocab = plan.course, model.vocab
        with atomic_folder(folder) as scratch:
            sizes = [write_tokens(_pairs(name, each, vocab), vocab, scratch) for name, each in course.data.items()]
        places = np.array([course.directions.index(each) for each in course.data.values()], np.int16)
        pairs = replace(TokenPairs.open(folder, vocab.special), directions=places.repeat(sizes))
        data = Mixture(pairs, sizes, list(plan.data.values()))
    if plan.uses_batches:
        return data, Batches.open(layout.BATCHES)
    return data, data.plan(plan.batch, plan.batch_seed, plan.train.pairs)


def _pairs(name: str, languages: Languages, vocab: Tokenizer) -> Iterator[Pair]:
    """A pair that the vocabulary cannot spell would teach the model to drop text."""
    kept, left_out = 0, Counter[str]()
    for source, target in training_text(name).read_as(languages).pairs("train"):
        if lost := vocab.unspellable(source) or vocab.unspellable(target, target=True):
            left_out[lost[0]] += 1
        else:
            kept += 1
            yield source, target
    if left_out:
        such = " ".join(character for character, _ in left_out.most_common(8))
        problem = f"{left_out.total():,} pairs of {name} hold characters that the model cannot spell, such as {such}"
        if not kept:
            raise NmtError(f"All {problem}")
        warnings.warn(f"{problem}; it trains on the other {kept:,}.", stacklevel=2)


def _suitable_rate(plan: ModelPlan, start: Model) -> float:
    if isinstance(plan.architecture, HubSettings):
        matrices = [weight for weight in start.network.parameters() if weight.ndim == 2]
        size = float(torch.stack([matrix.detach().float().std() for matrix in matrices]).quantile(0.75))
        return auto.rate_for_hub_model(size, lora=bool(plan.architecture.lora))
    return (auto.GENTLE_RATES if plan.init else auto.RATES)[plan.train.optimizer]


def _chosen_sizes(plan: ModelPlan, model: Model, tokens_per_epoch: int) -> dict[str, float]:
    """The sizes of the vocabulary and the minibatches, where they were left to the corpus."""
    sizes: dict[str, float] = {}
    if plan.from_scratch and (plan.tokenize or params.read("tokenize", TokenizeSettings)).vocab_size == AUTO:
        sizes["tokenize.vocab_size"] = len(model.vocab)
    if plan.batch.tokens == AUTO:
        sizes["batch.tokens"] = plan.batch.tokens_for(tokens_per_epoch)
    return sizes
