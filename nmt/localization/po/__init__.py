"""PO and POT catalogues."""
