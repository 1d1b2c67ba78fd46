"""Running a probe as a program of its own, where a shell's variables and signals apply."""

import asyncio
import logging
import os
import signal
from collections.abc import Awaitable, Sequence

import anyio
from mcp import StdioServerParameters

from mcp_lab.migration.probe.report import Report


def command(words: Sequence[str]) -> StdioServerParameters:
    """It gets this shell's variables.

    Without one such as DATABASE_URL, a server might fall back to data that is not disposable.
    """
    return StdioServerParameters(command=words[0], args=list(words[1:]), env=dict(os.environ))


def run(work: Awaitable[Report]) -> Report | None:
    """The report, or nothing if a signal stopped the work."""
    for name in ("mcp", "client"):
        logging.getLogger(name).addHandler(logging.NullHandler())  # the report says it better
    return asyncio.run(_unless_stopped(work))


async def _unless_stopped(work: Awaitable[Report]) -> Report | None:
    """Make a signal cancel the work, so that no second Ctrl-C can cut its cleanup short.

    The server has its own session, so it gets none of these signals itself.
    """
    loop, scope = asyncio.get_running_loop(), anyio.CancelScope()

    def stop(number: int, frame: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(scope.cancel)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), stop)
    with scope:
        return await work
    return None
