"""`mcp-lab migrate`."""

from pathlib import Path
from typing import Annotated

import typer

from mcp_lab.cli.audit import echo, progress_printer


def migrate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", readable=False, help="Python files, requirements files, folders."
        ),
    ],
    write: Annotated[bool, typer.Option("--write", help="Change the files.")] = False,
    keep_error_text: Annotated[
        bool,
        typer.Option("--keep-error-text", help="Send clients any exception's text, as 1.x did."),
    ] = False,
) -> None:
    """Rewrite code for mcp 1.x to run on 2.x: print the diff, and mark what needs your judgment.

    Exits with 0 if the diff leaves nothing to do, 1 if work remains, and 2 if something could not
    be checked.
    """
    from mcp_lab.migration.migrate import migrate

    migration = migrate(
        *paths, write=write, keep_error_text=keep_error_text, progress=progress_printer()
    )
    echo(str(migration))
    raise typer.Exit(migration.exit_code)
