"""Translators behind LibreTranslate's API."""
