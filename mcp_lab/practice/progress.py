"""What a learner has stored: passes, flashcards and mock interviews, in one JSON file."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mcp_lab.folder_record import FOLDER_RECORD, notebook_folder

FORMAT = 1
FILE_NAME = "mcp-lab-progress.json"
SECTIONS = ("passed", "cards")


class ProgressError(Exception):
    """The progress file cannot be read or written. It is left as it was."""


def path() -> Path:
    """The file beside the notebooks, unless MCP_LAB_PROGRESS names another."""
    named = os.environ.get("MCP_LAB_PROGRESS")
    return Path(named or Path(notebook_folder(), FILE_NAME)).absolute()


def load() -> dict[str, Any]:
    """The stored progress: "passed" maps exercise ids to times, "cards" question ids to cards.

    "interviews" lists the results of mock interviews, and is absent until there is one.
    """
    try:
        data = json.loads(path().read_bytes())
    except FileNotFoundError:
        data = {"format": FORMAT}
    except (OSError, ValueError) as error:
        raise ProgressError(f"{path()} cannot be read ({error}). Repair or move it.") from error
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise ProgressError(f"{path()} is not a progress file. Move it away to start afresh.")
    if data["format"] > FORMAT:
        raise ProgressError(f"{path()} was written by a newer MCP Lab. Upgrade to open it.")
    for section in SECTIONS:
        if not isinstance(data.setdefault(section, {}), dict):
            raise ProgressError(f'"{section}" in {path()} is damaged. Repair or move the file.')
    if not isinstance(data.get("interviews", []), list):
        raise ProgressError(f'"interviews" in {path()} is damaged. Repair or move the file.')
    return data


@contextmanager
def update() -> Iterator[dict[str, Any]]:
    """Yield the progress to change, then save it. A lock keeps two kernels from losing a change."""
    from filelock import FileLock

    file = path()
    try:
        with FileLock(_out_of_sight(file, "lock"), timeout=30):
            data = load()
            yield data
            draft = _out_of_sight(file, "new")
            draft.write_text(json.dumps(data, indent=1, sort_keys=True) + "\n", encoding="utf-8")
            draft.replace(file)
    except OSError as error:
        raise ProgressError(f"{file} cannot be written ({error}).") from error
    remove_old_lock()
    with suppress(OSError):
        Path(f"{file}.new").unlink()  # a draft of 0.2.0, which its next save would have replaced


def remove_old_lock() -> None:
    """Remove the lock that releases up to 0.2.0 left in the file list, unless it is in use."""
    lock = Path(f"{path()}.lock")
    with suppress(OSError):  # which includes filelock's Timeout
        if lock.stat().st_size == 0:
            from filelock import FileLock

            with FileLock(lock, timeout=0):
                lock.unlink()


def _out_of_sight(file: Path, ending: str) -> Path:
    """A working file's place. JupyterLab hides names with a dot in front, but VS Code does not."""
    ours = file.parent / FOLDER_RECORD.parent
    folder = ours if ours.is_dir() else file.parent
    return folder / f".{file.name}.{ending}"
