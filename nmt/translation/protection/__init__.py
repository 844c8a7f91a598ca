"""Keeping placeholders, markup, numbers and a glossary's terms intact through translation."""
