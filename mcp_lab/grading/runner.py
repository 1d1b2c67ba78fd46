"""A worker seen from outside: start it, hold it to the limits, and leave nothing behind."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

from mcp_lab import lessons
from mcp_lab.grading.marks import FAILED, NOT_ATTEMPTED, PASSED
from mcp_lab.grading.programs import Program
from mcp_lab.grading.sandbox import Bubblewrap, environment
from mcp_lab.lessons import CourseError
from mcp_lab.practice.exercises.sentences import from_json, say, to_json

MAX_PROCESSES = 64
MAX_REPORT = 2**20
SECONDS_TO_START = 300
SECONDS_BETWEEN_MEASUREMENTS = 0.2
FORK = hasattr(os, "fork")


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Outcome:
    """What came of running an answer. Texts that begin in lower case go on from "It"."""

    status: str = ""
    case: str = ""
    problem: str = ""
    frames: list[Any] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Those of the statements that the answer depends on."""
    reached: str = ""
    """How it tampered with the checks or the solutions, if it did."""
    lost: str = ""
    """Why there is no verdict, if there is none."""

    @classmethod
    def of(cls, fields: Any) -> "Outcome":
        """Raises TypeError for anything but what `one_answer` writes."""
        outcome = cls(**fields)
        sound = outcome.status in (PASSED, FAILED, NOT_ATTEMPTED) and not outcome.lost
        lists = isinstance(outcome.frames, list) and isinstance(outcome.errors, list)
        if not (sound and lists):
            raise TypeError("not an outcome")
        return outcome._with_texts(from_json)

    def as_json(self) -> dict[str, Any]:
        return vars(self._with_texts(to_json))

    def _with_texts(self, convert: Callable[[Any], Any]) -> "Outcome":
        return replace(
            self,
            case=convert(self.case),
            problem=convert(self.problem),
            errors=[convert(error) for error in self.errors],
            reached=convert(self.reached),
        )


class _WorkerLost(Exception):
    """The worker died or has to be killed."""


class Runner:
    """Judges one answer at a time. After one that leaves any trace, it starts a new worker."""

    def __init__(
        self, sandbox: Bubblewrap | None, limits: Limits, exercises: Sequence[str]
    ) -> None:
        self._sandbox, self._limits, self._exercises = sandbox, limits, exercises
        self._process: asyncio.subprocess.Process | None = None
        self._family: set[psutil.Process] = set()
        self._scratch = ExitStack()

    async def run(self, exercise: str, program: Program) -> Outcome:
        process = self._process or await self._start()
        assert process.stdin is not None
        process.stdin.write(json.dumps({"exercise": exercise, **asdict(program)}).encode() + b"\n")
        reusable = False
        try:
            reusable, report = await self._report(self._limits.seconds)
            return Outcome.of(json.loads(report))
        except _WorkerLost as lost:
            return Outcome(lost=lost.args[0])
        except (ValueError, TypeError, RecursionError):
            reusable = False
            return Outcome(lost=say("ended its own process"))
        finally:
            if not reusable:
                await self.stop()

    async def _start(self) -> asyncio.subprocess.Process:
        folder = tempfile.TemporaryDirectory(prefix="mcp-lab-", ignore_cleanup_errors=True)
        scratch, added = Path(self._scratch.enter_context(folder)).resolve(), lessons.added()
        settings = {"exercises": self._exercises, "added": added and str(added), "fork": FORK}
        self._process = await asyncio.create_subprocess_exec(
            *(self._sandbox.command(scratch) if self._sandbox else []),
            *(sys.executable, "-P", "-m", f"{__package__}.worker", json.dumps(settings)),
            cwd=scratch,
            env=environment(scratch),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Ctrl+C is for the grader. An answer that got it would seem to have failed.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._family = {psutil.Process(self._process.pid)}
        try:
            await self._report(SECONDS_TO_START)
            self._enforce_limits()
        except _WorkerLost as lost:
            # A fault on the instructor's machine must not fail the class.
            raise CourseError(
                f"Grading stopped. With no answer in it yet, the process that loads the checks "
                f"{lost}. Check --memory and any checks of your own, and run `mcp-lab doctor`."
            ) from None
        return self._process

    async def _report(self, seconds: float) -> tuple[bool, bytes]:
        reading, deadline = asyncio.create_task(self._read()), time.monotonic() + seconds
        try:
            while True:
                await asyncio.wait([reading], timeout=SECONDS_BETWEEN_MEASUREMENTS)
                if reading.done():
                    return reading.result()
                self._enforce_limits()
                if time.monotonic() > deadline:
                    raise _WorkerLost(
                        say("ran past the time limit of {seconds:g} s", seconds=seconds)
                    )
        finally:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)

    async def _read(self) -> tuple[bool, bytes]:
        assert self._process is not None and self._process.stdout is not None
        try:
            reusable, size = map(int, (await self._process.stdout.readline()).split())
            return bool(reusable), await self._process.stdout.readexactly(min(size, MAX_REPORT))
        except (ValueError, EOFError):
            raise _WorkerLost(say("ended without a word")) from None

    def _enforce_limits(self) -> None:
        memory = 0
        for process in self._living():
            with suppress(psutil.Error):
                memory += process.memory_info().rss
        if len(self._family) > MAX_PROCESSES:
            raise _WorkerLost(say("started more than {count} processes", count=MAX_PROCESSES))
        if memory > self._limits.megabytes * 2**20:
            raise _WorkerLost(
                say("went past the memory limit of {size} MB", size=self._limits.megabytes)
            )

    def _living(self) -> set[psutil.Process]:
        # Remembered, because without a sandbox an orphan is no longer our descendant.
        assert self._process is not None
        for root in [each for each in self._family if each.pid == self._process.pid]:
            with suppress(psutil.Error):
                self._family.update(root.children(recursive=True))
        self._family = {process for process in self._family if process.is_running()}
        return self._family

    async def stop(self) -> None:
        with self._scratch:
            if process := self._process:
                for member in self._living():
                    with suppress(psutil.Error):
                        member.kill()
                # One that was forked just now has escaped. It would hold the worker's output open
                # for ever, waiting for input.
                assert process.stdin is not None
                process.stdin.close()
                self._process = None
                ended = asyncio.create_task(process.communicate())
                try:
                    await asyncio.shield(ended)
                finally:
                    await ended  # even after Ctrl+C
