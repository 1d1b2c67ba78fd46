import errno
import json
import os
import subprocess
import sys
from importlib import metadata

import nbformat
import pytest
from nbformat import v4
from typer.testing import CliRunner

from mcp_lab import lessons
from mcp_lab.cli import app
from mcp_lab.course import folder as course
from mcp_lab.course import update

START, SAMPLING = "00_start_here.ipynb", "05_sampling.ipynb"


def run(*args):
    return CliRunner().invoke(app, [str(arg) for arg in args])


@pytest.fixture
def originals(tmp_path, monkeypatch):
    folder = tmp_path / "notebooks"
    folder.mkdir()
    cell = v4.new_code_cell(
        "print('你好')",
        outputs=[v4.new_output("stream", text="你好\n")],
        execution_count=1,
        metadata={"tags": ["raises-exception"]},
    )
    for name in (START, SAMPLING):
        nbformat.write(v4.new_notebook(cells=[cell], metadata={"widgets": {}}), folder / name)
    for module in (course, lessons, update):
        monkeypatch.setattr(module, "originals", lambda: folder)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def work(originals, tmp_path):
    update.update(tmp_path / "mcp-course")
    return tmp_path / "mcp-course"


def test_init_clears_outputs_and_keeps_the_rest(originals, tmp_path):
    folder = tmp_path / "我的 课程" / "week 1"
    assert "Added 2 lessons" in run("init", folder).output
    notebook = nbformat.read(folder / SAMPLING, as_version=4)
    (cell,) = notebook.cells
    assert (cell.source, cell.outputs, cell.execution_count) == ("print('你好')", [], None)
    assert cell.metadata.tags == ["raises-exception"]
    assert "widgets" not in notebook.metadata


def test_init_adds_only_what_is_missing(work):
    (work / START).write_bytes(b"mine")
    (work / SAMPLING).unlink()
    assert "Added 1 lesson to" in run("init", work).output
    assert json.loads((work / SAMPLING).read_bytes())["cells"]
    assert (work / START).read_bytes() == b"mine"


def test_init_explains_a_folder_that_cannot_be_made(work):
    result = run("init", work / START / "inside")
    assert result.exit_code == 2
    assert result.output.startswith("Error:")


@pytest.mark.slow
def test_init_copies_the_real_course_without_importing_jupyter(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "mcp_lab", "init", tmp_path]
    imports = subprocess.run(command, capture_output=True, check=True).stderr
    assert b"nbformat" not in imports and b"jupyter" not in imports
    for lesson in course.lessons():
        nbformat.validate(json.loads((tmp_path / lesson.name).read_bytes()))


@pytest.mark.parametrize("name", ["5", "05", " Sampling", "05_sampling", f"mcp-course/{SAMPLING}"])
def test_a_lesson_goes_by_number_or_name(originals, name):
    assert lessons.find_lesson(name).name == SAMPLING


@pytest.mark.parametrize("name", ["6", "", "../.."])
def test_an_unknown_lesson_lists_the_real_ones(work, name):
    result = run("reset", name)
    assert result.exit_code == 2
    assert "00_start_here, 05_sampling" in result.output


def test_reset_keeps_every_copy(work):
    fresh = (work / SAMPLING).read_bytes()
    for attempt in (b"first", b"second"):
        (work / SAMPLING).write_bytes(attempt)
        assert "Your copy is now" in run("reset", "5").output
        assert (work / SAMPLING).read_bytes() == fresh
    assert [path.read_bytes() for path in sorted(work.glob("*.mine-*"))] == [b"first", b"second"]


def test_reset_of_an_untouched_or_deleted_lesson_keeps_nothing(work):
    (work / START).unlink()
    assert run("reset", "0").exit_code == run("reset", "5").exit_code == 0
    assert sorted(path.name for path in work.iterdir()) == [".mcp-lab", START, SAMPLING]


def test_reset_works_from_inside_the_working_folder(work, monkeypatch):
    (work / SAMPLING).write_bytes(b"mine")
    monkeypatch.chdir(work)
    run("reset", "5")
    assert (work / "05_sampling.mine-1.ipynb").read_bytes() == b"mine"


def test_reset_takes_the_folder_from_a_path(work):
    other = work.with_name("second try")
    run("init", other)
    for folder in (work, other):
        (folder / SAMPLING).write_bytes(b"mine")
    assert run("reset", f"second try/{SAMPLING}").exit_code == 0
    assert (other / "05_sampling.mine-1.ipynb").read_bytes() == b"mine"
    assert (work / SAMPLING).read_bytes() == b"mine"


def test_reset_leaves_the_originals_alone(originals, monkeypatch):
    before = (originals / SAMPLING).read_bytes()
    assert "holds the originals" in run("reset", "5", "--dir", originals).output
    monkeypatch.chdir(originals)
    assert "no working folder" in run("reset", "5").output
    assert (originals / SAMPLING).read_bytes() == before


def test_init_leaves_the_originals_alone(originals, tmp_path):
    (tmp_path / "docs").mkdir()
    for folder in (originals, tmp_path):
        assert "holds the originals" in run("init", folder).output
        assert not (folder / ".mcp-lab").exists()


@pytest.mark.parametrize("writes_that_fit", [0, 1])
def test_reset_on_a_full_disk_leaves_the_lesson_whole(work, monkeypatch, writes_that_fit):
    room = iter(range(writes_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    (work / SAMPLING).write_bytes(b"mine")
    monkeypatch.setattr(os, "fsync", fsync)
    result = run("reset", "5")
    assert result.exit_code == 2
    assert "No space left" in result.output
    assert {path.read_bytes() for path in work.glob("*05_*")} == {b"mine"}


def test_commands_act_on_the_folder_being_served(work, monkeypatch):
    served = work.with_name("served")
    run("init", served)
    monkeypatch.setenv("MCP_LAB_FOLDER", str(served))
    for folder in (work, served):
        (folder / START).write_bytes(b"mine")
    assert str(served) in run("reset", "00").output
    assert (work / START).read_bytes() == b"mine" != (served / START).read_bytes()


def test_the_version():
    assert run("--version").output == f"mcp-lab {metadata.version('mcp-lab')}\n"
