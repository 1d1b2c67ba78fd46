"""What the commands that handle a course folder have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from mcp_lab.cli._language import spoken
from mcp_lab.course.reasons import with_reason
from mcp_lab.lessons import CourseError
from mcp_lab.notebook.language import N_, _, using

Language = Annotated[
    str | None,
    typer.Option(
        "--lang",
        metavar="LANG",
        help=N_("The language, such as en or zh. The folder remembers it, and keeps your work."),
    ),
]
Added = Annotated[
    Path | None,
    typer.Option(
        "--add",
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="A folder of an instructor's own lessons and exercises.",
    ),
]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a problem with the user's files or set-up into one line and exit status 2."""
    try:
        yield
    except (CourseError, OSError) as error:
        problem = with_reason(error) if isinstance(error, OSError) else error
        typer.echo(_("Error: {error}").format(error=problem), err=True)
        raise typer.Exit(2) from None


@contextmanager
def working_on(folder: Path | None, language: str | None = None) -> Iterator[Path]:
    """Yield the folder that a command is for. Meanwhile errors are plain, and in its language."""
    from mcp_lab.course.folder import default_folder

    with plain_errors():
        folder = (folder or default_folder()).expanduser()
    with using(spoken(folder, language)), plain_errors():
        yield folder
