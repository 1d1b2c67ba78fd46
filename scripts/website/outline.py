"""The course's parts and lessons, as the tables in its first lesson give them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from mcp_lab.course.copies import in_language
from mcp_lab.lessons import lessons

_ROW = re.compile(r"(?m)^\| *\[.+?\]\((\w+)\.ipynb\) *\| *(.+?) *\|$")


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    question: str


def prose(page: Path, language: str) -> str:
    """A page's Markdown, or that of all a notebook's Markdown cells."""
    text = in_language(page, language)
    if page.suffix != ".ipynb":
        return text
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
    return "\n\n".join("".join(cell["source"]) for cell in cells)


def outline(language: str) -> dict[str, list[Lesson]]:
    """The lessons by part. One that no table lists goes with the lesson before it."""
    pieces = re.split(r"(?m)^#+ (.+)$", prose(lessons()[0], language))
    listed = {
        name: (heading, question)
        for heading, text in zip(pieces[1::2], pieces[2::2], strict=True)
        for name, question in _ROW.findall(text)
    }
    parts: dict[str, list[Lesson]] = {}
    part = next(iter(listed.values()))[0]
    for path in lessons():
        part, question = listed.get(path.stem, (part, ""))
        title = prose(path, language).partition("\n")[0].removeprefix("# ")
        parts.setdefault(part, []).append(Lesson(path.stem, title, question))
    return parts
