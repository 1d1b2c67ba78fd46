"""A learner's working folder: finding it, and the record of what it has been given."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mcp_lab.course import files
from mcp_lab.course.copies import FORMAT, lesson_copy, to_text
from mcp_lab.course.editions import from_lines
from mcp_lab.lessons import CourseError, lessons, originals
from mcp_lab.notebook.language import ENGLISH, FOLDER_RECORD, available, known


@dataclass
class Record:
    """`.mcp-lab/folder.json`. Each file's name leads to its editions or digests, oldest first."""

    language: str
    format: int = FORMAT
    lessons: dict[str, list[list[str]]] = field(default_factory=dict)
    docs: dict[str, list[str]] = field(default_factory=dict)
    hide_solutions: bool = False
    handout: bool = False
    """Whether it comes from an instructor, and so gets only the docs that are for learners."""
    pictures: dict[str, list[str]] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        text = json.dumps(asdict(self), indent=1) + "\n"
        file = folder / FOLDER_RECORD
        if not file.exists() or file.read_bytes() != text.encode():
            files.write(file, text)


def read_record(folder: Path) -> Record:
    """A folder's record. One that has none takes its language from MCP_LAB_LANG."""
    file = folder / FOLDER_RECORD
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise CourseError(f"{folder} was made by a newer MCP Lab. Upgrade to use it.")
        for history in stored["lessons"].values():
            list(map(from_lines, history))
        return Record(
            language=str(stored["language"]),
            lessons={**stored["lessons"]},
            docs={**stored["docs"]},
            hide_solutions=bool(stored.get("hide_solutions")),
            handout=bool(stored.get("handout")),
            pictures={**stored.get("pictures", {})},
        )
    except (FileNotFoundError, NotADirectoryError):
        return Record(language_named(os.environ.get("MCP_LAB_LANG") or ENGLISH))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CourseError(f"{file} is damaged. Delete it, which loses none of your work.") from None


def language_named(name: str) -> str:
    if language := known(name):
        return language
    raise CourseError(f"There is no edition in {name!r}. Choose from: {', '.join(available())}.")


def default_folder() -> Path:
    """The working folder that we are in, or the one that JupyterLab serves, or mcp-course."""
    here = Path.cwd()
    if (here / FOLDER_RECORD).exists():
        return here
    if served := os.environ.get("MCP_LAB_FOLDER"):
        return Path(served)
    copied = any((here / lesson.name).exists() for lesson in lessons())
    return here if copied and not here.samefile(originals()) else here / "mcp-course"


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def refuse_originals(folder: Path) -> None:
    for mine, ours in ((folder, originals()), (folder / "docs", originals().parent / "docs")):
        if mine.exists() and ours.exists() and mine.samefile(ours):
            raise CourseError(f"{folder} holds the originals. Name another folder to work in.")


def reset_lesson(lesson: Path, folder: Path) -> Path | None:
    """Restore a lesson. Return where the learner's copy went, if there was one to keep."""
    if not folder.is_dir():
        raise CourseError(f"There is no working folder at {folder}. Name yours with --dir.")
    refuse_originals(folder)
    target = folder / lesson.name
    fresh = to_text(lesson_copy(lesson, read_record(folder).language)).encode()
    kept = None
    if target.exists():
        if (content := target.read_bytes()) == fresh:
            return None
        kept = files.keep(target, content, folder, "mine-")
    files.write(target, fresh)
    return kept
