"""Checks for lesson 13."""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

from mcp import Client, MCPError, types
from mcp.client import InputRequiredRoundsExceededError
from mcp.server.mcpserver import Context, MCPServer

from mcp_lab.practice.exercises.cases import (
    ERAS,
    Failed,
    case,
    expect,
    require,
    require_returned,
    text_of,
)
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.interview.scenes import YES, Confirm, answering, new_server
from mcp_lab.wire import Wire


async def check_1(answer: Callable[..., Any]) -> None:
    server, wire = new_server(), Wire()

    @server.tool()
    async def deploy(ctx: Context) -> str:
        # The second question has the same id as the call around it.
        await ctx.elicit("Merge?", Confirm)
        await ctx.elicit("Deploy?", Confirm)
        return "deployed"

    line = wire.to(server)
    async with Client(line, mode="legacy", elicitation_callback=answering(YES)) as client:
        await client.call_tool("deploy")
        with suppress(MCPError):  # An error is a response too.
            await client.read_resource("review://missing")
    for length in range(1, len(wire) + 1):
        seen = wire[:length]
        answered = [frame.request for frame in seen]
        waiting = [f.method for f in seen if f.kind.endswith("request") and f not in answered]
        with case(f"this trace, up to message {length}", seen):
            expect(answer([(frame.sender, frame.message) for frame in seen]), waiting)
    await compare(answer, solution("13.1"), _log, sizes=10, tries=40)


def _log(random: Random, size: int) -> tuple[list[tuple[str, dict[str, Any]]]]:
    """Requests, notifications and responses from both sides, in any order that could happen."""
    methods = {
        "client": ["ping", "tools/call", "prompts/get"],
        "server": ["ping", "roots/list", "sampling/createMessage"],
    }
    log: list[tuple[str, dict[str, Any]]] = []
    waiting: list[tuple[str, object]] = []
    for _ in range(size):
        sender, other = random.sample(["client", "server"], 2)
        number, message = random.choice([0, 1, 2, "1", "a"]), dict[str, Any](jsonrpc="2.0")
        owed = [asked for asked in waiting if asked[0] == other]
        if owed and random.random() < 0.5:
            asked = random.choice(owed)
            waiting.remove(asked)
            outcomes: list[dict[str, Any]] = [
                {"result": {}},
                {"error": {"code": -1, "message": "No"}},
            ]
            message |= {"id": asked[1], **random.choice(outcomes)}
        elif (sender, number) in waiting or random.random() < 0.15:
            message["method"] = "notifications/progress"
        else:
            waiting.append((sender, number))
            message |= {"id": number, "method": random.choice(methods[sender])}
        log.append((sender, message))
    return (log,)


async def check_2(answer: Callable[[list[str]], MCPServer]) -> None:
    async def delete(mode: str, branch: str, reply: types.ElicitResult) -> types.CallToolResult:
        async def respond(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
            questions.append(params.message)
            return reply

        questions: list[str] = []
        async with Client(
            wire.to(server), mode=mode, elicitation_callback=respond, input_required_max_rounds=3
        ) as client:
            try:
                result = await client.call_tool("delete", {"branch": branch})
            except InputRequiredRoundsExceededError:
                raise Failed(
                    "The person answered three times, and was asked again each time. "
                    "Compare the questions on the wire."
                ) from None
        require(all(branch in each for each in questions), "The question does not name the branch.")
        return result

    for era, mode in ERAS.items():
        branches = ["main", "spike", "maintenance", "domain", "old"]
        with case("building the server"):
            server = answer(branches)
            require_returned(server, MCPServer, "the server")
        before, kept = list(branches), []
        for situation, reply in (
            (
                "leaves the box unchecked",
                types.ElicitResult(action="accept", content={"ok": False}),
            ),
            ("declines", types.ElicitResult(action="decline")),
            ("cancels", types.ElicitResult(action="cancel")),
        ):
            wire = Wire()
            with case(f"the person {situation}, in {era}", wire):
                said = text_of(await delete(mode, "spike", reply))
                kept.append(said)
                expect(branches, before, "the list of branches")
                require(said != "Error executing tool delete", f"The tool crashed: {said}")
        wire = Wire()
        with case(f"the branch is main, in {era}", wire):
            result = await delete(mode, "main", YES)
            expect(branches, before, "the list of branches")
            require(result.is_error, "The refusal is not marked as an error.")
            protected = "protected" in text_of(result).lower()
            require(
                protected,
                "The model cannot read why it was refused. It needs the word `protected`, and"
                f" gets only {text_of(result)!r}. A `ToolError`'s text reaches the model, but the"
                " SDK masks that of an ordinary exception, such as `ValueError`.",
            )
        for branch in ("spike", "maintenance", "domain"):
            wire = Wire()
            with case(f"the person says yes to deleting {branch}, in {era}", wire):
                result = await delete(mode, branch, YES)
                before.remove(branch)
                expect(branches, before, "the list of branches")
                require(not result.is_error, f"The deletion is an error: {text_of(result)}")
                require(text_of(result) not in kept, "The model is told the same for yes and no.")
