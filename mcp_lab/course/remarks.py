"""Telling what a learner typed into a text cell of ours from the text that we gave them.

Only that text's digest is known. So a part is taken for theirs only if the cell without it has
exactly that digest, and then nothing that they typed can be lost.
"""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from mcp_lab.course.editions import Cell, Fingerprint, digest, pieces, source

HEADING = re.compile(r"(?m)^#{1,4} .*")
MAX_LINES, MAX_CHARACTERS = 150, 10_000  # These bound the search.


class Remark(NamedTuple):
    typed: str
    ours: str
    is_above: bool
    """Whether it is about the text above a heading in the cell, and so goes above the cell."""


def remark_in(cell: Cell, given: Fingerprint) -> Remark | None:
    """What was added to a text cell, or None if our own words have been changed too."""
    text = source(cell).replace("\r\n", "\n")
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        return None
    for remark in _candidates(text, given):
        if digest(remark.ours) == given.digest:
            return remark._replace(typed=remark.typed.strip("\n"))
    return None


def _candidates(text: str, given: Fingerprint) -> Iterator[Remark]:
    # Some lines in one place.
    lines = text.splitlines(keepends=True)
    for start, end in combinations(range(len(lines) + 1), 2):
        above, below = "".join(lines[:start]), "".join(lines[end:])
        is_above = bool(above.strip() and HEADING.search(below))
        yield Remark("".join(lines[start:end]), above + below, is_above)

    # Some words at the very end.
    for start in range(len(text)):
        yield Remark(text[start:], text[:start], is_above=False)

    # Paragraphs in several places. Only English sentences have fingerprints.
    ours, typed = [], []
    for paragraph in text.split("\n\n"):
        if pieces({"cell_type": "markdown", "source": paragraph}) <= given.pieces:
            ours.append(paragraph)
        else:
            typed.append(paragraph)
    yield Remark("\n\n".join(typed), "\n\n".join(ours), is_above=False)
