"""Checks for lesson 02: `_meta`, retries, resolvers, the retry loop, and replay."""

import asyncio
import copy
from collections.abc import Callable
from typing import Any, Literal

from mcp import Client, MCPError, types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from mcp_lab.host import Host, Robot
from mcp_lab.practice.exercises.cases import (
    Failed,
    case,
    expect,
    require,
    require_returned,
    text_of,
)
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire


def _built(build: Callable[..., Any], *arguments: Any) -> Any:
    with case("building the server"):
        server = build(*arguments)
        require_returned(server, MCPServer, "the server")
    return server


def _declaring(**capabilities: Any) -> dict[str, Any]:
    """The `params` of a stateless-era call."""
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    }
    return {"name": "groom", "arguments": {"part": "roots"}, "_meta": meta}


async def check_a(answer: Callable[..., Any]) -> None:
    both = _declaring(roots={}, sampling={"tools": {}})
    cases: list[tuple[str, dict[str, Any], str, bool]] = [
        (say("it is declared, with settings"), both, "sampling", True),
        (say("it is declared as `{}`, which counts"), both, "roots", True),
        (say("only others are declared"), both, "elicitation", False),
        (say("it is declared alone"), _declaring(elicitation={"url": {}}), "elicitation", True),
        (
            say("nothing is declared, though an argument has that word"),
            _declaring(),
            "roots",
            False,
        ),
        (say("`_meta` has no capabilities"), {"_meta": {"progressToken": 4}}, "roots", False),
        (say("the request has no `_meta`"), {"name": "groom"}, "sampling", False),
    ]
    for description, params, capability, declared in cases:
        with case(
            say(
                "asking about `{capability}` when {description}",
                capability=capability,
                description=description,
            )
        ):
            expect(answer(copy.deepcopy(params), capability), declared)


async def check_b(answer: Callable[..., Any]) -> None:
    cases: list[tuple[str, list[str], dict[str, str]]] = [
        (say("one question"), ["shampoo"], {"requestState": "v1.c3Vkcw"}),
        (say("two questions"), ["brush", "ribbon"], {"requestState": "v1.Ym93"}),
        (say("a result with no `requestState`"), ["claws"], {}),
    ]
    for description, keys, state in cases:
        params = _declaring(elicitation={}) | {"arguments": {"part": keys[0]}}
        form = {"message": "Shall I?", "requestedSchema": {"type": "object", "properties": {}}}
        questions = {key: {"method": "elicitation/create", "params": form} for key in keys}
        result = {"resultType": "input_required", "inputRequests": questions, **state}
        with case(description):
            retry = answer(copy.deepcopy(params), result)
            require_returned(retry, dict, "the retry's `params`")
            for key, value in params.items():
                require(
                    key in retry,
                    say("A retry repeats the whole call, but yours has no `{key}`.", key=key),
                )
                expect(retry[key], value, say("the retry's `{key}`", key=key))
            answers = {key: {"action": "decline"} for key in keys}
            expect(retry.get("inputResponses"), answers, "`inputResponses`")
            if state:
                expect(retry.get("requestState"), state["requestState"], "`requestState`")
            extra = sorted(retry.keys() - {*params, *state, "inputResponses"})
            require(
                not extra, say("The retry should not have {extra}, even as `None`.", extra=extra)
            )


async def check_1(answer: Callable[..., Any]) -> None:
    people = [
        (say("chooses blunt"), Robot(form={"tone": "blunt"}), "Ada", "Oi, Ada!"),
        (say("chooses gentle"), Robot(form={"tone": "gentle"}), "Lin", "Hello, Lin."),
        (say("declines"), Robot(form="decline"), "Ada", "*wags*"),
        (say("cancels"), Robot(form="cancel"), "Omar", "*wags*"),
    ]
    server = _built(answer)
    for era, mode in [(say("stateless"), "auto"), (say("handshake"), "legacy")]:
        for choice, robot, name, greeting in people:
            wire, host = Wire(), Host(user=robot)
            with case(say("the person {choice} in the {era} era", choice=choice, era=era), wire):
                transport = wire.to(server)
                async with Client(transport, mode=mode, elicitation_callback=host.elicit) as client:
                    result = await client.call_tool("greet", {"name": name})
                require(not result.is_error, say("The tool failed: {error}", error=text_of(result)))
                expect(text_of(result), greeting, "the greeting")
                asked = [question.message for question, _ in host.history]
                expect(asked, [f"How shall I greet {name}?"], "the questions")


