"""Checks for lesson 17: names, pages, a shared cache, when to ask, and a gateway's scope."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from random import Random
from typing import Any

from mcp import Client, MCPError, types
from mcp.server import Server
from mcp.server.caching import CACHEABLE_METHODS
from mcp.server.mcpserver.exceptions import ToolError

from mcp_lab.practice.exercises.cases import (
    Failed,
    case,
    expect,
    require,
    require_honest,
    require_returned,
)
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire

ROUTES = [
    (say("the first server's tool"), "vet__weigh", ("vet", "weigh")),
    (say("another server's tool"), "groomer__trim_claws", ("groomer", "trim_claws")),
    (say("a tool with `__` in its own name"), "groomer__vet__weigh", ("groomer", "vet__weigh")),
    (say("a tool with `_` at each end of its own name"), "vet___weigh_", ("vet", "_weigh_")),
    (say("a prefix that is nobody's label"), "cat__weigh", None),
    (say("a prefix that only begins with a label"), "vets__weigh", None),
    (say("a name with no prefix"), "weigh", None),
    (say("a label with nothing after it"), "vet", None),
    (say("a prefix with nothing after it"), "vet__", None),
]


async def check_a(answer: Callable[..., Any]) -> None:
    for description, name, route in ROUTES:
        with case(
            say(
                "{description}, `{name}`, with the labels `vet` and `groomer`",
                description=description,
                name=name,
            )
        ):
            expect(answer(name, ["vet", "groomer"]), route)
    with case("`cat__weigh` and `vet__weigh`, with only the label `cat`"):
        expect(answer("cat__weigh", ["cat"]), ("cat", "weigh"))
        expect(answer("vet__weigh", ["cat"]), None)


STALE, BROKEN = types.INVALID_PARAMS, types.INTERNAL_ERROR
Page = tuple[str, str | None]
"""The names of a page's tools, and its cursor."""


@dataclass(frozen=True)
class Listing:
    description: str
    script: list[Page | int]
    """The response to each request in turn: a page, or an error's code."""
    outcome: dict[str, int] | int | None
    """Each tool and the response that defines it; an error's code; or None for too many pages."""
    limit: int = 9


LISTINGS = [
    Listing(say("a single page"), [("sit beg", None)], {"sit": 1, "beg": 1}),
    Listing(say("a server with no tools"), [("", None)], {}),
    Listing(say("two pages"), [("sit", " P/2= "), ("beg", None)], {"sit": 1, "beg": 2}),
    Listing(say("an empty cursor"), [("sit", ""), ("beg", None)], {"sit": 1, "beg": 2}),
    Listing(say("an empty page"), [("sit", "a"), ("", "b"), ("beg", None)], {"sit": 1, "beg": 3}),
    Listing(say("one cursor twice"), [("", "more"), ("sit", "more"), ("", None)], {"sit": 2}),
    Listing(
        say("a name that comes twice"), [("sit beg", "a"), ("sit", None)], {"sit": 2, "beg": 1}
    ),
    Listing(say("a cursor that is refused"), [("sit", "a"), STALE, ("beg", None)], {"beg": 3}),
    Listing(
        say("a list that changes twice, once at an empty cursor"),
        [("sit", ""), STALE, ("beg", "b"), STALE, ("dig", "c"), ("nap", None)],
        {"dig": 5, "nap": 6},
    ),
    Listing(say("error -32602 for a request with no cursor"), [STALE], STALE),
    Listing(say("error -32602 on starting again"), [("sit", "a"), STALE, STALE], STALE),
    Listing(say("error -32603 on the second page"), [("sit", "a"), BROKEN], BROKEN),
    Listing(say("two pages, and a limit of 2"), [("sit", "a"), ("", None)], {"sit": 1}, limit=2),
    Listing(
        say("a list with no end, and a limit of 3"), [("sit", c) for c in "abc"], None, limit=3
    ),
    Listing(
        say("cursors that never work, and a limit of 4"), [("sit", "a"), STALE] * 2, None, limit=4
    ),
]


