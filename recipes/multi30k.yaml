# Changes to the default params.yaml: the Multi30k benchmark, English to German. docs/speed.md has its cost.
corpus: {name: multi30k-tok}
tokenize: {vocab_size: 10000}  # shorter sentences, and with a sample of it the loss costs little more
batch: {tokens: 3072}
train: {epochs: 18, sampled_vocabulary: 0.25, validate_every: 6.0, snapshots: 0}  # `auto` suits the regularisation to the epochs
models:
  transformer: {arch: transformer, layers: 4, decoder_layers: 3, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: auto, seeds: [1, 2, 3]}
ensembles:
  all: {method: log-linear, members: [transformer/seed-1, transformer/seed-2, transformer/seed-3]}
