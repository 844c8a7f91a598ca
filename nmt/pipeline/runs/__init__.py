"""Makes the model of one entry of params.yaml: its plan, its data, a run for each seed, and the files that they leave.

Start with plan.py. kinds/ holds what differs between our own models, Hub models and endpoints.
"""
