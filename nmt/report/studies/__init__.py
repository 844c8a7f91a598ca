"""Textbook claims, each tested on the models that studies/dvc.yaml trains."""
