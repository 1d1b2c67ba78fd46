"""What we handed out: a fingerprint of each cell of a lesson, which its working copy carries.

The fingerprints travel in the notebook's metadata, so they describe the file even after it has been
moved, handed in, or saved over an update by a tab that was still open.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mcp_lab.course import fingerprints
from mcp_lab.lessons import find_lesson

Cell = dict[str, Any]
Notebook = dict[str, Any]
METADATA = "mcp_lab"

_CHECK = re.compile(r"""(?m)^[^#\n]*\bcheck\(\s*["'](\d\d\.\d+)["'](?:\s*,\s*(\w+))?""")


@dataclass(frozen=True)
class Given:
    """One cell as we gave it. Only `digest` depends on the language."""

    id: str
    kind: str
    key: str
    """The digest of its English source."""
    digest: str
    pieces: frozenset[str]
    """Digests of its lines or sentences, which tell a changed cell from an unrelated one."""
    tags: tuple[str, ...] = ()
    exercise: str = ""
    """For a starter: the exercise's id, the name to define, and the digest of the task."""
    answer: str = ""
    task: str = ""
    check: str = ""
    """The digest of its check. Releases 0.1.0 and 0.2.0 stored none."""

    def is_untouched(self, cell: Cell) -> bool:
        return bool(cell["cell_type"] == self.kind and digest(source(cell)) == self.digest)

    def is_answered_in(self, cell: Cell) -> bool:
        """Whether a cell is this starter, calls its check, or defines what it asks for."""
        if not self.exercise or cell["cell_type"] != "code":
            return False
        if cell.get("id") == self.id:
            return True
        defined = rf"(?m)^(async\s+def|def|class)\s+{self.answer}\b|^{self.answer}\s*=[^=]"
        return self.exercise in checked(cell) or bool(re.search(defined, source(cell)))


Edition = tuple[Given, ...]


def source(cell: Cell) -> str:
    return "".join(cell["source"])


def digest(text: str) -> str:
    """The same for a text however an editor ends its lines, and wherever its docs are."""
    plain = text.replace("\r\n", "\n").replace("](../docs/", "](docs/").strip()
    return hashlib.sha256(plain.encode(errors="surrogatepass")).hexdigest()[:12]


def pieces(cell: Cell) -> frozenset[str]:
    ends = r"\n" if cell["cell_type"] == "code" else r"[.:?!]\s|\n\s*\n"
    parts = (" ".join(part.split()) for part in re.split(ends, source(cell) + "\n"))
    return frozenset(digest(part)[:4] for part in parts if part)


def checked(cell: Cell) -> dict[str, str]:
    """The exercises that a cell checks, each with the name that it passes."""
    return dict(_CHECK.findall(source(cell))) if cell["cell_type"] == "code" else {}


def describe(
    english: Sequence[Cell], shown: Sequence[Cell], original: Path | None = None
) -> Edition:
    """The edition that a lesson's cells make, when they are handed out as `shown`.

    `original` is the lesson's file, by which its checks are found.
    """
    checks = fingerprints.of_lesson(original) if original else {}
    edition, prose = [], ""
    for cell, copy in zip(english, shown, strict=True):
        exercise, answer = next(iter(checked(cell).items()), ("", ""))
        if cell["cell_type"] == "markdown":
            prose = source(cell)
        # The first task shares its cell with the end of the lesson. Rewrapping rewords nothing.
        task = " ".join(re.split(r"(?m)^#+ Exercise .*$", prose)[-1].split())
        edition.append(
            Given(
                id=cell.get("id", ""),
                kind=cell["cell_type"],
                key=digest(source(cell)),
                digest=digest(source(copy)),
                pieces=pieces(cell),
                tags=tuple(cell["metadata"].get("tags", ())),
                exercise=exercise,
                answer=answer,
                task=digest(task) if exercise else "",
                check=checks.get(exercise, ""),
            )
        )
    return tuple(edition)


def to_lines(edition: Edition) -> list[str]:
    """One line a cell, since Jupyter would give each field of an object a line of its own."""
    return [
        "|".join([g.id, g.kind, g.key, g.digest, " ".join(sorted(g.pieces))])
        + "|".join(["", g.exercise, g.answer, f"{g.task} {g.check}".strip(), *g.tags])
        for g in edition
    ]


def from_lines(lines: Iterable[str]) -> Edition:
    edition = []
    for line in lines:
        name, kind, key, shown, parts, exercise, answer, task, *tags = line.split("|")
        if not re.fullmatch(r"\w*", answer):
            raise ValueError(f"{answer!r} is not a name")
        task, _, check = task.partition(" ")
        fields = (frozenset(parts.split()), tuple(tags), exercise, answer, task, check)
        edition.append(Given(name, kind, key, shown, *fields))
    return tuple(edition)


@cache
def first_release() -> dict[str, Any]:
    """The lessons and docs of 0.1.0, whose working copies carry no fingerprints."""
    record: dict[str, Any] = json.loads(Path(__file__).with_name("release-0.1.0.json").read_bytes())
    return record


@cache
def second_release() -> dict[str, Any]:
    """The `checks` of 0.2.0, whose fingerprints leave them out.

    `changed_unmarked` are those that differ from 0.1.0's under the same task and starter.
    """
    record: dict[str, Any] = json.loads(Path(__file__).with_name("release-0.2.0.json").read_bytes())
    return record


def format_of(notebook: Notebook) -> int:
    """The format of our metadata in a notebook, which is 0 if there is none."""
    try:
        return int(notebook["metadata"][METADATA]["format"])
    except (LookupError, TypeError, ValueError):
        return 0


def stamp(notebook: Notebook) -> dict[str, Any]:
    """Our part of a notebook's metadata, or nothing if it has been removed or mangled."""
    try:
        found = notebook["metadata"][METADATA]
        older = {name: list(map(str, each)) for name, each in found.get("older", {}).items()}
        return {"cells": from_lines(found["cells"]), "older": older}
    except (LookupError, TypeError, AttributeError, ValueError):
        return {}


def edition_of(notebook: Notebook, candidates: Iterable[Edition]) -> Edition:
    """The edition that a notebook says it is, or else the first of those most like it."""
    if stated := stamp(notebook):
        edition: Edition = stated["cells"]
        return edition
    digests = {digest(source(cell)) for cell in notebook["cells"]}
    ids = {str(cell.get("id")) for cell in notebook["cells"]}

    def likeness(edition: Edition) -> int:
        return sum((given.digest in digests) + (given.id in ids) for given in edition)

    return max([(), *candidates], key=likeness)


def answers(notebook: Notebook, starter: Given, edition: Edition) -> list[str]:
    """The digests of the cells in which the learner has worked on an exercise.

    Where the answer is a file, the cell of ours that makes it counts once it has been run.
    """
    return [
        digest(source(cell))
        for cell in notebook["cells"]
        if starter.is_answered_in(cell)
        and not starter.is_untouched(cell)
        and (cell.get("execution_count") or not any(each.is_untouched(cell) for each in edition))
    ]


def outdated_answers(notebook: Notebook, old: Edition, new: Edition) -> dict[str, list[str]]:
    """The answers, by exercise, that are older than its task, its starter or its check."""
    before = {given.exercise: given for given in old}
    marked = stamp(notebook).get("older", {})
    found = {}
    for given in new:
        if given.exercise and (was := before.get(given.exercise)):
            written = answers(notebook, was, old)
            reworded = (was.task, was.key) != (given.task, given.key)
            changed = reworded or _had_another_check(notebook, was, given)
            # An answer that was edited after an update was written with the new task in sight.
            older = set(written) if changed else set(written) & set(marked.get(given.exercise, ()))
            if older:
                found[given.exercise] = sorted(older)
    return found


def _had_another_check(notebook: Notebook, was: Given, given: Given) -> bool:
    """Whether an answer was, or may have been, written for a check that is not today's."""
    if not given.check:
        return False
    if was.check:
        return was.check != given.check
    release = second_release()
    if not stamp(notebook) or release["checks"].get(given.exercise) != given.check:
        return True
    # A lesson of 0.1.0 that 0.2.0 updated looks just like one that began in 0.2.0.
    unsure = given.exercise in release["changed_unmarked"]
    return unsure and not _was_seen_to_fail(notebook, was)


def _was_seen_to_fail(notebook: Notebook, starter: Given) -> bool:
    """Whether the saved outputs show that the learner's own check failed their answer."""
    outputs = [cell.get("outputs") for cell in notebook["cells"] if starter.is_answered_in(cell)]
    verdicts = re.findall(rf"Exercise {re.escape(starter.exercise)}: (passed|failed)", str(outputs))
    return set(verdicts) == {"failed"}


def older_wordings(notebook: Notebook, lesson: str) -> set[str]:
    """The exercises of a lesson that this notebook answers as they were once worded or checked.

    `notebook` is the parsed JSON of a learner's file, updated or not, in any language.
    """
    original = find_lesson(lesson)
    cells = json.loads(original.read_bytes())["cells"]
    today = describe(cells, cells, original)
    released = map(from_lines, first_release()["lessons"].get(original.name, []))
    return set(outdated_answers(notebook, edition_of(notebook, [*released, today]), today))
