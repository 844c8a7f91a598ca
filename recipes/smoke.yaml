# Changes to the default params.yaml: a generated language and tiny models, with no network.
corpus: {name: toy}
tokenize: {vocab_size: 400}
batch: {tokens: 512}
train: {epochs: 4, learning_rate: 0.02, validate_every: 2.0}
models:
  plain: {arch: rnn, cell: gru, layers: 1, bidirectional: false, attention: none, width: 32}
  stacked: {arch: rnn, cell: lstm, layers: 2, bidirectional: true, attention: none, width: 32}
  attention: {arch: rnn, cell: lstm, layers: 1, bidirectional: true, attention: dot, width: 32}
  transformer: {arch: transformer, layers: 1, width: 32, feedforward: 64}
