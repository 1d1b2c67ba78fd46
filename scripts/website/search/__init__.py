"""A Sphinx extension that puts Pagefind in the place of Sphinx's own search.

sections.py reads the built pages, and index.py hands them to Pagefind. In the browser, results.js
runs the search page, and arrive.js opens a page at the match that was chosen.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from scripts.website.search.index import write_index
from scripts.website.search.sections import SKIPPED, read_sections

HERE = Path(__file__).parent
THEME_FILES = "searchtools.js", "language_data.js"
"""What Sphinx's search needs. The theme copies them even when that is off."""


def setup(app: Sphinx) -> None:
    app.add_css_file("search/search.css", priority=950)
    attributes: dict[str, Any] = {"type": "module", "data-skipped": SKIPPED}
    app.add_js_file("search/arrive.js", **attributes)
    app.connect("config-inited", _add_folders)
    app.connect("builder-inited", _turn_off_sphinx_search)
    app.connect("html-collect-pages", _search_page)
    app.connect("build-finished", _index_pages)


def _add_folders(app: Sphinx, config: Config) -> None:
    config.templates_path = [*config.templates_path, str(HERE / "templates")]
    config.html_static_path = [*config.html_static_path, str(HERE / "static")]


def _turn_off_sphinx_search(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]


def _search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    yield "search", {}, "search.html"


def _index_pages(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    sections = []
    for page in sorted(app.env.found_docs):
        html = Path(app.outdir, f"{page}.html").read_text(encoding="utf-8")
        sections += read_sections(f"{page}.html", html)
    write_index(sections, Path(app.outdir, "pagefind"))
    for name in THEME_FILES:
        Path(app.outdir, "_static", name).unlink()
