"""Fills JSON and ARB catalogues, as i18next, FormatJS, Laravel, Flutter and others use them.

A JSON catalogue holds one language, and has no way to mark a translation for review. So there are three files: the
input has the source's texts, the output has the translations under the same keys, and a hidden file beside the output
says what each translation was made from (origins.py).

catalogue.py parses the input (syntax.py), finds its texts (fields.py), gives it the target's plural forms
(plurals.py), and merges it with the output (merging.py, arrays.py).
"""
