"""Finds what goes wrong in each system's translations, for the report's section of that name.

`words.py` cuts lines into words and phrases. `word_errors.py` finds the words that a system drops and adds, and groups
them by how often `frequencies.py` finds them in its training text. `phrases.py` finds where two systems differ. These
follow compare-mt (Neubig et al. 2019). `section.py` gathers it all for the templates `analysis.*`.

Words and phrases are the corpus's text, so only the page shows them. Git keeps the README, which gets only numbers.
"""
