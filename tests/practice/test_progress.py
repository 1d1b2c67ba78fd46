import json
import subprocess
import sys

import pytest
from filelock import FileLock

from mcp_lab.practice import check, course_progress, progress
from mcp_lab.practice.exercises import Verdict, judging
from mcp_lab.practice.exercises.catalog import find

FORMAT_1 = (
    '{"format": 1, "passed": {"05.1": "2026-12-29T10:00:00+00:00"}, "cards": {"q": {"a": 1}}}'
)


@pytest.fixture
def passing(monkeypatch):
    async def judge(exercise_id, answer):
        return Verdict(find(exercise_id), "passed")

    monkeypatch.setattr(judging, "judge", judge)


@pytest.mark.anyio
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_pass_joins_what_format_1_stored(progress_file, passing, encoding):
    progress_file.write_text(FORMAT_1, encoding=encoding)
    await check("06.1", print)
    stored = json.loads(progress_file.read_bytes())
    assert stored["passed"].pop("06.1")
    assert stored == json.loads(FORMAT_1)
    assert repr(course_progress()).startswith("2 of ")
    assert "✓ Never pass off half an answer" in course_progress()._repr_html_()


@pytest.mark.anyio
async def test_a_failure_is_not_stored(progress_file):
    assert (await check("06.2", print)).status == "failed"
    assert not progress_file.exists()


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 1, "pass', "cannot be read"),
        ("[]", "not a progress file"),
        ('{"format": 2}', "newer MCP Lab"),
        ('{"format": 1, "passed": []}', "damaged"),
    ],
)
async def test_a_file_that_cannot_be_read_is_never_replaced(progress_file, passing, content, cause):
    progress_file.write_text(content, encoding="utf-8")
    verdict = await check("06.1", print)
    assert verdict.status == "passed" and cause in verdict.unsaved
    assert progress_file.read_text(encoding="utf-8") == content


def test_two_kernels_lose_nothing():
    code = """
import sys
from mcp_lab.practice import progress
print(flush=True), input()
for number in range(100):
    with progress.update() as stored:
        stored["passed"][f"{sys.argv[1]}.{number}"] = ""
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    kernels = [subprocess.Popen([sys.executable, "-c", code, name], **pipes) for name in "ab"]
    for kernel in kernels:
        kernel.stdout.readline()
    for kernel in kernels:
        kernel.stdin.write(b"\n")
        kernel.stdin.flush()
    for kernel in kernels:
        kernel.communicate()
    assert len(progress.load()["passed"]) == 200


@pytest.mark.parametrize("working_folder", [True, False])
def test_only_the_progress_shows_in_the_file_list(tmp_path, monkeypatch, working_folder):
    folder = tmp_path / "course"
    (folder / ".mcp-lab" if working_folder else folder).mkdir(parents=True)
    monkeypatch.setenv("MCP_LAB_PROGRESS", str(folder / progress.FILE_NAME))
    for left_by_an_old_release in ("lock", "new"):
        (folder / f"{progress.FILE_NAME}.{left_by_an_old_release}").touch()
    with progress.update() as stored:
        stored["passed"]["05.1"] = ""
    hidden = ".mcp-lab" if working_folder else "."
    shown = [file.name for file in folder.iterdir() if not file.name.startswith(hidden)]
    assert shown == [progress.FILE_NAME]
    assert progress.load()["passed"] == {"05.1": ""}


def test_an_old_lock_stays_while_an_old_kernel_holds_it(progress_file):
    lock = progress_file.with_name(f"{progress_file.name}.lock")
    with FileLock(lock):
        progress.remove_old_lock()
        assert lock.exists()
    progress.remove_old_lock()
    assert not lock.exists()


def test_it_is_beside_the_notebook_wherever_vs_code_starts_the_kernel(tmp_path, monkeypatch):
    monkeypatch.delenv("MCP_LAB_PROGRESS")
    monkeypatch.setattr("__main__.__vsc_ipynb_file__", str(tmp_path / "00.ipynb"), raising=False)
    assert progress.path() == tmp_path / progress.FILE_NAME
