# Changes to the default params.yaml: the Multi30k benchmark, English to German. docs/speed.md has its cost.
corpus: {name: multi30k-tok}
tokenize: {vocab_size: 10000}  # shorter sentences, and with a sample of it the loss costs little more
batch: {tokens: 3072}
train: {epochs: 12, learning_rate: 0.01, weight_decay: 0.25, token_dropout: 0.15, sampled_vocabulary: 0.25, validate_every: 8.0, snapshots: 0}
models:
  first: {arch: transformer, layers: 4, decoder_layers: 3, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: 0.05, learning_rate: 0.012}
students:  # each goes on from the first at a rate so high that it ends somewhere else, and makes other mistakes
  second: {init: models/first, seeds: [2], epochs: 16, learning_rate: 0.01, weight_decay: 0.25, select: last}
  third: {init: models/first, seeds: [3], epochs: 16, learning_rate: 0.01, weight_decay: 0.25, select: last, dropout: 0.1, token_dropout: 0.1}
ensembles:
  all: {method: log-linear, members: [first, second, third], weights: tune}
