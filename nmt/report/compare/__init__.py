"""Implements `nmt compare`, which sets the reports of git revisions and DVC experiments side by side.

`revisions.py` reads what a revision recorded, and `scored.py` scores its translations again on the sentences that all
revisions share. `comparison.py` tests one revision against another. `sweeps.py` lists a system's scores by setting.
"""
