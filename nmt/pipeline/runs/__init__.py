"""Training one entry of params.yaml: its plan, its data, a run for each seed, and the files that they leave."""
