# Changes to the default params.yaml: a generated language and tiny models, with no network.
# It uses every part of the pipeline but `metrics`. `nmt init` puts its small files, from recipes/smoke, in place.
corpus: {name: toy}
tokenize: {vocab_size: 400}
batch: {tokens: 512}
train: {epochs: 4, learning_rate: 0.02, token_dropout: 0.0, joined_pairs: 0.0, sampled_vocabulary: 1.0, validate_every: 2.0}
models:
  plain: {arch: rnn, cell: gru, layers: 1, bidirectional: false, attention: none, width: 32}
  stacked: {arch: rnn, cell: lstm, layers: 2, bidirectional: true, attention: none, width: 32}
  attention: {arch: rnn, cell: lstm, layers: 1, bidirectional: true, attention: dot, width: 32}
  transformer: {arch: transformer, layers: 1, width: 32, feedforward: 64}
  backward: {arch: rnn, width: 32, reverse: true}
ensembles:
  linear: {method: linear, members: [attention, transformer]}
  loglinear: {method: log-linear, members: [attention, transformer], weights: tune}
  averaged: {method: average, members: [transformer], last: 3}
data:
  farm: {name: own, path: data/farm}  # animals that the corpus lacks
tests:
  twice: {path: data/tests/twice}  # with two references
outside:
  dictionary: {path: outside/dictionary}  # word for word
synthetic:
  back: {by: [backward], text: data/mono.txt, tag: true}
students:
  tuned: {init: models/attention, data: {train: 0.5, farm: 4, back: 1}, val: farm, learning_rate: 0.02, weight_decay: 0.15}