class _Quiz:
    """A server that asks these keys, round by round, and notes the first wrong retry.

    It sends no state with a round that asks "trick", and its last result can be an error.
    """

    def __init__(self, name: str, rounds: list[list[str]], fails: bool) -> None:
        self.server: MCPServer[Any] = MCPServer("Quiz", log_level=None)
        self.server.add_tool(self._quiz, name=name)
        self.final = types.CallToolResult(content=[types.TextContent(text="Done")], is_error=fails)
        self.problem = ""
        self._rounds, self._served = rounds, 0
        self._state: str | None = None
        self._questions: dict[str, str] = {}
        self._answered: set[str] = set()

    async def ask(self, params: object) -> types.ElicitResult:
        if not isinstance(params, types.ElicitRequestFormParams):
            raise Failed(
                say(
                    "`ask` takes a question's `params`, not a `{kind}`.", kind=type(params).__name__
                )
            )
        require(params.message not in self._answered, "It put the same question to `ask` twice.")
        self._answered.add(params.message)
        return types.ElicitResult(action="accept", content={"echo": params.message})

    async def _quiz(
        self, ctx: Context[Any, Any]
    ) -> types.CallToolResult | types.InputRequiredResult:
        self.problem = self.problem or self._fault(ctx)
        self._served += 1
        if self.problem or self._served > len(self._rounds):
            return self.final
        keys = self._rounds[self._served - 1]
        self._state = None if "trick" in keys else f"round {self._served}"
        self._questions = {key: f"Round {self._served}: which {key}?" for key in keys}
        schema = {"type": "object", "properties": {"echo": {"type": "string"}}}
        requests: types.InputRequests = {
            key: types.ElicitRequest(
                params=types.ElicitRequestFormParams(message=message, requested_schema=schema)
            )
            for key, message in self._questions.items()
        }
        return types.InputRequiredResult(input_requests=requests or None, request_state=self._state)

    def _fault(self, ctx: Context[Any, Any]) -> str:
        request = say("Request {number}", number=self._served + 1)
        if self._served > len(self._rounds):
            return say("{request} came after the result was complete.", request=request)
        if ctx.request_state != self._state:
            if self._state is None:
                return say(
                    "{request} carried an old requestState, though the last round had none.",
                    request=request,
                )
            return say("{request} did not carry the latest requestState.", request=request)
        for key, message in self._questions.items():
            if getattr((ctx.input_responses or {}).get(key), "content", None) != {"echo": message}:
                return say(
                    "{request} did not answer the latest {key!r} under that key.",
                    request=request,
                    key=key,
                )
        return ""


async def check_2(answer: Callable[..., Any]) -> None:
    quizzes: list[tuple[str, list[list[str]], bool]] = [
        (say("a tool that asks nothing"), [], False),
        (say("one question"), [["breed"]], False),
        (say("two questions in one round"), [["breed", "age"]], False),
        (say("three rounds of questions"), [["breed"], ["age"], ["diet"]], False),
        (say("a round with state but no question"), [[], ["breed"]], False),
        (say("a round with a question but no state"), [["breed"], ["trick"]], False),
        (say("a tool that ends with `isError`, which is a complete result too"), [["age"]], True),
        (say("eight rounds that all use one key"), [["name"]] * 8, False),
    ]
    for number, (description, rounds, fails) in enumerate(quizzes):
        name, arguments = f"quiz_{number}", {"level": number}
        quiz, unused = _Quiz(name, rounds, fails), Host(user=Robot()).elicit
        with case(description, wire := Wire()):
            try:
                async with Client(wire.to(quiz.server), elicitation_callback=unused) as client:
                    result = await answer(client.session, name, dict(arguments), quiz.ask)
            finally:  # the seal refuses such a request, but does not say why
                for request in wire.where("tools/call", kind="request"):
                    sent = request.params.get("name"), request.params.get("arguments")
                    expect(sent, (name, arguments), "the name and arguments of every request")
            require(not quiz.problem, quiz.problem)
            require_returned(result, types.CallToolResult, "the final `CallToolResult`")
            expect((text_of(result), result.is_error), ("Done", fails), "its text and `is_error`")


