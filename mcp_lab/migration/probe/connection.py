"""One connection, in one era: connect, read the lists, take the steps, clean up."""

from collections import Counter
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from mcp_lab.migration.probe import diagnosis, http, output_limit
from mcp_lab.migration.probe.callbacks import HostCallbacks
from mcp_lab.migration.probe.diagnosis import CANNOT_FALL_BACK, DISCOVER
from mcp_lab.migration.probe.listing import read_listing
from mcp_lab.migration.probe.observations import Era, Outcome, questions
from mcp_lab.migration.probe.processes import ServerProcesses
from mcp_lab.migration.probe.step_runner import StepRunner
from mcp_lab.migration.probe.steps import Step
from mcp_lab.notebook.errors import causes, headline
from mcp_lab.wire.pair import AnyServer

Target = AnyServer | StdioServerParameters | str


@dataclass(frozen=True)
class Plan:
    target: Target
    steps: Sequence[Step]
    roots: Sequence[Path]
    headers: Mapping[str, str]
    timeout: float
    wait: float


class EraConnection:
    """Fills in an `Era`. Nothing that the server does makes it raise."""

    def __init__(self, era: Era, plan: Plan) -> None:
        self.era, self.plan = era, plan
        self.processes = ServerProcesses()
        self.is_command = isinstance(plan.target, StdioServerParameters)
        self.scope = anyio.CancelScope()
        self.doing = ""
        self.finished = False

    async def run(self, held: Collection[int], expected: Sequence[Outcome]) -> None:
        """Take each step whose index is not in `held`. `expected` is how they went before."""
        try:
            with self.scope:
                await self._connect(held, expected)
        except Exception as error:
            if not self.finished:
                self._record_error(causes(error)[0])
        else:
            if not self.finished:  # time ran out before it had started
                self._timed_out()
        finally:
            if self.is_command:
                self.processes.end()
        self.era.asked = Counter(str(each["method"]) for each in questions(self.era.wire))

    async def _connect(self, held: Collection[int], expected: Sequence[Outcome]) -> None:
        era, callbacks = self.era, HostCallbacks(self.plan.roots)
        self._begin("connecting")
        async with (
            Client(
                self._transport(),
                mode="legacy" if era.name == "handshake" else "auto",
                log_level="debug",  # or a stateless server would keep its deprecated logs to itself
                cache=None,
                **callbacks.client_arguments(),
            ) as client,
            AsyncExitStack() as streams,
        ):
            era.version = client.protocol_version
            era.spoken = (era.version in MODERN_PROTOCOL_VERSIONS) == (era.name == "stateless")
            fault = diagnosis.discover_fault(era)
            if not era.spoken:
                era.refusal = fault
                era.failure = "" if fault else diagnosis.why_it_fell_back(era)
            else:
                if fault:
                    era.faults.append(f"In the {era.name} era, {fault}, which hosts may check.")
                await read_listing(client, era, self._begin)
                # No host would call a tool of a server whose tools it cannot list.
                if self.plan.steps and era.tools is not None:
                    runner = StepRunner(client, era, callbacks, streams, self.plan.wait)
                    await self._take_steps(runner, held, expected)
            self.finished = True
            self._begin("disconnecting")

    async def _take_steps(
        self, runner: StepRunner, held: Collection[int], expected: Sequence[Outcome]
    ) -> None:
        self._begin("opening a listen stream")
        await runner.open_listen_stream(self.plan.steps, expected)
        for index, step in enumerate(self.plan.steps):
            if index in held:
                self.era.outcomes[index] = Outcome("untested")
                continue
            self._begin(step.doing)
            outcome = self.era.outcomes[index] = Outcome("no answer")
            async with runner.watching(outcome, expected[index].changes):
                await runner.take(step, outcome)
                self.scope.deadline = float("inf")  # the wait has its own limit

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        with ExitStack() as stack:
            target: Any = self.plan.target
            if isinstance(target, StdioServerParameters):
                target = stack.enter_context(
                    output_limit.limited(self.processes.marked(target), self._wrote_too_much)
                )
            elif isinstance(target, str):
                target = http.connect(target, self.plan.headers, self.era)
            async with self.era.wire.to(target) as streams:
                self._scan_processes()
                try:
                    yield streams
                finally:
                    # Before the SDK stops the server: afterwards, every server has exited.
                    self._scan_processes()
                    if self.scope.cancel_called and not self.finished:
                        self._timed_out()

    def _begin(self, doing: str) -> None:
        """Restart the timeout, and note what to tell the user if it runs out."""
        self._scan_processes()
        self.doing = doing
        self.scope.deadline = anyio.current_time() + self.plan.timeout

    def _scan_processes(self) -> None:
        if self.is_command:
            self.processes.scan()

    def _wrote_too_much(self) -> None:
        self.era.failure = output_limit.TOO_MUCH_OUTPUT
        self.scope.cancel()

    def _timed_out(self) -> None:
        era = self.era
        if era.failure or era.refusal:
            return
        if self.processes.server_has_exited:  # a child of its own is holding the pipe open
            era.failure = f"The server exited while the probe was {self.doing}."
        elif (
            era.name == "stateless"
            and set(era.wire.methods) == {DISCOVER, "initialize"}
            and (not era.wire.where(sender="server"))
        ):  # it has just answered `initialize` in time, with no server/discover before it
            era.refusal = CANNOT_FALL_BACK.format("hangs")
        else:
            era.failure = (
                f"The server hung: no answer in {self.plan.timeout:g} seconds while the probe was "
                f"{self.doing}. If it is only slow, raise the timeout."
            )

    def _record_error(self, error: BaseException) -> None:
        era, target = self.era, self.plan.target
        if era.failure:
            return
        if isinstance(error, ConnectionClosedError):
            # The handshake era came first, so this command is known to start.
            if self.is_command and era.name == "stateless" and not era.wire.where(kind="error"):
                era.refusal = "" if era.version else CANNOT_FALL_BACK.format("exits")
            if not era.refusal:
                ended = "exited" if self.is_command else "closed the connection"
                era.failure = f"The server {ended} while the probe was {self.doing}."
        elif isinstance(error, MCPError) and not era.version:
            era.refusal = diagnosis.error_text(era, "initialize", error)
        elif isinstance(error, ValidationError) and not era.version:
            era.failure = f"Could not connect: {diagnosis.malformed('initialize', error)}."
        elif isinstance(error, OSError) and isinstance(target, StdioServerParameters):
            era.failure = (
                f"Could not start {target.command!r}: {error.strerror or error}. A command is a "
                "program and then its arguments, as in `-- python server.py`. A URL starts with "
                "http:// or https://."
            )
        elif isinstance(error, httpx2.ConnectError):
            era.failure = (
                f"Could not reach the server ({headline(error)}). Check that it is running, and "
                "the URL's scheme, host and port."
            )
        else:
            era.failure = f"The probe failed while {self.doing}: {headline(error)}"
