"""Every link between the lessons, the docs and the README leads somewhere."""

import json
import re
from urllib.parse import unquote

import pytest

from mcp_lab.course.update import update
from mcp_lab.lessons import lessons
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")), *lessons()]


def prose(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
        text = "\n".join("".join(cell["source"]) for cell in cells)
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def slug(heading):
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def check_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub("`[^`]*`", "", prose(page))):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            assert slug(anchor) in map(slug, re.findall(r"(?m)^#+ (.+)$", prose(target))), link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    check_links(page)


def test_links_resolve_in_a_working_folder(tmp_path):
    copied = update(tmp_path / "course").added
    assert len(copied) == len(lessons())
    for page in [*copied, *tmp_path.glob("course/docs/*.md")]:
        check_links(page)


def test_the_readme_lists_every_page_of_the_docs():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
