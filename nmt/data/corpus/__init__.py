"""Reads a corpus, published or the user's own, and writes it as line-aligned text in three splits.

`registry.py` is the place to start. It asks the corpus's reader for its *parts*, which are the rows of each file
(`reader_interface.py`), draws val and test if they have no files (`drawn_splits.py`), and writes all (`writing.py`).

- Published corpora: `homeassistant.py`, `django.py`, `multi30k.py` and `opus.py`, downloaded by `fetch.py`. `toy.py`
  makes one up.
- The user's files: `own_files.py` lists them, `readers.py` gives each to its parser in `formats/`, and `split_names.py`
  tells its split from its name.
"""
