"""A parser for each file format, and the pairs that it gives. Localization uses the same parsers."""
