"""Checks the encoder, attention and the decoder. Each gets the weights of nmt's own network, and must give its results.

The batch, the two lengths and the width all differ, so that no mix-up of axes goes unnoticed.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from nmt.lab.checks.mistakes import (
    CPU,
    SPECIAL,
    Mistake,
    compare,
    is_close,
    require,
    require_gradient,
    require_parts,
    require_shape,
)
from nmt.models.padding import pad
from nmt.models.rnn import Rnn
from nmt.models.settings import RnnSettings
from nmt.models.transformer import attention_weights

VOCAB_SIZE, WIDTH, TGT_LEN = 12, 8, 4
SOURCE = pad([[5, 6], [7, 8, 9, 4], [10]], SPECIAL, CPU)
IS_TOKEN = SOURCE.ne(SPECIAL.pad)  # (batch, src_len)
LENGTHS = IS_TOKEN.sum(1)
BATCH, SRC_LEN = SOURCE.shape


def _our_network(**settings: Any) -> Any:
    """Returns a tiny network of `arch: rnn`, with bidirectional LSTMs and dot attention."""
    return Rnn(RnnSettings(width=WIDTH, dropout=0.0, **settings), VOCAB_SIZE)


def check_read_both_ways(read_both_ways: Callable[..., Any]) -> None:
    layer = _our_network().encoder[0]
    inputs = torch.randn(BATCH, SRC_LEN, WIDTH, requires_grad=True)

    def read(vectors: Tensor) -> Any:
        return read_both_ways(layer.rightward, layer.leftward, vectors.clone(), LENGTHS.clone())

    found, (expected, _) = read(inputs), layer(inputs, LENGTHS)
    require_shape(found, "the outputs", "batch, src_len, width", expected)
    with_other_padding = read(torch.where(IS_TOKEN[..., None], inputs, torch.randn_like(inputs)))
    require(
        is_close(found[IS_TOKEN], with_other_padding[IS_TOKEN]),
        "The backward direction reads the padding before the words, so a sentence's result depends on its batch. "
        "Reverse each sentence within its own length, and its outputs too.",
    )
    rightward, leftward = expected.chunk(2, dim=2)
    not_reversed_back = torch.stack(
        [row.flip(0).roll(int(length), 0) for row, length in zip(leftward, LENGTHS, strict=True)]
    )
    halves = {
        "The second LSTM reads from left to right too. Give it the sentences reversed.": (
            rightward,
            layer.leftward(inputs)[0],
        ),
        "The second LSTM's outputs are still reversed. Reverse them back, so that both halves are of the same word.": (
            rightward,
            not_reversed_back,
        ),
        "The halves are swapped. The rightward LSTM's comes first.": (leftward, rightward),
    }
    classic = {message: torch.cat(parts, dim=2)[IS_TOKEN] for message, parts in halves.items()}
    wrong_half = "second" if is_close(found.chunk(2, dim=2)[0][IS_TOKEN], rightward[IS_TOKEN]) else "first"
    compare(found[IS_TOKEN], expected[IS_TOKEN], classic, f"The {wrong_half} half of the outputs is wrong.")
    require_gradient(found, "the outputs")
    layer.bfloat16()
    _check_bf16(lambda: read(inputs.bfloat16()))


def check_encoder(encoder_class: Callable[..., Any]) -> None:
    lower, top = _our_network(layers=2).encoder
    encoder = encoder_class(WIDTH, 2)
    encoder.rightward = nn.ModuleList([lower.rightward, top.rightward])
    encoder.leftward = nn.ModuleList([lower.leftward, top.leftward])
    encoder.bridge = top.bridge
    embedded = torch.randn(BATCH, SRC_LEN, WIDTH)
    found = encoder(embedded.clone(), LENGTHS.clone())
    require_parts(found, "states", "summary")
    states, summary = found

    lower_states, _ = lower(embedded, LENGTHS)
    right_states, right_summary = top(lower_states, LENGTHS)
    require_shape(states, "the states", "batch, src_len, width", right_states)
    classic = {
        "The layers are not stacked: each reads the embeddings. It should read the states of the layer below.": (
            top(embedded, LENGTHS)[0][IS_TOKEN]
        ),
        "Only the first layer is used. Loop over all of them.": lower_states[IS_TOKEN],
    }
    otherwise = (
        "The states are wrong. Give read_both_ways each layer's own two LSTMs, from the first layer to the last."
    )
    compare(states[IS_TOKEN], right_states[IS_TOKEN], classic, otherwise)

    require_shape(summary, "the summary", "batch, width", right_summary)
    rightward, leftward = states.chunk(2, dim=2)
    rows = torch.arange(BATCH)
    ends = {
        "The summary takes the last column, which is padding in a shorter sentence. Take position lengths - 1.": (
            rightward[:, -1],
            leftward[:, 0],
        ),
        "The summary takes the last column, which may be padding, and where the backward direction has only begun.": (
            rightward[:, -1],
            leftward[:, -1],
        ),
        "At the last token, the backward direction has read only that token. It ends at position 0.": (
            rightward[rows, LENGTHS - 1],
            leftward[rows, LENGTHS - 1],
        ),
    }
    classic = {message: top.bridge(torch.cat(parts, dim=1)).tanh() for message, parts in ends.items()}
    classic["The summary lacks the tanh."] = right_summary.atanh()
    compare(summary, right_summary, classic, "The states are right, but the summary does not follow the formula.")
    require_gradient(summary, "the summary")
    _check_bf16(lambda: encoder.bfloat16()(embedded.bfloat16(), LENGTHS)[1])


def check_attend(attend: Callable[..., Any]) -> None:
    queries = torch.randn(BATCH, TGT_LEN, WIDTH, requires_grad=True)
    keys, values = torch.randn(2, BATCH, SRC_LEN, WIDTH)
    unmasked = attention_weights(queries, keys, None)

    # First without any padding, so that a mistake in the formula is not taken for one in the mask.
    found = attend(queries, keys, values, torch.ones_like(IS_TOKEN))
    require_parts(found, "context", "weights")
    require_shape(found[1], "the weights", "batch, tgt_len, src_len", unmasked)
    scores = queries @ keys.mT
    wrong_axis = "The softmax is over the wrong axis. A target position's weights must sum to 1 over the source."
    require(not any(is_close(found[1].sum(axis), torch.ones_like(scores.sum(axis))) for axis in (0, 1)), wrong_axis)
    require(
        found[1].isfinite().all() and not is_close(found[1], torch.full_like(scores, 1 / SRC_LEN)),
        "The words are masked, and not only the padding. is_token is True at a word. And mind that 0 * inf is NaN.",
    )
    classic = {
        "The scores are not scaled. Divide by √width, or the softmax saturates in a wide network.": scores.softmax(2),
        "The scores are divided by the width. Take its square root.": (scores / WIDTH).softmax(2),
        "These are the scores. A softmax turns them into weights.": scores / WIDTH**0.5,
        "The queries are compared with the values. Use the keys.": attention_weights(queries, values, None),
    }
    compare(found[1], unmasked, classic, "The weights do not follow the formula, even without any padding.")

    context, weights = attend(queries, keys, values, IS_TOKEN.clone())
    expected = attention_weights(queries, keys, _our_network().padding_bias(SOURCE, torch.float32))
    classic = {
        "The softmax is not masked, so padding gets weight. Set its scores to minus infinity first.": unmasked,
        "A score of 0 still gets weight, as exp(0) is 1. Set the padding's scores to minus infinity.": (
            scores * IS_TOKEN[:, None] / WIDTH**0.5
        ).softmax(2),
        "The mask comes after the softmax, so the weights no longer sum to 1. Mask the scores.": (
            unmasked * IS_TOKEN[:, None]
        ),
    }
    compare(weights, expected, classic, "The weights are right without padding, but wrong with it.")
    require_shape(context, "the context", "batch, tgt_len, width", queries)
    classic = {"The context is a mean of the keys. Use the values.": expected @ keys}
    compare(
        context, expected @ values, classic, "The weights are right, but the context is not their mean of the values."
    )
    require_gradient(context, "the context")
    _check_bf16(lambda: attend(queries.bfloat16(), keys.bfloat16(), values.bfloat16(), IS_TOKEN.clone())[0])


def check_decoder(decoder_class: Callable[..., Any]) -> None:
    ours, decoder = _our_network(readout=True), decoder_class(WIDTH)
    decoder.lower, decoder.combine, decoder.upper = ours.decoder[0], ours.combine, ours.readout
    previous = torch.randint(4, VOCAB_SIZE, (BATCH, TGT_LEN))
    embedded, started = ours.embed(previous), ours.start(SOURCE)
    keys, values = started.source.keys, started.source.values
    first_states = started.recurrent[:, 0].permute(1, 2, 0, 3).contiguous()  # (layers, h and c, batch, width)
    lower, upper = (layer.split(1) for layer in first_states)

    def decode(inputs: Tensor = embedded, state: Any = (lower, upper), source_values: Tensor = values) -> Any:
        return decoder(inputs, state, keys, source_values, IS_TOKEN.clone())

    found = decode()
    require_parts(found, "outputs", "state", "weights")
    outputs, _, weights = found
    require_shape(outputs, "the outputs", "batch, tgt_len, width", embedded)
    other = torch.randn(2, BATCH, WIDTH).split(1)
    for lstm, state in {"lower": (other, upper), "upper": (lower, other)}.items():
        ignored = is_close(decode(state=state)[0], outputs)
        require(not ignored, f"The {lstm} LSTM's state has no effect. Start that LSTM from it, and use its outputs.")
    require(not is_close(decode(source_values=-values)[0], outputs), "The context is not used. Give it to combine.")

    right_weights = ours.alignment(SOURCE, previous)
    require_shape(weights, "the weights", "batch, tgt_len, src_len", right_weights)
    compare(weights, right_weights, {}, "Attention's weights are wrong. Its queries are the lower LSTM's outputs.")

    queries, context = ours.decoder[0](embedded, lower)[0], right_weights @ values
    combined, swapped = (ours.combine(torch.cat(parts, dim=2)) for parts in ([queries, context], [context, queries]))
    wrong_outputs = {
        "The residual connection is missing. Add the upper LSTM's input to its output.": ours.readout(combined, upper)[
            0
        ],
        "The queries come first in the input of combine, and then the context.": swapped
        + ours.readout(swapped, upper)[0],
    }
    classic = {message: ours.output_norm(wrong) for message, wrong in wrong_outputs.items()}
    otherwise = "Attention's weights are right, but the outputs do not follow the formula."
    compare(ours.output_norm(outputs), ours(SOURCE, previous), classic, otherwise)

    _, state_so_far, _ = decode(embedded[:, :-1])
    require(
        is_close(decode(embedded[:, -1:], state_so_far)[0], outputs[:, -1:]),
        "A search, which goes token by token, would get other outputs. Return the new states, as (lower, upper).",
    )
    in_bf16 = [(h.bfloat16(), c.bfloat16()) for h, c in (lower, upper)]
    decoder.bfloat16()
    _check_bf16(lambda: decoder(embedded.bfloat16(), in_bf16, keys.bfloat16(), values.bfloat16(), IS_TOKEN)[0])


def _check_bf16(run_in_bf16: Callable[[], Tensor]) -> None:
    """Checks what would otherwise stop the pipeline much later, as that trains in bf16 where it is fast."""
    message = (
        "The numbers are right, but it fails in the number format bf16, which the pipeline uses for speed. "
        "Give a new tensor the dtype of those that it meets, as torch.zeros_like does."
    )
    try:
        result = run_in_bf16()
    except (RuntimeError, ValueError):
        raise Mistake(message) from None
    require(result.dtype == torch.bfloat16, message)
