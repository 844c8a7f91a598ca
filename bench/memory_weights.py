"""The weights of the clues by which search copies from a memory: those that make the validation sets likeliest.

Run `python -m bench.memory_weights MODEL` with a model from English to German.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from bench.memory_data import LANGUAGES, domains
from nmt.console.entry import run_command
from nmt.models.interface import shift_right
from nmt.models.padding import by_length, pad
from nmt.search.lexicon import Lexicon
from nmt.translation.memory.copying.bidders import find_bidders
from nmt.translation.memory.copying.decoder import FLOOR, Copying
from nmt.translation.memory.index import Match, Memory, NearMatches
from nmt.translation.memory.recall import drafted, recall, sentences_of
from nmt.translation.protection.hiding import Hiding
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.stand_in_style import StandInStyle
from nmt.translation.protection.stand_ins import make_draft
from nmt.translation.torch_engine import TorchEngine
from nmt.translation.translator import Translator


class Bids(NamedTuple):
    """Those for one token of one reference."""

    clues: Tensor  # (bidders, clues)
    right: Tensor  # (bidders,)
    model: float  # its probability for the token


def examples(engine: TorchEngine) -> Iterator[tuple[list[int], NearMatches, list[int]]]:
    """Each validation sentence that has matches, with its reference, as the model would see them."""
    vocab, protection, style = (
        engine.vocab,
        Protection(carry_over=engine.carry_over),
        StandInStyle(engine.vocab, engine.sources),
    )

    def as_seen(match: Match) -> Match:
        return drafted(match, make_draft(match.source, protection, LANGUAGES, style, Hiding()))

    for domain in domains().values():
        memory = Memory.of(domain.memory)
        for source, target in (each for pair in domain.val for each in sentences_of(pair, protection, LANGUAGES)):
            if found := recall(memory, source, protection, LANGUAGES):
                own, recalled = (
                    as_seen(Match(source, target, 1.0)),
                    NearMatches([*map(as_seen, found.matches)], found.others),
                )
                yield vocab.encode([own.source])[0], recalled, vocab.encode_targets([own.target])[0]


@torch.no_grad()
def all_bids(engine: TorchEngine) -> tuple[list[str], list[Bids]]:
    sources, near, references = zip(*examples(engine), strict=True)
    special, device, lexicon, found = engine.decoder.special, engine.device, Lexicon(engine.vocab.pieces, []), []
    for batch in by_length(references, 32):
        bidders = find_bidders(
            engine.decoder, [sources[i] for i in batch], [near[i] for i in batch], engine.vocab, lexicon, device
        )
        decoder, target = Copying(engine.decoder, bidders), pad([references[i] for i in batch], special, device)
        state = decoder.start(pad([sources[index] for index in batch], special, device))
        for place, previous in enumerate(shift_right(target, special).split(1, dim=1)):
            log_probs, clues, state = decoder.consider(previous, state)
            table = torch.stack(torch.broadcast_tensors(*clues.values()), -1)[:, 0]
            for row in (row for row, index in enumerate(batch) if place <= len(references[index])):
                real, token = bidders.real[row, 0], target[row, place]
                model = float(log_probs[row, 0, token].clamp(min=FLOOR).exp())
                found.append(Bids(table[row, real], bidders.token[row, 0, real] == token, model))
    return list(clues), found


def fit(bids: list[Bids]) -> Tensor:
    clues, right = torch.cat([each.clues for each in bids]), torch.cat([each.right for each in bids])
    owners = torch.repeat_interleave(torch.tensor([len(each.right) for each in bids]))
    model, scale = torch.tensor([each.model for each in bids]), clues.square().mean(0).sqrt()
    clues /= scale
    weights = torch.zeros(clues.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        odds = (clues @ weights).clamp(max=20).exp()
        total, won = torch.ones_like(model).index_add(0, owners, odds), model.index_add(0, owners, odds * right)
        (mean := (total / won).log().mean()).backward()
        return mean

    optimizer.step(loss)
    print(f"Loss for each token: {-model.log().mean():.3f} alone, {loss().item():.3f} with the memory")
    return weights.detach() / scale


def main(model: Path) -> None:
    """Print `WEIGHTS` for nmt/translation/memory/copying/decoder.py."""
    names, bids = all_bids(Translator.load(model, device="cpu", precision="fp32").engine.in_torch)
    for name, weight in zip(names, fit(bids).tolist(), strict=True):
        print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    run_command(main)
