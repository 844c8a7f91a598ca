# Changes to the default params.yaml: 3,000 Multi30k pairs, and the German of the other 26,000 as monolingual text.
corpus: {name: multi30k-tok, pairs: 3000}
tokenize: {vocab_size: 2000}
batch: {tokens: 1024}
train: {epochs: 100, learning_rate: 0.008, weight_decay: 0.2, token_dropout: 0.1, subword_dropout: 0.0, joined_pairs: 0.0, label_smoothing: 0.1,
        snapshots: 0}
models:  # max_steps ends each run
  backward: {arch: rnn, readout: true, width: 160, dropout: 0.3, reverse: true, max_steps: 1000, validate_every: 5.0}
  pairs-alone: {arch: rnn, readout: true, width: 160, dropout: 0.3, max_steps: 2000, validate_every: 5.0}
synthetic:
  back: {by: [backward], text: spare, tag: true, beam: 2}
students:
  with-back-translation: {arch: rnn, readout: true, width: 160, dropout: 0.15, max_steps: 2000, data: {train: 3, back: 1}}
ensembles: {}
