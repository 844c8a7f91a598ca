"""What the entries of params.yaml mean, and how the stages of dvc.yaml carry them out.

Most modules read one section of params.yaml: corpora.py, models.py, synthetic.py, decoding.py, memories.py, metrics.py
and baselines.py. checks.py checks the whole file before any work starts.

What they work out for a costly stage is written to a plan: a file with the stage's settings in full, and a checksum of
everything that it reads. The stage depends on its plan, and not on this code, so an edit here reruns only the stages
whose plans it changes.
"""
