"""Greedy search writes the most probable token at each step, and never takes one back.

masks.py keeps the output valid. `MaskedDecoder` gives the log-probability -inf to each token that may not come next,
such as the end token in an empty output. If the output must contain a string, such as a glossary's term,
`state.nudging` favours that string's tokens while one is chosen. Otherwise it does nothing.
"""

import torch

from nmt.models.interface import Decoder
from nmt.search.masks import MaskedDecoder
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch


@torch.inference_mode()
def greedy_search(decoder: Decoder, batch: SourceBatch) -> list[list[Hypothesis]]:
    """Returns a list of one output for each sentence. Its score is its log-probability."""
    masked, end = MaskedDecoder(decoder, batch), decoder.special.end
    outputs: list[list[int]] = [[] for _ in range(len(batch))]
    totals = torch.zeros(len(batch), device=batch.device)  # each output's log-probability

    state = masked.start(batch.source)
    sentences = torch.arange(len(batch), device=batch.device)  # those that have not ended
    tokens = batch.start_tokens()  # (sentences, 1)
    for _ in range(batch.most_steps):
        log_probs, state = masked.step(tokens, state)  # (sentences, 1, vocab)
        with state.nudging(log_probs):  # afterwards, `log_probs` are again as `masked.step` gave them
            tokens = log_probs.max(-1).indices
        totals[sentences] += log_probs[:, 0].gather(1, tokens)[:, 0]

        # Sentences that have ended leave the batch.
        going = (tokens[:, 0] != end).nonzero()[:, 0]
        if len(going) == 0:
            break
        if len(going) < len(sentences):
            sentences, tokens = sentences[going], tokens[going]
            state = masked.reorder(state, torch.zeros_like(tokens), going)

        for sentence, token in zip(sentences.tolist(), tokens[:, 0].tolist(), strict=True):
            outputs[sentence].append(token)
    return [[Hypothesis(output, total, score=total)] for output, total in zip(outputs, totals.tolist(), strict=True)]
