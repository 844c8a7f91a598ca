"""The kinds of model that nmt can translate with: their table, their interface, and our own kind."""
