"""Scores translations, and decides whether one system is really better than another.

Read `metrics.py` (what a metric is), `scores.py` (BLEU and chrF), `significance.py` (how large a gap luck can make)
and `verdicts.py` (the rules that turn scores into *better*, *ahead* or *within noise*), in that order.
`chrf_counts.py` only makes chrF quick.
"""
