# Started by `nmt studies` in the folder above. It trains with the main pipeline's own stage.
stages:
  share:
    cmd: python -m stages.share
    deps: [../stages/share.py, ../nmt/base, ../nmt/experiment/params.py, ../data/clean, ../data/tokens, ../data/batches]
    outs: [data/clean, data/tokens, data/batches]

  train:
    foreach: ${models}
    do:
      cmd: python -m stages.train ${key}
      deps:
        - ../stages/train.py
        - ../nmt/base
        - ../nmt/experiment/params.py
        - ../nmt/preparation/batching.py
        - ../nmt/preparation/vocab.py
        - ../nmt/models
        - ../nmt/training
        - ../nmt/scoring/metrics.py
        - ../nmt/search/greedy.py
        - ../nmt/search/problem.py
        - ../nmt/search/sampling.py
        - data/clean
        - data/tokens
        - data/batches
      params: [seed, batch, train, "models.${key}"]
      outs: ["models/${key}", "snapshots/${key}", "logs/train/${key}"]

  tune:
    foreach: ${tuned}
    do:
      cmd: python -m stages.train ${key} --group tuned
      deps: [../stages/train.py, ../nmt/base, ../nmt/experiment/params.py, ../nmt/preparation/batching.py, ../nmt/preparation/vocab.py, ../nmt/models, ../nmt/training, ../nmt/scoring, ../nmt/search, data/clean, "${item.init}"]
      params: [seed, batch, train, "tuned.${key}"]
      outs: ["models/${key}", "snapshots/${key}", "logs/train/${key}"]

  study:
    cmd: python -m stages.study
    deps: [../stages/study.py, ../nmt, data/clean, data/tokens, models, snapshots, logs]
    params: [models]
    outs:
      - ../reports/studies: {cache: false}
