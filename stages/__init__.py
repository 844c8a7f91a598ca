"""One Typer command for each stage of dvc.yaml. Run one as `python -m stages.<name>`."""

import gc

gc.set_threshold(100_000)  # as `tune_process` does, but before the stage's imports, which then take a fifth less
