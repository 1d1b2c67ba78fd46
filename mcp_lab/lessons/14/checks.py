"""Checks for lesson 14. An exercise's starts the learner's file as a host would."""

import logging
import re
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client import InputRequiredRoundsExceededError
from mcp.client.subscriptions import ResourceUpdated
from mcp.server import MCPServer
from mcp.shared.exceptions import ConnectionClosedError

from mcp_lab.notebook.errors import causes
from mcp_lab.practice.exercises.cases import (
    Failed,
    as_failure,
    case,
    expect,
    require,
    require_returned,
    text_of,
    within,
)
from mcp_lab.wire import Wire

# The stateless era first, since that is where most answers go wrong.
MODES = {"stateless": "auto", "handshake": "legacy"}
RAISED = re.compile(r"^[ |]*((?:\w+\.)*\w*(?:Error|Exception): .*|Unanswered\b)", re.MULTILINE)
SEEDED = "No docstring.\nToo few dogs."


@dataclass
class Visit:
    """One connection to one part of the learner's server."""

    file: Path
    era: str
    wire: Wire = field(default_factory=Wire)
    client: Client = field(init=False)

    @contextmanager
    def case(self, description: str) -> Iterator[None]:
        """A case whose failure adds what the server raised meanwhile."""
        earlier = self.wire.stderr
        with case(f"{description} in the {self.era} era", self.wire):
            try:
                yield
            except Exception as error:
                failure, log = as_failure(error), self.wire.stderr.removeprefix(earlier)
                if not failure.case:
                    failure.problem = _in_plain_words(error) or failure.problem
                    failure.problem += _raised(log, self.file)
                raise failure from None

    async def call(self, tool: str, **arguments: Any) -> str:
        result = await self.client.call_tool(tool, arguments)
        # The board's adapter keeps an exception's class from the wire and from the log.
        failed = "raised an exception, whose text was" if tool == "rate" else "failed"
        require(not result.is_error, f"`{tool}` {failed}: {text_of(result)}")
        return text_of(result)

    async def refusal(self, tool: str, **arguments: Any) -> str:
        result = await self.client.call_tool(tool, arguments)
        require(result.is_error, f"`{tool}` should have failed, but it said {text_of(result)!r}.")
        return text_of(result)

    async def parameters(self, tool: str) -> dict[str, Any]:
        listed = {each.name: each for each in (await self.client.list_tools()).tools}
        require(tool in listed, f"The server lists no tool named `{tool}`.")
        return dict(listed[tool].input_schema["properties"])


def _in_plain_words(error: Exception) -> str:
    match causes(error)[0]:
        case ConnectionClosedError():
            return "Your server stopped before it had answered."
        case InputRequiredRoundsExceededError():
            return "Your tool never finished: each retry brought an answer, and it asked again."
        case MCPError(message=message) if "no back-channel" in message:
            return "Your tool pushes its question, and this era has no back-channel for that."
        case Failed(problem=problem) if "could not resolve: elicitation was" in problem:
            return (
                "The person's no ended the call before your tool's body began. To see it there,"
                " annotate the answer `ElicitationResult[Confirm]`."
            )
    return ""


def _raised(log: str, file: Path) -> str:
    """The first exception in a server's log, and the last line of the file that led to it."""
    if not (raised := RAISED.search(log)):
        return ""
    lines = re.findall(rf'{re.escape(file.name)}(?:", line |:)(\d+)', log[: raised.start()])
    where = f"At line {lines[-1]} of `{file.name}`" if lines else "On the server"
    return f"\n{where}, it raised {raised[1].strip()}"


def command(file: Path, part: str) -> StdioServerParameters:
    # The SDK's log would otherwise fold a traceback's last line.
    return StdioServerParameters(
        command=sys.executable, args=[str(file), part], env={"COLUMNS": "1000"}
    )


@contextmanager
def _only_messages_on_stdout() -> Iterator[None]:
    """Give one plain reason, where the SDK would log a traceback for each stray line."""
    strays: list[logging.LogRecord] = []

    def is_about_something_else(record: logging.LogRecord) -> bool:
        if "Failed to parse" in record.getMessage():
            strays.append(record)
        return record not in strays

    logger = logging.getLogger("mcp.client.stdio")
    logger.addFilter(is_about_something_else)
    try:
        yield
    finally:
        logger.removeFilter(is_about_something_else)
    require(
        not strays,
        "Your server wrote a line to stdout that is not a message, and a host may hang up on that."
        " Give each `print` the argument `file=sys.stderr`.",
    )


