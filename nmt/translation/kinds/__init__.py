"""The kinds of model that nmt can translate with.

Read interface.py (what a kind must provide), own.py (our own kind) and table.py (all kinds), in that order.
The other kinds are in nmt/backends.
"""
