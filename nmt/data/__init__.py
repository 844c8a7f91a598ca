"""Turns a parallel corpus into minibatches.

Read the folders in the order of their steps: corpus/ reads the text, cleaning/ drops bad pairs, and preparation/
learns the vocabulary and makes the minibatches.
"""
