"""Our part of a Sphinx build: anchors, links, and what the templates need to know."""

import re
from pathlib import Path
from typing import Any

from babel import Locale
from docutils import nodes
from markdown_it import MarkdownIt
from markupsafe import escape
from sphinx.application import Sphinx
from sphinx.locale import _ as in_sphinx
from sphinx.util import logging

from mcp_lab.explain import troubleshooting
from mcp_lab.lessons import cells, lessons
from mcp_lab.notebook.language import ENGLISH, LOCALES, N_, available, entries
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.interview.bank import all_questions
from scripts.website import downloads, glossary, names, predictions
from scripts.website.build import folder
from scripts.website.commands import ROOT
from scripts.website.outline import outline, prose
from scripts.website.outputs import first_comparison
from scripts.website.repository import Repository

THEME_WORDS = (
    N_("On this page"),
    N_("Back to top"),
    N_("Skip to content"),
    N_("Home"),
    N_("Previous"),
    N_("Next"),
)
"""Those that Sphinx's own catalogs lack."""


def setup(app: Sphinx) -> None:
    app.add_config_value("edition", ENGLISH, "env")
    app.add_config_value("repository", "", "html")
    app.add_config_value("wheel", "", "html")
    # Before Sphinx collects the page's table of contents.
    app.connect("doctree-read", _use_english_anchors, priority=100)
    app.connect("doctree-read", _check_links_in_outputs)
    app.connect("html-page-context", _describe_page)
    app.connect("html-page-context", _name_neighbors)
    app.connect("html-page-context", _describe_front_page)


def _use_english_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Give a translated heading the anchor of its English, for links and the language switch."""
    original = ROOT / app.env.doc2path(app.env.docname, False)
    if app.config.edition == ENGLISH or not original.exists():
        return
    tokens = MarkdownIt().parse(prose(original, ENGLISH))
    headings = [tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open"]
    for section, heading in zip(doctree.findall(nodes.section), headings, strict=True):
        english = "".join(each.content for each in heading.children or [])
        anchor = nodes.make_id(english)
        if anchor and anchor not in doctree.ids:
            section["ids"].insert(0, anchor)
            doctree.ids[anchor] = section
        # Where MyST looks up a link from another page, which names the English heading.
        slugs = app.env.metadata[app.env.docname]["myst_slugs"]
        slugs.setdefault(
            troubleshooting.anchor(english), (section.line, section["ids"][0], english)
        )


def _check_links_in_outputs(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx checks the links in Markdown, and passes HTML through."""
    here = Path(app.env.docname).parent
    for raw in doctree.findall(nodes.raw):
        for link in re.findall(r'<a href="(?!https?:|#)([^"#]+)', raw.astext()):
            if (here / link).as_posix().removesuffix(".html") not in app.env.found_docs:
                logging.getLogger(__name__).warning("dead link: %s", link, location=raw)


def _describe_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    edition = app.config.edition
    words = entries(LOCALES / edition / "site.po")
    top = "../" * (folder(edition) + page).count("/")
    counterpart = "index" if page == glossary.PAGE else page
    context["_"] = context["gettext"] = lambda text: words.get(text) or str(in_sphinx(text))
    context.update(
        edition=edition,
        translated=edition != ENGLISH,
        stays_english=names.stays_english(page),
        repository=Repository(app.config.repository) if app.config.repository else None,
        downloads=downloads.FOLDER,
        wheel=top + app.config.wheel,
        other_editions=[
            (
                other,
                Locale.parse(other).get_display_name(),
                f"{top}{folder(other)}{counterpart}.html",
            )
            for other in available()
            if other != edition
        ],
    )


def _name_neighbors(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Call the previous and the next page what the sidebar calls them."""
    _parent, before, after = app.builder.relations.get(page, [None] * 3)  # type: ignore[attr-defined]
    for link, neighbor in (("prev", before), ("next", after)):
        if neighbor and names.stays_english(neighbor):
            context[link]["title"] = escape(names.link_text(neighbor, app.config.edition))


def _describe_front_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> str | None:
    if page != "index":
        return None
    edition = app.config.edition
    has_picture = (Path(app.confdir) / "static" / f"panel-{edition}.png").exists()
    context.update(
        parts=outline(edition),
        comparison=first_comparison(Path(app.srcdir) / "notebooks"),
        picture=f"_static/panel-{edition if has_picture else ENGLISH}.png",
        course_version=downloads.version(),
        exercises=len(all_exercises()),
        predictions=_count_predictions(),
        questions=len(all_questions()),
        inline=MarkdownIt().renderInline,
    )
    return "front.html"


def _count_predictions() -> int:
    texts = [text for lesson in lessons() for _kind, text in cells(lesson.name)]
    return sum(text.count(predictions.MARK) for text in texts)
