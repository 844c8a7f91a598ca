"""The usual training loss: the label-smoothed negative log-likelihood of the target tokens, without the padding.

The default run uses a *sampled softmax*, to save time. With `sampled_vocabulary: 0.1`, the softmax and the smoothing
cover only the minibatch's own tokens and a random tenth of the others. With 1, they cover the whole vocabulary.

There are two ways to another loss:

- To try another formula for each token, such as a focal loss, change `label_smoothed_loss`, and call it at the end of
  `Likelihood.forward` in place of the fused one. It then holds for every model that is trained by likelihood.
- To choose the loss in params.yaml, or if it needs whole outputs as risk.py does, write an `Objective`. Name it in
  `TrainSettings.objective`, and give it a case in `objective_for` in trainer.py.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nmt.models.directions import Frame
from nmt.models.dropout import generator
from nmt.models.interface import Network, shift_right
from nmt.training.fused_loss import fused_label_smoothed_loss
from nmt.training.noise import Batch, Noise, drop_tokens
from nmt.training.objective import Objective

SAMPLE_SIZE_STEP = 128  # a sample's size is a multiple of this, as a CPU compiles a bf16 kernel for each new shape


def label_smoothed_loss(hidden: Tensor, weight: Tensor, bias: Tensor | None, gold: Tensor, smoothing: float) -> Tensor:
    """Returns the summed cross-entropy of `gold` (tokens,), with a share `smoothing` spread over the vocabulary.

    `hidden` (tokens, width) is the input of the output layer, which has `weight` (vocab, width) and `bias` (vocab,).
    This is the definition. Training calls `fused_label_smoothed_loss`, which is tested to give the same loss and
    gradient in less time. So an edit here has no effect until `Likelihood.forward` calls this function.
    """
    log_probs = nn.functional.linear(hidden.float(), weight, bias).log_softmax(-1)  # (tokens, vocab)
    gold_loss = -log_probs.gather(1, gold[:, None])[:, 0]  # (tokens,)
    uniform_loss = -log_probs.mean(-1)  # (tokens,)
    return ((1 - smoothing) * gold_loss + smoothing * uniform_loss).sum()


class Likelihood(Objective):
    """Maximum-likelihood training with teacher forcing: the network predicts each token from the true earlier ones."""

    def __init__(
        self,
        network: Network,
        dtype: torch.dtype,
        smoothing: float = 0.0,
        token_dropout: float = 0.0,
        noise: Sequence[Noise] = (),
        frames: Sequence[Frame] = (),
        sampled: float = 1.0,
    ) -> None:
        """With `sampled` below 1, the softmax covers the batch's own tokens and only this share of the others.

        `frames` has a `Frame` for each direction: the tokens around a sentence that tell the network its task, such as
        a tag for the target language. In our own models with one target language, a frame holds no tokens.
        """
        super().__init__(network, dtype, frames)
        self.smoothing, self.token_dropout, self.noise, self.sampled = smoothing, token_dropout, noise, sampled

    def forward(self, batch: Batch) -> Tensor:
        """Returns the loss, summed over the batch's target tokens."""
        for add_noise in self.noise:
            batch = add_noise(batch)
        source = drop_tokens(batch.source, self.token_dropout, self.special)  # (batch, src_len)
        previous = shift_right(drop_tokens(batch.target, self.token_dropout, self.special), self.special)
        hidden = self.run_network(source, previous, batch.directions)  # (batch, tgt_len, width)

        # Mask the loss: only the positions that are not padding go on to the output layer.
        target = batch.target.flatten()
        positions = (target != self.special.pad).nonzero()[:, 0]
        gold = target[positions]  # (tokens,)
        hidden = hidden.flatten(0, 1).index_select(0, self.to_device(positions))  # (tokens, width)

        weight, bias = self.network.output_layer()
        if self.sampled < 1:
            weight, bias, gold = self._sample_output_layer(weight, bias, gold, batch.source)
        return fused_label_smoothed_loss(hidden, weight, bias, self.to_device(gold), self.smoothing)

    def _sample_output_layer(
        self, weight: Tensor, bias: Tensor | None, gold: Tensor, source: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the weight and bias for a sample of the vocabulary, and the `gold` tokens' places in that sample.

        A drawn token's logit gains the log of the number of tokens that it stands for (Jean et al. 2015).
        """
        tokens, stands_for = sample_vocabulary(torch.cat([gold, source.flatten()]), len(weight), self.sampled)
        places = torch.searchsorted(tokens, gold)
        tokens, correction = self.to_device(tokens), self.to_device(stands_for.log())
        return weight.index_select(0, tokens), correction if bias is None else correction + bias[tokens], places


def sample_vocabulary(needed: Tensor, size: int, share: float) -> tuple[Tensor, Tensor]:
    """Returns the `needed` tokens and at least `share` of the others, in order, and how many tokens each stands for.

    So weighted, a sum over the sample is an unbiased estimate of the sum over all `size` tokens of the vocabulary.
    """
    stands_for = torch.zeros(size).index_fill_(0, needed, 1)
    others = (stands_for == 0).nonzero()[:, 0]
    needed_count = size - len(others)
    least_size = needed_count + math.ceil(share * len(others))
    sample_size = math.ceil(least_size / SAMPLE_SIZE_STEP) * SAMPLE_SIZE_STEP
    drawn = others[torch.randperm(len(others), generator=generator())[: sample_size - needed_count]]
    stands_for[drawn] = len(others) / max(1, len(drawn))
    tokens = stands_for.nonzero()[:, 0]
    return tokens, stands_for[tokens]
