"""Trying out everything that a lesson needs.

Each check imports what it tests, so that a broken package fails its own check and no other.
"""

import asyncio
import os
import platform
import shlex
import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from subprocess import DEVNULL
from typing import Annotated, Any, Literal

from mcp_lab.lessons import CourseError
from mcp_lab.notebook.errors import causes, headline
from mcp_lab.notebook.language import ENGLISH, using
from mcp_lab.notebook.patches import import_jsonschema_quickly

SECONDS = 150
SECONDS_FOR_A_CLICK = 20
REINSTALL = (
    "In the MCP Lab folder, run `uv sync --reinstall` or, without uv, "
    "`python -m pip install --force-reinstall .`"
)
WIDGET_EXTENSION = "@jupyter-widgets/jupyterlab-manager"
WAIT_FOR_A_CLICK = """
import asyncio, ipywidgets
clicked, loop, button = asyncio.Event(), asyncio.get_running_loop(), ipywidgets.Button()
button.on_click(lambda _: loop.call_soon_threadsafe(clicked.set))
print(button.model_id, flush=True)
await asyncio.wait_for(clicked.wait(), {seconds})
"""


@dataclass(frozen=True)
class Finding:
    check: str
    detail: str
    fix: str | None = None  # None when all is well


class Problem(Exception):
    def __init__(self, detail: str, fix: str = REINSTALL) -> None:
        super().__init__(detail)
        self.fix = fix


def examine(folder: Path | None = None) -> Iterator[Finding]:
    checks: dict[str, Callable[[], Awaitable[str]]] = {
        "Versions": versions,
        "Working folder": partial(working_folder, folder),
        "Kernel": kernel,
        "Widgets": widgets,
        "Handshake era": partial(round_trip, "legacy", "2025-11-25"),
        "Stateless era": partial(round_trip, "auto", "2026-07-28"),
        "Model": model,
    }
    for name, check in checks.items():
        # zmq warns about the loop that Windows has by default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            finding = runner.run(run_check(name, check))
        yield finding


async def run_check(name: str, check: Callable[[], Awaitable[str]]) -> Finding:
    try:
        import_jsonschema_quickly()
        return Finding(name, await asyncio.wait_for(check(), SECONDS))
    except Problem as problem:
        return Finding(name, str(problem), problem.fix)
    except TimeoutError:
        fix = "Let Python make local connections through any firewall, and try again."
        return Finding(name, f"No answer in {SECONDS} s", fix)
    except Exception as error:
        return Finding(name, headline(causes(error)[0]), REINSTALL)


async def versions() -> str:
    from packaging.requirements import Requirement

    wrong = []
    for needed in map(Requirement, metadata.requires("mcp-lab") or []):
        if needed.marker and not needed.marker.evaluate({"extra": ""}):
            continue
        try:
            found = metadata.version(needed.name)
        except metadata.PackageNotFoundError:
            wrong.append(f"{needed.name} is not installed")
            continue
        if not needed.specifier.contains(found, prereleases=True):
            wrong.append(f"{needed.name} is {found}, and the course needs {needed.specifier}")
    if wrong:
        raise Problem("; ".join(wrong))
    shown = (f"{name} {metadata.version(name)}" for name in ("mcp", "jupyterlab", "ipykernel"))
    return ", ".join(
        [f"mcp-lab {metadata.version('mcp-lab')}", f"Python {platform.python_version()}", *shown]
    )


async def working_folder(folder: Path | None) -> str:
    from mcp_lab.course.folder import default_folder
    from mcp_lab.course.update import pending

    folder = folder or default_folder()
    if not folder.exists():
        return f"there is none at {folder} yet; `mcp-lab start` makes it"
    try:
        with using(ENGLISH):  # like the rest of what `doctor` prints
            report = pending(folder)
    except CourseError as error:
        raise Problem(f"{folder} cannot be used", str(error)) from None
    if bad := report.unreadable | report.failed:
        detail = "; ".join(f"{file} cannot be read: {why}" for file, why in bad.items())
        raise Problem(detail, "Repair or move it. `mcp-lab reset LESSON` gives a fresh copy.")
    if report.changed:
        behind = len([*report.added, *report.updated, *report.docs, *report.beside])
        detail = f"{folder} is not current, in {behind} of its files"
        raise Problem(detail, f"Run `mcp-lab init {quoted(folder)}`, which keeps your work")
    return f"{folder} is current (language: {report.language})"


