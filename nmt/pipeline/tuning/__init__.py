"""`nmt tune` searches for a model's settings on the validation set.

tuning.py is the whole of it. Read search.py next, and then confirming.py. They use the rest:

- what may be tried: settings.py reads `tune` in params.yaml, and space.py has the space that is used without it;
- what is tried next, and what is given up: sampling.py, which alone imports Optuna, and pruning.py;
- how it is trained: preparing.py sees to the data, runner.py hands out jobs within the limits of budget.py,
  training.py is the work of one job, and runs.py has what passes between them;
- what comes out: result.py is the record in reports/tuning, and applying.py edits params.yaml.
"""
