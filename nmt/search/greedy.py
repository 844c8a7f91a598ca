"""Greedy search writes the most probable token at each step, and never takes one back."""

import torch

from nmt.models.interface import Decoder
from nmt.search.masks import MaskedDecoder
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch
from nmt.search.top_k import GroupedScores


@torch.inference_mode()
def greedy_search(decoder: Decoder, batch: SourceBatch) -> list[list[Hypothesis]]:
    """Returns a list of one output for each sentence. Its score is its log-probability."""
    decoder, end = MaskedDecoder(decoder, batch), decoder.special.end
    outputs: list[list[int]] = [[] for _ in range(len(batch))]
    totals = torch.zeros(len(batch), device=batch.device)  # each output's log-probability

    state = decoder.start(batch.source)
    sentences = torch.arange(len(batch), device=batch.device)  # those that have not ended
    tokens = batch.start_tokens()  # (sentences, 1)
    for _ in range(batch.most_steps):
        log_probs, state = decoder.step(tokens, state)  # (sentences, 1, vocab)
        with state.nudging(log_probs):  # towards the constraints, if there are any
            _, tokens = GroupedScores(log_probs).best_of_each_beam()  # a faster `log_probs.max(-1)`
        totals[sentences] += log_probs[:, 0].gather(1, tokens)[:, 0]

        # Sentences that have ended leave the batch.
        going = (tokens[:, 0] != end).nonzero()[:, 0]
        if len(going) == 0:
            break
        if len(going) < len(sentences):
            sentences, tokens = sentences[going], tokens[going]
            state = decoder.reorder(state, torch.zeros_like(tokens), going)

        for sentence, token in zip(sentences.tolist(), tokens[:, 0].tolist(), strict=True):
            outputs[sentence].append(token)
    return [[Hypothesis(output, total, score=total)] for output, total in zip(outputs, totals.tolist(), strict=True)]
