"""Runs inside the sandbox. It imports the checks once, and forks a process for each answer.

A job is a line of JSON on stdin. A report is a line `REUSABLE SIZE`, and that many bytes. An empty
one comes first, to say that the worker is ready. Limits are enforced from outside, by `runner`.

No job or outcome is ever in this process's own memory, where a later answer would inherit it. With
no `fork`, as on Windows, the worker judges one answer itself and ends.
"""

import ast
import asyncio
import ctypes
import gc
import importlib
import json
import logging
import mmap
import os
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp_lab.notebook.patches import import_jsonschema_quickly

import_jsonschema_quickly()

from mcp import Client  # noqa: E402
from mcp.server import MCPServer  # noqa: E402

from mcp_lab import lessons  # noqa: E402
from mcp_lab.grading.one_answer import try_answer  # noqa: E402
from mcp_lab.grading.runner import MAX_REPORT  # noqa: E402
from mcp_lab.grading.sandbox import DISK_BYTES  # noqa: E402
from mcp_lab.practice.exercises.catalog import find  # noqa: E402
from mcp_lab.wire import Wire  # noqa: E402

PR_SET_DUMPABLE = 4
NO_MORE_JOBS = 3


def report(output: int, outcome: bytes | memoryview, *, reusable: bool) -> None:
    with open(output, "wb", buffering=0, closefd=False) as stream:
        for part in (b"%d %d\n" % (reusable, len(outcome)), outcome):
            sent = 0
            while sent < len(part):
                sent += stream.write(part[sent:])


def take_job() -> dict[str, Any]:
    """Read the next job, and then let go of the pipes that lead to the grader."""
    line = sys.stdin.buffer.readline()
    if not line:
        os._exit(NO_MORE_JOBS)
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    job: dict[str, Any] = json.loads(line)
    return job


def judge_one() -> None:
    output = os.dup(1)
    report(output, b"", reusable=True)
    report(output, try_answer(take_job(), Path.cwd()), reusable=False)
    os._exit(0)


if sys.platform != "win32":
    import resource

    def judge_many(exercises: list[str]) -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (DISK_BYTES, DISK_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        load(exercises)
        if sys.platform == "linux":
            # Now no answer can read or write this process, or open its pipes through /proc.
            ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0)
        # In the sandbox this is process 1, which gets no signal that it has no handler for.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        gc.freeze()
        pristine = shared_state()
        report(1, b"", reusable=True)
        while True:
            folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
            with mmap.mmap(-1, MAX_REPORT) as shared_memory:
                child = os.fork()
                if child == 0:
                    try:
                        os.setpgid(0, 0)
                        shared_memory.write(try_answer(take_job(), folder))
                    finally:
                        os._exit(0)
                _, status = os.waitpid(child, 0)
                with suppress(OSError):
                    os.killpg(child, signal.SIGKILL)
                shutil.rmtree(folder, ignore_errors=True)
                reusable = status == 0 and not has_orphans() and shared_state() == pristine
                size = max(0, shared_memory.find(b"\0", 0))  # JSON has no NUL in it
                with memoryview(shared_memory)[:size] as outcome:
                    report(1, outcome, reusable=reusable)
            if not reusable:
                return

    def shared_state() -> list[object]:
        """What an answer could leave changed for the next. If any is, the worker is renewed."""
        places = [".", "/dev/shm"] if os.getpid() == 1 else ["."]
        limits = [getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")]
        found: list[object] = [(os.stat(each).st_mode, os.listdir(each)) for each in places]
        found += [*map(resource.getrlimit, limits), os.nice(0)]
        if sys.platform == "linux":
            found += [os.sched_getaffinity(0), os.sched_getscheduler(0), *map(os.listxattr, places)]
        return found

    def has_orphans() -> bool:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return False
        return True


def load(exercises: list[str]) -> None:
    """Do once what every answer would do: import its check, and have the SDK build its models."""
    for folder in {find(exercise).folder for exercise in exercises}:
        lessons.module_at(folder / "checks.py")
        for node in ast.walk(ast.parse((folder / "checks.py").read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module:
                with suppress(ImportError):
                    importlib.import_module(node.module)
    asyncio.run(warm_up_sdk())


async def warm_up_sdk() -> None:
    server = MCPServer("Warm-up")

    @server.tool()
    async def echo(text: str) -> str:
        return text

    for mode in ("legacy", "auto"):
        async with Client(Wire().to(server), mode=mode) as client:
            await client.call_tool("echo", {"text": "Woof"})


if __name__ == "__main__":
    settings = json.loads(sys.argv[1])
    # As in a lesson: with a handler in place, MCPServer leaves the logging alone.
    logging.getLogger().addHandler(logging.NullHandler())
    with lessons.using(Path(settings["added"]) if settings["added"] else None):
        if sys.platform != "win32" and settings["fork"]:
            judge_many(settings["exercises"])
        else:
            judge_one()
