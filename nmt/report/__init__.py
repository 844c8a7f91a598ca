"""Turns the translations of an experiment into tables, figures and pages.

`loading.py` reads the experiment's files into the classes of `inputs.py`. `ranking.py` scores and ranks the systems on
one set, and `results.py` gathers all sets. `build.py` then writes each file:

- `answer.py` words who is best, `descriptions.py` what each system is, and `notices.py` the warnings;
- `tables.py` and `wording.py` gather what the README and the page share;
- `page.py` makes the page, with `charts.py`, `sentence_browser.py` and `links.py`;
- `latex.py` and `figures.py` make the tables and figures for a paper.

`analysis/` finds what goes wrong, `compare/` is `nmt compare`, and `studies/` is `nmt studies`.
"""
