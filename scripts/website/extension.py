"""Our part of a Sphinx build: folds, anchors, and what the templates need to know."""

import re
from pathlib import Path
from typing import Any

from babel import Locale
from docutils import nodes
from markdown_it import MarkdownIt
from sphinx.application import Sphinx
from sphinx.locale import _ as in_sphinx
from sphinx.util import logging

from mcp_lab.course.copies import TRANSLATED_PAGES
from mcp_lab.notebook.language import ENGLISH, N_, available
from scripts.website import predictions
from scripts.website.build import folder
from scripts.website.outline import outline, prose
from scripts.website.outputs import first_comparison
from scripts.website.pages import ROOT
from scripts.website.phrasebook import Phrasebook, catalog
from scripts.website.repository import Repository

THEME_WORDS = N_("On this page"), N_("Back to top"), N_("Skip to content"), N_("Home")
"""Those that Sphinx's own catalogs lack."""
DIAGRAM_TITLES = N_("The handshake era"), N_("The stateless era")


def setup(app: Sphinx) -> None:
    app.add_config_value("edition", ENGLISH, "env")
    app.add_config_value("repository", "", "html")
    # Before Sphinx collects the page's table of contents.
    app.connect("doctree-read", _use_english_anchors, priority=100)
    app.connect("doctree-read", _check_links_in_outputs)
    app.connect("doctree-read", _fold_answers)
    app.connect("html-page-context", _describe_page)


def _use_english_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Give a translated heading the anchor of its English, so that the switch keeps the section."""
    if app.config.edition == ENGLISH or app.env.docname == "index":
        return
    tokens = MarkdownIt().parse(prose(ROOT / app.env.doc2path(app.env.docname, False), ENGLISH))
    headings = [tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open"]
    for section, heading in zip(doctree.findall(nodes.section), headings, strict=True):
        anchor = nodes.make_id("".join(each.content for each in heading.children or []))
        if anchor and anchor not in doctree.ids:
            section["ids"].insert(0, anchor)
            doctree.ids[anchor] = section


def _check_links_in_outputs(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx checks the links in Markdown, and passes HTML through."""
    here = Path(app.env.docname).parent
    for raw in doctree.findall(nodes.raw):
        for link in re.findall(r'<a href="(?!https?:|#)([^"#]+)', raw.astext()):
            if (here / link).as_posix().removesuffix(".html") not in app.env.found_docs:
                logging.getLogger(__name__).warning("dead link: %s", link, location=raw)


def _fold_answers(app: Sphinx, doctree: nodes.document) -> None:
    predictions.fold(doctree, app.config.edition)


def _describe_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> str:
    edition = app.config.edition
    words = catalog("site", edition)
    top = "../" * (folder(edition) + page).count("/")
    context["_"] = context["gettext"] = lambda text: words.get(text) or str(in_sphinx(text))
    context.update(
        edition=edition,
        translated=edition != ENGLISH,
        stays_english=page.startswith("docs/") and f"{Path(page).name}.md" not in TRANSLATED_PAGES,
        repository=Repository(app.config.repository) if app.config.repository else None,
        command="uv run mcp-lab" + (f" --lang {edition}" if edition != ENGLISH else ""),
        other_editions=[
            (other, Locale.parse(other).get_display_name(), f"{top}{folder(other)}{page}.html")
            for other in available()
            if other != edition
        ],
    )
    if page != "index":
        return template
    diagram, lesson = first_comparison()
    context.update(
        parts=outline(edition),
        diagram=Phrasebook(words, {}).translate(diagram),
        diagram_lesson=lesson,
        inline=MarkdownIt().renderInline,
    )
    return "front.html"
