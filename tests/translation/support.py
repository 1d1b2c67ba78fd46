"""For tests that look for particular Chinese words, which an edit to the English may outdate."""

from functools import cache

import pytest

from scripts.translation import catalogs, sources

_english = cache(sources.english)


def needs_chinese(*names):
    """Skip the test while one of these catalogs is behind the English. By default, any catalog."""
    for name in names or _english():
        if catalogs.untranslated("zh", name, _english()[name]):
            pytest.skip(f"zh/{name}.po is behind the English: see docs/translating.md")
