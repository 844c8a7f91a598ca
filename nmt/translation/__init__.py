"""Turns text into text with a trained model.

Read search_engine.py first: it turns text into token ids, searches, and turns the outputs back into text. core.py
hands lines to such an *engine* (engine.py). translator.py puts two optional layers around the core, which are
protection/ (placeholders, markup, numbers and glossaries) and memory/ (known translations).
"""