@asynccontextmanager
async def _visit(file: Path, part: str, era: str, **host: Any) -> AsyncIterator[Visit]:
    visit = Visit(file, era)
    transport = visit.wire.to(command(file, part))
    with visit.case(f"starting the {part}"), _only_messages_on_stdout():
        async with Client(transport, mode=MODES[era], **host) as visit.client:
            yield visit


async def check_a(answer: Callable[..., Any]) -> None:
    for name, guidance in [("Kennel", "Knock first."), ("Groomer", "Wash before you trim.")]:
        with case(f"a server named {name}", wire := Wire()):
            server = answer(name, guidance)
            require_returned(server, MCPServer, "the server")
            async with Client(wire.to(server), mode="legacy"):
                greeting = wire.one("initialize", kind="result").result
            expect(greeting.get("instructions"), guidance, "the instructions that a host gets")
            expect(greeting["serverInfo"]["name"], name, "its name")
            expect(greeting["serverInfo"].get("title"), None, "its title")


async def check_b(answer: Callable[..., Any]) -> None:
    fields = {"dog": {"type": "string", "pattern": "^[a-z]+$"}, "miles": {"maximum": 20}}
    schema = {"type": "object", "properties": fields, "required": ["dog"]}
    with case("arguments that fit the schema"):
        expect(answer({"dog": "rex", "miles": 20}, schema), None)
    with case("21 miles, under another schema that sets no limit"):
        expect(answer({"miles": 21}, {"type": "object"}), None)
    unfit: list[tuple[dict[str, Any], str]] = [
        ({"dog": "rex", "miles": 21}, "21 is greater than the maximum of 20"),
        ({"dog": "../rex"}, "'../rex' does not match"),
        ({}, "'dog' is a required property"),
    ]
    for arguments, reason in unfit:
        with case(f"`{arguments}`, which the schema forbids"):
            result = answer(arguments, schema)
            require_returned(result, types.CallToolResult, "a `CallToolResult`")
            require(result.is_error, "Without `is_error=True`, the model takes it for a success.")
            said = text_of(result)
            require(reason in said, f"The model should read {reason!r}, but it reads {said!r}.")


async def check_1(file: Path) -> None:
    for era in MODES:
        await _list_and_clear(file, era)
    for era in MODES:
        async with _visit(file, "desk", era) as desk:
            with desk.case("a host that cannot ask"):
                with suppress(MCPError):
                    await desk.client.call_tool("clear_findings", {"path": "dogs.py"})
                expect(await desk.call("list_findings", path="dogs.py"), SEEDED, "the findings")


