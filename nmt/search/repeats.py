"""Which tokens a second search must do without, after an output that went round in circles."""

from collections.abc import Iterator, Sequence


def repeating(tokens: Sequence[int]) -> Iterator[int]:
    """The next tokens that would say something twice running, or bring back three tokens in a row."""
    yield from tokens[-1:]
    if len(tokens) > 2 and tokens[-1] == tokens[-3]:
        yield tokens[-2]
    for place in range(2, len(tokens)):
        if (tokens[place - 2], tokens[place - 1]) == (tokens[-2], tokens[-1]):
            yield tokens[place]
