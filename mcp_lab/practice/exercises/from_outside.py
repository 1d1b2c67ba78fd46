"""Judging a learner's server as a host would meet it: started as a process, and never imported."""

import copy
import logging
import re
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp.client import InputRequiredRoundsExceededError
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.message import SessionMessage

from mcp_lab.notebook.errors import causes
from mcp_lab.practice.exercises.cases import as_failure, case, require, text_of
from mcp_lab.practice.exercises.sentences import as_sentence, joined, say
from mcp_lab.wire import Wire
from mcp_lab.wire.streams import Sending

# The stateless era first, since that is where most answers go wrong. It is pinned because "auto"
# falls back to the handshake if a server is slow to start.
MODES = {"stateless": "2026-07-28", "handshake": "legacy"}
ERA_NAMES = {"stateless": say("the stateless era"), "handshake": say("the handshake era")}
RAISED = re.compile(r"^[ |]*((?:\w+\.)*\w*(?:Error|Exception): .*|Unanswered\b)", re.MULTILINE)
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"


@dataclass
class Visit:
    """One connection to the learner's server."""

    file: Path
    era: str
    wire: Wire = field(default_factory=Wire)
    client: Client = field(init=False)
    withheld: str = ""
    """A capability that requests leave out for now. Only stateless ones declare any."""

    @asynccontextmanager
    async def started(
        self,
        arguments: Sequence[str] = (),
        env: dict[str, str] | None = None,
        cwd: Path | None = None,
        **host: Any,
    ) -> AsyncIterator[None]:
        """Run the server for the length of the block. `host` is passed to `Client`."""
        transport = self._transport(command(self.file, arguments, env or {}, cwd))
        with self.case("starting the server"), _without_parse_errors():
            async with Client(transport, mode=MODES[self.era], **host) as self.client:
                await self.client.list_tools()  # a pinned client connects without sending anything
                yield
        with self.case("reading what the server wrote to stdout"):
            require(
                not self.wire.where(kind="unreadable"),
                "Your server wrote something that is not JSON-RPC. On stdio, stdout is the wire:"
                " take out the `print`, or give it `file=sys.stderr`.",
            )

    @contextmanager
    def case(self, description: str) -> Iterator[None]:
        """A case whose failure adds what the server raised meanwhile."""
        earlier = self.wire.stderr
        name = say("{case} in {era}", case=as_sentence(description), era=ERA_NAMES[self.era])
        with case(name, self.wire):
            try:
                yield
            except Exception as error:
                failure, log = as_failure(error), self.wire.stderr.removeprefix(earlier)
                if not failure.case:
                    problem = self.in_plain_words(causes(error)[0]) or failure.problem
                    failure.problem = joined([problem, _raised(log, self.file)])
                raise failure from None

    def in_plain_words(self, error: BaseException) -> str:
        match error:
            case ConnectionClosedError():
                return say("Your server stopped before it had answered.")
            case InputRequiredRoundsExceededError():
                return say(
                    "Your tool never finished: each retry brought an answer, and it asked again."
                )
            case MCPError(message=message) if "no back-channel" in message:
                return say(
                    "Your tool pushes its question, and this era has no back-channel for that."
                )
        return ""

    async def call(self, tool: str, **arguments: Any) -> str:
        result = await self.client.call_tool(tool, arguments)
        require(
            not result.is_error, say("`{tool}` failed: {error}", tool=tool, error=text_of(result))
        )
        return text_of(result)

    async def refusal(self, tool: str, **arguments: Any) -> str:
        result = await self.client.call_tool(tool, arguments)
        require(
            result.is_error,
            say(
                "`{tool}` should have failed, but it said {said!r}.",
                tool=tool,
                said=text_of(result),
            ),
        )
        return text_of(result)

    async def parameters(self, tool: str) -> dict[str, Any]:
        listed = {each.name: each for each in (await self.client.list_tools()).tools}
        require(tool in listed, say("The server lists no tool named `{tool}`.", tool=tool))
        return dict(listed[tool].input_schema["properties"])

    @asynccontextmanager
    async def _transport(self, target: StdioServerParameters) -> AsyncIterator[Any]:
        async with self.wire.to(target) as (incoming, outgoing):
            yield incoming, Sending(outgoing, self._withhold)

    def _withhold(self, item: SessionMessage) -> SessionMessage:
        if not self.withheld:
            return item
        message = copy.deepcopy(item.message)
        params = getattr(message, "params", None) or {}
        params.get("_meta", {}).get(CAPABILITIES, {}).pop(self.withheld, None)
        return SessionMessage(message, item.metadata)


def command(
    file: Path, arguments: Sequence[str], env: dict[str, str], cwd: Path | None
) -> StdioServerParameters:
    # The SDK's log would otherwise fold a traceback's last line.
    return StdioServerParameters(
        command=sys.executable,
        args=[str(file.absolute()), *arguments],
        env={"COLUMNS": "1000", **env},
        cwd=cwd,
    )


async def in_both_eras(check: Callable[[str], Coroutine[Any, Any, None]]) -> None:
    """Run `check(era)` for both at once, since starting Python is most of the wait.

    If both fail, the stateless era's failure is raised, whichever came first.
    """
    failures: dict[str, Exception] = {}

    async def run(era: str) -> None:
        try:
            await check(era)
        except Exception as error:
            failures[era] = error
            if era == "stateless":
                # Unlike `Task.cancel`, this lets the SDK finish stopping the other server.
                group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for era in MODES:
            group.start_soon(run, era)
    for era in MODES:
        if era in failures:
            raise failures[era]


@contextmanager
def _without_parse_errors() -> Iterator[None]:
    """The client logs a traceback for each stray line. The verdict says it in a sentence."""

    def keep(record: logging.LogRecord) -> bool:
        return not record.exc_info

    log = logging.getLogger("mcp.client.stdio")
    log.addFilter(keep)
    try:
        yield
    finally:
        log.removeFilter(keep)


def _raised(log: str, file: Path) -> str:
    """The first exception in a server's log, and the last line of the file that led to it."""
    if not (raised := RAISED.search(log)):
        return ""
    lines = re.findall(rf'{re.escape(file.name)}(?:", line |:)(\d+)', log[: raised.start()])
    error = raised[1].strip()
    if not lines:
        return say("On the server, it raised {error}", error=error)
    return say(
        "At line {line} of `{file}`, it raised {error}", line=lines[-1], file=file.name, error=error
    )
