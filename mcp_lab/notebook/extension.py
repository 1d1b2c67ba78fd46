"""The `%load_ext mcp_lab` extension: errors, logs and warnings that a learner can read."""

import asyncio
import logging
import os
import sys
from collections import deque
from functools import cache
from pathlib import Path
from time import perf_counter
from traceback import format_tb
from typing import Any

from IPython.display import display

from mcp_lab import lessons
from mcp_lab.explain import explain
from mcp_lab.explain.frames import HEADER
from mcp_lab.notebook import patches, skipped_cells
from mcp_lab.notebook.errors import Explained, causes, headline, origin
from mcp_lab.notebook.html import notice, render, visible
from mcp_lab.notebook.language import _
from mcp_lab.notebook.tracebacks import drop_groups, learner_frames
from mcp_lab.practice import progress

STDERR_LINES = 8
LOGGED_ERRORS = 50


@cache
def install(shell: Any) -> None:
    patches.import_jsonschema_quickly()
    patches.shorten_warnings()
    patches.mark_the_line_that_failed(shell)
    patches.load_again_in_silence(shell)
    if hasattr(shell, "kernel"):
        patches.wake_for_interrupts(shell)
        patches.watch_the_queue(shell.kernel)
        patches.keep_each_cells_identity(shell.kernel)
    # Pinned now, so that a later os.chdir() does not start a second progress file.
    os.environ["MCP_LAB_PROGRESS"] = str(progress.path())
    progress.remove_old_lock()
    skipped_cells.load_ipython_extension(shell)
    reporter = _Reporter()
    # With a handler already in place, MCPServer leaves the kernel's logging alone.
    logging.getLogger().addHandler(reporter)
    shell.events.register("pre_run_cell", reporter.start_cell)
    interrupted = patches.notice_interrupts(shell)

    def on_error(shell: Any, kind: object, error: BaseException, *_a: object, **_k: object) -> None:
        cancelled = all(isinstance(each, asyncio.CancelledError) for each in causes(error))
        if cancelled and interrupted.is_set():
            display(notice(_("Interrupted. Run the cell again when you are ready.")), raw=True)
        else:
            reporter.report(shell, error)

    shell.set_custom_exc((BaseException,), on_error)


class _Reporter(logging.Handler):
    """Prints log records as single lines, and remembers this cell's for when it fails."""

    def __init__(self) -> None:
        super().__init__()
        self.start_cell()

    def start_cell(self, cell: Any = None) -> None:
        self._source = cell.raw_cell if cell else ""
        self._started = perf_counter()
        self._logged: deque[str] = deque(maxlen=LOGGED_ERRORS)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = f"[{record.levelname} {record.name}] {record.getMessage()}"
        except (TypeError, ValueError):
            self.handleError(record)
            return
        if record.exc_info and record.exc_info[1] is not None:
            self._logged.append(headline(origin(record.exc_info[1])))
            line += f" ({self._logged[-1]})"
        sys.stdout.flush()  # keeps the line in its place among what the cell prints
        print(visible(line), file=sys.stderr, flush=True)

    def report(self, shell: Any, error: BaseException) -> None:
        """Show each real cause as an error output. IPython would print a group as mere text."""
        failures = list({headline(cause): cause for cause in causes(error)}.values())
        slips = [str(cause) for cause in failures if isinstance(cause, Explained)]
        failures = [cause for cause in failures if not isinstance(cause, Explained)]
        for cause in failures:
            drop_groups(cause)
            shell.showtraceback((type(cause), cause, learner_frames(cause)), tb_offset=0)
        hidden = list(dict.fromkeys([*self._logged, *self._stderr_of_servers(shell)]))
        tracebacks = []
        for cause in failures:
            frames = "".join(format_tb(cause.__traceback__))
            tracebacks.append(f"{HEADER}\n{frames}{headline(cause)}")
        for server_error in hidden:
            tracebacks.append(f"{HEADER} on an MCP server\n{server_error}")
        found = explain("\n".join(tracebacks))
        if slips or found or hidden:
            text = slips + [_("On the server: {error}").format(error=line) for line in hidden]
            for each in found:
                cause_line = _("Cause: {cause}").format(cause=each.cause)
                fix_line = _("Fix: {fix}").format(fix=each.fix)
                text.append(f"{each.title}\n{cause_line}\n{fix_line}")
            html = render(
                "notebook/failure.html",
                slips=slips,
                explanations=found,
                hidden=hidden,
                is_open=self._is_open,
            )
            display({"text/plain": visible("\n\n".join(text)), "text/html": html}, raw=True)

    def _is_open(self, lesson: str) -> bool:
        """Whether the cell is in this lesson. Only JupyterLab tells a kernel its notebook."""
        if notebook := os.environ.get("JPY_SESSION_NAME"):
            return Path(notebook).name.startswith(lesson)
        known = lesson in (each.stem for each in lessons.lessons())
        return known and ("code", self._source) in lessons.cells(lesson)

    def _stderr_of_servers(self, shell: Any) -> list[str]:
        from mcp_lab.wire import Wire

        endings = []
        for wire in list(shell.user_ns.values()):
            used_in_this_cell = isinstance(wire, Wire) and wire and wire[-1].time >= self._started
            if used_in_this_cell and wire.stderr.strip():
                endings.append("\n".join(wire.stderr.splitlines()[-STDERR_LINES:]))
        return endings
