"""Checks for lesson 14. An exercise's starts the learner's file as a host would."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, types
from mcp.client.subscriptions import ResourceUpdated
from mcp.server import MCPServer

from mcp_lab.practice.exercises import from_outside
from mcp_lab.practice.exercises.cases import (
    Failed,
    case,
    expect,
    require,
    require_returned,
    text_of,
    within,
)
from mcp_lab.practice.exercises.from_outside import in_both_eras
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire

SEEDED = "No docstring.\nToo few dogs."


class Visit(from_outside.Visit):
    """One connection to one part of the learner's server."""

    def in_plain_words(self, error: BaseException) -> str:
        problem = error.problem if isinstance(error, Failed) else ""
        if "could not resolve: elicitation was" in problem:
            return say(
                "The person's no ended the call before your tool's body began. To see it there,"
                " annotate the answer `ElicitationResult[Confirm]`."
            )
        if problem.startswith("`rate` failed"):
            # The board's decorator keeps an exception's class from the wire and from the log.
            text = problem.removeprefix("`rate` failed: ")
            return say("`rate` raised an exception, whose text was: {text}", text=text)
        return super().in_plain_words(error)


@asynccontextmanager
async def _visit(file: Path, part: str, era: str, **host: Any) -> AsyncIterator[Visit]:
    visit = Visit(file, era)
    async with visit.started([part], **host):
        yield visit


async def check_a(answer: Callable[..., Any]) -> None:
    for name, guidance in [("Kennel", "Knock first."), ("Groomer", "Wash before you trim.")]:
        with case(say("a server named {name}", name=name), wire := Wire()):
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
        with case(say("`{arguments}`, which the schema forbids", arguments=arguments)):
            result = answer(arguments, schema)
            require_returned(result, types.CallToolResult, "a `CallToolResult`")
            require(result.is_error, "Without `is_error=True`, the model takes it for a success.")
            said = text_of(result)
            require(
                reason in said,
                say(
                    "The model should read {reason!r}, but it reads {said!r}.",
                    reason=reason,
                    said=said,
                ),
            )


async def check_1(file: Path) -> None:
    await in_both_eras(partial(_list_and_clear, file))
    await in_both_eras(partial(_cannot_ask, file))


async def _cannot_ask(file: Path, era: str) -> None:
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
                require(
                    "The limit must be at least 1." in said,
                    say("The model sees only {said!r}.", said=said),
                )
        with desk.case("an exception that was not meant for the model"):
            huge = {"path": "dogs.py", "limit": 10**30}
            said = text_of(await desk.client.call_tool("list_findings", huge))
            require(
                "SQLite" not in said,
                say("The model sees the database's own error: {said!r}.", said=said),
            )
        with desk.case("listing the tools"):
            expect(list(await desk.parameters("clear_findings")), ["path"], "its parameters")
        people: list[tuple[str, str, Any, Any, str]] = [
            (say("declines"), "billing.py", "decline", None, "Money in a float."),
            (say("cancels"), "dogs.py", "cancel", None, SEEDED),
            (say("submits the form unticked"), "dogs.py", "accept", {"sure": False}, SEEDED),
            (say("says yes"), "dogs.py", "accept", {"sure": True}, ""),
        ]
        for choice, path, action, content, left in people:
            asked.clear()
            reply = types.ElicitResult(action=action, content=content)
            with desk.case(say("the person {choice}", choice=choice)):
                said = await desk.call("clear_findings", path=path)
                require(
                    asked,
                    say(
                        "Your tool said {said!r}, and the person was never asked. `ctx.elicit`"
                        " raises where there is no back-channel, so even if you catch that, nobody"
                        " can say yes. Ask through a resolver.",
                        said=said,
                    ),
                )
                expect(said, "Kept." if left else "Deleted.")
                expect(asked, [f"Delete the findings for {path}?"], "the questions")
                expect(await desk.call("list_findings", path=path), left, "the findings")
                other = await desk.call("list_findings", path="billing.py")
                expect(other, "Money in a float.", "the findings of billing.py")


async def check_2(file: Path) -> None:
    await in_both_eras(partial(_is_heard, file))


async def _is_heard(file: Path, era: str) -> None:
    await (_by_listeners(file) if era == "stateless" else _by_subscribers(file))


async def _by_listeners(file: Path) -> None:
    dogs, cats = "board://stars/dogs.py", "board://stars/cats.py"
    async with _visit(file, "board", "stateless") as board:
        with board.case("rating a file that nobody watches"):
            await board.call("rate", path="fish.py", stars=2)
        with board.case("listening to two files"):
            try:
                async with board.client.listen(resource_subscriptions=[dogs, cats]) as stream:
                    for path, uri in (("dogs.py", dogs), ("cats.py", cats)):
                        await board.call("rate", path=path, stars=3)
                        with within(
                            3, say("The stream heard nothing when {path} was rated.", path=path)
                        ):
                            expect(await anext(stream), ResourceUpdated(uri), "the event")
            except MCPError as error:
                raise Failed(
                    say("The board refused `subscriptions/listen`: {error}", error=error.message)
                ) from None
        with board.case("a rating that the schema forbids"):
            await board.refusal("rate", path="dogs.py", stars=0)


async def _by_subscribers(file: Path) -> None:
    dogs = "board://stars/dogs.py"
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
    await in_both_eras(partial(_review, file))
    await in_both_eras(partial(_has_no_model, file))


async def _has_no_model(file: Path, era: str) -> None:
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
        (say("one piece"), "billing.py", ["purr()"], "Money in a float.\nLoud."),
        (say("three pieces and a long reply"), "cats.py", [*replies][:3], "A cat.\nSleepy.\nLoud."),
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
