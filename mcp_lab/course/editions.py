"""What we handed out: a fingerprint of each cell of a lesson, which its working copy carries.

The fingerprints travel in the notebook's metadata, so they describe the file even after it has been
moved, handed in, or saved over an update by a tab that was still open. An "edition" is the
fingerprints of one lesson, as one release gave it in one language.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mcp_lab.course import check_digests
from mcp_lab.practice.exercises.catalog import ID_PATTERN

Cell = dict[str, Any]
Notebook = dict[str, Any]
METADATA = "mcp_lab"

# check("05.1", name) outside a comment. The groups are the exercise and the name, if there is one.
_CHECK = re.compile(rf"""(?m)^[^#\n]*\bcheck\(\s*["']({ID_PATTERN})["'](?:\s*,\s*(\w+))?""")


@dataclass(frozen=True)
class Fingerprint:
    """One cell as we handed it out. Only `digest` depends on the language."""

    id: str
    cell_type: str
    english_digest: str
    digest: str
    """Of the source that the learner got."""
    pieces: frozenset[str]
    """Digests of its lines or sentences, which tell a changed cell from an unrelated one."""
    tags: tuple[str, ...] = ()
    exercise: str = ""
    """The id of the exercise that it is the starter of. Other cells have none of what follows."""
    answer_name: str = ""
    """The name that the learner has to define."""
    task_digest: str = ""
    check_digest: str = ""
    """Releases 0.1.0 and 0.2.0 stored none."""

    def is_untouched(self, cell: Cell) -> bool:
        return bool(cell["cell_type"] == self.cell_type and digest(source(cell)) == self.digest)

    def is_answered_in(self, cell: Cell) -> bool:
        """Whether a cell is this starter, calls its check, or defines what it asks for."""
        if not self.exercise or cell["cell_type"] != "code":
            return False
        if cell.get("id") == self.id or self.exercise in checked(cell):
            return True
        return defines(source(cell), self.answer_name)


Edition = tuple[Fingerprint, ...]


@dataclass(frozen=True)
class Stamp:
    """Our part of a notebook's metadata."""

    edition: Edition
    older: dict[str, list[str]]
    """By exercise, the digests of answers whose task, starter or check has changed since."""


def source(cell: Cell) -> str:
    return "".join(cell["source"])


def digest(text: str) -> str:
    """The same for a text however an editor ends its lines, and wherever its docs are."""
    plain = text.replace("\r\n", "\n").replace("](../docs/", "](docs/").strip()
    return hashlib.sha256(plain.encode(errors="surrogatepass")).hexdigest()[:12]


def pieces(cell: Cell) -> frozenset[str]:
    """A short digest of each line of code, or of each sentence of prose."""
    line_end = r"\n"
    sentence_end = r"[.:?!]\s|\n\s*\n"
    separator = line_end if cell["cell_type"] == "code" else sentence_end
    found = set()
    for part in re.split(separator, source(cell) + "\n"):
        if words := part.split():
            found.add(digest(" ".join(words))[:4])
    return frozenset(found)


def checked(cell: Cell) -> dict[str, str]:
    """The exercises that a cell checks, each with the name that it passes."""
    return dict(_CHECK.findall(source(cell))) if cell["cell_type"] == "code" else {}


def defines(code: str, name: str) -> bool:
    """Whether code defines or assigns a name at its top level. The code need not parse."""
    pattern = rf"(?m)^(async\s+def|def|class)\s+{name}\b|^{name}\s*=[^=]"
    return name in code and bool(re.search(pattern, code))


def describe(
    english: Sequence[Cell], shown: Sequence[Cell], original: Path | None = None
) -> Edition:
    """The edition that a lesson's cells make, when they are handed out as `shown`.

    `original` is the lesson's file, by which its checks are found.
    """
    checks = check_digests.of_lesson(original) if original else {}
    edition = []
    prose = ""
    for cell, copy in zip(english, shown, strict=True):
        if cell["cell_type"] == "markdown":
            prose = source(cell)
        exercise, answer_name = next(iter(checked(cell).items()), ("", ""))
        edition.append(
            Fingerprint(
                id=cell.get("id", ""),
                cell_type=cell["cell_type"],
                english_digest=digest(source(cell)),
                digest=digest(source(copy)),
                pieces=pieces(cell),
                tags=tuple(cell["metadata"].get("tags", ())),
                exercise=exercise,
                answer_name=answer_name,
                task_digest=_task_digest(prose) if exercise else "",
                check_digest=checks.get(exercise, ""),
            )
        )
    return tuple(edition)


def _task_digest(prose: str) -> str:
    # The first task shares its cell with the end of the lesson, so only what follows its heading
    # counts. Spaces are evened out, since rewrapping rewords nothing.
    task = re.split(r"(?m)^#+ (?:Exercise|Step) .*$", prose)[-1]
    return digest(" ".join(task.split()))


def to_lines(edition: Edition) -> list[str]:
    """One line a cell, since Jupyter would give each field of an object a line of its own."""
    return [_to_line(fingerprint) for fingerprint in edition]


def from_lines(lines: Iterable[str]) -> Edition:
    return tuple(_from_line(line) for line in lines)


def _to_line(cell: Fingerprint) -> str:
    fields = [
        cell.id,
        cell.cell_type,
        cell.english_digest,
        cell.digest,
        " ".join(sorted(cell.pieces)),
        cell.exercise,
        cell.answer_name,
        f"{cell.task_digest} {cell.check_digest}".strip(),  # one field, as 0.2.0 reads it
        *cell.tags,
    ]
    return "|".join(fields)


def _from_line(line: str) -> Fingerprint:
    cell_id, cell_type, english, shown, parts, exercise, name, digests, *tags = line.split("|")
    if not re.fullmatch(r"\w*", name):  # It goes into a regular expression.
        raise ValueError(f"{name!r} is not a name")
    task_digest, _, check_digest = digests.partition(" ")
    return Fingerprint(
        id=cell_id,
        cell_type=cell_type,
        english_digest=english,
        digest=shown,
        pieces=frozenset(parts.split()),
        tags=tuple(tags),
        exercise=exercise,
        answer_name=name,
        task_digest=task_digest,
        check_digest=check_digest,
    )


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


def read_stamp(notebook: Notebook) -> Stamp | None:
    """Our part of a notebook's metadata, or None if it has been removed or mangled."""
    try:
        stored = notebook["metadata"][METADATA]
        older = {}
        for exercise, digests in stored.get("older", {}).items():
            older[exercise] = [str(each) for each in digests]
        return Stamp(from_lines(stored["cells"]), older)
    except (LookupError, TypeError, AttributeError, ValueError):
        return None


def edition_of(notebook: Notebook, candidates: Iterable[Edition]) -> Edition:
    """The edition that a notebook says it is, or else the first of those most like it.

    If it has nothing in common with any candidate, the edition is empty.
    """
    if stamp := read_stamp(notebook):
        return stamp.edition
    digests = {digest(source(cell)) for cell in notebook["cells"]}
    ids = {str(cell.get("id")) for cell in notebook["cells"]}

    def in_common(edition: Edition) -> int:
        same_text = [cell for cell in edition if cell.digest in digests]
        same_id = [cell for cell in edition if cell.id in ids]
        return len(same_text) + len(same_id)

    empty: Edition = ()
    return max([empty, *candidates], key=in_common)


def outdated_answers(notebook: Notebook, old: Edition, new: Edition) -> dict[str, list[str]]:
    """The digests of the answers, by exercise, that are older than its task, starter or check."""
    old_starters = {cell.exercise: cell for cell in old if cell.exercise}
    stamp = read_stamp(notebook)
    marked = stamp.older if stamp else {}
    found = {}
    for starter in new:
        old_starter = old_starters.get(starter.exercise)
        if old_starter is None:
            continue
        answers = _answer_digests(notebook, old_starter, old)
        changed = (
            old_starter.task_digest != starter.task_digest
            or old_starter.english_digest != starter.english_digest
            or _had_another_check(notebook, old_starter, starter)
        )
        if not changed:
            # What an earlier update marked stays marked, unless the learner has edited it since,
            # with the new task in sight.
            answers &= set(marked.get(starter.exercise, ()))
        if answers:
            found[starter.exercise] = sorted(answers)
    return found


def _answer_digests(notebook: Notebook, starter: Fingerprint, edition: Edition) -> set[str]:
    """The digests of the cells in which the learner has worked on an exercise."""
    found = set()
    for cell in notebook["cells"]:
        if not starter.is_answered_in(cell) or starter.is_untouched(cell):
            continue
        # Where the answer is a file, the cell of ours that makes it counts once it has been run.
        is_ours = any(ours.is_untouched(cell) for ours in edition)
        if not is_ours or cell.get("execution_count"):
            found.add(digest(source(cell)))
    return found


def _had_another_check(notebook: Notebook, old: Fingerprint, new: Fingerprint) -> bool:
    """Whether an answer was, or may have been, written for a check that is not today's."""
    if not new.check_digest:
        return False
    if old.check_digest:
        return old.check_digest != new.check_digest
    if read_stamp(notebook) is None:  # It is from 0.1.0, or has lost its metadata.
        return True
    release = second_release()
    if release["checks"].get(new.exercise) != new.check_digest:
        return True
    # A lesson of 0.1.0 that 0.2.0 updated looks just like one that began in 0.2.0.
    unsure = new.exercise in release["changed_unmarked"]
    return unsure and not _was_seen_to_fail(notebook, old)


def _was_seen_to_fail(notebook: Notebook, starter: Fingerprint) -> bool:
    """Whether the saved outputs show that the learner's own check failed their answer."""
    outputs = [cell.get("outputs") for cell in notebook["cells"] if starter.is_answered_in(cell)]
    verdicts = re.findall(rf"Exercise {re.escape(starter.exercise)}: (passed|failed)", str(outputs))
    return set(verdicts) == {"failed"}
