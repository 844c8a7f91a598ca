# %% [markdown]
# # Sequence to sequence, from padding to BLEU
#
# In 90 minutes you will write a translation system: an LSTM encoder-decoder with attention, its training loop, its
# search and its score. At the end, your network learns English to German, and stands in a real report.
#
# Run the cells in order, with Shift+Enter. In each exercise, replace the line `raise NotImplementedError` by your
# code. The cell's last line, `check(...)`, compares your code with that of nmt, and names any mistake that it knows.
#
# **If you are stuck, go on.** Until your code passes, `check` puts the solution in its place, so that the later cells
# work. If the cell does not even run, put `raise NotImplementedError` back. To experiment with your own version, call
# it *above* the line with `check`. `solutions.ipynb` has every answer.

# %%
import math
import random
from collections import Counter
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import torch
from torch import Tensor, nn

from nmt import Experiment, Translator
from nmt.lab import ToyCorpus, check, save_architecture
from nmt.models.settings import Architecture
from nmt.models.tied import TiedNetwork

torch.set_num_threads(1)  # these tensors are too small to share among cores

PAD, START, END = 0, 2, 3  # the ids of the special tokens

# %% [markdown]
# Until the last part we use a made-up language, which a network learns in seconds. It puts adjectives after nouns, and
# the verb last. Each word is one *token*, and a sentence is a list of token ids.

# %%
toy = ToyCorpus()
for source_ids, target_ids in toy.train[:3]:
    print(toy.text(source_ids), "→", toy.text(target_ids), target_ids)

# %% [markdown]
# ## Part 1. Padding, masking and the loss (10 minutes)
#
# ### Exercise 1. Padding
#
# A minibatch is one tensor, but sentences differ in length. So each sentence gets the token `END`, by which a model
# learns to stop, and then as many `PAD` as make it as long as the longest.
#
# ```
# [[7, 8, 9],    →    [[7, 8,   9,   END],
#  [5]]                [5, END, PAD, PAD]]
# ```


# %%
def pad_batch(sentences: list[list[int]]) -> Tensor:
    """Returns a tensor of integers (batch, longest + 1), and changes no given list."""
    # BEGIN SOLUTION
    longest = max(len(sentence) for sentence in sentences)
    rows = []
    for sentence in sentences:
        rows.append([*sentence, END] + [PAD] * (longest - len(sentence)))
    return torch.tensor(rows)
    # END SOLUTION


check(pad_batch)

# %% [markdown]
# ### Exercise 2. The decoder's input
#
# A model gives a translation $y$ of a source $x$ the probability $P(y \mid x) = \prod_t P(y_t \mid y_{<t}, x)$. In
# training, the decoder reads the true token $y_{t-1}$ and predicts $y_t$, which is called *teacher forcing*. So its
# input is the target, moved one place to the right:
#
# ```
# target      7      8  9  END
# previous    START  7  8  9
# ```
#
# Useful: `torch.full`, `torch.cat`.


# %%
def shift_right(target: Tensor) -> Tensor:
    """Returns the decoder's input. That and `target` are (batch, tgt_len)."""
    # BEGIN SOLUTION
    starts = torch.full((len(target), 1), START)
    return torch.cat([starts, target[:, :-1]], dim=1)
    # END SOLUTION


check(shift_right)

# %% [markdown]
# ### Exercise 3. The loss
#
# The loss is the mean negative log-probability of the minibatch's $N$ real tokens. `END` is a real token, and `PAD` is
# not.
#
# $$L = -\frac{1}{N} \sum_{b,\,t:\; y_{bt} \ne \text{PAD}} \log P(y_{bt} \mid y_{b,<t}, x_b)$$
#
# Useful: `log_probs.gather(2, target[:, :, None])` picks each position's true token, and `target != PAD` is a *mask*.


# %%
def masked_loss(log_probs: Tensor, target: Tensor) -> Tensor:
    """Returns the loss, as a tensor of one number.

    log_probs: (batch, tgt_len, vocab)
    target: (batch, tgt_len)
    """
    # BEGIN SOLUTION
    of_true_tokens = log_probs.gather(2, target[:, :, None])[:, :, 0]
    return -of_true_tokens[target != PAD].mean()
    # END SOLUTION


