from pathlib import Path
from typing import Annotated

import typer

from mcp_lab.cli._shared import Language, working_on
from mcp_lab.cli.init import bring_up_to_date
from mcp_lab.lessons import CourseError
from mcp_lab.notebook.language import N_, _

HELP = N_("Make or update a working folder, and open JupyterLab on lesson 00.")


def start(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help=N_("The working folder."), show_default="mcp-course"),
    ] = None,
    language: Language = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help=N_("Print the address without opening it."))
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help=N_("The port."),
            show_default=N_("8888, or a free one"),
        ),
    ] = None,
) -> None:
    from mcp_lab.course.folder import is_zip
    from mcp_lab.course.launch import require_free, run_jupyterlab

    with working_on(folder, language) as folder:
        if is_zip(folder) or folder.is_file():
            problem = _(
                "{folder} is not a folder. If it is a hand-out, first run "
                "`mcp-lab init --add {folder}`, and then `mcp-lab`."
            )
            raise CourseError(problem.format(folder=folder))
        if port:
            require_free(port)
        report = bring_up_to_date(folder, language)
        running, how_to_stop = _("MCP Lab is running at"), _("Press Ctrl+C here to stop it.")

    def ready(address: str) -> None:
        typer.echo(f"\n{running}\n\n    {address}\n\n{how_to_stop}")

    run_jupyterlab(folder, language=report.language, port=port, browser=not no_browser, ready=ready)
