"""Checks for lesson 13."""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

from mcp import Client, MCPError, types
from mcp.client import InputRequiredRoundsExceededError
from mcp.server import Server
from mcp.server.mcpserver import Context, MCPServer

from mcp_lab.practice.debugging import (
    Build,
    built,
    deploy_through,
    edit_while_watching,
    index_files,
    publish_as_a_model,
)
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
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.practice.interview.scenes import YES, Confirm, answering, new_server
from mcp_lab.wire import Wire

DECLINE = types.ElicitResult(action="decline")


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
        with case(say("this trace, up to message {length}", length=length), seen):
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
                say("leaves the box unchecked"),
                types.ElicitResult(action="accept", content={"ok": False}),
            ),
            (say("declines"), types.ElicitResult(action="decline")),
            (say("cancels"), types.ElicitResult(action="cancel")),
        ):
            wire = Wire()
            with case(say("the person {situation}, in {era}", situation=situation, era=era), wire):
                said = text_of(await delete(mode, "spike", reply))
                kept.append(said)
                expect(branches, before, "the list of branches")
                require(
                    said != "Error executing tool delete",
                    say("The tool crashed: {said}", said=said),
                )
        wire = Wire()
        with case(say("the branch is main, in {era}", era=era), wire):
            result = await delete(mode, "main", YES)
            expect(branches, before, "the list of branches")
            require(result.is_error, "The refusal is not marked as an error.")
            protected = "protected" in text_of(result).lower()
            require(
                protected,
                say(
                    "The model cannot read why it was refused. It needs the word `protected`, and"
                    " gets only {said!r}. A `ToolError`'s text reaches the model, but the"
                    " SDK masks that of an ordinary exception, such as `ValueError`.",
                    said=text_of(result),
                ),
            )
        for branch in ("spike", "maintenance", "domain"):
            wire = Wire()
            with case(
                say("the person says yes to deleting {branch}, in {era}", branch=branch, era=era),
                wire,
            ):
                result = await delete(mode, branch, YES)
                before.remove(branch)
                expect(branches, before, "the list of branches")
                require(
                    not result.is_error,
                    say("The deletion is an error: {error}", error=text_of(result)),
                )
                require(text_of(result) not in kept, "The model is told the same for yes and no.")


async def check_3(answer: Build) -> None:
    with case("building the server"):
        server = built(answer)
    for era, mode in ERAS.items():
        for token, count in (("upload", 3), (0, 1), (41, 4), (None, 2)):
            wire, files = Wire(), [f"{number}.txt" for number in range(count)]
            asking = (
                say("no progress")
                if token is None
                else say("progress, with the token {token!r}", token=token)
            )
            with case(say("the host asks for {asking}, in {era}", asking=asking, era=era), wire):
                result = await index_files(server, wire, mode, files, token)
                expect(text_of(result), f"Files indexed: {count}")
                sent = []
                for frame in wire.where("notifications/progress"):
                    told = frame.params
                    sent.append((told["progressToken"], told["progress"], told.get("total")))
                wanted = [(token, done, count) for done in range(1, count + 1)]
                expect(sent, [] if token is None else wanted, "each (token, progress, total)")


async def check_4(answer: Build) -> None:
    from jsonschema import Draft202012Validator

    for covered, total, percent in ((1, 4, 25), (1, 7, 14.3), (5, 8, 62.5), (0, 9, 0)):
        wire = Wire()
        with case(
            say("{covered} of {total} lines are covered", covered=covered, total=total), wire
        ):
            server = answer(covered, total)
            require_returned(server, Server, "the server")
            async with Client(wire.to(server)) as client:
                [tool] = (await client.list_tools()).tools
                expect(tool.name, "coverage", "the tool's name")
                try:
                    result = await client.call_tool("coverage")
                except RuntimeError:
                    raise Failed(
                        "The server answered, but the client refused the result."
                    ) from None
            expect(result.structured_content, {"percent": percent}, "the structured content")
            require(str(percent) in text_of(result), "The result's text lacks the percentage.")
    with case("a dashboard relies on the output schema", wire):
        require(tool.output_schema, "The tool no longer says what it returns.")
        promise = Draft202012Validator(tool.output_schema or {})
        for useless in ({}, {"percent": "high"}, {"percent": None}, 50):
            require(
                not promise.is_valid(useless),
                say(
                    "The schema allows {useless!r}, so it no longer promises a number in"
                    " `percent`.",
                    useless=useless,
                ),
            )


