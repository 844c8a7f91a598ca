# A stage lists the code it imports and the keys it reads, no fewer and no more;
# tests/test_declarations.py holds it to that. A new model or ensemble needs no change here.
stages:
  check:
    desc: Reject a mistake in params.yaml before any work.
    cmd: python -m stages.check
    deps:
      - stages/check.py
      - nmt/base
      - nmt/experiment/params.py
      - nmt/experiment/checks.py
      - nmt/preparation/batching.py
      - nmt/preparation/cleaning.py
      - nmt/preparation/vocab.py
      - nmt/corpus/settings.py
      - nmt/ensembles/settings.py
      - nmt/models/config.py
      - nmt/models/settings.py
      - nmt/search/settings.py
      - nmt/training/settings.py
    params:
      - params.yaml:
    outs: [data/checked.txt]

  download:
    cmd: python -m stages.download
    deps:
      - stages/download.py
      - nmt/base
      - nmt/experiment/params.py
      - nmt/corpus
      - data/checked.txt
      - ${corpus.path}
    params: [corpus]
    outs: [data/raw]

  clean:
    cmd: python -m stages.clean
    deps: [stages/clean.py, nmt/base, nmt/experiment/params.py, nmt/preparation/cleaning.py, data/raw]
    params: [clean]
    outs: [data/clean, data/cleaning.json]

  tokenize:
    cmd: python -m stages.tokenize
    deps: [stages/tokenize.py, nmt/base, nmt/experiment/params.py, nmt/preparation/batching.py, nmt/preparation/vocab.py, data/clean]
    params: [seed, tokenize]
    outs: [data/tokens]

  batch:
    cmd: python -m stages.batch
    deps: [stages/batch.py, nmt/base, nmt/experiment/params.py, nmt/preparation/batching.py, nmt/preparation/vocab.py, data/tokens]
    params: [seed, batch]
    outs: [data/batches]

  parents:
    desc: Stands between a model and the folder it is fine-tuned from, as deps cannot be optional.
    cmd: python -m stages.parents
    deps:
      - stages/parents.py
      - nmt/base
      - nmt/experiment/params.py
      - nmt/preparation/batching.py
      - nmt/preparation/vocab.py
      - nmt/models/config.py
      - nmt/models/settings.py
      - nmt/training/settings.py
      - data/checked.txt
      - ${pretrained_path}
    params: [models]
    outs: [data/parents]

  train:
    foreach: ${models}
    do:
      cmd: python -m stages.train ${key}
      deps:
        - stages/train.py
        - nmt/base
        - nmt/experiment/params.py
        - nmt/preparation/batching.py
        - nmt/preparation/vocab.py
        - nmt/models
        - nmt/training
        - nmt/scoring/metrics.py
        - nmt/search/greedy.py
        - nmt/search/problem.py
        - nmt/search/sampling.py
        - data/clean
        - data/tokens
        - data/batches
        - data/parents/${key}.txt
      params:
        - seed
        - batch
        - train
        - models.${key}
      outs:
        - models/${key}
        - snapshots/${key}
        - logs/train/${key}/run.json
      plots:
        - logs/train/${key}/loss.csv: {x: step, y: val_loss}
        - logs/train/${key}/bleu.csv: {x: step, y: val_bleu}

  decode:
    foreach: ${models}
    do:
      cmd: python -m stages.decode ${key}
      deps:
        - stages/decode.py
        - nmt/base
        - nmt/experiment/params.py
        - nmt/preparation/batching.py
        - nmt/experiment/systems.py
        - nmt/translation/translator.py
        - nmt/preparation/vocab.py
        - nmt/ensembles
        - nmt/models
        - nmt/search
        - nmt/training/settings.py
        - data/clean
        - models/${key}
      params:
        - seed
        - beam
        - decode
        - models.${key}
      outs:
        - translations/${key}
        - logs/decode/${key}.json

  members:
    desc: Stands between an ensemble and its members, as a list cannot expand into deps.
    cmd: python -m stages.members
    deps: [stages/members.py, nmt/base, nmt/experiment/params.py, nmt/ensembles/settings.py, models, snapshots]
    params: [ensembles]
    outs: [data/members]

  ensemble:
    foreach: ${ensembles}
    do:
      cmd: python -m stages.ensemble ${key}
      deps:
        - stages/ensemble.py
        - nmt/base
        - nmt/experiment/params.py
        - nmt/preparation/batching.py
        - nmt/experiment/systems.py
        - nmt/translation/translator.py
        - nmt/preparation/vocab.py
        - nmt/ensembles
        - nmt/models
        - nmt/search
        - data/clean
        - data/members/${key}.txt
      params:
        - seed
        - beam
        - decode
        - ensembles.${key}
      outs:
        - ensembles/${key}
        - translations/${key}
        - logs/decode/${key}.json

  report:
    cmd: python -m stages.report
    deps:
      - stages/report.py
      - nmt/base
      - nmt/experiment/params.py
      - nmt/report
      - nmt/scoring
      - data/clean
      - data/cleaning.json
      - data/batches
      - translations
      - logs
    params:
      - params.yaml:
    metrics:
      - reports/metrics.json: {cache: false}
    outs:
      - reports/README.md: {cache: false}
      - reports/index.html: {cache: false}
      - reports/data.md: {cache: false}
      - reports/scores.csv: {cache: false}
      - reports/run.json: {cache: false}
      - reports/figures: {cache: false}
