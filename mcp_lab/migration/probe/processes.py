"""Finding and ending everything that a probed command started."""

import os
import secrets
import sys
from contextlib import suppress

import psutil
from mcp import StdioServerParameters

MARK = "MCP_LAB_PROBE"
EXIT_SECONDS = 3


class ServerProcesses:
    """A server process and its descendants.

    The SDK kills a server's process group only if the server does not exit in time. The children
    of one that exits or crashes would live on, so they are found here: by a mark in the
    environment, by their session, or by having been seen under a known parent.
    """

    def __init__(self) -> None:
        self._mark = secrets.token_hex(16)
        self._older = set(psutil.pids())
        self._members: set[psutil.Process] = set()
        self._server: psutil.Process | None = None

    def marked(self, command: StdioServerParameters) -> StdioServerParameters:
        return command.model_copy(update={"env": {**(command.env or {}), MARK: self._mark}})

    @property
    def server_has_exited(self) -> bool:
        return self._server is not None and not _alive(self._server)

    def scan(self) -> None:
        for pid in set(psutil.pids()) - self._older:
            with suppress(psutil.Error, OSError):  # it has just ended, or is another user's
                process = psutil.Process(pid)
                if self._in_session(pid) or process.environ().get(MARK) == self._mark:
                    self._members.add(process)
                    if self._server is None and process.ppid() == os.getpid():
                        self._server = process
        for member in list(self._members):
            with suppress(psutil.Error):
                self._members.update(member.children(recursive=True))

    def end(self) -> None:
        """Ask them all to stop, then kill those that are left, and any that they started since."""
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            self.scan()
            alive = [member for member in self._members if _alive(member)]
            for member in alive:
                with suppress(psutil.Error):
                    stop(member)
            for _ in range(EXIT_SECONDS * 10):
                # In slices, as an orphan that nobody reaps stays a zombie and is never "gone".
                alive = [member for member in alive if _alive(member)]
                if not alive:
                    break
                psutil.wait_procs(alive, timeout=0.1)

    def _in_session(self, pid: int) -> bool:
        if sys.platform == "win32":  # the SDK's job object has the same effect there
            return False
        return self._server is not None and os.getsid(pid) == self._server.pid


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
