"""Implements `nmt studies`, which answers a lecture's questions with the small models that studies/dvc.yaml trains.

A study names the systems that it needs and tests claims about them. `evidence.py` has all those systems translate the
test set, side by side, and `findings.py` turns verdicts into words. To add a study, write it beside those on its
subject, list it in `page.py`, and put its models in studies/params.yaml.
"""
