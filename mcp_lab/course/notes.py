"""The notes that an update leaves in a lesson.

Each ends in a comment that says what it is about and vouches for its text. A later update can thus
renew a note that is still there, and treat one that was edited as the learner's own cell.
"""

import re
from typing import Literal, NamedTuple

from mcp_lab.course.editions import Cell, digest, source
from mcp_lab.notebook.language import N_, translate

Kind = Literal["both", "starter", "task", "gone", "translation"]
"""These words are stored in notebooks. "both" means that both sides changed a cell."""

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
    "translation": N_(
        "**Translation.** You edited the cell above, so it stays as you wrote it. This is the "
        "lesson's own text, in the language that you chose:"
    ),
}
# <!-- mcp-lab KIND DIGEST_OF_OUR_CELL DIGEST_OF_THE_NOTE -->
_COMMENT = re.compile(r"\s*<!-- mcp-lab (\w+) (\w+) (\w+) -->\s*\Z")


class Subject(NamedTuple):
    kind: str
    cell_digest: str
    """The digest of the English source of the cell that the note is about.

    For a translation, it is followed by `_` and the digest of the text that the learner edited.
    """


def note(kind: Kind, cell_digest: str, language: str, exercise: str = "", code: str = "") -> Cell:
    """A note about one of our cells. `code` is shown in it, and so never runs."""
    text = "> " + translate(TEXTS[kind], "ui", language).format(exercise=exercise)
    if code:
        fence = "```"
        while fence in code:
            fence += "`"
        text += f"\n\n{fence}python\n{code}\n{fence}"
    return _signed(text, kind, cell_digest)


def translation(english_digest: str, edited_digest: str, language: str, prose: str) -> Cell:
    """Our `prose` in the folder's language, for a cell that the learner edited in another."""
    text = f"> {translate(TEXTS['translation'], 'ui', language)}\n\n{prose}"
    return _signed(text, "translation", f"{english_digest}_{edited_digest}")


def _signed(text: str, kind: Kind, cell_digest: str) -> Cell:
    text += f"\n\n<!-- mcp-lab {kind} {cell_digest} {digest(text)} -->"
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}


def subject(cell: Cell) -> Subject | None:
    """What a note is about, or None if the cell is no note or somebody has edited it."""
    text = source(cell)
    comment = _COMMENT.search(text[-200:])
    if comment and digest(text[: -len(comment[0])]) == comment[3]:
        return Subject(comment[1], comment[2])
    return None
