# Changes to the default params.yaml: the Multi30k benchmark, English to German. docs/speed.md has its cost.
corpus: {name: multi30k-tok}
tokenize: {vocab_size: 10000}  # shorter sentences, and with a sample of it the loss costs little more
batch: {tokens: 3072}
train: {epochs: 12, learning_rate: 0.01, weight_decay: 0.25, token_dropout: 0.15, subword_dropout: 0.0, joined_pairs: 0.0, label_smoothing: 0.1,
        sampled_vocabulary: 0.25, validate_every: 8.0, snapshots: 0}
models:  # alike but for their seeds, so that they make different mistakes
  first: {arch: transformer, layers: 4, decoder_layers: 3, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: 0.05, learning_rate: 0.012}
  second: {arch: transformer, layers: 4, decoder_layers: 3, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: 0.05, learning_rate: 0.012, seeds: [2]}
  third: {arch: transformer, layers: 4, decoder_layers: 3, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: 0.05, learning_rate: 0.012, seeds: [3]}
  fourth: {arch: transformer, layers: 4, decoder_layers: 3, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: 0.05, learning_rate: 0.012, seeds: [4]}
ensembles:
  all: {method: log-linear, members: [first, second, third, fourth]}
