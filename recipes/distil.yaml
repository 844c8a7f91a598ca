# Changes to the default params.yaml: an ensemble teaches one model, which then decodes fast.
# It needs the extra `export`, for CTranslate2.
models:
  attention: {arch: rnn, cell: lstm, attention: dot, readout: true, width: 224, made_up_names: 0.5, epochs: 4}
  transformer: {arch: transformer, layers: 3, decoder_layers: 2, width: 160, feedforward: 384, made_up_names: 0.5, epochs: 9}
ensembles:
  loglinear: {method: log-linear, members: [attention, transformer], weights: tune}
synthetic:
  taught: {by: [attention, transformer], text: train, beam: 3}
students:  # on the ensemble's output alone, it would learn to write too little
  student: {init: models/transformer, data: {train: 0.5, taught: 0.5}, epochs: 2, learning_rate: 0.001, weight_decay: 0.15, dropout: 0.05, made_up_names: 0.5}
decode:
  per_system: {student: {beam: 2, alpha: 1.3, engine: ctranslate2, precision: int8}}
