# Changes to the default params.yaml: the default ensemble teaches one model to do as well with greedy search.
models:
  attention: {arch: rnn, cell: lstm, attention: dot, readout: true, width: 224, made_up_names: 0.5, epochs: 6}
  transformer: {arch: transformer, layers: 3, decoder_layers: 2, width: 160, feedforward: 384, made_up_names: 0.5}
ensembles:
  loglinear: {method: log-linear, members: [attention, transformer], weights: tune}
synthetic:
  taught: {by: [attention, transformer], text: train, method: log-linear, beam: 2}
students:
  student: {init: models/transformer, data: {taught: 1}, epochs: 2, learning_rate: 0.002, made_up_names: 0.5, validate_every: 0.5}
decode:
  per_system: {student: {search: greedy}}
