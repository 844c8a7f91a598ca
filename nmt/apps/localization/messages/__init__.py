"""Translating one message validly, whatever file it is in."""
