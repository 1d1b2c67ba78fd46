"""Which language a command speaks, and its help and usage errors in that language."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer
from typer._click.exceptions import BadOptionUsage, MissingParameter, NoSuchOption, UsageError
from typer.core import TyperCommand

from mcp_lab.course import owners
from mcp_lab.folder_record import FOLDER_RECORD, current_folder
from mcp_lab.notebook import language
from mcp_lab.notebook.language import ENGLISH, N_, _, known, listed, using

HELP_OPTION = N_("Show this message and exit.")
"""Typer's own words for `--help`."""


def spoken(folder: Path | None = None, asked: str | None = None) -> str:
    """The language that was asked for, or else the folder's, or else this process's.

    It is English where the output's encoding has no letters for that one.
    """
    folder = folder or current_folder() or Path("mcp-course")
    wanted = known(asked or "") or _remembered(folder) or language.current()
    return wanted if _can_print(wanted) else ENGLISH


def _remembered(folder: Path) -> str | None:
    """A folder's language, even if the rest of its record is too new or too damaged to use."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        owners.refuse_links(folder / FOLDER_RECORD)
        return known(str(json.loads((folder / FOLDER_RECORD).read_bytes())["language"]))
    return None


def _can_print(name: str) -> bool:
    if name == ENGLISH:
        return True
    texts = language.entries(language.LOCALES / name / "ui.po").values()
    letters = "".join(filter(str.isalpha, set("".join(texts))))
    try:
        for stream in (sys.stdout, sys.stderr):
            letters.encode(getattr(stream, "encoding", None) or "utf-8")
    except UnicodeEncodeError:
        return False
    return True


class TranslatedCommand(TyperCommand):
    """Typer speaks only English. In another language, this writes the help and usage errors."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        with using(self._language(ctx, args)):
            try:
                return super().parse_args(ctx, args)
            except UsageError as error:
                if language.current() == ENGLISH:
                    raise
                typer.echo(_("Error: {error}").format(error=_restated(error)), err=True)
                advice = _("Run `{command} --help` to see how it is used.")
                typer.echo(advice.format(command=ctx.command_path), err=True)
                raise typer.Exit(error.exit_code) from None

    def _language(self, ctx: Any, args: list[str]) -> str:
        """The language that the arguments point to, whatever else is wrong with them."""
        lenient = self.make_context(
            self.name, list(args), ctx.parent, resilient_parsing=True, ignore_unknown_options=True
        )
        folder = lenient.params.get("folder")
        return spoken(folder and Path(folder).expanduser(), lenient.params.get("language"))

    def format_help(self, ctx: Any, formatter: Any) -> None:
        if language.current() == ENGLISH:
            super().format_help(ctx, formatter)
            return
        usage = " ".join([ctx.command_path, *self.collect_usage_pieces(ctx)])
        lines = [_("Usage: {usage}").format(usage=usage), "", _(str(self.help)), ""]
        parameters: list[Any] = self.get_params(ctx)
        for each in parameters:
            names = [*each.opts, *each.secondary_opts] if each.param_type_name == "option" else []
            words = _(each.help)
            if isinstance(each.show_default, str):
                default = _(each.show_default)
                words = _("{help} Default: {default}.").format(help=words, default=default)
            heading = " ".join(filter(None, [", ".join(names), each.metavar]))
            lines += [f"  {heading or each.name}", f"      {words}"]
        formatter.write("\n".join(lines))


def _restated(error: UsageError) -> str:
    if isinstance(error, NoSuchOption):
        if error.possibilities:
            text = _("There is no option {name}. Did you mean {others}?")
            return text.format(name=error.option_name, others=listed(sorted(error.possibilities)))
        return _("There is no option {name}.").format(name=error.option_name)
    if isinstance(error, BadOptionUsage):
        text = _("The option {name} lacks its value, or was given one that it does not take.")
        return text.format(name=error.option_name)
    if isinstance(error, typer.BadParameter):
        return _about_a_value(error)
    return _("There are too many arguments. If a path has spaces, put it in quotes.")


def _about_a_value(error: Any) -> str:
    """These commands check only two kinds of value: a number in a range, and a path."""
    name = error.param.get_error_hint().strip("'")
    if isinstance(error, MissingParameter):
        return _("{name} is missing.").format(name=name)
    if getattr(error.param, "max", None) is not None:
        text = _("{name} takes a whole number from {least} to {most}.")
        return text.format(name=name, least=error.param.min, most=error.param.max)
    return _("The path given for {name} does not exist, or cannot be read.").format(name=name)
