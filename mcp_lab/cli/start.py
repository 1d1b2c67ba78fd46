from pathlib import Path
from typing import Annotated

import typer

from mcp_lab.cli._shared import Language, plain_errors
from mcp_lab.cli.init import bring_up_to_date
from mcp_lab.lessons import CourseError


def start(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="The working folder.", show_default="mcp-course"),
    ] = None,
    language: Language = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the address without opening it.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help="The port.", show_default="8888, or a free one"
        ),
    ] = None,
) -> None:
    """Make or update a working folder, and open JupyterLab on lesson 00."""
    from mcp_lab.course.folder import default_folder, is_zip
    from mcp_lab.course.launch import require_free, run_jupyterlab

    def ready(address: str) -> None:
        typer.echo(f"\nMCP Lab is running at\n\n    {address}\n\nPress Ctrl+C here to stop it.")

    with plain_errors():
        folder = (folder or default_folder()).expanduser()
        if is_zip(folder) or folder.is_file():
            raise CourseError(
                f"{folder} is not a folder. If it is a hand-out, first run "
                f"`mcp-lab init --add {folder}`, and then `mcp-lab`."
            )
        if port:
            require_free(port)
        report = bring_up_to_date(folder, language)
    run_jupyterlab(folder, language=report.language, port=port, browser=not no_browser, ready=ready)
