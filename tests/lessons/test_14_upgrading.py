"""Lesson 14's recordings are true, and its solutions finish the upgrade."""

import sys

import pytest
from mcp import StdioServerParameters
from typer.testing import CliRunner

from mcp_lab import lessons
from mcp_lab.cli import app
from mcp_lab.migration.probe import baseline, probe
from mcp_lab.practice.exercises import all_exercises, projects
from mcp_lab.puppy.old import old_puppy
from tests.lessons.judging import rewritten
from tests.support import old_python

pytestmark = pytest.mark.anyio
each_part = pytest.mark.parametrize("part", ["desk", "board"])


@pytest.mark.slow
@each_part
async def test_the_recording_is_what_the_old_sdk_does(part, tmp_path):
    server, again = old_puppy(), tmp_path / "again.json"
    shipped = server.with_name(f"puppy_{part}.json")
    command = StdioServerParameters(command=old_python(), args=[str(server), part])
    report = await probe(command, baseline.read(shipped).steps, save=again, timeout=120)
    assert report.exit_code == 0
    recorded = [baseline.read(file) for file in (again, shipped)]
    for each in recorded:
        assert each.eras["handshake"].listing["serverInfo"].pop("version").startswith("1.30.")
    assert recorded[0] == recorded[1]


@pytest.mark.slow
@each_part
async def test_with_every_solution_a_host_cannot_tell(part):
    server, source = old_puppy(), rewritten("14", "puppy_server.py")
    for exercise in all_exercises():
        if exercise.lesson == "14" and exercise.project:
            source = projects.with_answer(source, exercise.solution)
    server.write_text(source, encoding="utf-8")
    command = StdioServerParameters(command=sys.executable, args=[str(server), part])
    shipped = server.with_name(f"puppy_{part}.json")
    report = await probe(command, against=shipped, disposable=True, timeout=120)
    assert (report.disagreements, report.unchecked) == ([], [])
    assert "both eras" in report.verdict


def test_running_the_lesson_again_keeps_the_learners_file(tmp_path, monkeypatch):
    [cell] = [source for _, source in lessons.cells("14") if source.startswith("project = ")]
    monkeypatch.chdir(tmp_path)
    names, project = {"rewritten": old_puppy()}, tmp_path / "puppy_server.py"
    exec(f"import shutil\nfrom pathlib import Path\n{cell}", names)
    assert project.read_bytes() == names["rewritten"].read_bytes()
    project.write_bytes(b"# mine")
    exec(cell, names)
    assert project.read_bytes() == b"# mine"


@pytest.mark.parametrize(
    ("content", "untouched"),
    [
        (None, True),
        (b"\xef\xbb\xbfimport os\r\ndef f( a ):  # soon\r\n    return a\r\n", True),
        (b"def f(a):\n    return -a\n", False),
        (b"def f(a:\n", False),
    ],
)
def test_only_a_change_to_an_exercises_own_part_is_an_attempt(tmp_path, content, untouched):
    file = tmp_path / "project.py"
    if content is not None:
        file.write_bytes(content)
    assert projects.is_untouched(file, "def f(a):\n    return a\n") == untouched


def test_neither_a_reset_nor_an_update_touches_the_learners_file(tmp_path):
    folder = tmp_path / "course"
    project = folder / "puppy_server.py"
    assert CliRunner().invoke(app, ["init", str(folder)]).exit_code == 0
    project.write_bytes(b"# mine")
    (folder / "14_upgrading.ipynb").write_bytes(b"{}")
    for command in (["reset", "14", "--dir"], ["init"]):
        assert CliRunner().invoke(app, [*command, str(folder)]).exit_code == 0
        assert project.read_bytes() == b"# mine"
