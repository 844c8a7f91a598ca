# Started by `nmt studies` in the folder above. It trains with the main pipeline's own stages.
stages:
  data:
    cmd: python -m stages.study_data
    deps: [../stages/study_data.py, ../nmt/base, ../data/clean, ../data/tokens]
    outs: [data/clean, data/tokens]

  batch:
    cmd: python -m stages.batch
    deps: [../stages, ../nmt, data/tokens]
    params: [seed, batch]
    outs: [data/batches, data/batches.plan.json]

  # One stage trains all runs side by side. When it runs again, those whose plan has not changed come from .resume.
  train:
    cmd: python -m stages.train --all
    deps: [../stages, ../nmt, ../architectures, data/clean, data/tokens, data/batches]
    params: [seed, batch, train, models]
    outs: [models, snapshots, logs]

  study:
    cmd: python -m stages.study
    deps: [../stages, ../nmt, data/clean, models, logs]
    params: [models]
    outs: [../reports/studies: {cache: false}]
