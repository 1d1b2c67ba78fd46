from pathlib import Path
from typing import Annotated

import typer


def doctor(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", file_okay=False, help="The working folder.", show_default="mcp-course"
        ),
    ] = None,
) -> None:
    """Check the installation and your working folder, and say what to fix."""
    from mcp_lab.course.doctor import examine

    healthy = True
    for finding in examine(folder and folder.expanduser()):
        word, color = ("FAIL", "red") if finding.fix else ("ok  ", "green")
        typer.echo(f"{typer.style(word, fg=color)}  {finding.check}: {finding.detail}")
        if finding.fix:
            healthy = False
            typer.echo(f"      Fix: {finding.fix}")
    raise typer.Exit(0 if healthy else 1)
