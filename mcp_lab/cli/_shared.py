"""What the commands that handle a course folder have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from mcp_lab.lessons import CourseError

Language = Annotated[
    str | None,
    typer.Option(
        "--lang",
        metavar="LANG",
        help="The language, such as en or zh. The folder remembers it, and keeps your work.",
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
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None
