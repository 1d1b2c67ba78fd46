"""One file serves two lessons: nobody's work is lost, and each lesson judges the right version."""

import os
import runpy
import types
from pathlib import Path

import anyio
import pytest
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ListRootsResult, Root

from mcp_lab.grading.solutions import in_project
from mcp_lab.practice import start_migration, start_puppy
from mcp_lab.practice.exercises import from_outside, judge, projects, puppy_file, status_line
from mcp_lab.practice.exercises.catalog import find
from tests.course.course import run
from tests.grading import handing_in
from tests.grading.handing_in import grade, put
from tests.lessons.own_puppy import serve_in_process
from tests.support import program

pytestmark = pytest.mark.anyio

MINE, KEPT = Path("review_puppy.py"), Path("review_puppy_07.py")
STEPS = ["07.a", "07.b", "07.c", "09.a", "09.b", "09.c"]


def solved(step):
    return in_project(find(step), find(step).solution)


def own_migrated():
    """Lesson 07's solution, taken through the first migration."""
    return projects.with_answer(solved("07.c"), find("09.a").solution)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path / "course")


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("start", [start_puppy, start_migration])
async def test_an_unanswered_step_starts_no_process(start, monkeypatch):
    monkeypatch.delattr(from_outside, "command")
    file = start()
    assert {(await judge(step, file)).status for step in STEPS} == {"not attempted"}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("ending", ["", "def broken(:\r\n"])
def test_no_cell_changes_a_file(step, ending):
    MINE.write_bytes(b"\xef\xbb\xbf" + (solved(step) + ending).encode())
    KEPT.write_bytes(b"# mine too")
    before = contents()
    for start in (start_puppy, start_migration) * 2:
        start()
    assert before.items() <= contents().items() and len(contents()) <= 3


def test_whoever_has_not_finished_is_told_what_is_left(capsys):
    start_puppy()
    start_migration()
    assert "Still to write: 07.a, 07.b, 07.c." in capsys.readouterr().out and not KEPT.exists()
    MINE.write_text(solved("07.a"))
    start_migration()
    said = capsys.readouterr().out
    assert "Still to write: 07.b, 07.c." in said and f"rename it to {KEPT} " in said
    assert list(contents()) == [MINE.name]


async def test_half_written_work_that_is_renamed_as_advised_still_counts(monkeypatch):
    serve_in_process(monkeypatch)
    MINE.write_text(solved("07.a"))
    start_migration()
    MINE.rename(KEPT)
    file = start_migration()
    assert puppy_file.is_ours(file.read_bytes()) and KEPT.read_text() == solved("07.a")
    assert (await judge("07.a", file)).status == "passed"


async def test_the_finished_file_passes_the_check_of_its_add_todo(monkeypatch):
    serve_in_process(monkeypatch)
    await find("07.c").check(projects.original("09", MINE.name))


async def test_a_slow_start_cannot_change_the_era(monkeypatch):
    """With "auto", a client that tires of waiting for `server/discover` tries `initialize`."""
    serve_in_process(monkeypatch)
    MINE.write_text(solved("07.a"))
    visit = from_outside.Visit(MINE, "stateless")
    async with visit.started():
        assert visit.client.protocol_version == "2026-07-28"
    assert not {"server/discover", "initialize"} & set(visit.wire.methods)


def test_whoever_skipped_07_can_still_write_it_afterwards():
    start_migration()
    assert start_puppy().name == KEPT.name
    assert KEPT.read_bytes() == projects.original("07", MINE.name).read_bytes()


async def test_lesson_07_still_passes_on_its_latest_copy_after_the_migration(monkeypatch):
    serve_in_process(monkeypatch)
    for ending in ("", "# second thoughts\n"):
        MINE.write_text(solved("07.c") + ending)
        file = start_migration()
    MINE.write_text(own_migrated())
    start_migration()
    assert start_puppy().name == "review_puppy_07_2.py" and len(contents()) == 3
    assert (await judge("07.b", file)).status == "passed"


