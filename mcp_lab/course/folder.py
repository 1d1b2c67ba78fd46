"""A learner's working folder: choosing it for a command, its record, and resetting a lesson."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from mcp_lab import folder_record
from mcp_lab.course import files, owners
from mcp_lab.course.copies import lesson_copy, to_text
from mcp_lab.course.editions import from_lines
from mcp_lab.folder_record import FOLDER_RECORD, DamagedRecord, NewerRecord, Record
from mcp_lab.lessons import CourseError, lessons, originals
from mcp_lab.notebook.language import ENGLISH, _, available, known, listed


def read_record(folder: Path) -> Record:
    """The record that a command works from. A new one takes its language from MCP_LAB_LANG."""
    owners.refuse_links_in(folder / FOLDER_RECORD.parent)
    try:
        record = folder_record.read(folder)
        if record is not None:
            _check_fingerprints(record)
    except NewerRecord:
        raise CourseError(
            _("{folder} was made by a newer MCP Lab. Upgrade to use it.").format(folder=folder)
        ) from None
    except DamagedRecord:
        file = folder / FOLDER_RECORD
        raise CourseError(
            _("{file} is damaged. Delete it, which loses none of your work.").format(file=file)
        ) from None
    return record or Record(language_named(os.environ.get("MCP_LAB_LANG") or ENGLISH))


def _check_fingerprints(record: Record) -> None:
    try:
        for history in record.lessons.values():
            for lines in history:
                from_lines(lines)
    except (ValueError, TypeError, AttributeError) as error:
        raise DamagedRecord from error


def save_record(record: Record, folder: Path) -> None:
    """Write the record, unless the file says the same already."""
    text = json.dumps(asdict(record), indent=1) + "\n"
    file = folder / FOLDER_RECORD
    if files.read(file) != text.encode():
        files.write(file, text)


def language_named(name: str) -> str:
    if language := known(name):
        return language
    problem = _("There is no edition in {name!r}. Choose from: {languages}.")
    raise CourseError(problem.format(name=name, languages=listed(available())))


def default_folder() -> Path:
    """The working folder that we are in, or the one that JupyterLab serves, or mcp-course."""
    here = Path.cwd()
    if (here / FOLDER_RECORD).exists():
        return here
    if served := os.environ.get("MCP_LAB_FOLDER"):
        return Path(served)
    # A folder that release 0.1.0 made has lessons and no record.
    has_lessons = any((here / lesson.name).exists() for lesson in lessons())
    if has_lessons and not here.samefile(originals()):
        return here
    return here / "mcp-course"


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def refuse_originals(folder: Path) -> None:
    """Stop a command that would write over the installed lessons or docs."""
    for mine, ours in ((folder, originals()), (folder / "docs", originals().parent / "docs")):
        if mine.exists() and ours.exists() and mine.samefile(ours):
            problem = _("{folder} holds the originals. Name another folder to work in.")
            raise CourseError(problem.format(folder=folder))


def reset_lesson(lesson: Path, folder: Path) -> Path | None:
    """Restore a lesson. Return where the learner's copy went, if there was one to keep."""
    if not folder.is_dir():
        problem = _("There is no working folder at {folder}. Name yours with --dir.")
        raise CourseError(problem.format(folder=folder))
    refuse_originals(folder)
    target = folder / lesson.name
    fresh = to_text(lesson_copy(lesson, read_record(folder).language)).encode()
    content = files.read(target)
    if content == fresh:
        return None
    kept = None
    if content is not None:
        kept = files.keep(target, content, folder, "mine-")
    files.write(target, fresh)
    return kept
