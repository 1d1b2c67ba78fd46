"""Checks for the exercises of lesson 11."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

import anyio
from anyio.lowlevel import checkpoint
from mcp import Client, MCPError, types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver.exceptions import ToolError

from mcp_lab.practice.exercises.cases import case, expect, require
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire

LIMIT = 3
STEPS = [("lock", "unlock"), ("tag", "untag"), ("upload", "remove"), ("announce", "retract")]


class Release(TypedDict, total=False):
    tag: str
    approved: bool


class _Linter:
    """A server whose calls stay open until they are let go."""

    def __init__(self) -> None:
        self.open: list[anyio.Event] = []
        self.holding = True
        self.server = MCPServer("Linter", log_level=None)
        self.server.add_tool(self.lint_file)

    async def lint_file(self, rel_path: str) -> list[str]:
        if self.holding:
            finish = anyio.Event()
            self.open.append(finish)
            await finish.wait()
        if (problems := _problems(rel_path)) is None:
            raise ToolError("No such file")
        return problems

    async def settle(self, wanted: int) -> int:
        """How many calls are open once all that can start have. Some may start after a pause."""
        for _ in range(30):
            for _ in range(100):  # turns of the event loop, so that a busy machine changes nothing
                await checkpoint()
            if len(self.open) >= wanted:
                break
            await anyio.sleep(0.01)
        return len(self.open)

    async def end_newest_first(self, calls: int) -> None:
        for left in range(calls, 0, -1):
            wanted = min(LIMIT, left)
            running = await self.settle(wanted)
            require(
                left == calls or running >= wanted,
                "A call ended, but the next file waited for the others.",
            )
            expect(running, wanted, "the number of calls open at once")
            self.open.pop().set()
        self.holding = False


def _problems(rel_path: str) -> list[str] | None:
    special: dict[str, list[str] | None] = {"missing.py": None, "clean.py": []}
    return special.get(rel_path, [f"eval in {rel_path}", "except"])


async def check_1(lint_all: Callable[..., Any]) -> None:
    for description, paths, timed in (
        (
            say("seven files, of which the first is the slowest"),
            [f"{x}.py" for x in "gcafbed"],
            True,
        ),
        (say("a file that is missing, among others"), ["b.py", "missing.py", "clean.py"], False),
        (
            say("a call fails while files wait"),
            ["a.py", "b.py", "missing.py", "c.py", "d.py"],
            True,
        ),
        (say("one file is named twice"), ["a.py", "b.py", "a.py"], False),
        (say("no files"), [], False),
    ):
        wire, linter = Wire(), _Linter()
        linter.holding = timed
        with case(description, wire):
            async with Client(wire.to(linter.server)) as client, anyio.create_task_group() as tasks:
                await client.list_tools()
                if timed:
                    tasks.start_soon(linter.end_newest_first, len(paths))
                found = await lint_all(client, list(paths))
                tasks.cancel_scope.cancel()
            require(
                isinstance(found, list | tuple),
                say("Expected a list, but it returned {found!r}.", found=found),
            )
            expect(list(found), [_problems(path) for path in paths])


async def check_2(saga: Callable[..., Any]) -> None:
    run, undone = partial(_run_saga, saga), ["lock", "tag", "upload", "untag", "unlock"]
    await run(say("every step works"), {}, ["lock", "tag", "upload", "announce"])
    await run(say("the first step fails"), {"lock": "is_error"}, ["lock"])
    await run(say("upload returns is_error"), {"upload": "is_error"}, undone)
    await run(say("upload raises MCPError"), {"upload": "raise"}, undone)
    for how, failure in ((say("returns is_error"), "is_error"), (say("raises MCPError"), "raise")):
        failing = {"upload": "is_error", "untag": failure}
        await run(say("upload fails, and then untag {how}", how=how), failing, undone)
    twice = [("borrow", "repay"), ("book", "cancel"), ("borrow", "repay"), ("fly", "land")]
    expected = ["borrow", "book", "borrow", "fly", "repay", "cancel", "repay"]
    await run(say("a step occurs twice, and the last fails"), {"fly": "raise"}, expected, twice)
    await run(say("there are no steps"), {}, [], [])


async def _run_saga(
    saga: Callable[..., Any],
    description: str,
    failing: dict[str, str],
    expected: list[str],
    steps: list[tuple[str, str]] = STEPS,
) -> None:
    called: list[str] = []
    overlapped: list[str] = []

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        names = {name for step in steps for name in step}
        tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in names]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        called.append(params.name)
        so_far = len(called)
        for _ in range(30):
            await checkpoint()
        overlapped.extend(called[so_far:])
        if failing.get(params.name) == "raise":
            raise MCPError(types.INTERNAL_ERROR, f"{params.name} is unavailable")
        if params.name in failing:
            return types.CallToolResult(
                content=[types.TextContent(text="Not today")], is_error=True
            )
        done = types.TextContent(text="Done, with no error")
        return types.CallToolResult(content=[done], structured_content={"result": done.text})

    wire, server = Wire(), Server("Releases", on_list_tools=list_tools, on_call_tool=call_tool)
    with case(description, wire):
        async with Client(wire.to(server)) as client:
            outcome = await saga(client, list(steps))
        expect(called, expected, "the calls")
        require(not overlapped, "Calls overlapped. Let each end before the next begins.")
        expect(outcome, not failing)


async def check_3(node: Callable[..., Any]) -> None:
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import Command
    from langsmith import tracing_context

    builder = StateGraph(Release, context_schema=Client)
    builder.add_node("ask", node, input_schema=Release).add_edge(START, "ask")
    graph: Any = builder.compile(checkpointer=InMemorySaver())
    server = MCPServer("Releases", log_level=None)
    tags: list[str] = []

    @server.tool()
    async def create_tag(tag: str) -> str:
        tags.append(tag)
        return f"Tagged {tag}."

    for approved, tag in ((True, "v7"), (False, "v3"), (True, "v4")):
        tags.clear()
        wire, thread = Wire(), {"configurable": {"thread_id": tag}}
        answer = say("approves") if approved else say("rejects")
        with (
            case(say("the person {answer} {tag}", answer=answer, tag=tag), wire),
            tracing_context(enabled=False),
        ):
            async with Client(wire.to(server)) as client:
                state = await graph.ainvoke({"tag": tag}, thread, context=client)
                require("__interrupt__" in state, "The node did not stop to ask.")
                expect(tags, [], "the tags created before the answer")
                question = str(state["__interrupt__"][0].value)
                require(tag in question, "The question no longer says which tag it is about.")
                state = await graph.ainvoke(Command(resume=approved), thread, context=client)
            require("__interrupt__" not in state, "The node asked a second time.")
            expect(tags, [tag] if approved else [], "the tags created")
            expect(state.get("approved"), approved, '`state["approved"]`')
