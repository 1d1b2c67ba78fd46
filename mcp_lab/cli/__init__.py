"""The `mcp-lab` command. Each module here holds the subcommand of the same name."""

import io
import sys
from typing import Annotated

import typer

from mcp_lab.cli import audit, doctor, explain, grade, init, migrate, probe, reset, start
from mcp_lab.cli._language import TranslatedCommand

app = typer.Typer(
    help="A Jupyter course on the advanced half of MCP. With no command, it runs `start`.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command(cls=TranslatedCommand, help=start.HELP)(start.start)
app.command(cls=TranslatedCommand, help=init.HELP)(init.init)
app.command(cls=TranslatedCommand, help=reset.HELP)(reset.reset)
app.command()(doctor.doctor)
app.command(cls=TranslatedCommand, help=explain.HELP, context_settings=explain.SETTINGS)(
    explain.explain
)
app.command()(audit.audit)
app.command()(migrate.migrate)
app.command(cls=probe.Command)(probe.probe)
app.command()(grade.grade)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"mcp-lab {version('mcp-lab')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows cannot encode every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = sys.argv[1:]
    if not args or (args[0].startswith("-") and args[0] not in ("--help", "-h", "--version")):
        args = ["start", *args]
    app(args, prog_name="mcp-lab", help_option_names=["--help", "-h"])
