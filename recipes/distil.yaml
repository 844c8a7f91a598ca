# Changes to the default params.yaml: the default ensemble teaches one model to do as well with greedy search.
# It needs the extra `export`, for CTranslate2.
models:
  attention: {arch: rnn, cell: lstm, attention: dot, readout: true, width: 224, made_up_names: 0.5, epochs: 6}
  transformer: {arch: transformer, layers: 3, decoder_layers: 2, width: 160, feedforward: 384, made_up_names: 0.5}
ensembles:
  loglinear: {method: log-linear, members: [attention, transformer], weights: tune}
synthetic:
  taught: {by: [attention, transformer], text: train, beam: 3}
students:  # with no smoothing, its most probable tokens lead where the teacher's beam went
  student: {init: models/transformer, data: {taught: 1}, epochs: 2, learning_rate: 0.002, label_smoothing: 0.0, made_up_names: 0.5}
decode:
  per_system: {student: {search: greedy, engine: ctranslate2, precision: int8}}
