"""Reading and replacing a learner's files, so that no failure costs them anything."""

import itertools
import json
import os
import secrets
import shutil
import sqlite3
import stat
from contextlib import closing, suppress
from pathlib import Path

from mcp_lab.course import owners
from mcp_lab.course.editions import Notebook
from mcp_lab.practice.exercises.sentences import say, translated

MAX_CELLS = 5000


class BadNotebook(ValueError):
    """Its argument is a `Sentence`, since a grader tells both the instructor and the learner."""

    def __str__(self) -> str:
        return translated(self.args[0])


def read(path: Path) -> bytes | None:
    """What a file holds, or None if there is none."""
    owners.refuse_links(path)
    return path.read_bytes() if path.exists() else None


def write(path: Path, content: bytes | str, like: Path | None = None) -> None:
    """Replace a file in one step. If the disk is full or the power fails, it is as it was.

    It keeps its owner and mode, or takes those of the file `like`.
    """
    if isinstance(content, str):
        # Half a surrogate pair in an output has no UTF-8 form, and this is its escape in JSON.
        content = content.encode(errors="backslashreplace")
    owners.refuse_links(path)
    path = path.resolve()
    like = like or path
    owners.make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            if not like.exists():
                owners.hand_over(draft)
            elif owners.is_root():
                earlier = like.stat()
                owners.give(file.fileno(), earlier, stat.S_IMODE(earlier.st_mode))
            else:
                shutil.copymode(like, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep(file: Path, content: bytes, folder: Path, label: str = "") -> Path:
    """Store what `file` held under the next free number in `folder`, unless it is there already."""
    for number in itertools.count(1):
        kept = folder / f"{file.stem}.{label}{number}{file.suffix}"
        if read(kept) in (None, content):
            break
    write(kept, content, like=file)
    return kept


def parse(content: bytes) -> Notebook:
    """A notebook that is sound enough to merge. Otherwise a ValueError says what is wrong."""
    try:
        notebook: Notebook = json.loads(content)
    except UnicodeDecodeError:
        raise BadNotebook(say("it is not saved as UTF-8")) from None
    except (ValueError, RecursionError) as error:
        if not content:
            raise BadNotebook(say("it is empty")) from None
        raise BadNotebook(say("it is not valid JSON: {error}", error=error)) from None
    if not _is_notebook(notebook):
        raise BadNotebook(say("it is not a notebook in Jupyter's format 4"))
    if len(notebook["cells"]) > MAX_CELLS:
        raise BadNotebook(say("it has over {count} cells", count=MAX_CELLS))
    return notebook


def _is_notebook(notebook: object) -> bool:
    return (
        isinstance(notebook, dict)
        and notebook.get("nbformat", 4) == 4
        and isinstance(notebook.get("nbformat_minor", 0), int)
        and isinstance(notebook.get("metadata", {}), dict)
        and isinstance(notebook.get("cells"), list)
        and all(_is_cell(cell) for cell in notebook["cells"])
    )


def _is_cell(cell: object) -> bool:
    if not isinstance(cell, dict):
        return False
    source = cell.get("source")
    lines = source if isinstance(source, list) else [source]
    metadata = cell.get("metadata", {})
    return (
        isinstance(cell.get("cell_type"), str)
        and isinstance(cell.get("id", ""), str)
        and all(isinstance(line, str) for line in lines)
        and isinstance(metadata, dict)
        and isinstance(metadata.get("tags", []), list)
    )


def pass_on_trust(before: Notebook, after: Notebook) -> None:
    """Jupyter strips the styles from a changed notebook's outputs, unless it is signed again."""
    if not any(cell.get("outputs") for cell in after["cells"]):
        return
    from mcp_lab.notebook.patches import import_jsonschema_quickly

    import_jsonschema_quickly()
    from nbformat.sign import NotebookNotary
    from nbformat.v4 import to_notebook_json

    # If this fails, the cells look right again when they are run.
    with (
        suppress(OSError, sqlite3.Error, ValueError, LookupError, TypeError, AttributeError),
        closing((notary := NotebookNotary()).store),
    ):
        # Sources and outputs that are stored as lists of lines are signed as whole strings.
        if notary.check_signature(to_notebook_json(before)):
            notary.sign(to_notebook_json(after))
