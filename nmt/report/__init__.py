"""Turns the translations of an experiment into tables, figures and pages.

`loading.py` reads the experiment's files into the classes of `inputs.py`. `ranking.py` scores and ranks the systems on
one set, and `results.py` gathers all sets. `build.py` then writes each file, from `tables.py`, `wording.py`,
`figures.py` and the templates. `compare/` is `nmt compare`, and `studies/` is `nmt studies`.
"""