check(masked_loss)

# %% [markdown]
# ## Part 2. The encoder (14 minutes)
#
# ### Exercise 4. Reading in both directions
#
# An LSTM reads one vector after another, and carries a state $(h, c)$ along. `outputs, state = lstm(inputs)` runs it
# over whole sentences, and `outputs[:, t]` is its $h$ after position $t$. A *bidirectional* layer has two LSTMs, so
# that each position knows the words on both of its sides:
#
# $$s_t = [\,\overrightarrow{h}_t \,;\, \overleftarrow{h}_t\,]$$
#
# For the second, reverse each sentence, run the LSTM, and reverse its outputs back. The padding must stay at the end,
# or the LSTM reads it before the words: `a b c PAD` becomes `c b a PAD`.
#
# Useful: in a sentence of length $n$, position $t$ swaps with `(n - 1 - t) % src_len`. With such positions in `columns`
# (batch, src_len), `values.take_along_dim(columns[:, :, None], dim=1)` reorders every sentence at once.


# %%
def read_both_ways(
    rightward: nn.Module, leftward: nn.Module, inputs: Tensor, lengths: Tensor
) -> Tensor:
    """Returns the outputs of two LSTMs, side by side: (batch, src_len, width).

    rightward, leftward: LSTMs that each give half of the width
    inputs: (batch, src_len, width)
    lengths: (batch,), each sentence's tokens without the padding
    """
    # BEGIN SOLUTION
    src_len = inputs.shape[1]
    positions = torch.arange(src_len, device=inputs.device)
    columns = (lengths[:, None] - 1 - positions) % src_len  # (batch, src_len)

    def reverse(values: Tensor) -> Tensor:
        return values.take_along_dim(columns[:, :, None], dim=1)

    rightward_outputs, _ = rightward(inputs)
    leftward_outputs, _ = leftward(reverse(inputs))
    return torch.cat([rightward_outputs, reverse(leftward_outputs)], dim=2)
    # END SOLUTION


check(read_both_ways)

# %% [markdown]
# ### Exercise 5. Stacking layers
#
# In a *stack*, the first layer reads the embeddings, and each further layer reads the states of the one below. The
# encoder returns the top layer's states, and a summary from which the decoder starts. That is made of what each
# direction of the top layer holds once it has read the whole sentence, of $n$ tokens:
#
# $$\text{summary} = \tanh\big(\text{bridge}([\,\overrightarrow{h}_{n-1} \,;\, \overleftarrow{h}_0\,])\big)$$
#
# Useful: `states[torch.arange(len(states)), positions]` takes one position from each sentence, and
# `states.chunk(2, dim=2)` parts the two directions.


# %%
class Encoder(nn.Module):
    """A stack of bidirectional LSTM layers."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.rightward = nn.ModuleList(
            nn.LSTM(width, width // 2, batch_first=True) for _ in range(layers)
        )
        self.leftward = nn.ModuleList(
            nn.LSTM(width, width // 2, batch_first=True) for _ in range(layers)
        )
        self.bridge = nn.Linear(width, width)

    def forward(self, embedded: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the states (batch, src_len, width) and the summary (batch, width).

        embedded: (batch, src_len, width)
        lengths: (batch,)
        """
        # BEGIN SOLUTION
        states = embedded
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            states = read_both_ways(rightward, leftward, states, lengths)
        rightward_states, leftward_states = states.chunk(2, dim=2)
        last = rightward_states[torch.arange(len(states)), lengths - 1]
        ends = [last, leftward_states[:, 0]]
        return states, self.bridge(torch.cat(ends, dim=1)).tanh()
        # END SOLUTION


check(Encoder)

