"""Filling the untranslated entries of catalogues. A file is edited in place, never written anew from a parse."""
