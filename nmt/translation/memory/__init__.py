"""A translation memory: the known pairs closest to a text, and what they say of its translation. No torch here."""
