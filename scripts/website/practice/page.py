"""The bank as HTML. What a notebook's quiz also shows is drawn by the notebook's own templates."""

import re
from functools import partial
from pathlib import Path

from bs4 import BeautifulSoup
from markupsafe import Markup

from mcp_lab.notebook.html import templates_in
from mcp_lab.notebook.language import translate, using
from mcp_lab.practice.interview import bank, views


class NotebookParts:
    """Renders the quiz's macros. Each comes with a style sheet, which the page needs only once."""

    def __init__(self) -> None:
        self._styles: list[str] = []

    def render(self, macro: str, **values: object) -> Markup:
        [view] = BeautifulSoup(views.html(macro, **values), "html.parser").select(":root")
        for style in view.select("style"):
            self._styles.append(str(style.extract()))
        for link in view.select('a[href$=".ipynb"]'):
            link.attrs = {"href": re.sub(r"(.+)\.ipynb", r"notebooks/\1.html", str(link["href"]))}
        return Markup(view.decode_contents().strip())

    def styles(self) -> Markup:
        return Markup("".join(dict.fromkeys(self._styles)))


def render_bank(language: str) -> str:
    gettext = partial(translate, catalog="site", language=language)
    environment = templates_in(Path(__file__).parent, gettext)
    parts = NotebookParts()
    with using(language):
        topics = {}
        for topic in bank.topics():
            topics[translate(topic, "ui").capitalize()] = bank.select(topic)
        page = environment.get_template("bank.html").render(
            topics=topics, part=parts.render, letters=views.LETTERS, fix=views.fix
        )
    return str(parts.styles()) + page
