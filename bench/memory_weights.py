"""Fits the weights of the clues by which search copies from a memory, so that the validation sets are likeliest.

Run `python -m bench.memory_weights MODEL` with a model from English to German.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import torch
from torch import Tensor

from bench.memory_data import LANGUAGES, domains
from nmt.console.entry import run_command
from nmt.models.interface import shift_right
from nmt.models.padding import by_length, pad
from nmt.search.lexicon import Lexicon
from nmt.translation.memory.copying.decoder import FLOOR, CopyingDecoder
from nmt.translation.memory.copying.match_tokens import find_match_tokens
from nmt.translation.memory.index import Match, Memory, NearMatches
from nmt.translation.memory.recall import recall, sentences_of, with_stand_ins
from nmt.translation.protection.hiding import Hiding
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.stand_in_style import StandInStyle
from nmt.translation.protection.stand_ins import Masker
from nmt.translation.torch_engine import TorchEngine
from nmt.translation.translator import Translator


class Step(NamedTuple):
    """Holds what could be copied for one token of one reference."""

    clues: Tensor  # (match tokens, clues)
    right: Tensor  # (match tokens,): whether each is the reference's token
    model: float  # the model's own probability for that token


def examples(engine: TorchEngine) -> Iterator[tuple[list[int], NearMatches, list[int]]]:
    """Yields each validation sentence that has matches, with those and its reference, as the model would see them."""
    vocab, protection = engine.vocab, Protection(carry_over=CarryOver(engine.carry_over_counts))
    masker = Masker(protection, LANGUAGES, StandInStyle(vocab, engine.training_sources), Hiding())
    for domain in domains().values():
        memory = Memory.of(domain.memory)
        for pair in domain.val:
            for source, target in sentences_of(pair, protection, LANGUAGES):
                if near := recall(memory, source, protection, LANGUAGES):
                    masked = with_stand_ins(Match(source, target, 1.0), masker)
                    near = replace(near, matches=[with_stand_ins(match, masker) for match in near.matches])
                    yield vocab.encode([masked.source])[0], near, vocab.encode_targets([masked.target])[0]


@torch.no_grad()
def all_steps(engine: TorchEngine) -> tuple[list[str], list[Step]]:
    """Feeds the references to the decoder. Returns the names of the clues, and a step for each of their tokens."""
    sources, near, references = zip(*examples(engine), strict=True)
    special, device, lexicon, steps = engine.decoder.special, engine.device, Lexicon(engine.vocab.pieces, []), []
    for batch in by_length(references, 32):
        batch_sources, batch_near = [sources[index] for index in batch], [near[index] for index in batch]
        match_tokens = find_match_tokens(engine.decoder, batch_sources, batch_near, engine.vocab, lexicon, device)
        decoder = CopyingDecoder(engine.decoder, match_tokens)
        target = pad([references[index] for index in batch], special, device)
        state = decoder.start(pad(batch_sources, special, device))
        for place, previous in enumerate(shift_right(target, special).split(1, dim=1)):
            log_probs, clues, state = decoder.consider(previous, state)
            table = torch.stack(torch.broadcast_tensors(*clues.values()), -1)[:, 0]
            for row in (row for row, index in enumerate(batch) if place <= len(references[index])):
                real, token = match_tokens.is_real[row, 0], target[row, place]
                model = float(log_probs[row, 0, token].clamp(min=FLOOR).exp())
                steps.append(Step(table[row, real], match_tokens.token[row, 0, real] == token, model))
    return list(clues), steps


def fit(steps: list[Step]) -> Tensor:
    """Returns the weights (clues,) that give the references' tokens the highest mean log-probability."""
    clues, right = torch.cat([step.clues for step in steps]), torch.cat([step.right for step in steps])
    owners = torch.repeat_interleave(torch.tensor([len(step.right) for step in steps]))
    model, scale = torch.tensor([step.model for step in steps]), clues.square().mean(0).sqrt()
    clues /= scale
    weights = torch.zeros(clues.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        odds = (clues @ weights).clamp(max=20).exp()
        total, won = torch.ones_like(model).index_add(0, owners, odds), model.index_add(0, owners, odds * right)
        mean = (total / won).log().mean()
        mean.backward()
        return mean

    optimizer.step(loss)
    print(f"Loss for each token: {-model.log().mean():.3f} alone, {loss().item():.3f} with the memory")
    return weights.detach() / scale


def main(model: Path) -> None:
    """Print `WEIGHTS` for nmt/translation/memory/copying/decoder.py."""
    names, steps = all_steps(cast(TorchEngine, Translator.load(model, device="cpu", precision="fp32").engine))
    for name, weight in zip(names, fit(steps).tolist(), strict=True):
        print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    run_command(main)
