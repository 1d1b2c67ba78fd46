"""For tests that look for particular Chinese words, which an edit to the English may outdate."""

import re
from functools import cache

import pytest

from mcp_lab.practice.exercises.sentences import SHARED_CATALOG, Sentence
from scripts.translation import catalogs, sources

_english = cache(sources.english)


def needs_chinese(*names):
    """Skip the test while one of these catalogs is behind the English. By default, any catalog."""
    for name in names or _english():
        if catalogs.untranslated("zh", name, _english()[name]):
            pytest.skip(f"zh/{name}.po is behind the English: see docs/translating.md")


def not_in_any_catalog(text, lesson):
    """The wordings in a verdict's sentence that no translator would ever be asked for."""
    if not isinstance(text, Sentence):
        return []
    found = [each for part in text.parts.values() for each in not_in_any_catalog(part, lesson)]
    has_words = re.search(r"[A-Za-z]", re.sub(r"\{text_\d+\}", "", text.template))
    if has_words and text.template not in _english()[lesson] | _english()[SHARED_CATALOG]:
        found.append(text.template)
    return found
