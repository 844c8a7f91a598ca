# Changes to the default params.yaml: the Multi30k benchmark, English to German. docs/speed.md has the result.
corpus: {name: multi30k-tok}
train: {epochs: 24, learning_rate: 0.008, weight_decay: 0.2, validate_every: 3.0, snapshots: 0, processes: 2}
models:  # the two differ in seed and in noise, so that they make different mistakes
  first: {arch: transformer, layers: 4, width: 128, feedforward: 256, dropout: 0.1, token_dropout: 0.15}
  second: {arch: transformer, layers: 4, width: 128, feedforward: 256, dropout: 0.15, token_dropout: 0.1, seeds: [2]}
ensembles:
  both: {method: log-linear, members: [first, second]}
