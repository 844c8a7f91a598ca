"""Lets a search copy from a translation memory's near matches, with any model and no training.

search.py runs it. decoder.py raises the probabilities of the matches' tokens, by the clues that match_tokens.py
works out beforehand. checks.py refuses an output that hides how its source differs from a match's.
"""
