"""What a visitor takes away: the wheel, and each lesson as a notebook."""

import hashlib
import tomllib
from pathlib import Path

from mcp_lab.course.copies import lesson_copy, to_text
from mcp_lab.lessons import lessons
from mcp_lab.notebook.language import N_, translate
from scripts.website.commands import ROOT, run_module

FOLDER = "download"
NEEDS = N_(
    "> This lesson needs the MCP Lab package, version {version}. The front page of the course's"
    " website has the command that installs it, with your own copy of every lesson. To use this"
    " file instead, open it with any Python kernel in which the package is installed."
)


def build_wheel(site: Path) -> str:
    """Put the checkout's wheel in the site, and give its address from the top of the site.

    uvx keeps what it installed from an address, even when the file there changes. So the address
    ends in a digest. That is a query, which a static host ignores, so an older address still works.
    """
    arguments: list[str | Path] = ["build", "--target", "wheel", "--directory", site / FOLDER]
    run_module("hatchling", arguments, "The wheel was not built.")
    [wheel] = (site / FOLDER).glob("*.whl")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()[:8]
    return f"{FOLDER}/{wheel.name}?build={digest}"


def version() -> str:
    """The checkout's, which may be newer than the one that is installed."""
    with (ROOT / "pyproject.toml").open("rb") as file:
        return str(tomllib.load(file)["project"]["version"])


def write_notebooks(edition: Path, language: str) -> None:
    """Each lesson as a working folder has it, under a note of what it needs."""
    (edition / FOLDER).mkdir(parents=True, exist_ok=True)
    needs = translate(NEEDS, "site", language).format(version=version())
    note = {"cell_type": "markdown", "id": "needs", "metadata": {}, "source": needs}
    for lesson in lessons():
        notebook = lesson_copy(lesson, language)
        notebook["cells"].insert(0, note)
        (edition / FOLDER / lesson.name).write_text(to_text(notebook), encoding="utf-8")
