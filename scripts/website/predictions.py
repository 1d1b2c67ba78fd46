"""Folding away the answer to each Predict.

The answer is the code after the question, and the prose that explains its output. Some questions
are about their code and others are answered by it, so the code has a second fold, where it has no
outputs, claims or comments.
"""

import ast
import io
import re
import tokenize
from dataclasses import dataclass

from markupsafe import Markup

from mcp_lab.notebook.language import N_, translate
from scripts.website.parts import Cell, Part, code_cell, markdown_cell

MARK = "**Predict"
TAG = "answer"
"""On a Markdown cell that reveals the answer above it to the end, and so is folded whole."""
SHOW_ANSWER = N_("Show the answer")
SHOW_CODE = N_("Show only the code")
PROJECT = N_("Full screen")

_LIST_OR_TABLE = re.compile(r"[-|]|\d+\. ")


@dataclass(frozen=True)
class Prediction:
    """Where it lies among a lesson's parts."""

    question: slice
    code: slice
    answer: slice


def find(parts: list[Part]) -> list[Prediction]:
    """Only the English has a fixed word to look for."""
    found = []
    for first, part in enumerate(parts):
        if part.is_code or MARK not in part.english:
            continue
        code = _end_of_prose(parts, first)
        prose = _end_of_code(parts, code)
        if prose == code:
            raise ValueError(f"A Predict needs a code cell before its answer: {part.english}")
        end = _end_of_answer(parts, prose)
        found.append(Prediction(slice(first, code), slice(code, prose), slice(code, end)))
    return found


def _end_of_code(parts: list[Part], index: int) -> int:
    while index < len(parts) and parts[index].is_code:
        index += 1
    return index


def _end_of_prose(parts: list[Part], index: int) -> int:
    """The next code, heading or Predict after the part at `index`."""
    index += 1
    while index < len(parts) and not _starts_something(parts[index]):
        index += 1
    return index


def _starts_something(part: Part) -> bool:
    return part.is_code or part.english.startswith("#") or MARK in part.english


def _end_of_answer(parts: list[Part], start: int) -> int:
    """The answer is the prose from `start`, but for a last paragraph that leads into more code."""
    if start == len(parts) or _starts_something(parts[start]):
        return start
    end = _end_of_prose(parts, start)
    if end < len(parts) and parts[end].is_code:
        last = end - 1
        if last > start and not _LIST_OR_TABLE.match(parts[last].english):
            end = last
        else:
            # The answer itself introduces that code, which is usually the cure.
            end = _end_of_code(parts, end)
    if end < len(parts) and TAG in parts[end].cell["metadata"].get("tags", []):
        return _end_of_answer(parts, end)
    return end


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


def fold(parts: list[Part], language: str) -> list[Cell]:
    """A lesson's cells, with cells of HTML that open and close each prediction's folds."""

    def html(template: str, *words: str) -> Cell:
        translated = [translate(each, "site", language) for each in words]
        return markdown_cell(Markup(template).format(*translated))

    cells = [part.cell for part in parts]
    for each in reversed(find(parts)):
        cells[each.question.start : each.answer.stop] = [
            html('<div class="prediction"><button class="project">{}</button>', PROJECT),
            html('<div class="predict">'),
            *cells[each.question],
            html('</div><details class="answer"><summary>{}</summary>', SHOW_ANSWER),
            *cells[each.answer],
            html("</details>"),
            html(
                '<details class="unanswered" data-pagefind-ignore><summary>{}</summary>', SHOW_CODE
            ),
            *[code_cell(without_spoilers(part.english)) for part in parts[each.code]],
            html("</details></div>"),
        ]
    return cells
