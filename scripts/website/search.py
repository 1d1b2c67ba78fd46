"""Search for languages that put no spaces between words.

Sphinx's own splits the pages with a dictionary and the reader's query not at all, so it misses any
term of two words. This indexes each character and each pair, and splits a query into pairs.
"""

import re

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
"""Kana and Chinese characters."""


class ByPairs(SearchEnglish):
    js_splitter_code = rf"""
var splitQuery = query => query
  .split(/([{UNSPACED}]+)|[^\p{{Letter}}\p{{Number}}_]+/u)
  .filter(word => word)
  .flatMap(word => /^[{UNSPACED}]{{2}}/.test(word)
    ? [...word.slice(1)].map((second, place) => word[place] + second)
    : [word]);
"""

    def split(self, input: str) -> list[str]:
        words = super().split(re.sub(f"[{UNSPACED}]", " ", input))
        pairs = re.findall(f"(?=([{UNSPACED}]{{2}}))", input)
        return [*words, *re.findall(f"[{UNSPACED}]", input), *pairs]


LANGUAGES = [type(name, (ByPairs,), {"lang": name}) for name in ("zh", "ja")]


def setup(app: Sphinx) -> None:
    for language in LANGUAGES:
        app.add_search_language(language)
