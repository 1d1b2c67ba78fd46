"""Checks for lesson 06, elicitation."""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from random import Random
from typing import Annotated, Any, Literal

from mcp import Client, MCPError, types
from mcp.server.elicitation import render_elicitation_schema
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

from mcp_lab.host import Host, Robot
from mcp_lab.host.schemas import from_schema
from mcp_lab.practice.exercises.cases import ERAS, case, expect, require, require_returned, text_of
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.crashes import Crashes
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire


def _decision(pick: Any) -> str:
    """What a resolver's return value does, in words."""
    require(
        isinstance(pick, BaseModel | Elicit),
        say("Expected a `Pick` or an `Elicit`, but it returned {pick!r}.", pick=pick),
    )
    model: Any = pick.schema if isinstance(pick, Elicit) else type(pick)
    fields = list(getattr(model, "model_fields", []))
    expect(fields, ["service"], "the fields of `Pick`")
    if isinstance(pick, Elicit):
        [field] = from_schema(render_elicitation_schema(model))
        return say("a question with the choices {choices}", choices=sorted(field.options))
    return say("a Pick of {service}", service=pick.service)


async def check_1(which_service: Callable[..., Any]) -> None:
    server = MCPServer("Restarter", log_level=None)
    services = ["billing", "bookings", "bookings-api", "web-billing"]
    crashes = Crashes(ToolError)

    def resolve(prefix: str) -> Any | Elicit[Any]:
        with crashes.caught():
            pick = which_service(prefix, list(services))
            _decision(pick)
        return pick

    @server.tool()
    def restart(prefix: str, pick: Annotated[BaseModel, Resolve(resolve)]) -> str:
        return str(pick.model_dump()["service"])

    async def call(wire: Wire, prefix: str) -> tuple[Any, list[list[str]]]:
        host = Host(user=Robot(form={"service": "bookings-api"}))
        async with Client(wire.to(server), elicitation_callback=host.elicit) as client:
            with crashes.raised():
                result = await client.call_tool("restart", {"prefix": prefix})
        return result, [sorted(asked.fields[0].options) for asked, _ in host.history]

    with case(say("the prefix `bil`, among {services}", services=services), wire := Wire()):
        result, offered = await call(wire, "bil")
        require(not offered, "Only one service starts with that, but the person was asked.")
        expect(text_of(result), "billing")
    with case(say("the prefix `boo`, among {services}", services=services), wire := Wire()):
        result, offered = await call(wire, "boo")
        require(offered, "Two services start with that, but the person was not asked.")
        expect(offered[0], ["bookings", "bookings-api"], "the choices")
        expect(text_of(result), "bookings-api")
    with case("the prefix `cat`, which fits no service and needs a `ToolError`", wire := Wire()):
        result, offered = await call(wire, "cat")
        require(not offered, "Nothing starts with that, but the person was asked.")
        require(result.is_error, "Nothing starts with that, but the call succeeded.")

    def generate(random: Random, size: int) -> tuple[str, list[str]]:
        names = ["db", "db.eu", "db-eu", "dns", "web", "web-db"]
        return random.choice(["", "d", "db", "db", "db.", "eu", "w"]), random.sample(names, size)

    given = {"BaseModel": BaseModel, "Elicit": Elicit, "Literal": Literal, "ToolError": ToolError}
    reference = solution("06.1", **given)
    await compare(which_service, reference, generate, view=_decision, sizes=6, tries=12)


async def check_a(rollback_form: Callable[[], Any]) -> None:
    with case("building the form"):
        form = rollback_form()
        is_model = isinstance(form, type) and issubclass(form, BaseModel)
        require(
            is_model, say("Return the class `Rollback` itself. It returned {form!r}.", form=form)
        )
        expect(sorted(form.model_fields), ["reason", "versions"], "the fields")
    server = MCPServer("Rollbacks", log_level=None)

    def ask() -> Elicit[Any]:
        return Elicit("Roll back?", form)

    @server.tool()
    def roll_back(answer: Annotated[BaseModel, Resolve(ask)]) -> str:
        return "Rolled back."

    async def reaches_the_tool(wire: Wire, content: dict[str, Any]) -> bool:
        async def careless(context: Any, params: Any) -> types.ElicitResult:
            return _submits(**content)

        async with Client(wire.to(server), elicitation_callback=careless) as client:
            return not (await client.call_tool("roll_back")).is_error

    allowed: list[dict[str, Any]] = [
        {"versions": 1, "reason": "bug"},
        {"versions": 5, "reason": "outage"},
    ]
    forbidden: list[tuple[dict[str, Any], str]] = [
        ({"versions": 6, "reason": "bug"}, say("`versions` is over 5")),
        ({"versions": 0, "reason": "bug"}, say("`versions` is under 1")),
        ({"versions": 2.5, "reason": "bug"}, say("`versions` is not a whole number")),
        ({"versions": 3, "reason": "bugs"}, say("`reason` is not one of the choices")),
        ({"versions": 3}, say("`reason` is missing")),
        ({"reason": "bug"}, say("`versions` is missing")),
    ]
    for content in allowed:
        with case(say("a host sends {content}", content=content), wire := Wire()):
            require(await reaches_the_tool(wire, content), "That is allowed, but it was refused.")
    for content, fault in forbidden:
        with case(say("a careless host sends {content}", content=content), wire := Wire()):
            require(
                not await reaches_the_tool(wire, content),
                say("The tool ran, though {fault}.", fault=fault),
            )
    with case("what the host is told"):
        schema = render_elicitation_schema(form)
        fields = {field.name: field for field in from_schema(schema)}
        expect(sorted(fields["reason"].options), ["bug", "outage"], "the choices of `reason`")
        versions = schema["properties"]["versions"]
        require(
            (versions.get("minimum"), versions.get("maximum")) == (1, 5),
            "The form does not show a `minimum` of 1 and a `maximum` of 5. Use `ge` and `le`.",
        )