def quoted(path: Path) -> str:
    """A path as one word of a command, for PowerShell on Windows and for sh elsewhere."""
    if sys.platform == "win32":
        return "'" + str(path).replace("'", "''") + "'"
    return shlex.quote(str(path))


async def kernel() -> str:
    await _execute("%load_ext mcp_lab\nimport asyncio\nawait asyncio.sleep(0)")
    return f"{sys.executable} starts and loads the lab"


async def widgets() -> str:
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_page_config

    page = get_page_config(jupyter_path("labextensions"))
    if WIDGET_EXTENSION not in [extension["name"] for extension in page["federated_extensions"]]:
        raise Problem("JupyterLab lacks the extension in the jupyterlab_widgets package")
    if WIDGET_EXTENSION in page["disabledExtensions"]:
        raise Problem(
            "JupyterLab's widget extension is disabled",
            f'Run `jupyter labextension enable --level=user "{WIDGET_EXTENSION}"`',
        )
    await _execute(WAIT_FOR_A_CLICK.format(seconds=SECONDS_FOR_A_CLICK))
    return "a click reaches a cell that is waiting for it"


async def round_trip(mode: Literal["legacy", "auto"], revision: str) -> str:
    from mcp import Client
    from mcp.server.mcpserver import Elicit, MCPServer, Resolve
    from mcp.types import ElicitResult
    from pydantic import BaseModel

    from mcp_lab.wire import Wire

    class Patient(BaseModel):
        name: str

    def ask() -> Elicit[Patient]:
        return Elicit("Who is next?", Patient)

    async def answer(context: object, params: object) -> ElicitResult:
        return ElicitResult(action="accept", content={"name": "Puppy"})

    server, wire = MCPServer("doctor", log_level=None), Wire()

    @server.tool()
    def greet(patient: Annotated[Patient, Resolve(ask)]) -> str:
        return f"Hello, {patient.name}"

    async with Client(wire.to(server), mode=mode, elicitation_callback=answer) as client:
        result, spoken = await client.call_tool("greet"), client.protocol_version
    if spoken != revision or result.structured_content != {"result": "Hello, Puppy"}:
        raise Problem(f"A call meant for {revision} spoke {spoken} and gave {result.content}")
    return f"on {revision}, a tool asked a question and got its answer in {len(wire)} messages"


async def model() -> str:
    from mcp.types import CreateMessageRequestParams, SamplingMessage, TextContent

    from mcp_lab.models import ModelError, available_models
    from mcp_lab.models.client import live_model

    hello = SamplingMessage(role="user", content=TextContent(text="Say hello."))
    try:
        chosen = available_models()[0]
        await chosen.create_message(CreateMessageRequestParams(messages=[hello], max_tokens=16))
    except ModelError as error:
        raise Problem(f"{chosen.name} did not answer", str(error)) from None
    if live_model():
        return f"{chosen.name}, named by MCP_LAB_MODEL, answered a short request"
    if os.environ.get("ANTHROPIC_API_KEY"):
        return "the offline engine answers; your API key is unused until you set MCP_LAB_MODEL"
    return "the offline engine answers; set MCP_LAB_MODEL to use a real model"


async def _execute(code: str) -> None:
    """Run `code` in a new kernel. If it prints the id of a button, click that button."""
    from jupyter_client.manager import AsyncKernelManager

    from mcp_lab.course.launch import ThisPython

    def click(message: dict[str, Any]) -> None:
        if message["content"].get("name") == "stdout":
            data = {"method": "custom", "content": {"event": "click"}}
            content = {"comm_id": message["content"]["text"].strip(), "data": data}
            client.shell_channel.send(client.session.msg("comm_msg", content))

    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=ThisPython())
    await manager.start_kernel(stdout=DEVNULL, stderr=DEVNULL)
    client = manager.client()
    try:
        client.start_channels()
        await client.wait_for_ready()
        reply = await client.execute_interactive(code, output_hook=click, allow_stdin=False)
    finally:
        client.stop_channels()
        await manager.shutdown_kernel(now=True)
    if reply["content"].get("ename") == "TimeoutError":
        raise Problem("A click did not reach a waiting cell, which takes ipykernel 7.4 or later")
    if reply["content"]["status"] != "ok":
        raise Problem("In the kernel: {ename}: {evalue}".format(**reply["content"]))
