"""Every patch to third-party code, with its reason and the condition for removing it."""

import asyncio
import importlib
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from functools import cache
from types import TracebackType
from typing import Any

Message = dict[str, Any]

WAKE_SECONDS = 0.2


def import_jsonschema_quickly() -> None:
    """Import `jsonschema` without its optional IRI format checker.

    Jupyter Server installs `rfc3987_syntax`, and `jsonschema` then spends seconds building that
    package's grammar on import. Nothing in the course checks the `iri` format. Entry points call
    this before the first tool call or import of `nbformat`, both of which import `jsonschema`.

    Remove when `rfc3987_syntax` builds its grammar on first use.
    """
    if "jsonschema" in sys.modules or "rfc3987_syntax" in sys.modules:
        return
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]  # makes its import fail
    try:
        importlib.import_module("jsonschema")
    finally:
        del sys.modules["rfc3987_syntax"]


@cache
def acknowledge_widget_changes() -> None:
    """Make the browser send every change to a widget while a cell runs, and not only the first.

    The browser holds back a widget's next change until the kernel reports "idle" for its last.
    ipykernel 7.4 reports nothing for the messages that it handles during a cell, so a corrected
    field, or all but the first letter typed, would never arrive.

    Remove when ipykernel reports "idle" for those messages.
    """
    from IPython.core.getipython import get_ipython

    shell: Any = get_ipython()
    kernel, dispatch = shell.kernel, shell.kernel.dispatch_shell
    cell_running = threading.Event()
    cell_running.set()
    shell.events.register("pre_run_cell", lambda _: cell_running.set())
    shell.events.register("post_run_cell", lambda _: cell_running.clear())

    async def dispatch_and_acknowledge(*args: Any, **options: Any) -> None:
        await dispatch(*args, **options)
        if options.get("concurrent"):
            for state in ("idle", "busy") if cell_running.is_set() else ("idle",):
                status = {"execution_state": state}
                kernel.session.send(kernel.iopub_socket, "status", status, kernel.get_parent())

    kernel.dispatch_shell = dispatch_and_acknowledge


@cache
def keep_each_cells_identity(kernel: Any) -> None:
    """Stop a widget's message from leaving the next cell at `[*]` for ever.

    After handling one during a cell, ipykernel 7.4 makes that cell the current request again, even
    if the next has begun. The next cell's outputs and its "idle" then go to the wrong one.

    Remove when `shell_main` restores the request that is current by then.
    """
    set_parent = kernel.set_parent
    kernel.get_parent("shell")["mcp_lab_begun"] = True

    def set_parent_once(ident: Any, parent: Message, channel: str = "shell") -> None:
        if channel == "shell":
            if parent.get("mcp_lab_begun"):
                ident = kernel._get_shell_context_var(kernel._shell_parent_ident)
                parent = kernel.get_parent("shell")
            parent["mcp_lab_begun"] = True
        set_parent(ident, parent, channel)

    kernel.set_parent = set_parent_once


@cache
def wake_for_interrupts(shell: Any) -> None:
    """Let an interrupt stop a cell that awaits something slow, such as a person or a model.

    ipykernel's signal handler queues the cancellation and does not wake the event loop, which
    sleeps on until something else happens.

    Remove when that handler wakes the loop.
    """
    timer: asyncio.TimerHandle | None = None

    def stop(_: object = None) -> None:
        if timer:
            timer.cancel()

    def tick(_: object = None) -> None:
        nonlocal timer
        stop()
        timer = shell.kernel.io_loop.asyncio_loop.call_later(WAKE_SECONDS, tick)

    shell.events.register("pre_run_cell", tick)
    shell.events.register("post_run_cell", stop)
    tick()


