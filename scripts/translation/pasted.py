"""Telling a translation from English that was pasted in its place."""

import re
from functools import cache
from pathlib import Path

from babel.core import get_global
from markdown_it import MarkdownIt

from mcp_lab.notebook import language as languages

PRODUCT_NAMES = re.compile(r"MCP Lab|Review Puppy|Python|Jupyter|Binder|Codespaces|Docker")
MOST_KEPT = 0.6
"""A text that keeps this share of the English's ordinary words is still English."""
LONGEST_RUN = 12
"""So is one that keeps this many in a row, such as a paragraph of a longer cell."""

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_NOT_PROSE = re.compile(
    r"""(?x)
    \{[^{}]*\} | %\(\w+\)[sd]    # a placeholder
    | </?\w[^>]*>                # an HTML tag
    | https?://\S+               # an address
    """
)
_WORD = re.compile(r"[A-Za-z0-9_]+(?:[./][A-Za-z0-9_]+)*")
_ORDINARY_WORD = re.compile(r"[A-Za-z][a-z]+")  # not JSON, OpenTelemetry, is_error or tools/call
_LIST_OF_TERMS = re.compile(r"(?ms)^these stay in [^:]*:(.*?)\.\s")
_TWO_COLUMNS = re.compile(r"(?m)^\|([^|\n]*)\|([^|\n]*)\|")


def is_still_english(english: str, translation: str, language: str) -> bool:
    """Whether words that need translating were kept. Code and names may stay as they are."""
    terms = _terms_kept(languages.LOCALES / language / "glossary.md")
    wanted = [word.lower() for word in _words(english) if _ORDINARY_WORD.fullmatch(word)]
    if set(wanted) <= terms:
        return False
    found = [word.lower() for word in _words(translation)]
    if found and translation.isascii() and _has_its_own_script(language):
        return True

    to_translate = [word for word in wanted if word not in terms]
    kept = [word for word in to_translate if word in found]
    if len(kept) >= MOST_KEPT * len(to_translate):
        return True
    # Names do not count toward a run, since a list of them is the same in every language.
    return bool(_runs(wanted) & _runs([word for word in found if word in wanted]))


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    starts = range(len(words) - LONGEST_RUN + 1)
    return {tuple(words[start : start + LONGEST_RUN]) for start in starts}


def _words(text: str) -> list[str]:
    """The words in Latin letters, outside code, link targets and product names."""
    pieces = []
    for block in _MARKDOWN.parse(text):
        for token in [block, *(block.children or [])]:
            if token.type in ("text", "html_block"):
                pieces.append(token.content)
    prose = _NOT_PROSE.sub(" ", " ".join(pieces))
    return _WORD.findall(PRODUCT_NAMES.sub(" ", prose))


def _has_its_own_script(language: str) -> bool:
    return "Latn" not in get_global("likely_subtags").get(language, "Latn")


@cache
def _terms_kept(glossary: Path) -> set[str]:
    """The words that a glossary keeps: in its list of them, or in both columns of a table."""
    if not glossary.exists():
        return set()
    text = PRODUCT_NAMES.sub(" ", glossary.read_text(encoding="utf-8-sig")).lower()
    terms: set[str] = set()
    for listed in _LIST_OF_TERMS.findall(text):
        for term in listed.split(","):
            words = _WORD.findall(term)
            if len(words) <= 2:  # more than that is a remark, and no term
                terms.update(words)
    for english, translated in _TWO_COLUMNS.findall(text):
        terms |= set(_WORD.findall(english)) & set(_WORD.findall(translated))
    return terms
