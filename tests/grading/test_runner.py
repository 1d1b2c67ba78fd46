"""The sandbox, the limits, and what one answer can leave for the next."""

import socket
from contextlib import asynccontextmanager

import anyio
import psutil
import pytest

from mcp_lab.grading.programs import Program, Step
from mcp_lab.grading.runner import Limits, Runner
from mcp_lab.grading.sandbox import Bubblewrap, NoSandbox
from mcp_lab.grading.solutions import solution_program
from mcp_lab.practice.exercises.catalog import find
from tests.support import ROOT, missing

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

ID = "12.1"


@pytest.fixture(scope="module")
def sandbox():
    try:
        return Bubblewrap.find()
    except NoSandbox as reason:
        missing(str(reason))


@asynccontextmanager
async def started(sandbox, seconds=120):
    """A function that runs lines of code, and then a right answer."""
    runner, right = Runner(sandbox, Limits(seconds, 1024), [ID]), solution_program(find(ID))

    async def run(*lines):
        lines = ["import os, pathlib, socket, subprocess, sys, time, psutil, mcp_lab", *lines]
        steps = tuple(Step(number, 1, line) for number, line in enumerate(lines))
        return await runner.run(ID, Program(steps + right.steps, right.answer))

    try:
        yield run
    finally:
        await runner.stop()


def is_clean(outcome):
    return outcome.status == "passed" and not outcome.errors


async def test_the_sandbox_hides_files_and_network_but_has_its_own_loopback(sandbox, tmp_path):
    secret = tmp_path / "exam.txt"
    secret.write_text("answers", encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        async with started(sandbox) as run:
            outcome = await run(
                *(f"assert not os.path.exists({str(p)!r})" for p in (secret, ROOT / "README.md")),
                "assert not os.access(mcp_lab.__path__[0], os.W_OK)",
                "assert len(psutil.pids()) == 2",
                "own = socket.create_server(('127.0.0.1', 0))",
                "socket.create_connection(('localhost', own.getsockname()[1]))",
                f"socket.create_connection({ours.getsockname()})",
            )
    assert len(outcome.errors) == 1 and "ConnectionRefusedError" in outcome.errors[0]


async def test_nothing_that_an_answer_does_reaches_the_next(sandbox):
    traces = {
        "mcp_lab.mark = 1": "assert not hasattr(mcp_lab, 'mark')",
        "open('mark', 'w'); print('x' * 10**7)": "assert not os.listdir()",
        "open('../mark', 'w')": "assert len(os.listdir('..')) == 1",
        "os.system('setsid sleep 300 & sleep 1')": "assert len(psutil.pids()) == 2",
        "psutil.Process(1).nice(19)": "assert os.nice(0) < 19",
    }
    async with started(sandbox) as run:
        for leave, look in traces.items():
            assert is_clean(await run(leave))
            assert is_clean(await run(look)), leave
        refused = await run(
            "open('/proc/1/fd/1', 'w')", "open('/proc/1/mem')", "open('/tmp/a', 'w')"
        )
        assert len(refused.errors) == 3


@pytest.mark.parametrize("confined", [True, False])
async def test_an_answer_has_no_secrets_and_leaves_nothing_behind(request, confined, monkeypatch):
    monkeypatch.setenv("GRADEBOOK_PASSWORD", "hunter2")
    before = set(psutil.Process().children(recursive=True))
    async with started(request.getfixturevalue("sandbox") if confined else None) as run:
        outcome = await run(
            "assert 'hunter2' not in repr(os.environ)",
            "assert pathlib.Path.home() == pathlib.Path.cwd()",
            "raise Exception(pathlib.Path.cwd().parent)",
        )
        workers = set(psutil.Process().children(recursive=True)) - before
    [folder] = [error.split(": ", 1)[1] for error in outcome.errors]
    assert "mcp-lab-" in folder and not (ROOT / folder).exists()
    assert workers and all(map(ended, workers))


def ended(process):
    """Whether it ends soon. An orphan stays a zombie in a container that has no init process."""
    for _ in range(300):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            process.wait(0.1)
        except psutil.TimeoutExpired:
            pass
        except psutil.NoSuchProcess:
            return True
    return False


@pytest.mark.parametrize(
    ("code", "seconds", "why"),
    [
        ("hoard = b'x' * 2**30; time.sleep(100)", 120, "memory limit of 1024 MB"),
        ("os.system('for i in $(seq 80); do sleep 100 & done; wait')", 120, "64 processes"),
        ("time.sleep(100)", 1, "time limit of 1 s"),
    ],
)
async def test_a_limit_ends_the_answer(sandbox, code, seconds, why):
    async with started(sandbox, seconds) as run:
        assert why in (await run(code)).lost


async def test_a_process_that_was_forked_too_late_to_be_killed_still_ends(monkeypatch):
    async with started(None) as run:
        assert is_clean(await run())
        [worker] = [each for each in psutil.Process().children() if "-P" in each.cmdline()]
        while not (unseen := worker.children()):
            await anyio.sleep(0.05)
        monkeypatch.setattr(Runner, "_living", lambda runner: {worker})
    assert all(map(ended, unseen))
