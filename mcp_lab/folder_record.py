"""The record in a learner's working folder: finding that folder, and reading the record.

A kernel asks it for the language and for whether solutions are hidden. `mcp_lab.course` writes it.
"""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

FOLDER_RECORD = Path(".mcp-lab", "folder.json")
FORMAT = 1
"""Of the record, and of our metadata in the folder's lessons. Release 0.1.0 wrote neither."""


class DamagedRecord(Exception):
    """The file is there, and is not a record."""


class NewerRecord(Exception):
    """A later release wrote the record, in a format that this one does not know."""


@dataclass
class Record:
    """What `.mcp-lab/folder.json` holds.

    `lessons`, `docs` and `pictures` give, by file name, every version that the folder has been
    given, oldest first. A version is a lesson's lines of fingerprints, or another file's digest.
    """

    language: str
    format: int = FORMAT
    lessons: dict[str, list[list[str]]] = field(default_factory=dict)
    docs: dict[str, list[str]] = field(default_factory=dict)
    hide_solutions: bool = False
    handout: bool = False
    """Whether it comes from an instructor, and so gets only the docs that are for learners."""
    pictures: dict[str, list[str]] = field(default_factory=dict)


def read(folder: Path) -> Record | None:
    """A folder's record, or None if it has none."""
    try:
        stored = json.loads((folder / FOLDER_RECORD).read_bytes())
        if stored.get("format", FORMAT) > FORMAT:
            raise NewerRecord
        return Record(
            language=str(stored["language"]),
            lessons={**stored.get("lessons", {})},
            docs={**stored.get("docs", {})},
            hide_solutions=bool(stored.get("hide_solutions")),
            handout=bool(stored.get("handout")),
            pictures={**stored.get("pictures", {})},
        )
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DamagedRecord from error


def notebook_folder() -> str:
    """The folder of the notebook that VS Code runs in this kernel, or else an empty string.

    A setting there can start kernels in another folder, such as the root of the workspace.
    """
    notebook = getattr(sys.modules.get("__main__"), "__vsc_ipynb_file__", "")
    folder = os.path.dirname(notebook)
    return folder if os.path.isdir(folder) else ""


def search_places() -> tuple[str, ...]:
    """Where this process looks for its working folder, the surest place first."""
    # The extension pins the progress file, so its folder outlasts a cell's os.chdir().
    beside_progress = os.path.dirname(os.environ.get("MCP_LAB_PROGRESS", ""))
    served = os.environ.get("MCP_LAB_FOLDER", "")
    places = (beside_progress, notebook_folder(), os.getcwd(), served)
    return tuple(place for place in places if place)


def current_folder() -> Path | None:
    """The working folder that this process is in, or else serves."""
    for place in map(Path, search_places()):
        for folder in (place, *place.parents):
            if os.path.isdir(folder / FOLDER_RECORD.parent):
                return folder
    return None


def current() -> Record | None:
    """The record of the current folder, if it can be read. A bad record never stops a lesson."""
    folder = current_folder()
    if folder is None:
        return None
    try:
        return read(folder)
    except (OSError, DamagedRecord, NewerRecord):
        return None
