"""What the build is given, and what it refuses. These use a site of one small lesson."""

import json

import nbformat
import pytest
from bs4 import BeautifulSoup

from mcp_lab.lessons import lessons
from scripts.website import outline, outputs, pages, runs
from scripts.website.build import build, sphinx
from scripts.website.commands import SiteError
from scripts.website.repository import Repository

REPOSITORY = Repository("OWNER/NAME")


def small_site(folder, prose="", output=""):
    shown = {"output_type": "display_data", "data": {"text/html": output}, "metadata": {}}
    code = {"cell_type": "code", "source": "1", "execution_count": 1, "outputs": [shown]}
    cells = [{"cell_type": "markdown", "source": f"# 05 · Sampling\n\n{prose}"}, code]
    notebook = {
        "cells": [cell | {"metadata": {}} for cell in cells],
        "metadata": {"language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    source = folder / "source"
    (source / "notebooks").mkdir(parents=True)
    (source / "notebooks" / "05_sampling.ipynb").write_text(json.dumps(notebook))
    for other in lessons():  # which the practice page links to
        if other.stem != "05_sampling":
            (source / "notebooks" / f"{other.stem}.md").write_text(
                "---\norphan: true\n---\n# Other"
            )
    (source / "index.md").write_text("# Top\n\n```{toctree}\nnotebooks/05_sampling\npractice\n```")
    return source


def test_an_address_brings_the_buttons(tmp_path):
    html = sphinx(small_site(tmp_path), "en", REPOSITORY)
    binder = "https://mybinder.org/v2/gh/OWNER/NAME/HEAD?urlpath=lab/tree/mcp-course/"
    for page, opens in [("index", "00_start_here"), ("notebooks/05_sampling", "05_sampling")]:
        soup = BeautifulSoup((html / f"{page}.html").read_bytes(), "html.parser")
        links = [button["href"] for button in soup.select(".button[href^=http]")]
        assert links == [f"{binder}{opens}.ipynb", "https://codespaces.new/OWNER/NAME"]
    assert REPOSITORY.binder("x.ipynb", "zh").endswith("=lab/tree/mcp-course-zh/x.ipynb")


def test_each_kind_of_dead_link_fails_the_build(tmp_path):
    prose = "[a](99_gone.ipynb) [b](#no-such-heading) [c](../index.md#nor-this)"
    with pytest.raises(SiteError) as raised:
        sphinx(small_site(tmp_path, prose, '<a href="98_lost.html">d</a>'), "en")
    for link in ("99_gone", "no-such-heading", "nor-this", "98_lost"):
        assert link in str(raised.value)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SiteError, match="not an earlier build"):
        build(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "address",
    [
        "https://github.com/OWNER/NAME",
        " HTTPS://GitHub.com/OWNER/NAME/ ",
        "github.com/OWNER/NAME.git",
        "git@github.com:OWNER/NAME.git",
    ],
)
def test_an_address_as_people_copy_it(address):
    assert Repository.at(address) == REPOSITORY


@pytest.mark.parametrize(
    "address", ["NAME", "https://example.com/a/b", 'github.com/a/b"><i>', "github.com/a/b/tree/c"]
)
def test_any_other_address_is_refused(address):
    with pytest.raises(ValueError, match="not an address like"):
        Repository.at(address)


def test_a_link_to_a_file_that_the_site_lacks():
    text = "[a](../pyproject.toml) [b](../docs/lab.md) [c](../gone.md)"
    kept = " [b](../docs/lab.md) [c](../gone.md)"
    assert pages.link_out(text, None) == f"a{kept}"
    outside = "[a](https://github.com/OWNER/NAME/blob/HEAD/pyproject.toml)"
    assert pages.link_out(text, REPOSITORY) == outside + kept


def test_a_new_lesson_joins_the_last_part(tmp_path, monkeypatch):
    new = tmp_path / "99_new.ipynb"
    new.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# 99 · New\nHi"}]}))
    monkeypatch.setattr(outline, "lessons", lambda: [*lessons(), new])
    assert outline.outline("en")["Going further"][-1] == outline.Lesson("99_new", "99 · New", "")


def lesson_of(folder, code):
    file = folder / "05_small.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), file)
    return file


def test_a_lesson_runs_in_the_language_and_with_nothing_ambient(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = """import os, mcp_lab.notebook.language as language
print(language.current(), "ANTHROPIC_API_KEY" in os.environ, language.__file__, os.getcwd())"""
    file = lesson_of(tmp_path, code)
    runs.run_lessons(tmp_path, "zh")
    [output] = nbformat.read(file, as_version=4).cells[0].outputs
    assert output.text.startswith("zh False /path/to/mcp-lab/mcp_lab/")
    assert tmp_path.name not in output.text


def test_a_lesson_that_fails_fails_the_build(tmp_path):
    lesson_of(tmp_path, "raise ValueError('no ' + 'treats')")
    with pytest.raises(SiteError, match=r"(?s)05_small.ipynb failed.*no treats"):
        runs.run_lessons(tmp_path, "zh")


def test_chosen_ports_are_renumbered_and_stay_apart():
    text = "127.0.0.1:41234 localhost:39999 127.0.0.1%3A41234 localhost:8000"
    wanted = "127.0.0.1:50001 localhost:50002 127.0.0.1%3A50001 localhost:8000"
    assert outputs.renumber_ports(text) == wanted
