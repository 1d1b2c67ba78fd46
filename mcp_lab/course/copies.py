"""The course's files as a reader gets them: in a language, and made ready for a working folder."""

import json
import re
from pathlib import Path, PurePosixPath

from mcp_lab.course import links
from mcp_lab.course.editions import METADATA, Notebook, describe, source, to_lines
from mcp_lab.explain import troubleshooting
from mcp_lab.folder_record import FORMAT
from mcp_lab.notebook.language import ENGLISH, _, translate, using

CATALOG_PAGES = ("README.md", "cheat-sheet.md")
"""The pages that the catalog "docs" translates, block by block."""
TROUBLESHOOTING = "troubleshooting.md"
TRANSLATED_PAGES = (*CATALOG_PAGES, TROUBLESHOOTING)
LEARNERS_PAGES = {
    "apps.md",
    "audit.md",
    "cheat-sheet.md",
    "lab.md",
    "models.md",
    "probe.md",
    "puppy.md",
    "scaling.md",
    "tracing.md",
    "troubleshooting.md",
    "updates.md",
    "upgrading.md",
}
"""The docs that a hand-out has. The rest are for instructors and maintainers."""

_BLOCK = re.compile(
    r"""^```.*?^```[^\n]*             # fenced code
      | ^[^\n]+(?:\n(?!```)[^\n]+)*   # or the lines up to a blank one or a fence
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_SECTION = re.compile(r"##+ (.+)")


def in_language(original: Path, language: str) -> str:
    """A lesson's notebook, with its outputs, or a Markdown page, as text in a language."""
    text = original.read_text(encoding="utf-8")
    with using(language):
        if original.suffix == ".ipynb":
            notebook = json.loads(text)
            for cell in notebook["cells"]:
                if cell["cell_type"] == "markdown":
                    translated = _translated(source(cell), original.name[:2])
                    cell["source"] = translated.splitlines(keepends=True)
            return to_text(notebook)
        if original.name in CATALOG_PAGES:
            return _BLOCK.sub(lambda block: _translated(block[0], "docs"), text)
        if original.name == TROUBLESHOOTING and language != ENGLISH:
            return troubleshooting.page()
    return text


def _translated(english: str, catalog: str) -> str:
    """Markdown in the current language, in which a link to a page that stays English says so."""
    text = translate(english, catalog)
    if text == english:
        return text
    return links.label(text, _stays_english, _("{link} (in English)"))


def _stays_english(path: str) -> bool:
    """Whether this is a page with no translation. README.zh-CN.md and a glossary are no such."""
    page = PurePosixPath(path)
    is_a_translation = page.match("README.*.md") or "locales" in page.parts
    return page.suffix == ".md" and page.name not in TRANSLATED_PAGES and not is_a_translation


def blocks(page: str) -> list[str]:
    """The units in which a page is translated: paragraphs, lists, tables and fenced code."""
    return _BLOCK.findall(page)


def lesson_copy(lesson: Path, language: str) -> Notebook:
    """A lesson with no outputs, with links into the working folder, and with its fingerprints."""
    # Plain JSON, because importing nbformat takes longer than copying the whole course.
    notebook: Notebook = json.loads(in_language(lesson, language).replace("](../docs/", "](docs/"))
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
            cell["metadata"].pop("execution", None)
    edition = describe(json.loads(lesson.read_bytes())["cells"], notebook["cells"], lesson)
    notebook["metadata"].pop("widgets", None)
    notebook["metadata"][METADATA] = {"format": FORMAT, "cells": to_lines(edition)}
    return notebook


def page_copy(page: Path, language: str) -> str:
    """A page of the docs, with links that work in the working folder."""
    text = _with_anchors(in_language(page, language), page.read_text(encoding="utf-8"))
    return text.replace("](../notebooks/", "](../")


def _with_anchors(text: str, english: str) -> str:
    """A page with the anchor of its English heading above each section, and its links led there.

    JupyterLab's own anchors keep a heading's capitals, and it follows none that is not ASCII.
    """
    anchors = {}
    for heading, original in zip(_headings(text), _headings(english), strict=False):
        anchors[heading] = troubleshooting.anchor(original)
        text = text.replace(f"](#{troubleshooting.anchor(heading)})", f"](#{anchors[heading]})")

    def anchored(block: re.Match[str]) -> str:
        heading = _SECTION.match(block[0])
        if heading and heading[1] in anchors:
            return f'<a id="{anchors[heading[1]]}"></a>\n\n{block[0]}'
        return block[0]

    return _BLOCK.sub(anchored, text)


def _headings(page: str) -> list[str]:
    return [heading[1] for block in blocks(page) if (heading := _SECTION.match(block))]


def to_text(notebook: Notebook) -> str:
    """A notebook as Jupyter saves it."""
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
