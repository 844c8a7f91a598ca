"""Fills XLIFF files, of version 1.2 or 2.0.

An XLIFF document holds `<file>` elements, and those hold *units*. A *segment* is an element with a `<source>` and a
`<target>`: in version 1.2 the `<trans-unit>` itself, and in 2.0 each `<segment>` of a `<unit>`. Version 1.2 may also
cut a source into sentences, which are `<mrk>` elements in a `<seg-source>`.

catalogue.py makes an entry of each segment, units.py reads what a unit says of itself, and editing.py changes the text.
"""
