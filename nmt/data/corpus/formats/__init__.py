"""The readers of each file format, which find the pairs in a file. `nmt localize` uses the same parsers.

- Line-aligned text: `aligned.py`, with `side_names.py` and `sgml.py`.
- Tables: `delimited.py` (TSV and CSV) and `workbooks.py` (Excel) split the rows, and `tables.py` finds the columns.
- JSON and JSON Lines: `json_objects.py`.
- gettext: `po_folders.py` pairs the catalogues, and `po.py`, `po_syntax.py` and `plurals.py` read each.
- TMX and XLIFF: `tmx.py` and `xliff.py`, with `xml_stream.py` and `inline_codes.py`.
"""
