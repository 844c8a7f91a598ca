# Changes to the default params.yaml: 3,000 pairs of Slovak, alone and in one model with all of Czech.
corpus: {target: cs}
data:
  sk: {name: homeassistant, target: sk, pairs: 3000}
tokenize: {vocab_size: 4000}
batch: {tokens: 2048}
train: {epochs: 100, max_steps: 850, learning_rate: 0.01, weight_decay: 0.15, token_dropout: 0.0, subword_dropout: 0.0,
        joined_pairs: 0.0, label_smoothing: 0.1, made_up_names: 0.5, snapshots: 0}
models:  # max_steps ends each run, so both get the same number of updates
  alone: {arch: transformer, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: 0.3, data: {sk: 1}, validate_every: 11.0}
  joint: {arch: transformer, width: 128, feedforward: 192, gated: true, positions: rotary, dropout: 0.0, data: {train: 1, sk: 3}, validate_every: 1.7, baseline: alone}
ensembles: {}
students:  # a last stretch of mostly Slovak, and the same further updates for the model of Slovak alone
  joint-tuned: {init: models/joint, data: {train: 0.02, sk: 1}, max_steps: 100, learning_rate: 0.005, weight_decay: 0.15, dropout: 0.1, select: last, validate_every: 10.0, baseline: alone-tuned}
  alone-tuned: {init: models/alone, data: {sk: 1}, max_steps: 100, learning_rate: 0.005, weight_decay: 0.15, validate_every: 10.0}
