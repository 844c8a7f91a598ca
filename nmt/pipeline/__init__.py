"""What the entries of params.yaml mean, and how the stages of dvc.yaml carry them out.

Most modules read one section of params.yaml: corpora.py, models.py, synthetic.py, decoding.py, memories.py, metrics.py
and baselines.py. checks.py checks the whole file before any work starts.

What they work out goes into the plan beside each output, so an edit here repeats only the work whose plan it changes.
current.py checks those plans before a report is made, and as_made.py reads the settings back from them.
"""
