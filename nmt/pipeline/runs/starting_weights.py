"""The model that a run starts from: random weights, one of our own models, or a Hub model."""

from dataclasses import replace

import torch

from nmt.backends.hub.model import HubModel, open_hub
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout
from nmt.base.sets import training_text
from nmt.console.errors import NmtError
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.data.preparation.vocab import Vocabulary
from nmt.data.preparation.vocab_learning import learn_from_experiment
from nmt.models.directions import Direction, tagged
from nmt.models.folder import Model, build_network
from nmt.models.settings import Architecture
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.start import random_origin
from nmt.training.spelling import Spelling


def starting_model(plan: ModelPlan, seed: int, vocab: Tokenizer | None = None) -> Model:
    """Build or open the model that a run starts from. `vocab` is that of an earlier call, which saves learning it."""
    wanted = plan.course.directions
    if isinstance(plan.architecture, HubSettings):
        torch.manual_seed(seed)
        texts = (training_text(name).read_as(direction) for name, direction in plan.course.data.items())
        pairs = (pair for text in texts for pair in text.pairs("train"))
        return open_hub(plan.architecture, wanted, to_train=plan.train.epochs > 0, pairs=pairs)
    assert isinstance(plan.architecture, Architecture)
    if plan.init:
        parent = Model.load(plan.init)
        network = build_network(plan.architecture, len(parent.vocab))  # anew, as its dropout may differ
        network.set_weights(parent.network.copy_weights())
        directions = tagged(wanted, Vocabulary.load(plan.init), parent.directions)
        for each in [] if plan.train.epochs else directions:
            if each.frame not in (known.frame for known in parent.directions):
                raise NmtError(f"{plan.key}: {plan.init} has no tag for {each.languages.target}; it needs training.")
        return replace(parent, network=network, architecture=plan.architecture, directions=directions)
    if not isinstance(vocab, Vocabulary):
        vocab = (
            learn_from_experiment(plan.tokenize, plan.batch_seed) if plan.tokenize else Vocabulary.load(layout.TOKENS)
        )
    origin = random_origin(plan, seed, len(vocab))
    torch.manual_seed(seed)
    network = build_network(plan.architecture, len(vocab))
    network.prepare_to_learn()
    if plan.train.shares_spelling and (table := network.output_layer()[0]).requires_grad:
        Spelling(vocab.pieces, network.device).relate(table)
    return Model(network, plan.architecture, vocab, tagged(wanted, vocab), origin)


def learned_directions(plan: ModelPlan, start: Model) -> list[Direction]:
    """The directions that the starting weights were trained in: none, if they are random."""
    if isinstance(start, HubModel):
        return start.directions
    return Model.load(plan.init).directions if plan.init else []
