"""Neither the batches nor the cores may change what is found, with real networks."""

import random
from contextlib import contextmanager

import pytest
import torch

from nmt.models.rnn import Rnn
from nmt.models.settings import RnnSettings, TransformerSettings
from nmt.models.transformer import Transformer
from nmt.search.batched import BatchedSearch
from nmt.search.constrained.constraints import Constraint, Constraints
from nmt.search.forced import token_log_probabilities
from nmt.search.lexicon import Lexicon
from nmt.search.request import Request
from nmt.search.settings import SearchOptions
from tests.support import CPU

PIECES = ["<pad>", "<unk>", "<s>", "</s>", "{", "x", "}", *(chr(0x4E00 + number) for number in range(500))]
LEXICON = Lexicon(PIECES, range(4))


@pytest.fixture(params=["rnn", "transformer"])
def network(request):
    """Wide enough for torch to split its products among threads."""
    torch.manual_seed(0)
    if request.param == "rnn":
        return Rnn(RnnSettings(attention="dot", width=128), len(PIECES)).eval()
    return Transformer(TransformerSettings(width=128, layers=1, feedforward=128), len(PIECES)).eval()


def requests():
    draw = random.Random(0)
    return [
        Request(
            draw.choices(range(7, len(PIECES)), k=1 + number % 4),
            Constraints([Constraint(("{x}",))], "{}") if number % 3 == 0 else None,
            no_repeats=number % 2 == 0,
        )
        for number in range(9)
    ]


def search(network, **options):
    return BatchedSearch(network, network, LEXICON, {}, CPU, SearchOptions(**options))(requests())


@contextmanager
def cores(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("method", ["greedy", "beam", "sample"])
def test_the_batch_size_changes_no_output(network, method):
    alone, *others = (search(network, search=method, batch_size=size) for size in (1, 7, 128))
    for found in others:
        assert [best.tokens for [best] in found] == [best.tokens for [best] in alone]
        assert [best.score for [best] in found] == pytest.approx([best.score for [best] in alone], abs=1e-3)


@pytest.mark.parametrize("batch_size", [7, 128])
def test_the_number_of_cores_changes_no_digit(network, batch_size):
    def results():
        sources = [request.tokens for request in requests()]
        forced = token_log_probabilities(network, sources, sources[::-1], batch_size, CPU)
        return search(network, batch_size=batch_size), forced

    with cores(1):
        expected = results()
    with cores(2):
        assert results() == expected
