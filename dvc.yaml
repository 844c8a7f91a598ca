# The pipeline that `dvc repro` runs: download, clean, tokenize, batch, train, ensemble, decode and report.
# You need not edit it: a new model, set or ensemble goes in params.yaml. docs/architecture.md draws the graph.
#
# DVC reruns a stage when its `deps` (the code that it runs and the data that it reads) or its `params` have changed.
# A costly stage has a cheap `plan` stage before it. That writes a file with the costly stage's settings in full and a
# checksum of everything that it reads, so the costly stage reruns only when this file or its own code changes.
#
# `matrix` makes one stage for each entry of a section of params.yaml, and ${key} is that entry's name.
# `&name` labels a definition, and `*name` or `<<: *name` repeats it.
vars:
  - {data: {}, tests: {}, synthetic: {}, students: {}, ensembles: {}, outside: {}, metrics: {}}  # defaults for the optional sections
  - data/own-files.json  # written by `check`: says whether params.yaml names any file of yours

stages:
  check:  # stops at a mistake in params.yaml, before any work
    cmd: python -m stages.check
    deps: [stages, nmt, architectures]
    params: [params.yaml: ]
    outs: [data/revisions.json: &kept {cache: false, persist: true}, data/own-files.json: *kept, data/plans/own/names.json,
           data/sets/raw/names.json, data/sets/tests/names.json, data/synthetic/names.json, students/names.json, scores/names.json]
  plan-own:  # if params.yaml names files of yours, this takes their checksums in every run, as a dep cannot be optional
    foreach: ${own_files}
    do: {cmd: python -m stages.plan files, always_changed: true, deps: [data/plans/own/names.json], outs: [data/plans/own/files.json]}

  plan-corpus:
    cmd: python -m stages.plan corpus
    deps: [stages, nmt, data/plans/own]
    params: [corpus]
    outs: [data/plans/corpus.json]
  download:
    cmd: python -m stages.download
    deps: [stages/download.py, nmt/base, nmt/data/corpus, data/plans/corpus.json]
    outs: [data/raw, logs/params/corpus.json]
  clean:
    cmd: python -m stages.clean
    deps: [stages/clean.py, nmt/base, nmt/data/cleaning, data/raw, data/sets/raw]
    params: [clean]
    outs: [data/clean, data/cleaning.json, data/dropped.tsv, data/sets/clean, logs/params/clean.json]
  tokenize:
    cmd: python -m stages.tokenize
    deps: [stages/tokenize.py, nmt/base, nmt/data/preparation, data/clean, data/sets/clean]
    params: [seed, tokenize]
    outs: [data/tokens, logs/params/tokenize.json]
  batch:
    cmd: python -m stages.batch
    deps: [stages/batch.py, nmt/base, nmt/data/preparation, data/tokens]
    params: [seed, batch]
    outs: [data/batches, logs/params/batch.json]

  plan:  # writes the plans of all models at once, because every further stage slows DVC down
    cmd: python -m stages.plan models
    deps: [stages, nmt, architectures, data/plans/own, data/clean, data/sets/clean, data/sets/tests, data/tokens, data/batches,
           "${pretrained_path}"]
    params: [seed, tokenize, batch, train, models, data/revisions.json: ]
    outs: [data/plans/models]
  train: &train
    matrix: {model: "${models}"}
    vars: [tier: models]
    cmd: python -m stages.train ${key}
    deps: [stages/train.py, nmt/base, nmt/data/preparation, nmt/models, nmt/training, nmt/pipeline/runs, nmt/backends/hub,
           nmt/backends/endpoint/settings.py, nmt/backends/endpoint/consent.py, nmt/translation/protection/markup,
           "data/plans/${tier}/${key}.json"]
    outs: ["${tier}/${key}", "${tier}/${key}.plan.json", "snapshots/${key}", "logs/systems/${key}.json",
           "logs/train/${key}/run.json", "logs/train/${key}/seeds.json"]
    plots: ["logs/train/${key}/loss.csv": {x: step, y: val_loss}, "logs/train/${key}/bleu.csv": {x: step, y: val_bleu}]
  ensemble:
    matrix: {ensemble: "${ensembles}"}
    cmd: python -m stages.ensemble ${key} --no-decode
    deps: [stages/ensemble.py, nmt/base, nmt/data/preparation, nmt/models, nmt/search, nmt/translation, nmt/backends,
           nmt/pipeline, data/clean, data/sets/clean, models, students, snapshots]
    params: [train, "ensembles.${key}"]
    outs: ["ensembles/${key}", "logs/systems/${key}.json"]

  plan-decode:  # writes a separate plan for each system, so that changing one system does not rerun the others
    cmd: python -m stages.plan decode
    deps: [stages, nmt, data/plans/own, data/glossary.csv, data/clean, data/sets/clean, data/sets/tests]
    params: [params.yaml: ]
    outs: [data/plans/decode: &remembered {persist: true}]  # kept between runs, as nmt/pipeline/retries.py reads the last plan
  decode: &decode
    matrix: {system: "${models}"}
    vars: [tier: models]
    cmd: python -m stages.decode ${key}
    deps: [stages/decode.py, nmt/base, nmt/data, nmt/models, nmt/search, nmt/translation, nmt/backends,
           "data/plans/decode/${key}.json", "${tier}/${key}", data/clean]
    outs: ["translations/${key}/val.txt", "translations/${key}/val.jsonl", "translations/${key}/seeds/val.json",
           "translations/${key}/test.txt", "translations/${key}/test.jsonl", "translations/${key}/seeds/test.json",
           "translations/${key}/made/val.json", "translations/${key}/made/test.json", "logs/decode/${key}.json"]
  decode-ensemble: {<<: *decode, matrix: {system: "${ensembles}"}, vars: [tier: ensembles]}

  report:
    cmd: python -m stages.report
    deps: [stages, nmt, data/raw, data/clean, data/cleaning.json, data/batches, data/sets, data/synthetic, translations, scores, logs]
    params: [params.yaml: ]
    metrics: [reports/metrics.json: &git {cache: false}]
    outs: [reports/README.md: *git, reports/figures: *git, reports/scores.csv: *git, reports/scores.tex: *git, reports/run.json: *git,
           reports/verdicts.json: *git, reports/index.html, reports/data.md]  # the last two quote the corpus, so they stay out of git

  # The stages below run only if params.yaml has the optional section that they serve.

  # `tests` and `data`: further test sets and further corpora.
  testset:
    matrix: {set: "${tests}"}
    cmd: python -m stages.testset ${key}
    deps: [stages/testset.py, nmt/base, nmt/data/cleaning, nmt/data/corpus, data/plans/own]
    params: [corpus, clean, "tests.${key}"]
    outs: ["data/sets/tests/${key}"]
  plan-data:
    matrix: {set: "${data}"}
    cmd: python -m stages.plan data.${key}
    deps: [stages, nmt, data/plans/own]
    params: [corpus, "data.${key}"]
    outs: ["data/plans/data/${key}.json"]
  download-data:
    matrix: {set: "${data}"}
    cmd: python -m stages.download ${key}
    deps: [stages/download.py, nmt/base, nmt/data/corpus, "data/plans/data/${key}.json"]
    outs: ["data/sets/raw/${key}"]

  # `synthetic` and `students`: models translate text into training pairs, and further models learn from those.
  plan-synthetic:
    matrix: {set: "${synthetic}"}
    cmd: python -m stages.plan synthetic.${key}
    deps: [stages, nmt, data/plans/own, data/raw, data/clean, data/sets/clean, models]
    params: [seed, clean, "synthetic.${key}"]
    outs: ["data/plans/synthetic/${key}.json": *remembered]
  synthesize:
    matrix: {set: "${synthetic}"}
    cmd: python -m stages.synthesize ${key} --no-clean
    deps: [stages/synthesize.py, nmt/base, nmt/data, nmt/models, nmt/search, nmt/translation, nmt/backends,
           "data/plans/synthetic/${key}.json"]
    outs: ["data/sets/synthetic/${key}"]
  clean-synthetic:
    matrix: {set: "${synthetic}"}
    cmd: python -m stages.clean ${key}
    deps: [stages/clean.py, nmt/base, nmt/data/cleaning, data/raw, data/sets/raw, data/clean, data/sets/clean,
           "data/sets/synthetic/${key}"]
    params: [clean, "synthetic.${key}"]
    outs: ["data/synthetic/${key}", "data/synthetic/${key}.dropped.tsv"]
  plan-student:
    matrix: {model: "${students}"}
    cmd: python -m stages.plan students.${key}
    deps: [stages, nmt, architectures, data/plans/own, data/clean, data/sets/clean, data/sets/tests, data/tokens, data/batches,
           "${pretrained_path}", data/synthetic, models]
    params: [seed, tokenize, batch, train, models, "students.${key}", data/revisions.json: ]
    outs: ["data/plans/students/${key}.json"]
  train-student: {<<: *train, matrix: {model: "${students}"}, vars: [tier: students]}
  decode-student: {<<: *decode, matrix: {system: "${students}"}, vars: [tier: students]}

  # Every model, student and ensemble translates each of `tests`, and the val and test splits of each of `data`.
  decode-test: &test
    matrix: {system: "${models}", set: "${tests}"}
    vars: [{tier: models, sets: tests}]
    cmd: python -m stages.decode ${item.system} --test ${item.set}
    deps: [stages/decode.py, nmt/base, nmt/data, nmt/models, nmt/search, nmt/translation, nmt/backends,
           "data/plans/decode/${item.system}.json", "${tier}/${item.system}", "data/sets/${sets}/${item.set}"]
    outs: ["translations/${item.system}/${item.set}.txt", "translations/${item.system}/${item.set}.jsonl",
           "translations/${item.system}/seeds/${item.set}.json", "translations/${item.system}/made/${item.set}.json"]
  decode-test-student: {<<: *test, matrix: {system: "${students}", set: "${tests}"}, vars: [{tier: students, sets: tests}]}
  decode-test-ensemble: {<<: *test, matrix: {system: "${ensembles}", set: "${tests}"}, vars: [{tier: ensembles, sets: tests}]}
  decode-data: &data
    <<: *test
    matrix: {system: "${models}", set: "${data}"}
    vars: [{tier: models, sets: clean}]
    cmd: python -m stages.decode ${item.system} --data ${item.set}
    outs: ["translations/${item.system}/${item.set}-val.txt", "translations/${item.system}/${item.set}-val.jsonl",
           "translations/${item.system}/${item.set}-test.txt", "translations/${item.system}/${item.set}-test.jsonl",
           "translations/${item.system}/seeds/${item.set}-val.json", "translations/${item.system}/seeds/${item.set}-test.json",
           "translations/${item.system}/made/${item.set}-val.json", "translations/${item.system}/made/${item.set}-test.json"]
  decode-data-student: {<<: *data, matrix: {system: "${students}", set: "${data}"}, vars: [{tier: students, sets: clean}]}
  decode-data-ensemble: {<<: *data, matrix: {system: "${ensembles}", set: "${data}"}, vars: [{tier: ensembles, sets: clean}]}

  # `outside`: translations that were made elsewhere.
  outside:
    foreach: ${outside}
    do:
      cmd: python -m stages.outside ${key}
      deps: [stages/outside.py, nmt/base, nmt/data/corpus, nmt/pipeline, data/plans/own, data/clean, data/sets/clean, data/sets/tests]
      params: ["outside.${key}"]
      outs: ["translations/${key}", "logs/systems/${key}.json"]

  # `metrics`: sentence-level metrics beside BLEU and chrF.
  plan-metric:
    matrix: {metric: "${metrics}"}
    cmd: python -m stages.plan metrics.${key}
    deps: [stages, nmt, data/plans/own, "${pretrained_path}", data/glossary.csv, data/clean, data/sets, translations, logs/systems]
    params: [params.yaml: , data/revisions.json: ]
    outs: ["data/plans/metrics/${key}.json"]
  measure:
    matrix: {metric: "${metrics}"}
    cmd: python -m stages.measure ${key}
    deps: [stages/measure.py, nmt/base, nmt/models, nmt/scoring/sentence_metrics, nmt/backends/hub,
           "data/plans/metrics/${key}.json"]
    outs: ["scores/${key}"]
