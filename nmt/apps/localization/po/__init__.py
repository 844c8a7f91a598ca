"""Fills gettext's PO and POT files. catalogue.py reads their entries, and editing.py changes their text."""
