"""A trainer for a tiny network and three pairs, with no experiment around it."""

from types import SimpleNamespace

import numpy as np
import torch

from nmt.base.text import Languages
from nmt.data.preparation.batching import Batches, TokenPairs
from nmt.data.preparation.mixing import Mixture
from nmt.models.directions import Direction
from nmt.models.folder import Model
from nmt.training.schedule import Update
from nmt.training.settings import TrainSettings
from nmt.training.trainer import Trainer
from tests.support import (
    ARCHITECTURES,
    SPECIAL,
    network,
)

# With their end tokens, targets of 2, 40 and 4 tokens.
SOURCES, TARGETS = [[5], [6, 7, 8], [9, 10]], [[11], [12, 13, 14] * 13, [15, 16, 17]]

PIECES = ["<pad>", "<unk>", "<s>", "</s>", "▁Haus", "▁haus", "haus", "▁Maus", "▁Häuser", "▁", ",", ".", "7", "▁7"]
PIECES += ["▁in", "in", "▁ein", "kein", "<0x41>", "好"]


def scored(loss=1.0, bleu=1.0, chrfpp=1.0):
    return {"val_loss": loss, "val_bleu": bleu, "val_chrfpp": chrfpp}


def trainer_for(name, folder, validation=lambda *_: scored(), batches=None, **settings):
    """Three batches of one pair each, unless `batches` says otherwise."""
    model = Model(
        network(name),
        ARCHITECTURES[name],
        SimpleNamespace(pieces=PIECES, special=SPECIAL),
        [Direction(Languages("en", "de"))],
        "",
    )
    settings = TrainSettings(**{"device": "cpu", "precision": "fp32"} | settings)
    pairs, batches = TokenPairs.from_lists(SOURCES, TARGETS, SPECIAL), batches or Batches(np.arange(3), np.arange(4))
    return Trainer(model, Mixture(pairs), batches, validation, settings, 1, folder)


def update_of(trainer, *parts):
    return Update(trainer.schedule.data.pairs, list(map(np.array, parts)))


def weights_of(net):
    return torch.nn.utils.parameters_to_vector(net.parameters()).detach()