async def _list_and_clear(file: Path, era: str) -> None:
    asked: list[str] = []
    reply = types.ElicitResult(action="decline")

    async def person(context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        asked.append(params.message)
        return reply

    async with _visit(file, "desk", era, elicitation_callback=person) as desk:
        with desk.case("listing findings"):
            expect(await desk.call("list_findings", path="dogs.py"), SEEDED)
            expect(await desk.call("list_findings", path="dogs.py", limit=1), "No docstring.")
            parameters = await desk.parameters("list_findings")
            expect(list(parameters), ["path", "limit"], "its parameters")
            expect(parameters["limit"].get("default"), 10, "the default limit")
        with desk.case("a limit that is too low"):
            for low in (-3, 0):
                said = await desk.refusal("list_findings", path="dogs.py", limit=low)
                require("The limit must be at least 1." in said, f"The model sees only {said!r}.")
        with desk.case("an exception that was not meant for the model"):
            huge = {"path": "dogs.py", "limit": 10**30}
            said = text_of(await desk.client.call_tool("list_findings", huge))
            require("SQLite" not in said, f"The model sees the database's own error: {said!r}.")
        with desk.case("listing the tools"):
            expect(list(await desk.parameters("clear_findings")), ["path"], "its parameters")
        people: list[tuple[str, str, Any, Any, str]] = [
            ("declines", "billing.py", "decline", None, "Money in a float."),
            ("cancels", "dogs.py", "cancel", None, SEEDED),
            ("submits the form unticked", "dogs.py", "accept", {"sure": False}, SEEDED),
            ("says yes", "dogs.py", "accept", {"sure": True}, ""),
        ]
        for choice, path, action, content, left in people:
            asked.clear()
            reply = types.ElicitResult(action=action, content=content)
            with desk.case(f"the person {choice}"):
                said = await desk.call("clear_findings", path=path)
                require(
                    asked,
                    f"Your tool said {said!r}, and the person was never asked. `ctx.elicit` raises"
                    " where there is no back-channel, so even if you catch that, nobody can say"
                    " yes. Ask through a resolver.",
                )
                expect(said, "Kept." if left else "Deleted.")
                expect(asked, [f"Delete the findings for {path}?"], "the questions")
                expect(await desk.call("list_findings", path=path), left, "the findings")
                other = await desk.call("list_findings", path="billing.py")
                expect(other, "Money in a float.", "the findings of billing.py")


async def check_2(file: Path) -> None:
    dogs, cats = "board://stars/dogs.py", "board://stars/cats.py"
    async with _visit(file, "board", "stateless") as board:
        with board.case("rating a file that nobody watches"):
            await board.call("rate", path="fish.py", stars=2)
        with board.case("listening to two files"):
            try:
                async with board.client.listen(resource_subscriptions=[dogs, cats]) as stream:
                    for path, uri in (("dogs.py", dogs), ("cats.py", cats)):
                        await board.call("rate", path=path, stars=3)
                        with within(3, f"The stream heard nothing when {path} was rated."):
                            expect(await anext(stream), ResourceUpdated(uri), "the event")
            except MCPError as error:
                raise Failed(f"The board refused `subscriptions/listen`: {error.message}") from None
        with board.case("a rating that the schema forbids"):
            await board.refusal("rate", path="dogs.py", stars=0)

    async with _visit(file, "board", "handshake") as board:

        async def updates_after_rating(path: str) -> list[str]:
            start = len(board.wire)
            await board.call("rate", path=path, stars=5)
            await board.client.list_tools()  # by its answer, any notification has come too
            sent = board.wire[start:].where("notifications/resources/updated")
            return [frame.params["uri"] for frame in sent]

        with board.case("subscribing to one file"):
            await board.client.subscribe_resource(dogs)
            expect(await updates_after_rating("dogs.py"), [dogs], "the updates")
            expect(await updates_after_rating("cats.py"), [], "the updates for another file")
        with board.case("unsubscribing"):
            await board.client.unsubscribe_resource(dogs)
            expect(await updates_after_rating("dogs.py"), [], "the updates")


async def check_3(file: Path) -> None:
    for era in MODES:
        await _review(file, era)
    for era in MODES:
        async with _visit(file, "desk", era) as desk:
            with desk.case("a host with no sampling"):
                with suppress(MCPError):
                    await desk.refusal("review", path="a.py", code="a = 1")
                asked = {"input_required", "reverse_request"} & {frame.kind for frame in desk.wire}
                require(not asked, "`review` asked for sampling, which this host did not offer.")


async def _review(file: Path, era: str) -> None:
    asked: list[tuple[str, int]] = []
    rambling = "On and on. " * 40
    replies = {"cat = 1": "A cat.", "nap()": rambling, "purr()": "Loud.", rambling: "Sleepy."}

    async def model(context: Any, params: types.CreateMessageRequestParams) -> Any:
        blocks = [block for message in params.messages for block in message.content_as_list]
        prompt = "".join(block.text for block in blocks if block.type == "text")
        asked.append((prompt, params.max_tokens))
        reply = types.TextContent(text=replies.get(prompt.partition("\n\n")[2], "Eh?"))
        return types.CreateMessageResult(role="assistant", model="scripted", content=reply)

    reviews = [
        ("one piece", "billing.py", ["purr()"], "Money in a float.\nLoud."),
        ("three pieces and a long reply", "cats.py", [*replies][:3], "A cat.\nSleepy.\nLoud."),
    ]
    async with _visit(file, "desk", era, sampling_callback=model) as desk:
        with desk.case("listing the tools"):
            expect(list(await desk.parameters("review")), ["path", "code"], "its parameters")
        for name, path, pieces, findings in reviews:
            asked.clear()
            prompts = [f"Give one finding.\n\n{piece}" for piece in pieces]
            if "nap()" in pieces:
                prompts.insert(2, f"Say this briefly.\n\n{rambling}")
            with desk.case(name):
                said = await desk.call("review", path=path, code="\n\n".join(pieces))
                expect([text[:40] for text, _ in asked], [p[:40] for p in prompts], "the prompts")
                expect(asked, [(prompt, 200) for prompt in prompts], "the prompts and token limits")
                expect(said, findings, "the stored findings")
