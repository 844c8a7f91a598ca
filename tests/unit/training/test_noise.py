"""The noise that training adds to its batches."""

import re

import pytest
import torch

from nmt.data.preparation.vocab_learning import TokenizeSettings, learn_vocabulary
from nmt.training.noise import MadeUpNames, drop_tokens
from tests.support import (
    SPECIAL,
    batch_of,
)


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_made_up_names_replace_shared_words_alike_on_both_sides(share):
    source, target = "Turn Zorblat 42 on in {room}, Zorblat .", "Schalte in {room} Zorblat 42 an ."
    vocab = learn_vocabulary([source, target, "Ab Cde Fg hi jk 7 19 305 in in in"], TokenizeSettings(vocab_size=330), 0)
    assert "▁in" in vocab.pieces
    batch = MadeUpNames(vocab, share)(batch_of(*(vocab.encode([side] * 400) for side in (source, target))))
    changed = 0
    for one, other in zip(batch.source.tolist(), batch.target.tolist(), strict=True):
        name, number, room = re.fullmatch(r"Turn ([A-Z]\w*) (\d+) on in \{(\w+)\}, \1 \.", vocab.decode(one)).groups()
        assert vocab.decode(other) == f"Schalte in {{{room}}} {name} {number} an ."
        changed += room != "room"
    assert changed / 400 == pytest.approx(share, abs=0.08)


def test_token_dropout_blanks_its_share_of_words_and_nothing_else():
    tokens = torch.tensor([[9, 9, 9, 9, 3, 0]] * 5000)
    changed = drop_tokens(tokens, 0.2, SPECIAL) != tokens
    assert changed.float().mean(0).tolist() == pytest.approx([0.2, 0.2, 0.2, 0.2, 0, 0], abs=0.03)