def _reply(result: Any) -> dict[str, Any]:
    """An `ElicitResult` as a server reads it, to which no content is the same as an empty one."""
    require_returned(result, types.ElicitResult, "an `ElicitResult`")
    return {"action": result.action} | ({"content": result.content} if result.content else {})


async def check_2(night_shift: Callable[..., Any]) -> None:
    server, crashes, replies = MCPServer("Nightly", log_level=None), Crashes(), []

    @server.tool()
    async def ask(form: dict[str, Any], ctx: Context) -> None:
        if form:
            await ctx.session.elicit_form("Settings?", {"type": "object", **form})
        else:
            await ctx.elicit_url("Log in.", "https://example.com/login", elicitation_id="1")

    async def callback(context: Any, params: Any) -> Any:
        with crashes.caught():
            result = await night_shift(context, params)
            replies.append(_reply(result))
        return result

    shift, note = {"type": "string", "default": "late"}, {"type": "string"}
    falsy = {"force": {"type": "boolean", "default": False}, "n": {"type": "integer", "default": 0}}
    cases: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
        (
            say("a required field with a default"),
            {"properties": {"shift": shift}, "required": ["shift"]},
            {"action": "accept", "content": {"shift": "late"}},
        ),
        (
            say("no `required` list, and one field that has no default"),
            {"properties": {"shift": shift, "note": note}},
            {"action": "accept", "content": {"shift": "late"}},
        ),
        (
            say("the defaults are `False` and `0`"),
            {"properties": falsy, "required": ["force"]},
            {"action": "accept", "content": {"force": False, "n": 0}},
        ),
        (
            say("a required field with no default"),
            {"properties": {"shift": shift, "note": note}, "required": ["note"]},
            {"action": "cancel"},
        ),
        (say("URL mode"), {}, {"action": "decline"}),
    ]
    for description, form, expected in cases:
        with case(description, wire := Wire()):
            transport = wire.to(server)
            async with Client(transport, mode="legacy", elicitation_callback=callback) as client:
                with crashes.raised(), suppress(MCPError):
                    await client.call_tool("ask", {"form": form})
            expect(replies.pop(), expected, "the answer")

    def generate(random: Random, size: int) -> tuple[None, types.ElicitRequestFormParams]:
        kinds: list[Any] = [note, note, shift, note | {"default": ""}, *falsy.values()]
        kinds.append({"type": "array", "items": note | {"enum": ["x"]}, "default": []})
        fields = {name: dict(random.choice(kinds)) for name in "abcd"[:size]}
        required = [name for name in fields if random.random() < 0.6]
        schema = {"type": "object", "properties": fields, "required": required}
        return None, types.ElicitRequestFormParams(message="Settings?", requested_schema=schema)

    def show(context: None, params: types.ElicitRequestFormParams) -> str:
        return str(params.requested_schema)

    reference = solution("06.2", types=types)
    await compare(night_shift, reference, generate, view=_reply, show=show, sizes=5)


def _submits(**content: Any) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content=content)


async def check_3(build: Callable[[set[str]], MCPServer]) -> None:
    yes = _submits(delete=True)
    people: dict[str, types.ElicitResult | types.ErrorData | None] = {
        say("checks the box and submits"): yes,
        say("submits with the box unchecked"): _submits(delete=False),
        say("declines"): types.ElicitResult(action="decline"),
        say("cancels"): types.ElicitResult(action="cancel"),
        say("uses a host that cannot ask"): None,
        say("uses a host whose form breaks"): types.ErrorData(
            code=types.INTERNAL_ERROR, message="Oops"
        ),
        say("uses a host that leaves an untouched box out"): _submits(),
        say("uses a host that sends the text `false`"): _submits(delete="false"),
    }
    with case("building the server"):
        tables: set[str] = set()
        require_returned(build(set()), MCPServer, "the server")
        server = build(tables)  # one for every case, so that a yes that is remembered shows
    for (era, mode), (does, reply) in product(ERAS.items(), people.items()):
        with case(say("in {era}, the person {does}", era=era, does=does), wire := Wire()):
            name = "walks" if mode == "legacy" else "meals"
            tables.update(["owners", "walks", "meals"])
            expected = tables - {name} if reply is yes else set(tables)
            failed, asked = await _drop(wire.to(server), mode, name, reply)
            expect(sorted(tables), sorted(expected), "the tables")
            expect(failed, reply is not yes, "`is_error`")
            require(asked or reply is None, "The person was never asked.")
            require(all(name in message for message in asked), "The question must name the table.")


async def _drop(transport: Any, mode: str, name: str, reply: Any) -> tuple[bool, list[str]]:
    """Whether the call failed, and the questions that it asked."""
    asked: list[str] = []

    async def answer(context: Any, params: types.ElicitRequestParams) -> Any:
        asked.append(params.message)
        return reply

    callback = answer if reply else None
    async with Client(transport, mode=mode, elicitation_callback=callback) as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        require("drop_table" in tools, "The server has no tool called `drop_table`.")
        expect(list(tools["drop_table"]["properties"]), ["name"], "its arguments")
        try:
            return (await client.call_tool("drop_table", {"name": name})).is_error, asked
        except MCPError:
            return True, asked
