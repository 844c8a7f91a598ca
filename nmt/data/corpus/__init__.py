"""From a published or a private corpus to clean, line-aligned text."""
