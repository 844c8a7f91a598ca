"""Translates the messages of a catalogue so that they stay valid, whatever format of file they come from.

A message is one text that a program shows, such as `{n, plural, one {# file} other {# files}}`. Start with
translating.py. It cuts each message into pieces of prose (pieces.py), has the model translate those (candidates.py),
puts a message together from the translations (pieces.py again), and checks the result (validity.py).
"""
