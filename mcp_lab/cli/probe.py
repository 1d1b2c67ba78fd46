"""`mcp-lab probe`: compare a live server across the eras, or with a recording."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from mcp_lab.notebook.patches import import_jsonschema_quickly

if TYPE_CHECKING:
    from mcp_lab.migration.probe.steps import Step

Many = list[str] | None

VALUE_COUNTS = {
    "--call": 2,
    "--prompt": 2,
    "--read": 1,
    "--listen": 1,
    "--accept": 1,
    "--parallel": 1,
}
STEPS = "mcp_lab.probe.steps"


class Command(TyperCommand):
    """Takes the steps out first. Typer loses their order, and gives an option one value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        steps, rest, words = [], [], list(args)
        while words and words[0] != "--":
            word = words.pop(0)
            option, equals, value = word.partition("=")
            if option not in VALUE_COUNTS:
                rest.append(word)
                continue
            values = [value] if equals else []
            while len(values) < VALUE_COUNTS[option]:
                if words and not words[0].startswith("--"):
                    values.append(words.pop(0))
                else:
                    values.append("")  # `_steps` says what is missing
            steps.append([option, *values])
        ctx.meta[STEPS] = steps
        return super().parse_args(ctx, rest + words)


def _step_option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Steps, taken in order")


def probe(
    ctx: typer.Context,
    words: Annotated[
        Many, typer.Argument(metavar="URL | -- COMMAND...", help="The server.", show_default=False)
    ] = None,
    # These six are here for --help. `Command` reads them.
    call: Annotated[
        Many, _step_option("--call", "TOOL JSON", "Call a tool, for real, once per era.")
    ] = None,
    read: Annotated[Many, _step_option("--read", "URI", "Read a resource.")] = None,
    prompt: Annotated[Many, _step_option("--prompt", "NAME JSON", "Get a prompt.")] = None,
    listen: Annotated[
        Many, _step_option("--listen", "URI", "From here on, listen for changes to a resource.")
    ] = None,
    accept: Annotated[
        Many, _step_option("--accept", "JSON", "Accept the forms of the step before, with these.")
    ] = None,
    parallel: Annotated[
        Many, _step_option("--parallel", "N", "Send the step before N times at once.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record the server in this file.")
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Repeat this recording's steps, and compare with it."),
    ] = None,
    approve: Annotated[
        Many,
        typer.Option(
            metavar="ID", help="Add this reviewed difference to the recording. Repeatable."
        ),
    ] = None,
    ignore: Annotated[
        Many, typer.Option(metavar="REGEX", help="Text that varies. Repeatable.")
    ] = None,
    disposable: Annotated[
        bool,
        typer.Option(
            "--disposable",
            help="The server's data may be lost: repeat even a step that asked for confirmation.",
        ),
    ] = False,
    roots: Annotated[
        list[Path] | None,
        typer.Option(
            "--root",
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Share this folder as a root. Repeatable.",
        ),
    ] = None,
    header: Annotated[
        Many,
        typer.Option(
            metavar='"NAME: VALUE"', help="An HTTP header, never printed or saved. Repeatable."
        ),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, help="How long to wait for each step.")
    ] = 30,
    wait: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, help="How long to listen after each step."),
    ] = 0.1,
) -> None:
    """Compare what a live server does in the two eras, or before and after an upgrade.

    Exits with 0 if nothing differs, 1 if something does, and 2 if it could not check.
    """
    server = [word.strip() if _is_url(word) else word for word in words or []]
    import_jsonschema_quickly()
    steps = _steps(ctx.meta[STEPS])
    if not server or (_is_url(server[0]) and len(server) > 1):
        raise typer.BadParameter("Name one server: an http(s):// URL, or -- and then a command.")
    if header and not _is_url(server[0]):  # an unquoted header's value would be taken for one
        raise typer.BadParameter('--header "NAME: VALUE" needs its quotes, and a URL.')

    from mcp_lab.migration.probe import baseline, terminal, view
    from mcp_lab.migration.probe import probe as run

    target = server[0] if _is_url(server[0]) else terminal.command(server)
    pairs = [text.partition(":") for text in header or []]
    try:
        typer.echo(view.notice(baseline.read(against).steps if against else steps), err=True)
        work = run(
            target,
            steps,
            save=save,
            against=against,
            approve=approve or [],
            ignore=ignore or [],
            disposable=disposable,
            roots=roots or [],
            headers={name.strip(): value.strip() for name, _, value in pairs},
            timeout=timeout,
            wait=wait,
        )
        report = terminal.run(work)
    except ValueError as error:
        typer.echo(error, err=True)
        raise typer.Exit(2) from error
    if report is None:
        raise typer.Exit(130)
    _show(view.as_text(report, shutil.get_terminal_size((view.WIDTH, 24)).columns))
    raise typer.Exit(report.exit_code)


def _steps(given: list[list[str]]) -> "list[Step]":
    from mcp_lab.migration.probe.steps import MOST_PARALLEL, Call, Listen, Prompt, Read, Step

    steps: list[Step] = []
    for option, first, *rest in given:
        if option == "--accept":
            if not steps or isinstance(steps[-1], Listen) or steps[-1].accept is not None:
                raise typer.BadParameter("One --accept may follow a --call, --read or --prompt.")
            steps[-1] = replace(steps[-1], accept=_object(option, first))
        elif option == "--parallel":
            if not steps or isinstance(steps[-1], Listen) or steps[-1].parallel > 1:
                raise typer.BadParameter("One --parallel may follow a --call, --read or --prompt.")
            if not first.isdecimal() or not 1 <= int(first) <= MOST_PARALLEL:
                raise typer.BadParameter(f"--parallel takes a number from 1 to {MOST_PARALLEL}.")
            steps[-1] = replace(steps[-1], parallel=int(first))
        elif not first:
            raise typer.BadParameter(f"{option} must be followed by a name or a URI.")
        elif option == "--call":
            steps.append(Call(first, _object(f"{option} {first}", rest[0])))
        elif option == "--prompt":
            arguments = _object(f"{option} {first}", rest[0])
            if not all(isinstance(value, str) for value in arguments.values()):
                raise typer.BadParameter(f"The arguments of --prompt {first} must all be strings.")
            steps.append(Prompt(first, arguments))
        else:
            steps.append(Read(first) if option == "--read" else Listen(first))
    return steps


def _object(after: str, text: str) -> dict[str, Any]:
    try:
        values = json.loads(text)
    except ValueError:
        values = None
    if not isinstance(values, dict):
        raise typer.BadParameter(
            f"{after} must be followed by a JSON object, quoted for your shell, such as "
            f"""'{{}}' or '{{"path": "a.py"}}'. Found {text!r}."""
        )
    return values


def _is_url(word: str) -> bool:
    return word.strip().lower().startswith(("http://", "https://"))


def _show(text: str) -> None:
    """A server's text may hold characters that a redirected Windows console cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(text.encode(encoding, "backslashreplace").decode(encoding))
