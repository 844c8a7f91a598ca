"""Decides which pairs are kept, for training and for scoring.

`stages/clean.py` has the steps in order:

1. A fault in a whole file stops the run: `wrong_language_files.py` and `slipped_lines.py`.
2. The filters for noise take their limits from a sample of each set: `filters.py`.
3. The test, val and training splits are cleaned, in that order, so that no held-out sentence is trained on: `leaks.py`.
   Each pair meets the fixed rules of `rules.py` first, and then the filters.
4. Every dropped pair is counted (`tally.py`) and listed with its reason (`dropped.py`).
"""
