"""The notes that an update leaves in a lesson.

A note about a cell of ours ends in a comment that says which, and vouches for its text. A later
update can thus renew it, or treat it as the learner's own cell if it was edited. A note about a
cell of theirs has no such comment, and is theirs from the start.
"""

import re
from typing import Literal, NamedTuple

from mcp_lab.course.editions import Cell, digest, source
from mcp_lab.notebook.language import N_, gap, listed, translate, using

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
NAMES = {
    "missing": N_("Your cell above uses {names}, which the lesson no longer defines above it."),
    "redefined": N_("Your cell above uses {names}, which the lesson now defines in another way."),
    "taken": N_("Your cell above sets {names}, which the lesson now uses further down."),
}
_OPENING = N_("**Course update.** {text}")
_SET_ASIDE = N_(
    "It is now a Raw cell, so that Run All passes over it. To run it, make it a Code cell again."
)
_LEFT_RUNNING = N_("Change that, then run the cell again.")
_FOLDED = N_("You edited the lesson's text here, and it has since changed. Yours is kept below.")
_YOUR_VERSION = N_("Your version")
_DEFINITIONS = N_("Course update. Your next cell needs this, which used to be further up.")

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
        text += f"\n\n{_fenced(code, 'python')}"
    return _signed(text, kind, cell_digest)


def translation(english_digest: str, edited_digest: str, language: str, prose: str) -> Cell:
    """Our `prose` in the folder's language, for a cell that the learner edited in another."""
    text = f"> {translate(TEXTS['translation'], 'ui', language)}\n\n{prose}"
    return _signed(text, "translation", f"{english_digest}_{edited_digest}")


def about_names(kind: str, names: list[str], language: str) -> str:
    """A sentence for `set_aside` or `left_running`."""
    with using(language):
        return translate(NAMES[kind], "ui").format(names=listed(f"`{name}`" for name in names))


def set_aside(reasons: list[str], language: str) -> Cell:
    return text_cell(_opened([*reasons, translate(_SET_ASIDE, "ui", language)], language))


def left_running(reasons: list[str], language: str) -> Cell:
    return text_cell(_opened([*reasons, translate(_LEFT_RUNNING, "ui", language)], language))


def folded(cell: Cell, text: str, language: str) -> Cell:
    """A text cell of the learner's, closed up so that its headings and its task do not show."""
    opening = _opened([translate(_FOLDED, "ui", language)], language)
    summary = f"<summary>{translate(_YOUR_VERSION, 'ui', language)}</summary>"
    details = f"<details>{summary}\n\n{_fenced(text, 'text')}\n\n</details>"
    return cell | text_cell(f"{opening}\n\n{details}")


def definitions(statements: list[str], language: str) -> Cell:
    """A code cell with what the learner's next cell used to find above it."""
    text = "\n".join([f"# {translate(_DEFINITIONS, 'ui', language)}", *statements])
    return text_cell(text) | {"cell_type": "code", "outputs": [], "execution_count": None}


def _opened(sentences: list[str], language: str) -> str:
    with using(language):
        return "> " + translate(_OPENING, "ui").format(text=gap().join(sentences))


def _fenced(text: str, syntax: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{syntax}\n{text}\n{fence}"


def _signed(text: str, kind: Kind, cell_digest: str) -> Cell:
    return text_cell(f"{text}\n\n<!-- mcp-lab {kind} {cell_digest} {digest(text)} -->")


def text_cell(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}


def subject(cell: Cell) -> Subject | None:
    """What a note is about, or None if the cell is no note or somebody has edited it."""
    text = source(cell)
    comment = _COMMENT.search(text[-200:])
    if comment and digest(text[: -len(comment[0])]) == comment[3]:
        return Subject(comment[1], comment[2])
    return None
