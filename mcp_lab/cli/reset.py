import os
from pathlib import Path
from typing import Annotated

import typer

from mcp_lab.cli._shared import working_on
from mcp_lab.notebook.language import N_, _

HELP = N_("Restore a lesson, and keep your copy beside it.")


def reset(
    lesson: Annotated[
        str, typer.Argument(metavar="LESSON", help=N_("A number, such as 5, a name or a path."))
    ],
    folder: Annotated[
        Path | None,
        typer.Option(
            "--dir", metavar="DIR", help=N_("The working folder."), show_default="mcp-course"
        ),
    ] = None,
) -> None:
    from mcp_lab.course import owners
    from mcp_lab.course.folder import reset_lesson
    from mcp_lab.lessons import ADDED, find_lesson, using

    if not folder and os.path.dirname(lesson):
        folder = Path(lesson).parent
    with working_on(folder) as folder:
        owners.refuse_links_in(folder / ADDED)
        with using(folder / ADDED):
            original = find_lesson(lesson)
        kept = reset_lesson(original, folder)
        typer.echo(_("Restored {file}").format(file=folder / original.name))
        if kept:
            typer.echo(_("Your copy is now {file}").format(file=kept))
            typer.echo(_("If the lesson is open, choose File > Reload Notebook from Disk."))
