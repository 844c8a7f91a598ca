"""Runs side by side: what git revisions and DVC experiments recorded, for `nmt compare`."""
