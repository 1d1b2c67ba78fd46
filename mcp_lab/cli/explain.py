"""`mcp-lab explain`: the cause, the fix and the lesson for an MCP error."""

import json
import shutil
import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from mcp_lab.cli._language import spoken
from mcp_lab.notebook.language import ENGLISH, N_, _, current, using

if TYPE_CHECKING:
    from mcp_lab.explain import Explanation

LIMIT = 1_000_000
# An error may begin with its code, and "-32601: Method not found" would read as flags, -h included.
SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
HELP = N_("Name the cause, the fix and the lesson for an MCP error. Exits 1 if it is unknown.")


def explain(
    context: typer.Context,
    text: Annotated[
        list[str] | None,
        typer.Argument(
            help=N_("An error, a log or a traceback. Leave it out to read standard input.")
        ),
    ] = None,
) -> None:
    from mcp_lab import explain as errors

    with using(spoken()):
        if text == ["-h"]:
            typer.echo(context.get_help())
            return
        pasted = " ".join(text) if text and text != ["-"] else _standard_input()
        if not pasted.strip():
            _refuse(_("There is no text to explain. Pass the error, or pipe it in."))
        found = errors.explain(pasted)
        if not found:
            unknown = _(
                "This is not an error that mcp-lab knows. Try the whole traceback or the server's\n"
                "log, or look through docs/troubleshooting.md."
            )
            print(unknown)
            raise typer.Exit(1)
        for index, each in enumerate(found):
            if index:
                print()
            _show(each)


def _show(found: "Explanation") -> None:
    from rich.cells import cell_len

    from mcp_lab.cli._wrapping import wrap

    width = max(40, min(100, shutil.get_terminal_size().columns))
    typer.secho(found.title, bold=True)
    rows = {_("Cause"): found.cause, _("Fix"): found.fix, _("Lesson"): f"{found.lesson}.ipynb"}
    indent = max(cell_len(f"  {label}  ") for label in rows)
    for label, words in rows.items():
        margin = f"  {label}"
        for line in wrap(words, width - indent):
            print(margin + " " * (indent - cell_len(margin)) + line)
            margin = ""


def _refuse(problem: str) -> NoReturn:
    if current() == ENGLISH:
        raise typer.BadParameter(problem)  # which Typer frames in English
    typer.echo(_("Error: {error}").format(error=problem), err=True)
    raise typer.Exit(2)


def _standard_input() -> str:
    if sys.stdin.isatty():
        print(_("Paste the error, then press Ctrl-D (Windows: Ctrl-Z, Enter)."), file=sys.stderr)
    raw = sys.stdin.buffer.read(LIMIT + 1)
    if len(raw) > LIMIT:
        _refuse(
            _("That is more than {limit:,} bytes. Pass the end of the log.").format(limit=LIMIT)
        )
    # The known errors are ASCII, so a legacy code page loses nothing that matters.
    return raw.decode(json.detect_encoding(raw), "replace")