async def check_1(answer: Callable[..., Any]) -> None:
    for listing in LISTINGS:
        with case(listing.description, wire := Wire()):
            cursors: list[str | None] = []
            got = raised = None
            async with Client(wire.to(_scripted(listing, cursors)), mode="2026-07-28") as client:
                try:
                    got = await answer(client, listing.limit)
                except (MCPError, RuntimeError) as error:
                    raised = error
            if raised and len(cursors) < len(listing.script):
                raise Failed(say("It gave up too soon, with {error}", error=_said(raised)))
            pages = listing.script[:-1]
            wanted = [None, *(None if isinstance(each, int) else each[1] for each in pages)]
            expect(cursors, wanted, "the cursors that it sent")
            _require_outcome(got, raised, listing.outcome)


def _scripted(listing: Listing, cursors: list[str | None]) -> Server[Any]:
    async def list_tools(
        ctx: Any, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        cursors.append(params.cursor if params else None)
        if len(cursors) > len(listing.script):  # end the list, so that no answer loops for ever
            return types.ListToolsResult(tools=[])
        response = listing.script[len(cursors) - 1]
        if isinstance(response, int):
            raise MCPError(response, "Cannot list the tools")
        names, cursor = response
        origin = f"From response {len(cursors)}"
        tools = [
            types.Tool(name=name, description=origin, input_schema={"type": "object"})
            for name in names.split()
        ]
        return types.ListToolsResult(tools=tools, next_cursor=cursor)

    return Server("Kennel", on_list_tools=list_tools)


def _said(error: Exception) -> str:
    if isinstance(error, MCPError):
        return say("the server's error {code}.", code=error.code)
    return f"{type(error).__name__}: {error}"


def _require_outcome(
    got: Any, raised: Exception | None, outcome: dict[str, int] | int | None
) -> None:
    require(not isinstance(got, Exception), "It returned an exception. Use `raise`.")
    if outcome is None:
        require(isinstance(raised, RuntimeError), "At the limit, it should raise `RuntimeError`.")
    elif isinstance(outcome, int):
        require_honest(getattr(raised, "code", None))
        passed_on = isinstance(raised, MCPError) and raised.code == outcome
        require(passed_on, "It should let the server's error through.")
    elif raised:
        raise Failed(say("It had the whole list, but raised {error}", error=_said(raised)))
    else:
        require_returned(got, dict, "a dictionary from each name to its `Tool`")
        whole = all(isinstance(tool, types.Tool) for tool in got.values())
        require(whole, "Each value should be a `Tool`.")
        expect(sorted(got, key=str), sorted(outcome), "the names")
        for name, number in outcome.items():
            expect(
                got[name].description,
                f"From response {number}",
                say("the definition of `{name}`", name=name),
            )


ROUTE = {"server": "vet", "revision": "2026-07-28", "capabilities": {"elicitation": {}}}
ASKS: list[tuple[str, dict[str, Any]]] = [
    ("tools/list", {}),
    ("prompts/list", {}),
    ("tools/list", {"cursor": ""}),
    ("tools/list", {"cursor": "b"}),
    ("resources/read", {"uri": "bowl://a"}),
    ("resources/read", {"uri": "bowl://A"}),
    ("resources/read", {"uri": "bowl://a", "requestState": ""}),
    ("resources/read", {"uri": "bowl://a", "inputResponses": {}}),
    ("tools/call", {"name": "dig"}),
    ("resources/list", {}),
    ("server/discover", {}),
    ("resources/templates/list", {}),
    ("prompts/get", {"name": "dig"}),
]


def _reuse(random: Random, size: int) -> tuple[dict[str, Any], dict[str, Any], float]:
    """Mostly a near miss: the same request or its neighbor, at about the time of expiry."""
    first = random.randrange(len(ASKS))
    second = (first + random.choice([0, 0, 0, 0, 1, -1, 2, -2])) % len(ASKS)
    saved, request = (_request(random, size, *ASKS[number]) for number in (first, second))
    result: dict[str, Any] = {}
    if (ttl := random.choice([None, 0, -500, 2500, 2500, 8000, 8000, 8000])) is not None:
        result["ttlMs"] = ttl
    if scope := random.choice(["public", "private", None]):
        result["cacheScope"] = scope
    age = random.choice([0, 0, 2, 2.499, 2.5, 9])
    return saved | {"result": result, "received": 40}, request, 40 + age


def _request(random: Random, size: int, method: str, params: dict[str, Any]) -> dict[str, Any]:
    items = list(params.items())
    if size and random.random() < 0.6:
        items.append(("_meta", {"progressToken": random.randint(1, 3)}))
    random.shuffle(items)
    token = random.choice(["rex", "bo"])
    return deepcopy(ROUTE) | {"method": method, "params": dict(items), "token": token}


HINTS = {"ttlMs": 4000, "cacheScope": "private"}
PUBLIC = {"result": HINTS | {"cacheScope": "public"}}
PROMPT = {"method": "prompts/get", "params": {"name": "dig"}}
STATE = {"method": "resources/read", "params": {"uri": "bowl://a", "requestState": ""}}
ANSWERS = {"method": "resources/read", "params": {"uri": "bowl://a", "inputResponses": {}}}
REUSES: list[tuple[str, dict[str, Any], dict[str, Any], float, bool]] = [
    # What differs from a private `tools/list`: in the saved request, and then in the new one.
    (say("the same request from the same caller, a second later"), {}, {}, 1, True),
    (say("a result with a `ttlMs` of 4000, 9 seconds later"), {}, {}, 9, False),
    (say("a result with a `ttlMs` of 4000, exactly 4 seconds later"), {}, {}, 4, False),
    (say("a private result, and another caller's token"), {}, {"token": "bo"}, 1, False),
    (say("a public result, and another caller's token"), PUBLIC, {"token": "bo"}, 1, True),
    (say("a public result, and a request for another server"), PUBLIC, {"server": "spa"}, 1, False),
    (say("a private result, and a request for another server"), {}, {"server": "spa"}, 1, False),
    (say("a public result, and another revision"), PUBLIC, {"revision": "2025-11-25"}, 1, False),
    (say("a public result, and other capabilities"), PUBLIC, {"capabilities": {}}, 1, False),
    (
        say("the same capabilities by name, with other settings"),
        {},
        {"capabilities": {"elicitation": {"url": {}}}},
        1,
        False,
    ),
    (
        say("no `cacheScope`, and another token"),
        {"result": {"ttlMs": 4000}},
        {"token": "bo"},
        1,
        False,
    ),
    (say("a request that differs only in `_meta`"), {}, {"params": {"_meta": {"a": 1}}}, 1, True),
    (say("a saved first page, and an empty cursor"), {}, {"params": {"cursor": ""}}, 1, False),
    (
        say("a `tools/call` with a `ttlMs`"),
        {"method": "tools/call"},
        {"method": "tools/call"},
        1,
        False,
    ),
    (say("a `prompts/get` with a `ttlMs`"), PROMPT, PROMPT, 1, False),
    (
        say("a saved `tools/list`, and a new `prompts/list`"),
        {},
        {"method": "prompts/list"},
        1,
        False,
    ),
    (say("a new request with one more param, `breed`"), {}, {"params": {"breed": "pug"}}, 1, False),
    (say("the same retry twice, with an empty `requestState`"), STATE, STATE, 1, False),
    (say("the same retry twice, with empty `inputResponses`"), ANSWERS, ANSWERS, 1, False),
    (say("a result with no `ttlMs`, at the moment that it arrives"), {"result": {}}, {}, 0, False),
]


def _show_reuse(saved: dict[str, Any], request: dict[str, Any], now: float) -> str:
    return f"saved={saved}, request={request}, now={now}"


async def check_2(answer: Callable[..., Any]) -> None:
    for description, earlier, later, age, expected in REUSES:
        with case(description):
            usual = ROUTE | {"method": "tools/list", "params": {}, "token": "rex"}
            saved = usual | {"result": HINTS, "received": 70} | earlier
            expect(answer(deepcopy(saved), deepcopy(usual | later), 70 + age), expected)
    reference = solution("17.2", CACHEABLE_METHODS=CACHEABLE_METHODS)
    await compare(answer, reference, _reuse, show=_show_reuse, sizes=2, tries=900)


def _conversation(random: Random, size: int) -> tuple[dict[str, set[str]], list[str], str]:
    names = ["dig", "bark", "fetch", "sniff"][: size + 1]
    words = ["private", "untrusted", "changes", "sends"]
    traits = {
        name: set(random.sample(words, random.choice([0, 1, 1, 1, 2, 2, 3])))
        for name in names
        if random.random() < 0.85
    }
    return traits, random.choices(names, k=size), random.choice(names)


def _show(traits: dict[str, set[str]], history: list[str], name: str) -> str:
    """As `repr` would, but with each set in the same order on every run."""
    sets = {
        key: f"{{{str(sorted(each))[1:-1]}}}" if each else "set()" for key, each in traits.items()
    }
    table = ", ".join(f"{key!r}: {each}" for key, each in sets.items())
    return f"traits={{{table}}}, history={history!r}, name={name!r}"


def _ruling(traits: dict[str, set[str]], history: list[str], name: str) -> tuple[bool, str]:
    """Whether to ask, and the rule that decides it."""
    if name not in traits:
        return True, say(
            "`{name}` is not in `traits`, and such a tool is always asked about.", name=name
        )
    returned: set[str] = set()
    for earlier in history:
        returned |= traits.get(earlier, {"private", "untrusted"})
    unknown = ""
    if set(history) - set(traits):
        unknown = say(" A call that is not in `traits` counts as both private and untrusted.")
    if not traits[name] & {"changes", "sends"}:
        return False, say(
            "`{name}` is in `traits`, and neither changes things nor sends them out.", name=name
        )
    if "untrusted" not in returned:
        return False, say("No earlier call returned untrusted text.")
    if "changes" in traits[name]:
        return (
            True,
            say(
                "An earlier call returned untrusted text, and `{name}` changes things.{unknown}",
                name=name,
                unknown=unknown,
            ),
        )
    if "private" not in returned:
        return False, say(
            "No earlier call returned private data, so `{name}` has none to send out.", name=name
        )
    both = say("Earlier calls returned untrusted text and private data, together or apart")
    return True, say(
        "{both}, and `{name}` sends things out.{unknown}", both=both, name=name, unknown=unknown
    )


async def check_3(answer: Callable[..., Any]) -> None:
    for size in range(6):
        conversations = [_conversation(Random(size * 250 + seed), size) for seed in range(250)]
        for conversation in sorted(conversations, key=lambda each: len(_show(*each))):
            with case(say("the input `{input}`", input=_show(*conversation))):
                wanted, rule = _ruling(*conversation)
                got = answer(*conversation)
                require_honest(got)
                require(
                    got == wanted,
                    say(
                        "Expected {wanted}, but it gave {got!r}. {rule}",
                        wanted=wanted,
                        got=got,
                        rule=rule,
                    ),
                )


SCOPES = [
    # The case, what the caller holds, what the call needs, and what is missing.
    (say("a caller with just the scope that is needed"), "dogs:walk", "dogs:walk", ""),
    (
        say("a caller with more than the call needs"),
        "cats:pet dogs:walk dogs:feed",
        "dogs:feed",
        "",
    ),
    (
        say("a call that needs two scopes"),
        "dogs:walk cats:pet dogs:feed",
        "dogs:feed dogs:walk",
        "",
    ),
    (
        say("a caller with one of two scopes"),
        "dogs:walk cats:pet",
        "dogs:walk dogs:sell",
        "dogs:sell",
    ),
    (say("a caller with no scopes"), "", "dogs:feed dogs:sell", "dogs:feed dogs:sell"),
    (
        say("a scope that only begins like the needed one"),
        "dogs:feed:own",
        "dogs:feed",
        "dogs:feed",
    ),
]


async def check_b(answer: Callable[..., Any]) -> None:
    for description, *lists in SCOPES:
        held, needed, missing = (each.split() for each in lists)
        with case(
            say(
                "{description}: `held={held}, needed={needed}`",
                description=description,
                held=held,
                needed=needed,
            )
        ):
            try:
                scope = answer(list(held), list(needed))
            except ToolError as error:
                require(missing, "It refused a caller who has every scope that is needed.")
                for each in missing:
                    require(
                        each in str(error),
                        say("The message should name `{scope}`: {error}", scope=each, error=error),
                    )
                for each in sorted({*held, *needed} - {*missing}):
                    require(
                        each not in str(error),
                        say("The message names `{scope}`, which is not missing.", scope=each),
                    )
            else:
                require(
                    not missing,
                    say(
                        "The caller lacks {missing}, so it should raise `ToolError`.",
                        missing=missing,
                    ),
                )
                require_returned(scope, str, "the scopes in one string")
                expect(sorted(scope.split(" ")), sorted(needed), "the scopes that it asks for")
