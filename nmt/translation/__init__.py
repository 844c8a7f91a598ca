"""Turns text into text with a trained model.

Read core.py first: it is a whole translator. translator.py puts two optional layers around it, which are
protection/ (placeholders, markup, numbers and glossaries) and memory/ (known translations).
"""
