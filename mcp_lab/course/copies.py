"""The course's files as a reader gets them: in a language, and made ready for a working folder."""

import json
import re
from pathlib import Path

from mcp_lab.course.editions import METADATA, Notebook, describe, source, to_lines
from mcp_lab.folder_record import FORMAT
from mcp_lab.notebook.language import translate

TRANSLATED_PAGES = ("README.md", "cheat-sheet.md")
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


def in_language(original: Path, language: str) -> str:
    """A lesson's notebook, with its outputs, or a Markdown page, as text in a language."""
    text = original.read_text(encoding="utf-8")
    if original.suffix != ".ipynb":
        if original.name not in TRANSLATED_PAGES:
            return text
        return _BLOCK.sub(lambda block: translate(block[0], "docs", language), text)
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            translated = translate(source(cell), original.name[:2], language)
            cell["source"] = translated.splitlines(keepends=True)
    return to_text(notebook)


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
    """A page of the docs, with links to the lessons in the working folder."""
    return in_language(page, language).replace("](../notebooks/", "](../")


def to_text(notebook: Notebook) -> str:
    """A notebook as Jupyter saves it."""
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
