"""What a built page has to be searched: its sections, each a list of passages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag

SKIPPED = ", ".join(
    [
        "[data-pagefind-ignore], aside, nav, button, .notice, .in-notebook, .lessons, .headerlink",
        ".answer > summary",  # A Predict's button
        ".route, .lanes",  # The names of a diagram's parties
        ".ask > .muted",  # A question's kind and difficulty
        "style, script",
    ]
)
"""What is not the course's own text."""
HEADINGS = "h1", "h2", "h3", "h4"
BLOCKS = *HEADINGS, "p", "li", "dt", "dd", "pre", "summary", "label", "figcaption", "div", "article"

_IMPORT = re.compile(
    r"(?m)^[-+ ]*(import \w.*|from [\w.]+ import (\([^)]*\)|.*)|%load_ext .*)$",
)

Kind = Literal["heading", "prose", "code", "wire"]


@dataclass(frozen=True)
class Passage:
    """Text that is in one piece on the page, such as a paragraph, a row or a few lines of code."""

    kind: Kind
    text: str


@dataclass
class Section:
    page: str
    title: str
    """The page's."""
    anchor: str
    passages: list[Passage] = field(default_factory=list)
    """The first is its heading."""


def read_sections(page: str, html: str) -> list[Section]:
    [article] = BeautifulSoup(html, "html.parser").select("article[role=main]")
    for element in article.select(SKIPPED):
        element.extract()
    sections: list[Section] = []
    for block, text in _blocks(article):
        passages = _passages(block, text)
        if block.name in HEADINGS and passages:
            title = sections[0].title if sections else passages[0].text
            sections.append(Section(page, title, _anchor(block)))
        if sections:
            sections[-1].passages += passages
    return sections


def _blocks(article: Tag) -> Iterator[tuple[Tag, str]]:
    """Each unbroken stretch of text, with the element that holds it."""
    strings = [each for each in article.descendants if type(each) is NavigableString]
    # By identity, since two elements with the same content are equal.
    for _, group in groupby(strings, key=lambda string: id(_block_of(string))):
        stretch = list(group)
        yield _block_of(stretch[0]), "".join(stretch)


def _block_of(string: NavigableString) -> Tag:
    """A table's row counts as one block, whatever its cells hold."""
    blocks = []
    for parent in string.parents:
        if parent.name == "tr":
            return parent
        if parent.name in BLOCKS:
            blocks.append(parent)
    return blocks[0]


def _passages(block: Tag, text: str) -> list[Passage]:
    kind = _kind(block)
    pieces = re.split(r"\n\s*\n", _IMPORT.sub("\n", text)) if block.name == "pre" else [text]
    return [Passage(kind, " ".join(piece.split())) for piece in pieces if piece.strip()]


def _kind(block: Tag) -> Kind:
    if block.name in HEADINGS:
        return "heading"
    if block.name == "pre":
        return "wire" if block.find_parent(class_="wire") else "code"
    return "code" if block.name == "summary" else "prose"


def _anchor(heading: Tag) -> str:
    holder = heading.find_parent(id=True)
    return str(holder["id"]) if holder else ""