async def check_5(answer: Build) -> None:
    for title in ("menu", "Rota", "VETS", "mEnU"):
        pages = {"menu": "Kibble", "rota": "Mondays", "vets": "None"}
        watched = [f"wiki://pages/{name}" for name in pages]
        with case("building the server"):
            server = built(answer, pages)
        wire, name, text = Wire(), title.lower(), f"Written as {title}"
        uri, wanted = f"wiki://pages/{name}", pages | {name: text}
        with case(
            say("a host watches every page, and somebody edits {title!r}", title=title), wire
        ):
            heard = await edit_while_watching(server, wire, watched, {title: text})
            expect(pages, wanted, "the pages")
            expect(heard, [uri], "the pages announced")
            async with Client(wire.to(server)) as client:
                [page] = (await client.read_resource(uri)).contents
            expect(getattr(page, "text", None), text, "the page's text")


def _submits(**content: bool) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content=dict(content))


def _person(reply: types.ElicitResult, questions: list[str]) -> Any:
    """An elicitation callback that adds what it is asked to `questions`."""

    async def respond(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        questions.append(params.message)
        return reply

    return respond


def _require_one_question(questions: list[str], subject: str) -> None:
    expect(len(questions), 1, "the number of questions put to the person")
    require(
        subject in questions[0], say("The question does not name {subject!r}.", subject=subject)
    )


async def check_6(answer: Build) -> None:
    for era, mode in ERAS.items():
        published: list[str] = []
        with case("building the server"):
            server = built(answer, published)
        said = {}
        for package, situation, reply, wanted in (
            ("leash", say("leaves the box unchecked"), _submits(ok=False), []),
            ("bowl", say("declines"), DECLINE, []),
            ("collar", say("says yes"), YES, ["collar"]),
        ):
            wire, questions = Wire(), list[str]()
            person = _person(reply, questions)
            with case(
                say(
                    "the model calls `publish` and the person {situation}, in {era}",
                    situation=situation,
                    era=era,
                ),
                wire,
            ):
                async with Client(wire.to(server), mode=mode, elicitation_callback=person) as host:
                    result = await publish_as_a_model(host, package)
                    [tool] = (await host.list_tools()).tools
                _require_one_question(questions, package)
                expect(published, wanted, "the published packages")
                expect(list(tool.input_schema["properties"]), ["package"], "the model's arguments")
                said[package] = text_of(result)
                if reply is not DECLINE:
                    require(
                        not result.is_error, say("The call failed: {error}", error=said[package])
                    )
        with case(say("the model reads the results, in {era}", era=era)):
            expect(said["leash"], "Kept leash private")
            expect(said["collar"], "Published collar")


async def check_7(answer: Build) -> None:
    for era, mode in ERAS.items():
        tickets = [{"title": "Leaky roof", "urgent": False}]
        wanted = [dict(tickets[0])]
        with case("building the server"):
            server = built(answer, tickets)
        for title, situation, reply in (
            ("No water", say("says that it is urgent"), _submits(urgent=True)),
            ("No water", say("reports it once more, as not urgent"), _submits(urgent=False)),
            ("Fleas", say("declines"), DECLINE),
            ("Loud bell", say("says that it is not urgent"), _submits(urgent=False)),
        ):
            wire, questions = Wire(), list[str]()
            person = _person(reply, questions)
            with case(
                say(
                    "the problem is {title!r} and the person {situation}, in {era}",
                    title=title,
                    situation=situation,
                    era=era,
                ),
                wire,
            ):
                async with Client(wire.to(server), mode=mode, elicitation_callback=person) as host:
                    result = await host.call_tool("report", {"title": title})
                _require_one_question(questions, title)
                if reply.content:
                    wanted.append({"title": title, "urgent": reply.content["urgent"]})
                expect(tickets, wanted, "the tickets")
                if reply.content:
                    expect(text_of(result), f"Opened ticket {len(wanted)}")


async def check_8(answer: Build) -> None:
    ours, theirs = "o" * 40, "t" * 40
    for first, second, service, reply, wanted in (
        ("north", "south", "search", YES, "south deployed search"),
        ("south", "north", "mail", YES, "north deployed mail"),
        ("north", "spare", "mail", _submits(ok=False), "Nothing was deployed"),
    ):
        wire = Wire()
        with case(
            say(
                "{first} asks about {service}, and the answer reaches {second}",
                first=first,
                service=service,
                second=second,
            ),
            wire,
        ):
            replicas = built(answer, first, ours), built(answer, second, ours)
            expect(text_of(await deploy_through(*replicas, wire, service, reply)), wanted)
            asked = wire.one(kind="input_required").result["inputRequests"]
            _require_one_question([each["params"]["message"] for each in asked.values()], service)
    wire = Wire()
    with case("the answer reaches a replica that was given another key", wire):
        replicas = built(answer, "north", ours), built(answer, "north", theirs)
        with suppress(ExceptionGroup):  # The refusal comes wrapped, and is read from the wire.
            await deploy_through(*replicas, wire, "search", YES)
        require(
            wire.where("tools/call", kind="error"),
            "It accepted state that was not sealed with its own `key`.",
        )