# %% [markdown]
# ## Part 3. Attention and the decoder (14 minutes)
#
# ### Exercise 6. Attention
#
# One summary cannot hold a long sentence. So at each target position $t$, the decoder looks back at the source. It
# compares its *query* $q_t$ with each source position's *key* $k_s$, and takes a weighted mean of their *values* $v_s$:
#
# $$e_{ts} = \frac{q_t \cdot k_s}{\sqrt{\text{width}}} \qquad
# a_{ts} = \frac{\exp e_{ts}}{\sum_{s'} \exp e_{ts'}} \qquad
# \text{context}_t = \sum_s a_{ts} \, v_s$$
#
# Padding must get the weight 0, and the other weights must still sum to 1.
#
# Useful: `@` multiplies batches of matrices, `.mT` swaps the last two axes, and there is `masked_fill`.


# %%
def attend(
    queries: Tensor, keys: Tensor, values: Tensor, is_token: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns the context, and the weights (batch, tgt_len, src_len).

    queries, and the context: (batch, tgt_len, width)
    keys, values: (batch, src_len, width)
    is_token: (batch, src_len), False at padding
    """
    # BEGIN SOLUTION
    scores = queries @ keys.mT / math.sqrt(keys.shape[2])  # (batch, tgt_len, src_len)
    weights = scores.masked_fill(~is_token[:, None, :], -math.inf).softmax(dim=2)
    return weights @ values, weights
    # END SOLUTION


check(attend)

# %% [markdown]
# ### Exercise 7. The decoder
#
# The decoder is a stack of two LSTMs, with attention between them. The lower one reads the target so far, and the upper
# one remembers what has been attended to. Both read from left to right only, as the later words are not yet written.
#
# $$q = \text{lower}(\text{embedded}) \qquad
# z = \text{combine}([\,q \,;\, \text{context}(q)\,]) \qquad
# \text{outputs} = z + \text{upper}(z)$$
#
# Training calls the decoder once, on the whole target. A search calls it on one token at a time, so it must start from
# the state that it is given, and return the state that it reaches: `outputs, new_state = lstm(inputs, state)`.


# %%
LstmState = tuple[Tensor, Tensor]  # h and c, each (1, batch, width)


class Decoder(nn.Module):
    """Two LSTMs, with attention between them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lower = nn.LSTM(width, width, batch_first=True)
        self.combine = nn.Linear(2 * width, width)
        self.upper = nn.LSTM(width, width, batch_first=True)

    def forward(
        self,
        embedded: Tensor,
        state: tuple[LstmState, LstmState],
        keys: Tensor,
        values: Tensor,
        is_token: Tensor,
    ) -> tuple[Tensor, tuple[LstmState, LstmState], Tensor]:
        """Returns the outputs, the new state, and attention's weights.

        embedded, and the outputs: (batch, tgt_len, width)
        keys, values, is_token: as `attend` takes them
        """
        lower_state, upper_state = state
        # BEGIN SOLUTION
        queries, lower_state = self.lower(embedded, lower_state)
        context, weights = attend(queries, keys, values, is_token)
        combined = self.combine(torch.cat([queries, context], dim=2))
        remembered, upper_state = self.upper(combined, upper_state)
        return combined + remembered, (lower_state, upper_state), weights
        # END SOLUTION


check(Decoder)

# %% [markdown]
# ### The whole network
#
# There is nothing to write here: this cell joins your encoder to your decoder. `TiedNetwork` brings the embedding
# table, which also serves as the output layer. `model(source, previous)` gives a vector for each target position, and
# `model.log_probabilities` turns such vectors into log-probabilities over the vocabulary.
#
# The state has an axis for *beams*, the outputs that a search follows side by side. In training there is one.


# %%
class Seq2SeqSettings(Architecture):
    """The sizes of the network."""

    width: int = 32
    layers: int = 2  # of the encoder


class Seq2Seq(TiedNetwork):
    """An LSTM encoder-decoder with attention."""

    def __init__(self, settings: Seq2SeqSettings, vocab_size: int) -> None:
        super().__init__(vocab_size, settings.width)
        self.encoder = Encoder(settings.width, settings.layers)
        self.value_norm = nn.LayerNorm(settings.width)
        self.key = nn.Linear(settings.width, settings.width, bias=False)
        self.decoder = Decoder(settings.width)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """Returns (batch, tgt_len, width) for `previous` (batch, tgt_len)."""
        outputs, _, _ = self.decode(previous, self.start(source))
        return outputs

    def start(self, source: Tensor) -> Any:
        """Encodes `source`, and returns a state of tensors (batch, beams, ...)."""
        is_token = source != PAD
        embedded = self.embed(source)
        states, summary = self.encoder(embedded, is_token.sum(dim=1))
        # With the embeddings in the values, attention can copy a name.
        values = self.value_norm(states + embedded / 2)
        zeros = torch.zeros_like(summary)
        # The lower LSTM has the first h and c, and the upper one the second.
        recurrent = torch.stack([summary, summary, zeros, zeros], dim=1)
        return tuple(
            part[:, None] for part in (self.key(values), values, is_token, recurrent)
        )

    def decode(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any, Tensor]:
        """Runs the decoder over `tokens` (batch × beams, length)."""
        keys, values, is_token, recurrent = (part.flatten(0, 1) for part in state)
        h_and_c = recurrent.transpose(0, 1).contiguous().split(1)
        outputs, (lower, upper), weights = self.decoder(
            self.embed(tokens), (h_and_c[:2], h_and_c[2:]), keys, values, is_token
        )
        recurrent = torch.cat([*lower, *upper]).transpose(0, 1).reshape(state[-1].shape)
        return self.output_norm(outputs), (*state[:-1], recurrent), weights

    def advance(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Takes a step of nmt's search: (batch, beams) to (batch, beams, width)."""
        outputs, state, _ = self.decode(tokens.reshape(-1, 1), state)
        return outputs.reshape(*tokens.shape, -1), state

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor:
        """Returns attention's weights (batch, tgt_len, src_len)."""
        _, _, weights = self.decode(previous, self.start(source))
        return weights

    @torch.no_grad()
    def prepare_to_learn(self) -> None:
        """Passes the context straight on at first, so that attention pays at once."""
        self.decoder.combine.weight[:, self.width :] = torch.eye(self.width)


# %% [markdown]
# ## Part 4. Training (8 minutes)
#
# ### Exercise 8. The minibatch loop
#
# An *epoch* goes through all pairs once. Take `batch_size` pairs at a time, in the given order; the last minibatch may
# be smaller. For each minibatch, pad both sides, compute the loss, and move the weights against its gradient:
#
# $$\theta \leftarrow \theta - \eta \, \nabla_\theta L$$
#
# `loss.backward()` *adds* the gradient to each weight's `.grad`, `optimizer.step()` moves the weights, and
# `optimizer.zero_grad()` clears `.grad`. The log-probabilities are `model.log_probabilities(model(source, previous))`.


# %%
Pair = tuple[list[int], list[int]]  # a source and its target


def train_epoch(
    model: TiedNetwork,
    optimizer: torch.optim.Optimizer,
    pairs: list[Pair],
    batch_size: int,
) -> float:
    """Makes an update for each minibatch, and returns the mean of their losses."""
    # BEGIN SOLUTION
    losses = []
    for first in range(0, len(pairs), batch_size):
        batch = pairs[first : first + batch_size]
        source = pad_batch([source for source, _ in batch])
        target = pad_batch([target for _, target in batch])
        log_probs = model.log_probabilities(model(source, shift_right(target)))
        loss = masked_loss(log_probs, target)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return sum(losses) / len(losses)
    # END SOLUTION


check(train_epoch)

# %% [markdown]
# Now train two networks, from different random weights. They get only a short time, so that they still make mistakes
# for the search and the ensemble to mend.


# %%
def train_on_toy(seed: int, epochs: int = 2) -> Seq2Seq:
    """Returns a new network, trained on the made-up language."""
    torch.manual_seed(seed)
    shuffler = random.Random(seed)
    model = Seq2Seq(Seq2SeqSettings(arch="mine"), toy.vocab_size)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
    for epoch in range(1, epochs + 1):
        shuffled = shuffler.sample(toy.train, len(toy.train))
        loss = train_epoch(model, optimizer, shuffled, batch_size=64)
        print(f"seed {seed}, epoch {epoch}: loss {loss:.2f}")
    return model.eval()


models = [train_on_toy(seed=1), train_on_toy(seed=2)]

# %% [markdown]
# ## Part 5. Search (16 minutes)
#
# A search looks for a probable translation. All that it needs of a model is a function `predict(prefix)`, which gives
# the log-probabilities (vocab,) of the token that comes after the tokens `prefix`. The first prefix is `[]`.

# %%
Predict = Callable[[list[int]], Tensor]


def predictor(model: Seq2Seq, source: list[int]) -> Predict:
    """Returns the function that predicts the next token of a translation of `source`."""

    @torch.no_grad()
    def predict(prefix: list[int]) -> Tensor:
        outputs = model(pad_batch([source]), torch.tensor([[START, *prefix]]))
        return model.log_probabilities(outputs[0, -1])

    return predict


# %% [markdown]
# ### Exercise 9. Greedy search
#
# Take the most probable token, $y_t = \arg\max_y P(y \mid y_{<t}, x)$, until that is `END`. A poor model may never
# choose `END`, so stop after `max_length` tokens in any case.


# %%
def greedy_search(predict: Predict, max_length: int) -> list[int]:
    """Returns the output's tokens, without START and END."""
    # BEGIN SOLUTION
    output: list[int] = []
    for _ in range(max_length):
        token = int(predict(output).argmax())
        if token == END:
            break
        output.append(token)
    return output
    # END SOLUTION


check(greedy_search)

# %% [markdown]
# ### Exercise 10. Beam search
#
# The best first token need not start the best sentence. So beam search follows several *hypotheses*, each with the
# score $\log P(y \mid x) = \sum_t \log P(y_t \mid y_{<t}, x)$. It has `beam` places, and starts from `([], 0.0)`. In
# each of at most `max_length` steps:
#
# 1. Extend every open hypothesis by every token.
# 2. Of all these extensions together, keep the best: as many as there are free places.
# 3. A kept one whose new token is `END` is finished. It holds its place from now on, and is never extended again.
#
# Here is a beam of 2, with probabilities in place of their logarithms:
#
# ```
# step 1   "the" 0.6            "a" 0.3
# step 2   "the cat" 0.4        "the END" 0.15    is finished; "a cat" 0.1 finds no place
# step 3   "the cat END" 0.3                      is finished, and nothing is left open
# ```


# %%
# Its tokens, without START and END, and its log-probability, with that of END.
Hypothesis = tuple[list[int], float]


def beam_search(predict: Predict, beam: int, max_length: int) -> list[Hypothesis]:
    """Returns the finished hypotheses, and any still open at the end, in any order."""
    # BEGIN SOLUTION
    unfinished: list[Hypothesis] = [([], 0.0)]
    finished: list[Hypothesis] = []
    for _ in range(max_length):
        extensions = [
            (total + log_prob, prefix, token)
            for prefix, total in unfinished
            for token, log_prob in enumerate(predict(prefix).tolist())
        ]
        kept = sorted(extensions, reverse=True)[: beam - len(finished)]
        finished += [(prefix, total) for total, prefix, token in kept if token == END]
        unfinished = [
            ([*prefix, token], total) for total, prefix, token in kept if token != END
        ]
    return finished + unfinished
    # END SOLUTION


check(beam_search)

# %% [markdown]
# ## Part 6. Length and ensembles (6 minutes)
#
# ### Exercise 11. Length normalisation
#
# Every token lowers the probability, so the most probable hypothesis is often too short. We rank the hypotheses by
#
# $$\text{score} = \frac{\log P(y \mid x)}{n^{\alpha}}$$
#
# where $n$ counts the tokens that were predicted, `END` among them. With $\alpha = 0$ nothing changes, and with
# $\alpha = 1$ the score is the mean log-probability of a token.


# %%
def normalized_score(tokens: list[int], log_probability: float, alpha: float) -> float:
    """Returns the score of a finished hypothesis. Its `tokens` do not hold the END."""
    # BEGIN SOLUTION
    return log_probability / (len(tokens) + 1) ** alpha
    # END SOLUTION


check(normalized_score)

# %% [markdown]
# ### Exercise 12. An ensemble
#
# Networks from different random weights make different mistakes. An *ensemble* of $M$ members predicts each token with
# the mean of their **probabilities**. A search expects log-probabilities, so return the logarithm of that mean:
#
# $$\log P(y_t) = \log \Big( \frac{1}{M} \sum_m P_m(y_t) \Big)$$


# %%
def mix_predictions(log_probs: Tensor) -> Tensor:
    """Returns log-probabilities (vocab,) from the members' (members, vocab)."""
    # BEGIN SOLUTION
    # This stays in logarithms, where small probabilities do not round to 0.
    return log_probs.logsumexp(dim=0) - math.log(len(log_probs))
    # END SOLUTION


check(mix_predictions)

# %% [markdown]
# An ensemble is just another `predict`, so your searches need no change. Here are its hypotheses for one sentence.


# %%
def ensemble_predictor(members: list[Seq2Seq], source: list[int]) -> Predict:
    """Returns the function by which the members together predict the next token."""
    predictors = [predictor(member, source) for member in members]
    return lambda prefix: mix_predictions(
        torch.stack([predict(prefix) for predict in predictors])
    )


def ranked_hypotheses(
    predict: Predict, beam: int = 3, alpha: float = 1.0
) -> list[Hypothesis]:
    """Returns the hypotheses of a beam search, best first."""
    hypotheses = beam_search(predict, beam, max_length=12)
    return sorted(
        hypotheses,
        key=lambda found: normalized_score(found[0], found[1], alpha),
        reverse=True,
    )


source_ids, target_ids = toy.val[0]
print(toy.text(source_ids), "→", toy.text(target_ids))
for tokens, log_probability in ranked_hypotheses(
    ensemble_predictor(models, source_ids)
):
    print(f"{log_probability:7.2f}  {toy.text(tokens)}")

# %% [markdown]
# ## Part 7. BLEU (10 minutes)
#
# ### Exercise 13. Matching n-grams
#
# An *n-gram* is $n$ words in a row. BLEU counts how many of an output's n-grams its reference has too. The counts are
# *clipped*: an n-gram matches at most as often as it occurs in the reference. So of the three 1-grams in
# `the the cat`, two match in `the cat sat down`.
#
# Useful: a `Counter` of tuples.


# %%
def count_matches(output: list[str], reference: list[str], n: int) -> tuple[int, int]:
    """Returns how many n-grams of `output` match, and how many it has in all.

    output, reference: the words of one sentence each
    """

    # BEGIN SOLUTION
    def ngrams(words: list[str]) -> Counter[tuple[str, ...]]:
        return Counter(
            tuple(words[first : first + n]) for first in range(len(words) - n + 1)
        )

    in_output, in_reference = ngrams(output), ngrams(reference)
    matches = sum(min(count, in_reference[ngram]) for ngram, count in in_output.items())
    return matches, in_output.total()
    # END SOLUTION


check(count_matches)

# %% [markdown]
# ### Exercise 14. BLEU
#
# BLEU scores a whole corpus. The precision $p_n$ is the matching n-grams of *all* sentences, divided by the n-grams of
# all outputs. Precision alone would reward saying little, so there is a *brevity penalty* if the outputs' $c$ words are
# fewer than the references' $r$:
#
# $$\text{BLEU} = 100 \cdot \min\big(1,\; e^{1 - r/c}\big) \cdot (p_1 \, p_2 \, p_3 \, p_4)^{1/4}$$
#
# If nothing matches for some $n$, return 0. (sacreBLEU, which the report uses, smooths such a precision instead.)


# %%
def corpus_bleu(outputs: list[list[str]], references: list[list[str]]) -> float:
    """Returns BLEU, from 0 to 100. Each output and reference is a list of words."""
    # BEGIN SOLUTION
    precisions = []
    for n in (1, 2, 3, 4):
        counts = [
            count_matches(output, reference, n)
            for output, reference in zip(outputs, references, strict=True)
        ]
        matches = sum(matches for matches, _ in counts)
        if matches == 0:
            return 0.0
        precisions.append(matches / sum(total for _, total in counts))
    output_length, reference_length = sum(map(len, outputs)), sum(map(len, references))
    brevity_penalty = min(1.0, math.exp(1 - reference_length / output_length))
    return 100 * brevity_penalty * math.prod(precisions) ** (1 / 4)
    # END SOLUTION


check(corpus_bleu)

# %% [markdown]
# Every piece is now in place. Do the beam and the ensemble help here? And would 20 other sentences give the same order?

# %%
sources = [source for source, _ in toy.val[:20]]
references = [toy.text(target).split() for _, target in toy.val[:20]]
systems = {
    "greedy search": [
        greedy_search(predictor(models[0], source), max_length=12) for source in sources
    ],
    "beam search": [
        ranked_hypotheses(predictor(models[0], source))[0][0] for source in sources
    ],
    "ensemble, beam search": [
        ranked_hypotheses(ensemble_predictor(models, source))[0][0]
        for source in sources
    ],
}
for name, outputs in systems.items():
    bleu = corpus_bleu([toy.text(output).split() for output in outputs], references)
    print(f"{bleu:5.1f} BLEU  {name}")

# %% [markdown]
# ## Part 8. English to German (7 minutes)
#
# Your network now learns from Multi30k, which has 29,000 captions of photographs in English and German.
# `save_architecture` copies its code from this notebook into `architectures/mine.py`. `run` then takes nmt's whole
# pipeline from the download to the report, with the settings of `params.yaml`.
#
# The pipeline does what you wrote above, only faster: it groups sentences of similar length, has a better optimiser,
# and searches many sentences at once. This takes a few minutes. If you interrupt it, run the cell again to go on.

# %%
save_architecture("mine", Seq2SeqSettings, Seq2Seq)

experiment = Experiment()
experiment.set("models.mine", {"arch": "mine", "width": 128, "layers": 2})
experiment.run()

# %% [markdown]
# `bleu` is the score on the test set, and yours should be above 25. `baseline` is a smaller LSTM without attention,
# trained for one epoch, and `copy-source` leaves the English as it is. Paste the address that this cell prints into
# your browser to see **the whole report**, with every translation.

# %%
print(experiment.scores()[["bleu", "val_bleu"]].round(1))
print((experiment.folder / "reports/index.html").as_uri())
experiment.curve("mine").plot(x="epoch", y=["train_loss", "val_loss"], marker="o")
plt.show()

# %% [markdown]
# Translate a sentence of your own, and see where your attention looks. Each row of the picture is one output token.

# %%
sentence = "A small dog is running through the green grass."
translator = Translator.load("models/mine", device="cpu")
print(*translator.translate([sentence]))

attention = translator.attention(sentence)
assert attention is not None  # only a network without attention has none
plt.imshow(attention.weights, cmap="Blues")
plt.xticks(range(len(attention.source)), attention.source, rotation=90)
plt.yticks(range(len(attention.target)), attention.target)
plt.show()

# %% [markdown]
# ## If you have time left
#
# Choose by `val_bleu`, and keep the test set for the end.
#
# - **Does the beam matter?** `experiment.set("beam", 1)` and `experiment.run()` translate again, and train nothing.
# - **Does the length rule?** Set `decode.length` to `"none"`, and look at the column `length_ratio` of the scores.
# - **Does stacking?** Set `models.shallow` to your model with `"layers": 1`. What does the report say of the gap?
# - **Does an ensemble?** Set `ensembles.both` to `{"method": "linear", "members": ["mine", "shallow"]}`.
# - **How does nmt do it?** `docs/architecture.md` has a reading path through its code.
