"""Keeping the translation catalogs in step with the English. See docs/translating.md."""
