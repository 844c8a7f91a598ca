# The multi30k recipe with a third member, of another architecture. docs/speed.md has the result.
corpus: {name: multi30k-tok}
train: {epochs: 24, learning_rate: 0.008, weight_decay: 0.2, validate_every: 3.0, snapshots: 0, processes: 2}
models:
  first: {arch: transformer, layers: 4, width: 128, feedforward: 256, dropout: 0.1, token_dropout: 0.15}
  second: {arch: transformer, layers: 4, width: 128, feedforward: 256, dropout: 0.15, token_dropout: 0.1, seeds: [2]}
  recurrent: {arch: rnn, readout: true, dropout: 0.2, token_dropout: 0.1, learning_rate: 0.006, epochs: 18, seeds: [3]}
ensembles:
  all: {method: log-linear, members: [first, second, recurrent], weights: tune}
