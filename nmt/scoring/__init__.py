"""Metrics, and whether a difference in one is more than luck."""
