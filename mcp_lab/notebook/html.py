"""Rendering the HTML that notebooks display. Every value is escaped, so text stays text."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from mcp_lab.notebook.language import _, gap, ngettext, translate


def visible(text: object) -> str:
    """Spell out control and formatting characters, which could hide or reorder text."""
    return re.sub(r"[^\t\n -~]", _spell_out, str(text).replace("\r\n", "\n"))


def _spell_out(match: re.Match[str]) -> str:
    char = match[0]
    hidden = unicodedata.category(char) in ("Cc", "Cf", "Cs")
    return char.encode("unicode_escape").decode("ascii") if hidden else char


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def templates_in(folder: Path, gettext: Callable[[str], str]) -> jinja2.Environment:
    """A folder's templates, which escape every value and translate with `gettext`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.i18n"],
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_callables(gettext, ngettext, newstyle=True)  # type: ignore[attr-defined]
    environment.filters.update(visible=visible, prose=_prose, translate=translate)
    environment.globals.update(gap=gap)
    return environment


@cache
def _environment() -> jinja2.Environment:
    return templates_in(Path(__file__).parent.parent, _)


def render(template: str, /, **values: object) -> str:
    """Render a template named by its path inside the package, such as "wire/diagram.html".

    A template extends "notebook/base.html". Its `prose` filter turns `backticks` into code spans,
    and its `visible` filter is for text that a server or a model wrote. `text|translate(catalog)`
    puts a text from a data file into the learner's language.
    """
    return _environment().get_template(template).render(**values)


def notice(text: str, *, busy: bool = False) -> dict[str, str]:
    """One calm line, as a bundle for `display(..., raw=True)`."""
    return {"text/plain": text, "text/html": render("notebook/notice.html", text=text, busy=busy)}
