# The pipeline that `dvc repro` runs: download, clean, tokenize, batch, train, ensemble, decode and report.
# You need not edit it: a new model, set or ensemble goes in params.yaml. docs/architecture.md draws the graph.
#
# DVC reruns a stage when its `deps` (the code that it runs and the data that it reads) or its `params` have changed.
# Beside each output lies its plan: its settings in full, with checksums of what it read and of its code. The stage `plan`
# writes a model's in advance, so that `train` reruns only when that changes.
# `download`, `ensemble`, `decode` and `synthesize` keep their outputs (`persist`), and redo only those whose plan has changed.
#
# `matrix` makes one stage for each entry of a section of params.yaml, and ${key} is that entry's name.
# `&name` labels a definition, and `*name` or `<<: *name` repeats it.
vars:
  - {data: {}, tests: {}, synthetic: {}, students: {}, metrics: {}}  # defaults for the optional sections
  - data/own-files.json  # written by `check`: says whether params.yaml names any file of yours

stages:
  check:  # stops at a mistake in params.yaml, before any work
    cmd: python -m stages.check
    deps: [stages, nmt, architectures]
    params: [params.yaml: ]
    outs: [data/revisions.json: &kept {cache: false, persist: true}, data/own-files.json: *kept, data/plans/own/names.json,
           data/sets/raw/names.json, data/sets/tests/names.json]
  plan-own:  # if params.yaml names files of yours, this takes their checksums in every run, as a dep cannot be optional
    foreach: ${own_files}
    do: {cmd: python -m stages.plan files, always_changed: true, deps: [data/plans/own/names.json], outs: [data/plans/own/files.json]}

  download: &download  # it keeps its output, and so has nothing to do when some other file of yours has changed
    cmd: python -m stages.download
    deps: [stages/download.py, nmt/base, nmt/data/corpus, nmt/pipeline/corpora.py, data/plans/own]
    params: [corpus]
    outs: [data/raw: &persist {persist: true}, data/raw.plan.json: *persist]
  clean:
    cmd: python -m stages.clean
    deps: [stages/clean.py, nmt/base, nmt/data/cleaning, data/raw, data/sets/raw]
    params: [clean]
    outs: [data/clean, data/cleaning.json, data/dropped.tsv, data/sets/clean, data/clean.plan.json, data/sets/clean.plan.json]
  tokenize:
    cmd: python -m stages.tokenize
    deps: [stages/tokenize.py, nmt/base, nmt/data/preparation, data/clean, data/sets/clean]
    params: [seed, tokenize]
    outs: [data/tokens, data/tokens.plan.json]
  batch:
    cmd: python -m stages.batch
    deps: [stages/batch.py, nmt/base, nmt/data/preparation, data/tokens]
    params: [seed, batch]
    outs: [data/batches, data/batches.plan.json]

  plan:  # writes the plans of all models, and the checksums of all text (see nmt/pipeline/inventory.py)
    cmd: python -m stages.plan
    deps: [stages, nmt, architectures, data/plans/own, data/clean, data/clean.plan.json, data/sets/clean, data/sets/tests,
           data/tokens, data/batches, "${pretrained_path}"]
    params: [seed, tokenize, batch, train, models, data/revisions.json: ]
    outs: [data/plans/models, data/plans/text.json, data/synthetic/.keep, students/.keep]
  train: &train
    matrix: {model: "${models}"}
    vars: [tier: models]
    cmd: python -m stages.train ${key}
    deps: [stages/train.py, nmt/base, nmt/data/preparation, nmt/models, nmt/training, nmt/pipeline/runs, nmt/backends/hub,
           nmt/backends/endpoint/settings.py, nmt/backends/endpoint/consent.py, nmt/translation/protection/markup,
           "data/plans/${tier}/${key}.json"]
    outs: ["${tier}/${key}", "${tier}/${key}.plan.json", "snapshots/${key}", "logs/systems/${key}.json",
           "logs/train/${key}/run.json", "logs/train/${key}/seeds.json", "logs/train/${key}/seeds"]
    plots: ["logs/train/${key}/train_loss.csv": {x: step, y: train_loss}, "logs/train/${key}/val_loss.csv": {x: step, y: val_loss},
            "logs/train/${key}/val_chrfpp.csv": {x: step, y: val_chrfpp}, "logs/train/${key}/val_bleu.csv": {x: step, y: val_bleu}]
  ensemble:  # builds all ensembles. systems.json has the checksums of all systems, all text and the settings.
    cmd: python -m stages.ensemble --no-decode
    deps: [stages, nmt, data/plans/text.json, data/synthetic, models, students, snapshots, logs/systems, logs/train]
    params: [params.yaml: ]
    outs: [ensembles: *persist, data/plans/systems.json, scores/.keep, reports/tuning/.keep]
  decode:  # every system translates every val and test set, and those of `outside` are taken in
    cmd: python -m stages.decode
    deps: [stages, nmt, data/plans/systems.json, data/glossary.csv]
    params: [beam, decode]
    outs: [translations: *persist, logs/decode: *persist]
  report:
    cmd: python -m stages.report
    deps: [stages, nmt, data/plans/systems.json, translations, logs/decode, scores, reports/tuning]
    metrics: [reports/metrics.json: &git {cache: false}]
    outs: [reports/README.md: *git, reports/figures: *git, reports/scores.csv: *git, reports/scores.tex: *git, reports/run.json: *git,
           reports/verdicts.json: *git, reports/tables: *git,
           reports/index.html, reports/data.md]  # these two quote the corpus, so they stay out of git

  # The stages below run only if params.yaml has the optional section that they serve.

  # `tests` and `data`: further test sets and further corpora.
  testset:
    matrix: {set: "${tests}"}
    cmd: python -m stages.testset ${key}
    deps: [stages/testset.py, nmt/base, nmt/data/cleaning, nmt/data/corpus, data/plans/own]
    params: [corpus, clean, "tests.${key}"]
    outs: ["data/sets/tests/${key}", "data/sets/tests/${key}.plan.json"]
  download-data:
    <<: *download
    matrix: {set: "${data}"}
    cmd: python -m stages.download ${key}
    params: [corpus, "data.${key}"]
    outs: ["data/sets/raw/${key}": *persist, "data/sets/raw/${key}.plan.json": *persist]

  # `synthetic` and `students`: models translate text into training pairs, and further models learn from those.
  synthesize:
    matrix: {set: "${synthetic}"}
    cmd: python -m stages.synthesize ${key} --no-clean
    deps: [stages, nmt, data/plans/text.json, models]
    params: [seed, clean, "synthetic.${key}"]
    outs: ["data/sets/synthetic/${key}": *persist, "data/sets/synthetic/${key}.plan.json": *persist]
  clean-synthetic:
    matrix: {set: "${synthetic}"}
    cmd: python -m stages.clean ${key}
    deps: [stages/clean.py, nmt/base, nmt/data/cleaning, data/raw, data/sets/raw, data/clean, data/sets/clean,
           "data/sets/synthetic/${key}"]
    params: [clean, "synthetic.${key}"]
    outs: ["data/synthetic/${key}", "data/synthetic/${key}.plan.json", "data/synthetic/${key}.dropped.tsv"]
  plan-student:
    matrix: {model: "${students}"}
    cmd: python -m stages.plan students.${key}
    deps: [stages, nmt, architectures, data/plans/own, data/clean, data/sets/clean, data/sets/tests, data/tokens, data/batches,
           "${pretrained_path}", data/synthetic, models]
    params: [seed, tokenize, batch, train, models, "students.${key}", data/revisions.json: ]
    outs: ["data/plans/students/${key}.json"]
  train-student: {<<: *train, matrix: {model: "${students}"}, vars: [tier: students]}

  # `metrics`: sentence-level metrics beside BLEU and chrF.
  plan-metric:
    matrix: {metric: "${metrics}"}
    cmd: python -m stages.plan metrics.${key}
    deps: [stages, nmt, data/plans/own, "${pretrained_path}", data/plans/systems.json, translations]
    params: [data/revisions.json: ]
    outs: ["data/plans/metrics/${key}.json"]
  measure:
    matrix: {metric: "${metrics}"}
    cmd: python -m stages.measure ${key}
    deps: [stages/measure.py, nmt/base, nmt/models, nmt/scoring/sentence_metrics, nmt/backends/hub,
           "data/plans/metrics/${key}.json"]
    outs: ["scores/${key}", "scores/${key}.plan.json"]
