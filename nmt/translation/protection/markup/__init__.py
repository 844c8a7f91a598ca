"""Finds the parts of a text that must come through translation unchanged, and checks that an output kept them.

Nothing here runs a model. The translator, training and the report share these definitions. Start with protection.py.

    span        What a program reads: a placeholder, a tag, a URL or code (spans.py, and icu.py for ICU messages).
    literal     What a reader must see as it stands: a path, an option, an identifier or a symbol (literals.py).
    decoration  What stands around the words: a bullet, a menu's accelerator or a final ellipsis (decorations.py).
    number      It may change its format, but not its value (numbers.py, quantities.py).
    term        A word or phrase of the user's glossary (terms.py, inflection.py).

The training pairs say which literals and numbers a translation must keep (counting.py, carry_over.py).

An argument called `prose` is a text whose spans are masked: each of their characters is replaced by NUL. Patterns then
cannot match inside a span, and offsets into the prose are also offsets into the text.
"""
