# Changes to the default params.yaml: two models, each as it is and tuned on Django's messages. It needs the extra `hub`.
data:
  django: {name: django}
models:
  transformer: {arch: transformer, layers: 4, decoder_layers: 2, width: 128, feedforward: 128, gated: true, positions: rotary, dropout: auto, made_up_names: 0.25}
  t5: {hub: google-t5/t5-small, epochs: 0}
students:  # a little of the old domain in each epoch keeps it from being forgotten
  transformer-tuned: {init: models/transformer, data: {train: 0.15, django: 4}, val: django, epochs: 3, learning_rate: 0.002, weight_decay: 0.15, made_up_names: 0.25}
  t5-tuned: {init: models/t5, data: {train: 0.02, django: 1}, val: django, epochs: 2, learning_rate: 0.0005, batch: {tokens: 512}}
ensembles: {}
