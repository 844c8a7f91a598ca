"""Search whose output must hold placeholders, markup, numbers or terms."""
