import typer

from mcp_lab.cli._shared import Folder


def doctor(folder: Folder = None) -> None:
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
