"""Each edition's lessons with their outputs: stored for English, and run afresh for the others.

`python -m scripts.website.runs FOLDER LANGUAGE` runs the notebooks of a folder in place.
"""

import os
import sys
import tempfile
from pathlib import Path

from mcp_lab.course.copies import in_language
from mcp_lab.lessons import lessons
from mcp_lab.notebook.language import ENGLISH
from mcp_lab.notebook.patches import import_jsonschema_quickly
from scripts.harness.ambient import clear_ambient_settings
from scripts.harness.notebooks import execute
from scripts.refresh import last_traceback, tidy
from scripts.website.commands import run_module


def write_lessons(folder: Path, language: str) -> None:
    folder.mkdir(parents=True)
    for lesson in lessons():
        (folder / lesson.name).write_text(in_language(lesson, language), encoding="utf-8")
    if language != ENGLISH:
        run_lessons(folder, language)


def run_lessons(folder: Path, language: str) -> None:
    """In a process of its own, because a kernel takes its language from the environment."""
    failure = f"The lessons did not run in {language}."
    run_module(__name__, [folder, language], failure)


def main(folder: Path, language: str) -> None:
    clear_ambient_settings()
    os.environ["MCP_LAB_LANG"] = language
    # Lessons print the paths of their scratch folders, and a user's own TMPDIR may name the user.
    os.environ["TMPDIR"] = "/tmp"
    tempfile.tempdir = None  # so that it is looked up again
    import_jsonschema_quickly()
    import nbformat
    from nbclient.exceptions import CellExecutionError

    for path in sorted(folder.glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        try:
            execute(notebook)
        except CellExecutionError as error:
            sys.exit(f"{path.name} failed.\n{last_traceback(notebook) or error}")
        path.write_text(tidy(notebook), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
