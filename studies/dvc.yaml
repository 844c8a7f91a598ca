# Started by `nmt studies` in the folder above. It trains with the main pipeline's own stages.
stages:
  data:
    cmd: python -m stages.study_data
    deps: [../stages/study_data.py, ../nmt/base, ../data/clean, ../data/tokens, ../data/batches]
    outs: [data/clean, data/tokens, data/batches]

  plan:
    cmd: python -m stages.plan models
    deps: [../stages, ../nmt, ../architectures, data/clean, data/tokens, data/batches]
    params: [seed, batch, train, models]
    outs: [data/plans/models]
  train: &train
    matrix: {model: "${models}"}
    vars: [tier: models]
    cmd: python -m stages.train ${key}
    deps: [../stages/train.py, ../nmt/base, ../nmt/data/preparation, ../nmt/models, ../nmt/training, ../nmt/pipeline/runs,
           ../nmt/backends/hub, ../nmt/backends/endpoint/settings.py, ../nmt/backends/endpoint/consent.py,
           ../nmt/translation/protection/markup, "data/plans/${tier}/${key}.json"]
    outs: ["${tier}/${key}", "${tier}/${key}.plan.json", "snapshots/${key}", "logs/systems/${key}.json", "logs/train/${key}"]
  plan-student:
    matrix: {model: "${students}"}
    cmd: python -m stages.plan students.${key}
    deps: [../stages, ../nmt, ../architectures, data/clean, data/tokens, data/batches, models]
    params: [seed, batch, train, models, "students.${key}"]
    outs: ["data/plans/students/${key}.json"]
  train-student: {<<: *train, matrix: {model: "${students}"}, vars: [tier: students]}

  study:
    cmd: python -m stages.study
    deps: [../stages, ../nmt, data/clean, data/tokens, models, students, snapshots, logs/train]
    params: [models]
    outs: [../reports/studies: {cache: false}]
