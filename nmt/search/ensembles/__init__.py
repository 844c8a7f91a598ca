"""Ensembles let several models translate as one.

`interpolation.py` mixes the members' predictions at each step, and `averaging.py` makes one model from the mean of
their weights. `tuning.py` learns the weights of an interpolation, and `building.py` writes an ensemble's folder.
"""
