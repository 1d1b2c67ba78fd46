"""A Sphinx extension that adds the page `practice`: the whole interview bank, to be tapped."""

from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from mcp_lab.notebook.language import N_, translate
from scripts.website.practice.page import render_bank

PAGE = "practice"
TITLE = N_("Interview practice")


class InterviewBank(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        return [nodes.raw("", render_bank(self.config.edition), format="html")]


def setup(app: Sphinx) -> None:
    app.add_directive("interview-bank", InterviewBank)
    app.connect("builder-inited", _write_source)
    app.connect("html-page-context", _add_files, priority=100)


def _write_source(app: Sphinx) -> None:
    title = translate(TITLE, "site", app.config.edition)
    source = f"---\nhide-toc: true\n---\n\n# {title}\n\n```{{interview-bank}}\n```\n"
    Path(app.srcdir, f"{PAGE}.md").write_text(source, encoding="utf-8")
    app.config.html_static_path.append(str(Path(__file__).with_name("static")))


def _add_files(app: Sphinx, page: str, *_: object) -> None:
    if page == PAGE:
        app.add_css_file("practice.css", priority=950)
        app.add_js_file("practice.js")
