# Started by `nmt studies` in the folder above. It trains with the main pipeline's own stage.
stages:
  share:
    cmd: python -m stages.share
    deps: [
      ../stages/share.py, ../nmt/base/files.py, ../nmt/base/layout.py,
      ../data/clean, ../data/tokens, ../data/batches,
    ]
    outs: [data/clean, data/tokens, data/batches]

  train:
    foreach: ${models}
    do:
      cmd: python -m stages.train ${key}
      deps: [
        ../stages/train.py, ../nmt/base/bleu.py, ../nmt/base/files.py, ../nmt/base/languages.py,
        ../nmt/base/layout.py, ../nmt/base/params.py, ../nmt/base/records.py, ../nmt/base/settings.py,
        ../nmt/base/text.py, ../nmt/experiment/plans.py, ../nmt/experiment/resume.py, ../nmt/experiment/revisions.py,
        ../nmt/experiment/sets.py, ../nmt/experiment/training.py, ../nmt/hub/directions.py, ../nmt/hub/files.py,
        ../nmt/hub/layers.py, ../nmt/hub/lora.py, ../nmt/hub/model.py, ../nmt/hub/network.py, ../nmt/hub/record.py,
        ../nmt/hub/settings.py, ../nmt/hub/tokenizer.py, ../nmt/models, ../nmt/preparation, ../nmt/training,
        data/clean, data/tokens, data/batches,
      ]
      params: [seed, batch, train, "models.${key}"]
      outs: ["models/${key}", "snapshots/${key}", "logs/train/${key}"]

  tune:
    foreach: ${tuned}
    do:
      cmd: python -m stages.train ${key} --group tuned
      deps: [
        ../stages/train.py, ../nmt/base/bleu.py, ../nmt/base/files.py, ../nmt/base/languages.py,
        ../nmt/base/layout.py, ../nmt/base/params.py, ../nmt/base/records.py, ../nmt/base/settings.py,
        ../nmt/base/text.py, ../nmt/experiment/plans.py, ../nmt/experiment/resume.py, ../nmt/experiment/revisions.py,
        ../nmt/experiment/sets.py, ../nmt/experiment/training.py, ../nmt/hub/directions.py, ../nmt/hub/files.py,
        ../nmt/hub/layers.py, ../nmt/hub/lora.py, ../nmt/hub/model.py, ../nmt/hub/network.py, ../nmt/hub/record.py,
        ../nmt/hub/settings.py, ../nmt/hub/tokenizer.py, ../nmt/models, ../nmt/preparation, ../nmt/training,
        data/clean, "${item.init}",
      ]
      params: [seed, batch, train, "tuned.${key}"]
      outs: ["models/${key}", "snapshots/${key}", "logs/train/${key}"]

  study:
    cmd: python -m stages.study
    deps: [
      ../stages/study.py, ../nmt/base/bleu.py, ../nmt/base/cache.py, ../nmt/base/files.py, ../nmt/base/languages.py,
      ../nmt/base/layout.py, ../nmt/base/params.py, ../nmt/base/settings.py, ../nmt/base/text.py,
      ../nmt/corpus/aligned.py, ../nmt/corpus/archives.py, ../nmt/corpus/delimited.py, ../nmt/corpus/formats.py,
      ../nmt/corpus/glossary.py, ../nmt/corpus/labels.py, ../nmt/corpus/locales.py, ../nmt/corpus/markup.py,
      ../nmt/corpus/parts.py, ../nmt/corpus/plurals.py, ../nmt/corpus/po.py, ../nmt/corpus/records.py,
      ../nmt/corpus/settings.py, ../nmt/corpus/splits.py, ../nmt/corpus/tables.py, ../nmt/corpus/tmx.py,
      ../nmt/corpus/workbooks.py, ../nmt/corpus/xliff.py, ../nmt/ensembles/averaging.py,
      ../nmt/ensembles/interpolation.py, ../nmt/ensembles/settings.py, ../nmt/hub, ../nmt/markup, ../nmt/models,
      ../nmt/preparation/batching.py, ../nmt/preparation/tokenizer.py, ../nmt/preparation/vocab.py,
      ../nmt/report/figures.py, ../nmt/report/rendering.py, ../nmt/report/style.py, ../nmt/scoring/breakdown.py,
      ../nmt/scoring/scores.py, ../nmt/scoring/significance.py, ../nmt/search, ../nmt/studies, ../nmt/translation,
      ../nmt/report/templates/studies.md, data/clean, data/tokens, models, snapshots, logs/train,
    ]
    params: [models]
    outs:
      - ../reports/studies: {cache: false}
