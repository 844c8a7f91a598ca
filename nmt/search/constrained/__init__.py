"""Constrained search makes sure that an output holds given placeholders, markup, numbers or terms.

Read the files in this order:

1. `constraints.py` checks a text against the constraints, character by character.
2. `automaton.py` turns that check into an automaton that reads tokens.
3. `guidance.py` uses the automaton at each step of a search, to forbid tokens and to favour those that make progress.

`MaskedDecoder` in `nmt/search/masks.py` follows each beam through the automaton, so every search method keeps them.
"""
