"""Fills the untranslated entries of catalogues, the files that hold a program's interface texts: `nmt localize`.

Start with filling.py, which does these steps:

1. A reader in po/, xliff/ or json/ turns a file into entries. catalogue.py says what all formats have in common.
2. An entry whose text a person has translated elsewhere gets that translation (known_translations.py).
3. The model translates the other texts, and only valid translations are kept (messages/).
4. The reader puts the translations into the file's own text and marks them for review, and storage.py saves it.

A file is edited in place and never written anew from a parse, so its comments and layout stay as they are.
"""
