"""Checks for lesson 16: a tool with a page, who is offered it, the gate, and a policy's rule."""

import inspect
import re
from collections.abc import Callable
from copy import deepcopy
from random import Random
from typing import Any

from mcp import Client, MCPError, types
from mcp.client import advertise
from mcp.server import MCPServer, Server
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID
from mcp.server.caching import CacheHint

from mcp_lab.practice.exercises.cases import (
    Failed,
    case,
    expect,
    require,
    require_returned,
    text_of,
)
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire

URI = "ui://kennel/dogs"
HOSTS = {
    say("a plain host"): [],
    say("a host that shows apps"): [advertise(EXTENSION_ID, {"mimeTypes": [APP_MIME_TYPE]})],
}


def _expect_dogs(result: types.CallToolResult, dogs: list[str], gone: list[str]) -> None:
    text = text_of(result)
    require(not result.is_error, say("The tool failed: {text}", text=text))
    if not dogs:
        expect(text, "No dogs.", "the text")
    for dog in dogs:
        require(
            dog in text,
            say(
                "The text is all that the model reads, and {text!r} leaves out {dog}.",
                text=text,
                dog=dog,
            ),
        )
    for dog in gone:
        require(
            dog not in text,
            say("{dog} has gone home, but the text is {text!r}.", dog=dog, text=text),
        )
    expect(result.structured_content, {"dogs": dogs}, "`structuredContent`")


async def check_1(answer: Callable[..., Any]) -> None:
    for host, extensions in HOSTS.items():
        dogs, wire = ["Pickle", "Alfie", "Waffles", "Mochi"], Wire()
        html = f"<!doctype html><h1>Guests, in {host}</h1>"
        with case("building the server"):
            kennel = list(dogs)
            server = answer(kennel, html)
            require_returned(server, MCPServer, "the server")
        async with Client(wire.to(server), extensions=extensions) as client:
            with case(say("the tools and the page, in {host}", host=host), wire):
                await _expect_tools(client, html)
            with case(say("`list_dogs`, in {host}", host=host), wire):
                _expect_dogs(await client.call_tool("list_dogs"), dogs, [])
            gone = []
            for dog in ["Alfie", "Mochi", "Pickle", "Waffles"]:
                dogs.remove(dog)
                gone.append(dog)
                with case(say("`send_home` for {dog}, in {host}", dog=dog, host=host), wire):
                    _expect_dogs(await client.call_tool("send_home", {"dog": dog}), dogs, gone)
                    expect(kennel, dogs, "`dogs`")
                with case(
                    say("`list_dogs` after {dog} has gone, in {host}", dog=dog, host=host), wire
                ):
                    _expect_dogs(await client.call_tool("list_dogs"), dogs, gone)


async def _expect_tools(client: Client, html: str) -> None:
    notes = {
        each.name: (each.meta or {}).get("ui", {}) for each in (await client.list_tools()).tools
    }
    for name, readers in [("list_dogs", ["app", "model"]), ("send_home", ["app"])]:
        require(
            name in notes,
            say("The server has no tool `{name}`. Is `apps` in its `extensions`?", name=name),
        )
        found = notes[name].get("visibility", ["model", "app"])
        # The SDK makes a list of whatever it is given, so "app" arrives as its letters.
        require(
            "p" not in found,
            say("The visibility of `{name}` should be a list, not a string.", name=name),
        )
        expect(sorted(found), readers, say("the visibility of `{name}`", name=name))
    expect(notes["list_dogs"].get("resourceUri"), URI, "the page of `list_dogs`")
    [page] = (await client.read_resource(URI)).contents
    expect(getattr(page, "text", None), html, "the page")


VISIBILITIES = {
    "walk": ["app", "model"],
    "feed": ["app"],
    "brush": None,
    "shave": [],
    "sell": ["model"],
}
PAGES = {"mimeTypes": [APP_MIME_TYPE]}
DECLARATIONS: list[tuple[str, dict[str, Any], bool]] = [
    (say("a plain host"), {}, False),
    (say("a host that shows apps"), {EXTENSION_ID: PAGES}, True),
    (say("a host with only another extension"), {"example.vet/charts": PAGES}, False),
    (
        say("a host that takes another type of page"),
        {EXTENSION_ID: {"mimeTypes": ["text/html"]}},
        False,
    ),
    (
        say("a host that takes two types"),
        {EXTENSION_ID: {"mimeTypes": ["a/b", APP_MIME_TYPE]}},
        True,
    ),
    (say("a host that names no type of page"), {EXTENSION_ID: {}}, False),
]


