# Changes to the default params.yaml: the folder of the lab, which docs/lab.md describes.
# Its notebooks come from recipes/lab, and add the student's own model to `models`.
corpus: {name: multi30k}
batch: {tokens: 1536}
train: {epochs: 2, validate_every: 0.5, learning_rate: 0.008, joined_pairs: 0.0, snapshots: 0, device: cpu}
decode: {device: cpu}  # the exercises do not ask for code that runs on a GPU
models:
  baseline: {arch: rnn, attention: none, summary: true, width: 48, epochs: 1}
ensembles: {}
