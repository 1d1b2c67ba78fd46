"""Writing one edition's sources for Sphinx: the lessons, the docs and the table of contents."""

import json
import re
import shutil
from pathlib import Path

from mcp_lab.course.copies import in_language
from mcp_lab.lessons import lessons, originals
from mcp_lab.notebook.language import N_, translate
from scripts.website import outputs, predictions
from scripts.website.outline import outline
from scripts.website.phrasebook import Phrasebook
from scripts.website.repository import Repository

ROOT = originals().parent
REFERENCE = N_("Reference")

_LINK = re.compile(r"(?<!!)\[([^\]]+)\]\((\.\./[^)\s#]+)(#[^)\s]*)?\)")


def write_sources(source: Path, language: str, repository: Repository | None = None) -> None:
    """The folders keep the repository's names, so that the links between them hold."""
    shutil.copytree(ROOT / "docs", source / "docs")
    for page in ROOT.glob("docs/*.md"):
        text = link_out(in_language(page, language), repository)
        (source / "docs" / page.name).write_text(text, encoding="utf-8")
    (source / "notebooks").mkdir()
    for lesson in lessons():
        text = _lesson(lesson, language, repository)
        (source / "notebooks" / lesson.name).write_text(text, encoding="utf-8")
    (source / "index.md").write_text(_contents(language), encoding="utf-8")


def _lesson(lesson: Path, language: str, repository: Repository | None) -> str:
    notebook = json.loads(in_language(lesson, language))
    predictions.mark(notebook["cells"], english=json.loads(lesson.read_bytes())["cells"])
    phrasebook = Phrasebook.for_lesson(lesson.name[:2], language)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = link_out("".join(cell["source"]), repository)
        for output in cell.get("outputs", []):
            outputs.prepare(output, phrasebook)
    return json.dumps(notebook)


def link_out(text: str, repository: Repository | None) -> str:
    """Send a link to a file that the site lacks to the repository, or else leave only its words."""

    def replace(link: re.Match[str]) -> str:
        path = link[2].removeprefix("../")
        if path.startswith(("docs/", "notebooks/")) or not (ROOT / path).exists():
            return link[0]
        return f"[{link[1]}]({repository.file(path)}{link[3] or ''})" if repository else link[1]

    return _LINK.sub(replace, text)


def _contents(language: str) -> str:
    groups = {
        part: [f"notebooks/{lesson.name}" for lesson in members]
        for part, members in outline(language).items()
    }
    # In the order of the README's table, which is its last mention of each.
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))
    pages.sort(key=lambda page: readme.rfind(page) % len(readme))
    groups[translate(REFERENCE, "site", language)] = pages
    trees = [
        "\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", *names, "```"])
        for caption, names in groups.items()
    ]
    return "\n\n".join(["---\nhide-toc: true\n---", "# MCP Lab", *trees])