async def check_a(answer: Callable[..., Any]) -> None:
    tools = []
    for name, visibility in VISIBILITIES.items():
        meta = None if visibility is None else {"ui": {"visibility": visibility}}
        tools.append(types.Tool(name=name, input_schema={"type": "object"}, _meta=meta))
    for host, extensions, shows_apps in DECLARATIONS:
        with case(
            say(
                "{host}, `{extensions}`, and tools with the visibilities `{visibilities}`",
                host=host,
                extensions=extensions,
                visibilities=VISIBILITIES,
            )
        ):
            offered = answer(deepcopy(tools), deepcopy(extensions))
            require_returned(offered, list, "a list of tools")
            whole = all(isinstance(tool, types.Tool) for tool in offered)
            require(whole, "Each item should be a `Tool`.")
            wanted = list(VISIBILITIES) if shows_apps else ["walk", "brush", "sell"]
            expect([tool.name for tool in offered], wanted, "the tools on offer")
    with case("a plain host, and a server whose only tool is `sell`, for the model"):
        expect(answer(deepcopy(tools[-1:]), {}), tools[-1:])


class _Kennel:
    """A server that notes its calls, and a person who answers as the case says."""

    def __init__(self, ttl_ms: int = 0) -> None:
        self.server: MCPServer[Any] = MCPServer(
            "Kennel", log_level=None, cache_hints={"tools/list": CacheHint(ttl_ms)}
        )
        self.ran: list[str] = []
        self.asked: list[str] = []
        self.says = True

    def offer(self, name: str, meta: dict[str, Any] | None) -> None:
        def tool(dog: str) -> str:
            self.ran.append(f"{name} {dog}")
            return f"{name} {dog}"

        self.server.add_tool(tool, name=name, meta=meta)

    async def ask(self, name: str, *more: object) -> bool:
        require(not more, "`ask` takes only the tool's name.")
        self.asked.append(name)
        return self.says

    async def call(self, gate: Any, name: str, dog: str, *, asks: bool, runs: bool) -> None:
        self.ran.clear()
        self.asked.clear()
        refused, result = False, None
        try:
            pending = gate(name, {"dog": dog})
            require(inspect.isawaitable(pending), "Keep `call_tool` an `async def`.")
            result = await pending
        except MCPError:
            refused = True
        expect(self.asked, [name] if asks else [], "the tools that the person was asked about")
        expect(self.ran, [f"{name} {dog}"] if runs else [], "the calls that reached the server")
        if not runs:
            require(refused, "To refuse a call, raise `MCPError`.")
        elif isinstance(result, types.CallToolResult):
            expect(text_of(result), f"{name} {dog}")
        else:
            raise Failed(say("It returned {result!r}, and not the tool's result.", result=result))


async def check_2(answer: Callable[..., Any]) -> None:
    kennel, wire = _Kennel(), Wire()
    kennel.offer("feed", {"ui": {"visibility": ["app"]}})
    kennel.offer("walk", {"ui": {"visibility": ["model", "app"]}})
    kennel.offer("brush", None)
    kennel.offer("weigh", {"ui": {"resourceUri": URI}})
    kennel.offer("sell", {"ui": {"visibility": ["model"]}})
    kennel.offer("shave", {"ui": {"visibility": []}})
    async with Client(wire.to(kennel.server)) as client:
        with case("making the gate"):
            gate = answer(client, kennel.ask)
            require(callable(gate), "End `remembering_gate` by returning `call_tool`.")
        steps = [
            # The case, the tool, what the person would say, whether to ask, whether it runs.
            (say("a yes"), "feed", True, True, True),
            (say("the same tool again, for another dog"), "feed", False, False, True),
            (say("a no, to another tool"), "walk", False, True, False),
            (say("a second no"), "walk", False, True, False),
            (say("a yes after a no"), "walk", True, True, True),
            (say("the first tool, after a yes to another"), "feed", False, False, True),
            (say("a tool with no `_meta`"), "brush", True, True, True),
            (say("a tool with a page but no visibility"), "weigh", True, True, True),
            (say("a tool for the model alone"), "sell", True, False, False),
            (say("a tool whose visibility is empty"), "shave", True, False, False),
            (say("a tool that does not exist"), "fee", True, False, False),
        ]
        for number, (description, name, kennel.says, asks, runs) in enumerate(steps):
            with case(description, wire):
                await kennel.call(gate, name, f"dog {number}", asks=asks, runs=runs)
        with case("a second gate, and a tool that only the first has a yes for", wire):
            await kennel.call(answer(client, kennel.ask), "feed", "Bo", asks=True, runs=True)
        with case("an approved tool that the server has since kept for the model", wire):
            kennel.server.remove_tool("feed")
            kennel.offer("feed", {"ui": {"visibility": ["model"]}})
            await kennel.call(gate, "feed", "Bo", asks=False, runs=False)
        with case("a tool that the server has since added", wire):
            kennel.offer("bathe", None)
            await kennel.call(gate, "bathe", "Bo", asks=True, runs=True)
    other = _Kennel()
    other.offer("walk", None)
    with case("a gate to another server, with a tool of the same name", wire := Wire()):
        async with Client(wire.to(other.server)) as client:
            await other.call(answer(client, other.ask), "walk", "Bo", asks=True, runs=True)
    await _try_a_cached_list(answer)
    await _try_a_second_page(answer)


