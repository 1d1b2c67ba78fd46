"""The notes that an update leaves in a lesson.

Each ends in a comment that says what it is about and vouches for its text. A later update can thus
renew a note that is still there, and treat one that was edited as the learner's own cell.
"""

import re
from typing import Literal

from mcp_lab.course.editions import Cell, digest, source
from mcp_lab.notebook.language import N_, translate

Kind = Literal["both", "starter", "task", "gone"]

TEXTS: dict[Kind, str] = {
    "both": N_(
        "**Course update.** You edited the cell above, and the course has a new version of it, "
        "below. The rest of the lesson builds on the new one. Delete this note when you have "
        "compared them."
    ),
    "starter": N_(
        "**Course update.** The starter for exercise {exercise} has changed. Your answer is as you "
        "left it. This is the new starter:"
    ),
    "task": N_(
        "**Course update.** The task of exercise {exercise} has changed since you wrote your "
        "answer. Read it again, then run the check."
    ),
    "gone": N_("**Course update.** You edited the cell above, which the lesson no longer has."),
}
_COMMENT = re.compile(r"\s*<!-- mcp-lab (\w+) (\w+) (\w+) -->\s*\Z")


def note(kind: Kind, key: str, language: str, exercise: str = "", code: str = "") -> Cell:
    """A note about our cell with this key. `code` is shown in it, and so never runs."""
    text = "> " + translate(TEXTS[kind], "ui", language).format(exercise=exercise)
    if code:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        text += f"\n\n{fence}python\n{code}\n{fence}"
    text += f"\n\n<!-- mcp-lab {kind} {key} {digest(text)} -->"
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}


def subject(cell: Cell) -> tuple[str, str] | None:
    """The kind and the key of a note that nobody has edited."""
    text = source(cell)
    comment = _COMMENT.search(text[-200:])
    if comment and digest(text[: -len(comment[0])]) == comment[3]:
        return comment[1], comment[2]
    return None