def notice_interrupts(shell: Any) -> threading.Event:
    """An event that is set when the running cell has been interrupted.

    ipykernel interrupts a cell that awaits with a `CancelledError`, just like the one that a
    mistake with tasks raises. It installs its signal handler anew for each cell.

    Remove when it raises `KeyboardInterrupt` there.
    """
    interrupted = threading.Event()

    def listen(_: object) -> None:
        interrupted.clear()
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler) and threading.current_thread() is threading.main_thread():

            def notice(*args: Any) -> None:
                interrupted.set()
                handler(*args)

            signal.signal(signal.SIGINT, notice)

    shell.events.register("pre_run_cell", listen)
    listen(None)
    return interrupted


@cache
def watch_the_queue(kernel: Any) -> dict[str, Message]:
    """The requests to run code that wait behind the running cell, by id, kept up to date.

    A panel must learn that its cell was run again, and ipykernel shows its queue to nobody. It
    reads a message without the content on arrival, and whole when the message's turn comes.

    Remove when ipykernel exposes its queue, or JupyterLab reports that it has dropped a cell.
    """
    queue: dict[str, Message] = {}
    deserialize = kernel.session.deserialize

    def deserialize_and_note(frames: Any, content: bool = True, copy: bool = True) -> Message:
        message: Message = deserialize(frames, content=content, copy=copy)
        header = message["header"]
        if header["msg_type"] == "execute_request" and not header.get("subshell_id"):
            if content:
                queue.pop(header["msg_id"], None)
            else:
                queue[header["msg_id"]] = message
        return message

    kernel.session.deserialize = deserialize_and_note
    return queue


def keep_the_queue(kernel: Any, when: Callable[[], bool]) -> None:
    """Let the queued cells run after a cell fails, if `when()` is true.

    ipykernel cancels them all, even the new run of the very cell that failed.

    Remove together with `watch_the_queue`.
    """
    abort = kernel._abort_queues

    def abort_unless_kept(*args: Any) -> Any:
        return None if when() else abort(*args)

    kernel._abort_queues = abort_unless_kept


def overhear_outputs(kernel: Any, listener: Callable[[Message], None]) -> None:
    """Call `listener` with each message that the kernel sends.

    A reloaded page drops the running cell's outputs, so a panel has to show them. ipykernel has
    hooks for some kinds of output, on one thread each, and none for errors.

    Remove when JupyterLab reconnects to a running cell after a reload.
    """
    serialize = kernel.session.serialize

    def overhear_and_serialize(message: Message, *args: Any, **options: Any) -> Any:
        listener(message)
        return serialize(message, *args, **options)

    kernel.session.serialize = overhear_and_serialize


def mark_the_line_that_failed(shell: Any) -> None:
    """Point a traceback's arrow at the line that raised.

    In a cell, IPython marks the last line that the frame ran. After a failure inside
    `async with Client(...)`, that is the `async with` itself.

    Remove when IPython's `get_records` reads `tb_lineno` in place of `f_lineno`.
    """
    get_records = shell.InteractiveTB.get_records

    def get_corrected_records(entries: TracebackType, *args: Any, **options: Any) -> Any:
        records = get_records(entries, *args, **options)
        lines = dict(traceback.walk_tb(entries))
        for record in records:
            if record._sd is None:
                record.lineno = lines[record.frame]
        return records

    shell.InteractiveTB.get_records = get_corrected_records


def shorten_warnings() -> None:
    """Print a warning as one line. Its file would be a cell's temporary name, new in every run.

    Remove when IPython names a warning's cell, as it does in a traceback.
    """

    def one_line(message: object, category: type[Warning], *_: object, **__: object) -> str:
        return f"{category.__name__}: {message}\n"

    warnings.formatwarning = one_line


def load_again_in_silence(shell: Any) -> None:
    """Keep IPython from printing advice about reloading when a lesson's first cell runs again.

    Remove when `%load_ext` has a quiet form.
    """
    shell.events.register(
        "pre_run_cell", lambda _: shell.extension_manager.loaded.discard("mcp_lab")
    )
