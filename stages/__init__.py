"""The stages of dvc.yaml, one Typer command in each file. Run one as `python -m stages.<name>` or `nmt <name>`.

A stage reads its settings, calls the package `nmt`, and writes its outputs. In the order of the pipeline, the main ones
are check, download, clean, tokenize, batch, train, ensemble, decode and report.
command.py gives them all the option `-S KEY=VALUE`.
"""

import gc

# Collecting garbage less often makes a stage's imports a fifth faster. `tune_process` does the same, but after them.
gc.set_threshold(100_000)