async def _try_a_cached_list(answer: Callable[..., Any]) -> None:
    kennel, wire = _Kennel(ttl_ms=3_600_000), Wire()
    kennel.offer("feed", None)
    with case("a tool kept for the model since a list with a long `ttlMs` was cached", wire):
        async with Client(wire.to(kennel.server)) as client:
            gate = answer(client, kennel.ask)
            await kennel.call(gate, "feed", "Bo", asks=True, runs=True)
            kennel.server.remove_tool("feed")
            kennel.offer("feed", {"ui": {"visibility": ["model"]}})
            await kennel.call(gate, "feed", "Bo", asks=False, runs=False)


async def _try_a_second_page(answer: Callable[..., Any]) -> None:
    kennel, wire = _Kennel(), Wire()
    kennel.offer("feed", None)
    kennel.offer("walk", None)
    first, second = await kennel.server.list_tools()

    async def list_tools(
        ctx: Any, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if params and params.cursor == "more":
            return types.ListToolsResult(tools=[second])
        return types.ListToolsResult(tools=[first], next_cursor="more")

    async def call_tool(ctx: Any, params: types.CallToolRequestParams) -> Any:
        return await kennel.server.call_tool(params.name, params.arguments or {})

    paged = Server("Kennel", on_list_tools=list_tools, on_call_tool=call_tool)
    async with Client(wire.to(paged)) as client:
        for name, page in [("feed", say("first")), ("walk", say("second"))]:
            with case(say("a tool on the {page} page of a list of two pages", page=page), wire):
                await kennel.call(answer(client, kennel.ask), name, "Bo", asks=True, runs=True)


SCHEMES = ["http://", "ws://", "", "https:", "https:/", "xhttps://", " https://", "* wss://"]
HOSTS_AMISS = [
    "",
    "*",
    "*.",
    "*vet.test",
    "a.*.test",
    "*.*.test",
    "vet..test",
    ".test",
    "vet.test.",
]
HOSTS_AMISS += ["my_vet.test", "vét.test", "me@vet.test", "vet,test", "vet test", "Vet.test"]
ENDINGS = ["; img-src *", ";", " *", " https://b.test", "\n", "/", "/api", ":", ":*", ":8o", ":٨٠"]
ENDINGS += [",", "'", '"', "?q", ":1:2"]


def _entry(random: Random) -> str:
    labels = random.choices(["vet", "api-2", "x", "09", "test"], k=random.randint(1, 4))
    parts = [
        random.choice(["https://", "wss://"]),
        random.choice(["", "", "*."]) + ".".join(labels),
        random.choice(["", "", ":443", ":8", ":50123"]),
    ]
    if random.random() < 0.6:
        place = random.randrange(3)
        parts[place] = random.choice([SCHEMES, HOSTS_AMISS, ENDINGS][place])
    return "".join(parts)


def _declared(random: Random, size: int) -> tuple[list[str]]:
    return (list(dict.fromkeys(_entry(random) for _ in range(size))),)


async def check_3(answer: Callable[..., Any]) -> None:
    await compare(answer, solution("16.3", re=re), _declared, sizes=5, tries=150)