async def test_a_check_shows_its_cases_and_then_clears_the_line(monkeypatch):
    shown = []
    publisher = types.SimpleNamespace(publish=lambda data, **_: shown.append(data["text/plain"]))
    shell = types.SimpleNamespace(display_pub=publisher)
    modules = {"IPython": types.SimpleNamespace(get_ipython=lambda: shell)}
    monkeypatch.setattr(status_line, "sys", types.SimpleNamespace(modules=modules))

    async def wait_to_be_shown(host):
        with host.case("fetching"):
            while "Checking: fetching in the stateless era" not in shown:
                await anyio.sleep(0.01)

    serve_in_process(monkeypatch)
    monkeypatch.setitem(find("07.a").check.__globals__, "_reviews_diffs", wait_to_be_shown)
    MINE.write_text(solved("07.a"))
    assert (await judge("07.a", MINE)).status == "passed" and shown[-1] == ""


def test_only_the_finished_file_and_what_grew_from_it_count_as_ours():
    assert puppy_file.is_ours(solved("09.c").encode())
    assert not puppy_file.is_ours(own_migrated().encode())


@pytest.mark.slow
async def test_a_crash_at_the_start_is_named():
    MINE.write_text(f"1 / 0\n{solved('07.a')}")
    verdict = await judge("07.a", MINE)
    assert "starting the server" in verdict.failure.case
    assert "At line 1 of `review_puppy.py`, it raised ZeroDivisionError" in verdict.reason


@pytest.mark.slow
async def test_a_print_before_the_server_starts_is_named():
    MINE.write_text(f"print('Woof', flush=True)\n{solved('07.a')}")
    assert "stdout is the wire" in (await judge("07.a", MINE)).reason


@pytest.mark.slow
async def test_the_child_reaches_the_offline_model_whatever_the_environment_says(monkeypatch):
    seen = Path("seen").absolute()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ambient")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Ambient: 1")
    MINE.write_text(
        f"import os, pathlib\npathlib.Path({str(seen)!r}).write_text(str(os.environ))\n"
        + own_migrated()
    )
    verdict = await judge("09.a", MINE)
    assert verdict.status == "passed", verdict.reason
    assert "ambient" not in seen.read_text().lower() and "'no_proxy': '*'" in seen.read_text()
    assert os.environ["ANTHROPIC_API_KEY"] == "ambient"


@pytest.mark.slow
def test_grade_marks_each_lesson_on_its_own_version_inside_the_sandbox(tmp_path, monkeypatch):
    program("bwrap")
    monkeypatch.setattr(handing_in, "run", run_without_trust)
    files = {
        "ann/review_puppy.py": own_migrated(),
        "ann/review_puppy_07.py": solved("07.c"),
        "bob/review_puppy.py": projects.original("09", MINE.name).read_bytes(),
        "bob/07_review_puppy.py": "# the notebook, exported",
        "cy/review_puppy.py": own_migrated(),
    }
    rows, _ = grade(put(tmp_path / "download", files), "--lessons", "07.a,09.a")
    marks = {name: (row["Step 07.a"], row["Step 09.a"]) for name, row in rows.items()}
    assert marks == {
        "ann": ("passed", "passed"),
        "bob": ("not attempted", "not attempted"),
        "cy": ("missing", "passed"),
    }
    assert "review_puppy_07.py" in str(rows["cy"])


def run_without_trust(*arguments):
    return run(*[each for each in arguments if each != "--trust"])


async def test_a_failure_in_one_era_lets_the_other_finish_stopping_its_server():
    stopping, stopped = anyio.Event(), []

    async def check(era):
        if era == "stateless":
            await stopping.wait()
            raise LookupError(era)
        with anyio.CancelScope(shield=True):  # as the SDK's stdio client does
            stopping.set()
            await anyio.sleep(0.05)
            stopped.append(era)
        await anyio.sleep_forever()

    with pytest.raises(LookupError, match="stateless"):
        await from_outside.in_both_eras(check)
    assert stopped == ["handshake"]


def test_neither_file_that_we_hand_out_takes_a_machines_name_for_the_whole_disk():
    root = Root(uri="file://kennel")
    starter, finished = (runpy.run_path(projects.original(n, MINE.name)) for n in ("07", "09"))
    with pytest.raises(ToolError, match="another machine"):
        starter["to_path"](root)
    with pytest.raises(ToolError, match="another machine"):
        finished["find_file"]("etc/hostname", ListRootsResult(roots=[root]))
