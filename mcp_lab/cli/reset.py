import os
from pathlib import Path
from typing import Annotated

import typer

from mcp_lab.cli._shared import plain_errors


def reset(
    lesson: Annotated[
        str, typer.Argument(metavar="LESSON", help="A number, such as 5, a name or a path.")
    ],
    folder: Annotated[
        Path | None,
        typer.Option("--dir", metavar="DIR", help="The working folder.", show_default="mcp-course"),
    ] = None,
) -> None:
    """Restore a lesson, and keep your copy beside it."""
    from mcp_lab.course import owners
    from mcp_lab.course.folder import default_folder, reset_lesson
    from mcp_lab.lessons import ADDED, find_lesson, using

    with plain_errors():
        if not folder and os.path.dirname(lesson):
            folder = Path(lesson).parent
        folder = (folder or default_folder()).expanduser()
        owners.refuse_links_in(folder / ADDED)
        with using(folder / ADDED):
            original = find_lesson(lesson)
        kept = reset_lesson(original, folder)
    typer.echo(f"Restored {folder / original.name}")
    if kept:
        typer.echo(f"Your copy is now {kept}")
        typer.echo("If the lesson is open, choose File > Reload Notebook from Disk.")
