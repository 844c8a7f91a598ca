# A stage lists the code it imports and the keys it reads, no fewer and no more; tests/test_declarations.py
# holds it to that. A new model, set or ensemble needs no change here. docs/architecture.md draws the graph.
vars:  # what params.yaml may leave out
  - {data: {}, tests: {}, synthetic: {}, students: {}, ensembles: {}, outside: {}}

stages:
  check:
    desc: Reject a mistake in params.yaml before any work.
    cmd: python -m stages.check
    deps: [
      stages/check.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py, nmt/base/params.py,
      nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/cleaning, nmt/corpus/aligned.py,
      nmt/corpus/archives.py, nmt/corpus/delimited.py, nmt/corpus/formats.py, nmt/corpus/labels.py,
      nmt/corpus/locales.py, nmt/corpus/markup.py, nmt/corpus/parts.py, nmt/corpus/plurals.py, nmt/corpus/po.py,
      nmt/corpus/records.py, nmt/corpus/settings.py, nmt/corpus/splits.py, nmt/corpus/tables.py,
      nmt/corpus/test_sets.py, nmt/corpus/tmx.py, nmt/corpus/workbooks.py, nmt/corpus/writing.py,
      nmt/corpus/xliff.py, nmt/ensembles/settings.py, nmt/experiment/checks.py, nmt/experiment/corpora.py,
      nmt/experiment/options.py, nmt/experiment/outside.py, nmt/experiment/plans.py, nmt/experiment/resume.py,
      nmt/experiment/revisions.py, nmt/experiment/sets.py, nmt/experiment/teaching.py, nmt/hub/files.py,
      nmt/hub/record.py, nmt/hub/settings.py, nmt/models/config.py, nmt/models/settings.py,
      nmt/preparation/batching.py, nmt/preparation/tokenizer.py, nmt/preparation/vocab.py, nmt/search/settings.py,
      nmt/training/settings.py,
      data/glossary.csv,
    ]
    params:
      - params.yaml:
    outs:
      - data/checked.txt
      - data/revisions.json: {cache: false, persist: true}
      - data/checksums/glossary.txt
      - data/sets/raw/names.json
      - data/sets/clean/names.json
      - data/sets/tests/names.json
      - data/synthetic/names.json
      - students/names.json

  # Text

  download:
    cmd: python -m stages.download
    deps: [
      stages/download.py, nmt/base/cache.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
      nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/corpus/aligned.py,
      nmt/corpus/archives.py, nmt/corpus/catalogue.py, nmt/corpus/delimited.py, nmt/corpus/django.py,
      nmt/corpus/fetch.py, nmt/corpus/formats.py, nmt/corpus/homeassistant.py, nmt/corpus/labels.py,
      nmt/corpus/locales.py, nmt/corpus/markup.py, nmt/corpus/multi30k.py, nmt/corpus/opus.py, nmt/corpus/own.py,
      nmt/corpus/parts.py, nmt/corpus/plurals.py, nmt/corpus/po.py, nmt/corpus/records.py, nmt/corpus/settings.py,
      nmt/corpus/splits.py, nmt/corpus/tables.py, nmt/corpus/tmx.py, nmt/corpus/toy.py, nmt/corpus/workbooks.py,
      nmt/corpus/writing.py, nmt/corpus/xliff.py, nmt/experiment/corpora.py,
      nmt/corpus/multi30k.sha256, data/checked.txt, "${corpus.path}",
    ]
    params: [corpus]
    outs: [data/raw]

  watch:
    # An entry may have no path, and a dep cannot be optional. So this always looks.
    foreach: ${data}
    do:
      cmd: python -m stages.watch ${key}
      always_changed: true
      deps: [
        stages/watch.py, nmt/base/files.py, nmt/base/layout.py, nmt/base/params.py, nmt/base/settings.py,
        nmt/base/text.py, nmt/corpus/settings.py, nmt/experiment/corpora.py,
        data/checked.txt,
      ]
      outs: ["data/checksums/data/${key}.txt"]

  download-data:
    foreach: ${data}
    do:
      cmd: python -m stages.download ${key}
      deps: [
        stages/download.py, nmt/base/cache.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
        nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/corpus/aligned.py,
        nmt/corpus/archives.py, nmt/corpus/catalogue.py, nmt/corpus/delimited.py, nmt/corpus/django.py,
        nmt/corpus/fetch.py, nmt/corpus/formats.py, nmt/corpus/homeassistant.py, nmt/corpus/labels.py,
        nmt/corpus/locales.py, nmt/corpus/markup.py, nmt/corpus/multi30k.py, nmt/corpus/opus.py, nmt/corpus/own.py,
        nmt/corpus/parts.py, nmt/corpus/plurals.py, nmt/corpus/po.py, nmt/corpus/records.py, nmt/corpus/settings.py,
        nmt/corpus/splits.py, nmt/corpus/tables.py, nmt/corpus/tmx.py, nmt/corpus/toy.py, nmt/corpus/workbooks.py,
        nmt/corpus/writing.py, nmt/corpus/xliff.py, nmt/experiment/corpora.py,
        nmt/corpus/multi30k.sha256, "data/checksums/data/${key}.txt",
      ]
      params: [corpus, "data.${key}"]
      outs: ["data/sets/raw/${key}"]

  testset:
    # A test set may have no path, and is small. So it is always read.
    foreach: ${tests}
    do:
      cmd: python -m stages.testset ${key}
      always_changed: true
      deps: [
        stages/testset.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py, nmt/base/params.py,
        nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/corpus/aligned.py, nmt/corpus/archives.py,
        nmt/corpus/delimited.py, nmt/corpus/formats.py, nmt/corpus/labels.py, nmt/corpus/locales.py,
        nmt/corpus/markup.py, nmt/corpus/parts.py, nmt/corpus/plurals.py, nmt/corpus/po.py, nmt/corpus/records.py,
        nmt/corpus/settings.py, nmt/corpus/splits.py, nmt/corpus/tables.py, nmt/corpus/test_sets.py,
        nmt/corpus/tmx.py, nmt/corpus/workbooks.py, nmt/corpus/writing.py, nmt/corpus/xliff.py,
        nmt/experiment/corpora.py,
        data/checked.txt,
      ]
      params: [corpus, "tests.${key}"]
      outs: ["data/sets/tests/${key}"]

  clean:
    cmd: python -m stages.clean
    deps: &cleaning [
      stages/clean.py, nmt/base/files.py, nmt/base/layout.py, nmt/base/params.py, nmt/base/records.py,
      nmt/base/settings.py, nmt/base/text.py, nmt/cleaning, nmt/experiment/cleaning.py,
      data/raw, data/sets/raw,
    ]
    params: [clean]
    outs: [data/clean, data/cleaning.json]

  clean-data:
    foreach: ${data}
    do:
      cmd: python -m stages.clean ${key}
      deps: *cleaning
      params: [clean]
      outs: ["data/sets/clean/${key}"]

  tokenize:
    cmd: python -m stages.tokenize
    deps: [
      stages/tokenize.py, nmt/base/files.py, nmt/base/layout.py, nmt/base/params.py, nmt/base/settings.py,
      nmt/base/text.py, nmt/experiment/sets.py, nmt/preparation/batching.py, nmt/preparation/tokenizer.py,
      nmt/preparation/vocab.py,
      data/clean, data/sets/clean,
    ]
    params: [seed, tokenize]
    outs: [data/tokens]

  batch:
    cmd: python -m stages.batch
    deps: [
      stages/batch.py, nmt/base/files.py, nmt/base/layout.py, nmt/base/params.py, nmt/base/settings.py,
      nmt/base/text.py, nmt/preparation/batching.py, nmt/preparation/tokenizer.py, nmt/preparation/vocab.py,
      data/tokens,
    ]
    params: [seed, batch]
    outs: [data/batches]

  # Models. A list cannot expand into deps, so a cheap stage looks at the whole tier before, and writes
  # the checksum of what one model, set or ensemble reads. The costly stage depends on that file.

  parents:
    foreach: ${models}
    do:
      cmd: python -m stages.parents ${key}
      deps: [
        stages/parents.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py, nmt/base/params.py,
        nmt/base/settings.py, nmt/base/text.py, nmt/experiment/plans.py, nmt/experiment/revisions.py,
        nmt/experiment/sets.py, nmt/hub/files.py, nmt/hub/record.py, nmt/hub/settings.py, nmt/models/config.py,
        nmt/models/settings.py, nmt/preparation/batching.py, nmt/preparation/tokenizer.py, nmt/preparation/vocab.py,
        nmt/training/settings.py,
        data/clean, data/sets/clean, data/tokens, data/batches, "${pretrained_path}",
      ]
      params: [train, "models.${key}", {data/revisions.json: }]
      outs: ["data/checksums/parents/${key}.txt"]

  train:
    foreach: ${models}
    do: &train
      cmd: python -m stages.train ${key}
      deps: [
        stages/train.py, nmt/base/bleu.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
        nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/experiment/plans.py,
        nmt/experiment/resume.py, nmt/experiment/revisions.py, nmt/experiment/sets.py, nmt/experiment/training.py,
        nmt/hub/directions.py, nmt/hub/files.py, nmt/hub/layers.py, nmt/hub/lora.py, nmt/hub/model.py,
        nmt/hub/network.py, nmt/hub/record.py, nmt/hub/settings.py, nmt/hub/tokenizer.py, nmt/models, nmt/preparation,
        nmt/training,
        "data/checksums/parents/${key}.txt",
      ]
      params: [seed, batch, train, "models.${key}"]
      outs: ["models/${key}", "snapshots/${key}", "logs/systems/${key}.json", "logs/train/${key}/run.json"]
      plots:
        - logs/train/${key}/loss.csv: {x: step, y: val_loss}
        - logs/train/${key}/bleu.csv: {x: step, y: val_bleu}

  teachers:
    # Its text may be a file or a set's name. So this always looks.
    foreach: ${synthetic}
    do:
      cmd: python -m stages.teachers ${key}
      always_changed: true
      deps: [
        stages/teachers.py, nmt/base/files.py, nmt/base/layout.py, nmt/base/params.py, nmt/base/records.py,
        nmt/base/settings.py, nmt/base/text.py, nmt/experiment/sets.py, nmt/experiment/teaching.py,
        nmt/models/settings.py, nmt/search/settings.py,
        data/raw, data/clean, data/sets/clean, models,
      ]
      outs: ["data/checksums/teachers/${key}.txt"]

  synthesize:
    foreach: ${synthetic}
    do:
      cmd: python -m stages.synthesize ${key}
      deps: [
        stages/synthesize.py, nmt/base/cache.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
        nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/corpus/aligned.py,
        nmt/corpus/archives.py, nmt/corpus/delimited.py, nmt/corpus/formats.py, nmt/corpus/glossary.py,
        nmt/corpus/labels.py, nmt/corpus/locales.py, nmt/corpus/markup.py, nmt/corpus/monolingual.py,
        nmt/corpus/parts.py, nmt/corpus/plurals.py, nmt/corpus/po.py, nmt/corpus/records.py, nmt/corpus/settings.py,
        nmt/corpus/splits.py, nmt/corpus/tables.py, nmt/corpus/tmx.py, nmt/corpus/workbooks.py, nmt/corpus/xliff.py,
        nmt/ensembles/averaging.py, nmt/ensembles/interpolation.py, nmt/ensembles/record.py,
        nmt/ensembles/settings.py, nmt/experiment/notes.py, nmt/experiment/options.py, nmt/experiment/resume.py,
        nmt/experiment/sets.py, nmt/experiment/synthesis.py, nmt/experiment/systems.py, nmt/experiment/teaching.py,
        nmt/hub, nmt/markup, nmt/models, nmt/preparation/batching.py, nmt/preparation/tokenizer.py,
        nmt/preparation/vocab.py, nmt/search, nmt/translation,
        "data/checksums/teachers/${key}.txt",
      ]
      params: [seed, "synthetic.${key}"]
      outs: ["data/sets/synthetic/${key}"]

  sift:
    foreach: ${synthetic}
    do:
      cmd: python -m stages.sift ${key}
      deps: [
        stages/sift.py, nmt/base/files.py, nmt/base/layout.py, nmt/base/params.py, nmt/base/records.py,
        nmt/base/settings.py, nmt/base/text.py, nmt/cleaning, nmt/experiment/cleaning.py, nmt/experiment/sets.py,
        nmt/experiment/teaching.py, nmt/models/settings.py, nmt/search/settings.py,
        data/raw, data/sets/raw, "data/sets/synthetic/${key}",
      ]
      params: [clean, "synthetic.${key}"]
      outs: ["data/synthetic/${key}"]

  parents-student:
    foreach: ${students}
    do:
      cmd: python -m stages.parents ${key}
      deps: [
        stages/parents.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py, nmt/base/params.py,
        nmt/base/settings.py, nmt/base/text.py, nmt/experiment/plans.py, nmt/experiment/revisions.py,
        nmt/experiment/sets.py, nmt/hub/files.py, nmt/hub/record.py, nmt/hub/settings.py, nmt/models/config.py,
        nmt/models/settings.py, nmt/preparation/batching.py, nmt/preparation/tokenizer.py, nmt/preparation/vocab.py,
        nmt/training/settings.py,
        data/clean, data/sets/clean, data/tokens, data/batches, "${pretrained_path}", data/synthetic, models,
      ]
      params: [train, "students.${key}", {data/revisions.json: }]
      outs: ["data/checksums/parents/${key}.txt"]

  train-student:
    foreach: ${students}
    do:
      <<: *train
      params: [seed, batch, train, "students.${key}"]
      outs: ["students/${key}", "snapshots/${key}", "logs/systems/${key}.json", "logs/train/${key}/run.json"]

  members:
    foreach: ${ensembles}
    do:
      cmd: python -m stages.members ${key}
      deps: [
        stages/members.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py, nmt/base/params.py,
        nmt/base/settings.py, nmt/base/text.py, nmt/ensembles/settings.py, nmt/experiment/plans.py,
        nmt/experiment/sets.py, nmt/hub/record.py, nmt/hub/settings.py, nmt/models/config.py, nmt/models/settings.py,
        nmt/preparation/batching.py, nmt/preparation/tokenizer.py, nmt/preparation/vocab.py, nmt/training/settings.py,
        data/clean, models, students, snapshots,
      ]
      params: ["ensembles.${key}"]
      outs: ["data/checksums/members/${key}.txt"]

  ensemble:
    foreach: ${ensembles}
    do:
      cmd: python -m stages.combine ${key}
      deps: [
        stages/combine.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py, nmt/base/params.py,
        nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/ensembles, nmt/experiment/ensembles.py,
        nmt/experiment/plans.py, nmt/experiment/sets.py, nmt/hub, nmt/models/attention.py, nmt/models/config.py,
        nmt/models/dropout.py, nmt/models/folder.py, nmt/models/hardware.py, nmt/models/interface.py,
        nmt/models/padding.py, nmt/models/positions.py, nmt/models/rnn.py, nmt/models/settings.py, nmt/models/tied.py,
        nmt/models/transformer.py, nmt/preparation/batching.py, nmt/preparation/tokenizer.py,
        nmt/preparation/vocab.py, nmt/search/forced.py, nmt/training/settings.py,
        "data/checksums/members/${key}.txt",
      ]
      params: [train, "ensembles.${key}"]
      outs: ["ensembles/${key}", "logs/systems/${key}.json"]

  # Translations: each system, of each set

  decode: &decode
    matrix: {system: "${models}"}
    vars: [{tier: models}]
    cmd: python -m stages.decode ${item.system}
    deps: [
      stages/decode.py, nmt/base/cache.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
      nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/corpus/aligned.py,
      nmt/corpus/archives.py, nmt/corpus/delimited.py, nmt/corpus/formats.py, nmt/corpus/glossary.py,
      nmt/corpus/labels.py, nmt/corpus/locales.py, nmt/corpus/markup.py, nmt/corpus/parts.py, nmt/corpus/plurals.py,
      nmt/corpus/po.py, nmt/corpus/records.py, nmt/corpus/settings.py, nmt/corpus/splits.py, nmt/corpus/tables.py,
      nmt/corpus/tmx.py, nmt/corpus/workbooks.py, nmt/corpus/xliff.py, nmt/ensembles/averaging.py,
      nmt/ensembles/interpolation.py, nmt/ensembles/record.py, nmt/ensembles/settings.py,
      nmt/experiment/decoding.py, nmt/experiment/notes.py, nmt/experiment/options.py, nmt/experiment/sets.py,
      nmt/experiment/systems.py, nmt/hub, nmt/markup, nmt/models, nmt/preparation/batching.py,
      nmt/preparation/tokenizer.py, nmt/preparation/vocab.py, nmt/search, nmt/translation,
      "${tier}/${item.system}", data/checksums/glossary.txt, data/clean,
    ]
    params: [seed, beam, decode]
    outs:
      - translations/${item.system}/val.txt
      - translations/${item.system}/val.jsonl
      - translations/${item.system}/seeds/val.json
      - translations/${item.system}/test.txt
      - translations/${item.system}/test.jsonl
      - translations/${item.system}/seeds/test.json
      - logs/decode/${item.system}.json
  decode-student: {<<: *decode, matrix: {system: "${students}"}, vars: [{tier: students}]}
  decode-ensemble: {<<: *decode, matrix: {system: "${ensembles}"}, vars: [{tier: ensembles}]}

  decode-data: &data
    matrix: {system: "${models}", set: "${data}"}
    vars: [{tier: models}]
    cmd: python -m stages.decode ${item.system} --data ${item.set}
    deps: [
      stages/decode.py, nmt/base/cache.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
      nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/corpus/aligned.py,
      nmt/corpus/archives.py, nmt/corpus/delimited.py, nmt/corpus/formats.py, nmt/corpus/glossary.py,
      nmt/corpus/labels.py, nmt/corpus/locales.py, nmt/corpus/markup.py, nmt/corpus/parts.py, nmt/corpus/plurals.py,
      nmt/corpus/po.py, nmt/corpus/records.py, nmt/corpus/settings.py, nmt/corpus/splits.py, nmt/corpus/tables.py,
      nmt/corpus/tmx.py, nmt/corpus/workbooks.py, nmt/corpus/xliff.py, nmt/ensembles/averaging.py,
      nmt/ensembles/interpolation.py, nmt/ensembles/record.py, nmt/ensembles/settings.py,
      nmt/experiment/decoding.py, nmt/experiment/notes.py, nmt/experiment/options.py, nmt/experiment/sets.py,
      nmt/experiment/systems.py, nmt/hub, nmt/markup, nmt/models, nmt/preparation/batching.py,
      nmt/preparation/tokenizer.py, nmt/preparation/vocab.py, nmt/search, nmt/translation,
      "${tier}/${item.system}", data/checksums/glossary.txt, "data/sets/clean/${item.set}",
    ]
    params: [seed, beam, decode]
    outs:
      - translations/${item.system}/${item.set}-val.txt
      - translations/${item.system}/${item.set}-val.jsonl
      - translations/${item.system}/seeds/${item.set}-val.json
      - translations/${item.system}/${item.set}-test.txt
      - translations/${item.system}/${item.set}-test.jsonl
      - translations/${item.system}/seeds/${item.set}-test.json
  decode-data-student: {<<: *data, matrix: {system: "${students}", set: "${data}"}, vars: [{tier: students}]}
  decode-data-ensemble: {<<: *data, matrix: {system: "${ensembles}", set: "${data}"}, vars: [{tier: ensembles}]}

  decode-test: &test
    matrix: {system: "${models}", set: "${tests}"}
    vars: [{tier: models}]
    cmd: python -m stages.decode ${item.system} --test ${item.set}
    deps: [
      stages/decode.py, nmt/base/cache.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
      nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/corpus/aligned.py,
      nmt/corpus/archives.py, nmt/corpus/delimited.py, nmt/corpus/formats.py, nmt/corpus/glossary.py,
      nmt/corpus/labels.py, nmt/corpus/locales.py, nmt/corpus/markup.py, nmt/corpus/parts.py, nmt/corpus/plurals.py,
      nmt/corpus/po.py, nmt/corpus/records.py, nmt/corpus/settings.py, nmt/corpus/splits.py, nmt/corpus/tables.py,
      nmt/corpus/tmx.py, nmt/corpus/workbooks.py, nmt/corpus/xliff.py, nmt/ensembles/averaging.py,
      nmt/ensembles/interpolation.py, nmt/ensembles/record.py, nmt/ensembles/settings.py,
      nmt/experiment/decoding.py, nmt/experiment/notes.py, nmt/experiment/options.py, nmt/experiment/sets.py,
      nmt/experiment/systems.py, nmt/hub, nmt/markup, nmt/models, nmt/preparation/batching.py,
      nmt/preparation/tokenizer.py, nmt/preparation/vocab.py, nmt/search, nmt/translation,
      "${tier}/${item.system}", data/checksums/glossary.txt, "data/sets/tests/${item.set}",
    ]
    params: [seed, beam, decode]
    outs:
      - translations/${item.system}/${item.set}.txt
      - translations/${item.system}/${item.set}.jsonl
      - translations/${item.system}/seeds/${item.set}.json
  decode-test-student: {<<: *test, matrix: {system: "${students}", set: "${tests}"}, vars: [{tier: students}]}
  decode-test-ensemble: {<<: *test, matrix: {system: "${ensembles}", set: "${tests}"}, vars: [{tier: ensembles}]}

  outside:
    foreach: ${outside}
    do:
      cmd: python -m stages.outside ${key}
      deps: [
        stages/outside.py, nmt/base/files.py, nmt/base/layout.py, nmt/base/params.py, nmt/base/records.py,
        nmt/base/settings.py, nmt/base/text.py, nmt/experiment/outside.py, nmt/experiment/sets.py,
        "${item.path}", data/clean, data/sets/clean, data/sets/tests,
      ]
      params: ["outside.${key}"]
      outs: ["translations/${key}", "logs/systems/${key}.json"]

  report:
    cmd: python -m stages.report
    deps: [
      stages/report.py, nmt/base/bleu.py, nmt/base/files.py, nmt/base/languages.py, nmt/base/layout.py,
      nmt/base/params.py, nmt/base/records.py, nmt/base/settings.py, nmt/base/text.py, nmt/cleaning,
      nmt/corpus/aligned.py, nmt/corpus/archives.py, nmt/corpus/delimited.py, nmt/corpus/formats.py,
      nmt/corpus/glossary.py, nmt/corpus/labels.py, nmt/corpus/locales.py, nmt/corpus/markup.py,
      nmt/corpus/parts.py, nmt/corpus/plurals.py, nmt/corpus/po.py, nmt/corpus/records.py, nmt/corpus/settings.py,
      nmt/corpus/splits.py, nmt/corpus/tables.py, nmt/corpus/tmx.py, nmt/corpus/workbooks.py, nmt/corpus/xliff.py,
      nmt/experiment/results.py, nmt/experiment/sets.py, nmt/markup, nmt/report/browser.py, nmt/report/build.py,
      nmt/report/card.py, nmt/report/figures.py, nmt/report/inputs.py, nmt/report/latex.py, nmt/report/page.py,
      nmt/report/ranking.py, nmt/report/records.py, nmt/report/rendering.py, nmt/report/results.py,
      nmt/report/style.py, nmt/report/survival.py, nmt/report/tables.py, nmt/report/wording.py, nmt/scoring,
      nmt/report/templates, data/raw, data/clean, data/cleaning.json, data/batches, data/sets, data/synthetic,
      translations, logs, data/checksums/glossary.txt,
    ]
    params:
      - params.yaml:
    metrics:
      - reports/metrics.json: {cache: false}
    outs:
      - reports/README.md: {cache: false}
      - reports/index.html: {cache: false}
      - reports/data.md: {cache: false}
      - reports/scores.csv: {cache: false}
      - reports/scores.tex: {cache: false}
      - reports/run.json: {cache: false}
      - reports/figures: {cache: false}
