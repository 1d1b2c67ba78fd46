"""Writing one edition's sources for Sphinx: the lessons, the docs and the table of contents."""

import json
import re
import shutil
from pathlib import Path

from mcp_lab.course.copies import in_language
from mcp_lab.lessons import lessons
from mcp_lab.notebook.language import N_, translate
from scripts.website import glossary, instructions, names, outputs, parts, practice, predictions
from scripts.website.commands import ROOT
from scripts.website.outline import outline
from scripts.website.repository import Repository

REFERENCE = N_("Reference")

_LINK = re.compile(r"(?<!!)\[([^\]]+)\]\((\.\./[^)\s#]+)(#[^)\s]*)?\)")


def write_sources(source: Path, language: str, repository: Repository | None = None) -> None:
    """Rewrite the lessons that are in `source` for the web, and add the other pages.

    The folders keep the repository's names, so that the links between them hold.
    """
    for lesson in lessons():
        run = source / "notebooks" / lesson.name
        run.write_text(_lesson(run, lesson, language, repository), encoding="utf-8")
    shutil.copytree(ROOT / "docs", source / "docs")
    for page in ROOT.glob("docs/*.md"):
        text = link_out(in_language(page, language), repository)
        (source / "docs" / page.name).write_text(text, encoding="utf-8")
    reference = [f"{names.link_text(page, language)} <{page}>" for page in _docs()]
    if terms := glossary.page(language):
        (source / f"{glossary.PAGE}.md").write_text(terms, encoding="utf-8")
        reference.insert(0, glossary.PAGE)
    (source / "index.md").write_text(_contents(language, reference), encoding="utf-8")


def _lesson(run: Path, original: Path, language: str, repository: Repository | None) -> str:
    notebook = json.loads(outputs.renumber_ports(run.read_text(encoding="utf-8")))
    lesson = parts.split(notebook["cells"], json.loads(original.read_bytes())["cells"])
    for part in lesson:
        if part.is_code:
            outputs.prepare(part.cell, part.original, language)
        else:
            text = instructions.label(part.cell["source"], part.english, language)
            part.cell["source"] = link_out(text, repository)
    notebook["cells"] = predictions.fold(lesson, language)
    for number, cell in enumerate(notebook["cells"]):
        cell["id"] = str(number)
    return json.dumps(notebook)


def link_out(text: str, repository: Repository | None) -> str:
    """Send a link to a file that the site lacks to the repository, or else leave only its words."""

    def replace(link: re.Match[str]) -> str:
        path = link[2].removeprefix("../")
        if path.startswith(("docs/", "notebooks/")) or not (ROOT / path).exists():
            return link[0]
        return f"[{link[1]}]({repository.file(path)}{link[3] or ''})" if repository else link[1]

    return _LINK.sub(replace, text)


def _docs() -> list[str]:
    """In the order of the README's table, which is its last mention of each."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = sorted(f"docs/{page.stem}" for page in ROOT.glob("docs/*.md"))
    return sorted(pages, key=lambda page: readme.rfind(f"{page}.md") % len(readme))


def _contents(language: str, reference: list[str]) -> str:
    groups = {
        part: [f"notebooks/{lesson.name}" for lesson in members]
        for part, members in outline(language).items()
    }
    core_course = next(iter(groups.values()))
    core_course.append(practice.PAGE)
    groups[translate(REFERENCE, "site", language)] = reference
    trees = [
        "\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", *entries, "```"])
        for caption, entries in groups.items()
    ]
    return "\n\n".join(["---\nhide-toc: true\n---", "# MCP Lab", *trees])