async def _ask(client: Client, dog: str) -> types.InputRequiredResult:
    first = await client.session.call_tool("give_treat", {"dog": dog}, allow_input_required=True)
    if not isinstance(first, types.InputRequiredResult):
        said = text_of(first)
        raise Failed(
            say(
                "A new call for {dog} should begin by asking, but it said: {said}",
                dog=dog,
                said=said,
            )
        )
    require(dog in str(first.input_requests), say("The question no longer names {dog}.", dog=dog))
    return first


async def _reply(
    client: Client,
    dog: str,
    first: types.InputRequiredResult,
    action: Literal["accept", "decline", "cancel"] = "accept",
) -> str:
    """Answer the question, and say what came of it."""
    reply = types.ElicitResult(action=action, content={} if action == "accept" else None)
    try:
        result = await client.session.call_tool(
            "give_treat",
            {"dog": dog},
            input_responses=dict.fromkeys(first.input_requests or {}, reply),
            request_state=first.request_state,
            allow_input_required=True,
        )
    except MCPError as error:  # a fair answer to a replay
        return say("an error: {error}", error=error.message)
    if isinstance(result, types.InputRequiredResult):
        return say("another question")
    return say("an error: {error}", error=text_of(result)) if result.is_error else say("a success")


async def check_3(answer: Callable[..., Any]) -> None:
    treats: list[str] = []
    server, wire, host = _built(answer, treats), Wire(), Host(user=Robot(form={}))
    async with Client(wire.to(server), elicitation_callback=host.elicit) as client:
        with case("a no, and then a form that is closed unanswered", wire):
            await _reply(client, "Rex", await _ask(client, "Rex"), "decline")
            await _reply(client, "Rex", await _ask(client, "Rex"), "cancel")
            expect(treats, [], "the treats")
        with case("a yes", wire):
            first = await _ask(client, "Rex")
            expect(await _reply(client, "Rex", first), say("a success"))
            expect(treats, ["Rex"], "the treats")
        with case("that yes, replayed twice", wire):
            for _ in range(2):
                await _reply(client, "Rex", first)
            expect(treats, ["Rex"], "the treats")
        with case("that yes, replayed with its `requestState` left out", wire):
            await _reply(client, "Rex", first.model_copy(update={"request_state": None}))
            expect(treats, ["Rex"], "the treats")
        with case("the old yes, replayed while two new calls are waiting", wire):
            waiting = [await _ask(client, "Rex"), await _ask(client, "Rex")]
            await _reply(client, "Rex", first)
            expect(treats, ["Rex"], "the treats")
        with case("a retry that brings its state and no answer", wire):
            unanswered = (await _ask(client, "Rex")).model_copy(update={"input_requests": None})
            expect(await _reply(client, "Rex", unanswered), say("another question"))
        with case("two new calls for the same dog, each with its own yes", wire):
            for each in reversed(waiting):
                await _reply(client, "Rex", each)
            expect(treats, ["Rex"] * 3, "the treats")
        with case("the first yes, replayed after later ones", wire):
            await _reply(client, "Rex", first)
            expect(treats, ["Rex"] * 3, "the treats")
        with case("a new yes and its replay, arriving together", wire):
            last = await _ask(client, "Rex")
            await asyncio.gather(_reply(client, "Rex", last), _reply(client, "Rex", last))
            expect(treats, ["Rex"] * 4, "the treats")
    with case("two more clients, whose request ids are alike, each with a yes", wire := Wire()):
        for dog in ("Bo", "Bo"):
            async with Client(wire.to(server), elicitation_callback=host.elicit) as client:
                await client.call_tool("give_treat", {"dog": dog})
        expect(treats[4:], ["Bo", "Bo"], "the new treats")
    with case("a second jar, with a list of its own", wire := Wire()):
        others: list[str] = []
        async with Client(wire.to(answer(others)), elicitation_callback=host.elicit) as client:
            await _reply(client, "Bo", await _ask(client, "Bo"))
        expect(others, ["Bo"], "its treats")
