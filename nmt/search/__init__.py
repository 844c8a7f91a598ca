"""Search chooses a translation from a model's predictions. It sees a model only through the `Decoder` interface.

Read `greedy.py` first, then `length.py` and `beam.py`. `methods.py` lists all the methods.
"""
