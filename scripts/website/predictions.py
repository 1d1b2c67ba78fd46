"""Folding away the answer to each Predict.

Anything after the question can give the answer away, even the next question. So the fold holds
the rest of the section. Some questions are about their code and others are answered by it, so the
code has a second fold, where it has no outputs, claims or comments.
"""

import ast
import io
import re
import tokenize
from functools import partial
from itertools import takewhile
from typing import Any

from docutils import nodes
from markupsafe import Markup

from mcp_lab.course.copies import blocks
from mcp_lab.notebook.language import N_, translate

MARK = "**Predict"
SHOW_ANSWER = N_("Show the answer, and read on")
SHOW_CODE = N_("Show only the code")
PROJECT = N_("Full screen")

Cell = dict[str, Any]


def mark(cells: list[Cell], english: list[Cell]) -> None:
    """Note on the cell after each Predict what `fold` needs. Only the English has a fixed word."""
    for index, cell in enumerate(english[:-1]):
        text = "".join(cell["source"])
        if cell["cell_type"] == "markdown" and MARK in text:
            code = list(takewhile(lambda each: each["cell_type"] == "code", cells[index + 1 :]))
            question = blocks(text[text.rindex(MARK) :])
            if not code or any(block.startswith("#") for block in question):
                raise ValueError(f"A Predict needs a code cell before its answer: {question[0]}")
            code[0]["metadata"]["predict"] = {
                "blocks": len(question),
                "code": [without_spoilers("".join(each["source"])) for each in code],
            }


def without_spoilers(code: str) -> str:
    lines = code.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    tree = ast.parse(re.sub(r"(?m)^[%!]", "#", code))  # IPython's magics are not Python
    claims = [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    for claim in sorted(claims, key=lambda claim: -claim.lineno):
        before = lines[claim.lineno - 1].encode()[: claim.col_offset].decode()
        lines[claim.lineno - 1 : claim.end_lineno] = [f"{before}assert ..."]
    return "\n".join(lines).strip("\n")


def fold(doctree: nodes.document, language: str) -> None:
    """From the last Predict to the first, so that a later one lands inside the earlier's fold."""
    say = partial(translate, catalog="site", language=language)
    for cell in reversed(list(doctree.findall(nodes.container))):
        if not (predict := cell.get("cell_metadata", {}).get("predict")):
            continue
        section = cell.parent
        start = section.index(cell)
        rest = list(takewhile(lambda node: not isinstance(node, nodes.section), section[start:]))
        first = start - predict["blocks"]
        section[first : start + len(rest)] = [
            _raw('<div class="prediction"><button class="project">{}</button>', say(PROJECT)),
            nodes.container("", *section[first:start], classes=["predict"]),
            _raw('<details class="answer"><summary>{}</summary>', say(SHOW_ANSWER)),
            *rest,
            _raw('</details><details class="unanswered"><summary>{}</summary>', say(SHOW_CODE)),
            *map(_code, predict["code"]),
            _raw("</details></div>"),
        ]


def _raw(html: str, *words: str) -> nodes.raw:
    return nodes.raw("", Markup(html).format(*words), format="html")


def _code(code: str) -> nodes.container:
    block = nodes.literal_block(code, code, language="ipython3")
    return nodes.container("", nodes.container("", block, classes=["cell_input"]), classes=["cell"])
