"""JSON and ARB catalogues."""
