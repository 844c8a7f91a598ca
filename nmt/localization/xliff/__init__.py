"""XLIFF catalogues."""
