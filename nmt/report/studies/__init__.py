"""Implements `nmt studies`, which tests textbook claims on the small models that studies/dvc.yaml trains.

A study is a function that takes the `Lab` and returns an `Outcome`. To add one, write it beside those on its subject,
list it in `registry.py`, and put the models that it needs in studies/params.yaml.
"""
