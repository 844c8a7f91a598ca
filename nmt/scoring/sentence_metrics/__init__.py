"""Metrics that give a number for each sentence, and are slow enough to have a stage of their own."""
