"""Computes the metrics that a user adds under `metrics`: BERTScore, or any program that scores each sentence.

They are slow, so they have a stage of their own, and `measuring.py` never scores the same line twice.
"""
