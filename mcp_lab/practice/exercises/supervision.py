"""Running a check so that no answer can take the kernel with it.

The check gets a thread and an event loop of its own. An answer that spins or blocks then holds up
only that thread, while the kernel's loop stays free to time it, and to take an interrupt.
"""

import asyncio
import contextvars
import ctypes
import inspect
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any

from mcp_lab.practice.exercises.cases import OPENED, Failed, as_failure
from mcp_lab.practice.exercises.output_limit import OutputLimit, log_handlers
from mcp_lab.practice.exercises.sentences import say

if TYPE_CHECKING:
    from mcp_lab.wire import Recording

CASE_SECONDS = 30.0
STUCK_SECONDS = 4.0
"""How long one call of the learner's code may keep its thread without letting go."""
STOP_SECONDS = 2.0
TICK = 0.05


class Stopped(BaseException):
    """Raised inside an answer that is out of time. `except Exception` does not catch it."""


async def supervise(
    check: Callable[[Any], Awaitable[None]],
    answer: Any,
    on_case: Callable[[str], None] = lambda description: None,
) -> Failed | None:
    """Run the check on the answer, and return how it failed, if it did."""
    run = _Run(check, answer)
    finished = asyncio.wrap_future(run.outcome)
    # Time is counted in ticks, so a laptop that sleeps or a busy machine uses none of it up.
    cases_begun = 0
    seconds_in_case = 0.0
    seconds_in_call: dict[FrameType, float] = {}
    try:
        while True:
            await asyncio.wait([finished], timeout=TICK)
            if finished.done():
                return finished.result()
            if len(run.opened) == cases_begun:
                seconds_in_case += TICK
            else:
                cases_begun, seconds_in_case = len(run.opened), 0.0
                on_case(run.opened[-1][0])
            # A call that has returned or is awaiting is on no stack, so its count starts again.
            running = run.learner_frames().values()
            seconds_in_call = {frame: seconds_in_call.get(frame, 0) + TICK for frame in running}
            for frame, seconds in seconds_in_call.items():
                if seconds >= STUCK_SECONDS:
                    return run.failure(
                        say(
                            "`{function}` was stuck at line {line}, and let nothing else run."
                            " Look for a loop that never ends and never waits, or a blocking"
                            " call where an `await` belongs.",
                            function=frame.f_code.co_name,
                            line=frame.f_lineno,
                        )
                    )
            if seconds_in_case >= CASE_SECONDS:
                return run.failure(
                    say(
                        "It had not finished after {seconds:g} seconds. It may be waiting for"
                        " something that never comes.",
                        seconds=CASE_SECONDS,
                    )
                )
    finally:
        left_behind = []
        try:
            if not run.outcome.done():
                left_behind = await asyncio.to_thread(run.stop)
        finally:
            run.output.end(left_behind)


class _Run:
    def __init__(self, check: Callable[[Any], Awaitable[None]], answer: Any) -> None:
        self.outcome: Future[Failed | None] = Future()
        self.opened: list[tuple[str, Recording | None]] = []
        self._namespace = getattr(inspect.unwrap(answer), "__globals__", None)
        self._supervisor = threading.get_ident()
        # Frames, and not threads: a pool may give the answer a worker that is older than the run.
        self._earlier: list[FrameType] = []
        self._earlier += self.learner_frames().values()
        self._task: asyncio.Task[Any] | None = None
        context = contextvars.copy_context()
        context.run(OPENED.set, self.opened)
        self.output = OutputLimit()
        threading.Thread(target=context.run, args=(self._run, check, answer), daemon=True).start()

    def _run(self, check: Callable[[Any], Awaitable[None]], answer: Any) -> None:
        async def main() -> None:
            self._task = asyncio.current_task()
            await check(answer)

        try:
            with asyncio.Runner() as runner:
                runner.run(main())
        except BaseException as error:
            self.outcome.set_result(as_failure(error))
        else:
            self.outcome.set_result(None)

    def learner_frames(self) -> dict[int, FrameType]:
        """The outermost frame of the learner's code in each thread that began some in this run."""
        found = {}
        for thread, top in sys._current_frames().items():
            stack = [top]
            while caller := stack[-1].f_back:
                stack.append(caller)
            importing = any("importlib._bootstrap" in each.f_code.co_filename for each in stack)
            if importing or thread == self._supervisor:
                continue  # a slow import is not the learner's fault
            theirs = [frame for frame in stack if frame.f_globals is self._namespace]
            if theirs and theirs[-1] not in self._earlier:
                found[thread] = theirs[-1]
        return found

    def failure(self, problem: str) -> Failed:
        """A failure of the case that is running, with the wire as it stands."""
        description, wire = self.opened[-1] if self.opened else ("", None)
        return Failed(problem, description, wire[:] if wire else None)

    def stop(self) -> list[threading.Thread]:
        """Cancel the check, and break into the learner's code until it ends.

        A thread that is blocked inside a system call cannot be reached, and one that catches
        everything may carry on. Those are left behind, and returned.
        """
        deadline = time.monotonic() + STOP_SECONDS
        while not self.outcome.done() and time.monotonic() < deadline:
            if self._task:
                with suppress(RuntimeError):  # its loop has just closed
                    self._task.get_loop().call_soon_threadsafe(self._task.cancel)
            for thread in self.learner_frames():
                raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in_thread(ctypes.c_ulong(thread), ctypes.py_object(Stopped))
            time.sleep(TICK)
        running = self.learner_frames()
        if not running:
            for handler in log_handlers():
                handler.createLock()  # a thread that was stopped while logging may hold the old one
        return [thread for thread in threading.enumerate() if thread.ident in running]
