"""Checks for lesson 01: the kinds of message, progress, capabilities, and a client's read loop."""

import json
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import anyio.lowlevel
from mcp import types

from mcp_lab.host import Host, Robot
from mcp_lab.practice.exercises.cases import Failed, case, expect, require, text_of
from mcp_lab.practice.exercises.crashes import serving
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire
from mcp_lab.wire.connection import Connection
from mcp_lab.wire.pair import parse

Message = dict[str, Any]


async def check_a(answer: Callable[..., Any]) -> None:
    refusal = {"code": types.METHOD_NOT_FOUND, "message": "Method not found"}
    for description, message, kind in [
        (
            say("a `method` and an `id`"),
            _message(id=8, method="prompts/list", params={}),
            "request",
        ),
        (say("a `method` and no `id`"), _message(method="notifications/wag"), "notification"),
        (say("a `result`"), _message(id=8, result={"prompts": []}), "result"),
        (say("an `error`"), _message(id=9, error=refusal), "error"),
        (say("an `id` of 0, which is still an id"), _message(id=0, method="roots/list"), "request"),
        (say("a string for its `id`"), _message(id="b7", method="ping"), "request"),
        (say("`params` and no `id`"), _message(method="news", params={"id": 3}), "notification"),
        (say("an empty `result`, which is still a result"), _message(id=0, result={}), "result"),
    ]:
        with case(say("a message with {description}", description=description)):
            expect(answer(dict(message)), kind, say("the kind of {message!r}", message=message))


async def check_1(answer: Callable[..., Any]) -> None:
    async def ignore(progress: float, total: float | None, message: str | None) -> None:
        """Passing any callback makes the client ask for progress."""

    for description, sources, lines, todos in [
        (say("one file of two lines"), ["# TODO\npass"], 2, 1),
        (say("files of three lines, none and two"), ["a\n# TODO\nb", "", "# TODO\n# TODO"], 5, 3),
        (say("a blank line, and two TODOs on one line"), ["TODO, TODO\n\nc", "d"], 4, 2),
        (say("two equal files that end in a newline"), ["e\nTODO\n", "e\nTODO\n"], 4, 2),
        (say("no files"), [], 0, 0),
    ]:
        with case(description, wire := Wire()):
            async with serving(answer, "count_in_all", wire) as client:
                result = await client.call_tool(
                    "count_in_all", {"sources": sources}, progress_callback=ignore
                )
            require(not result.is_error, say("The tool failed: {error}", error=text_of(result)))
            expect(result.structured_content, {"result": todos})
            reports = [frame.params for frame in wire.where("notifications/progress")]
            expect(len(reports), lines, "the number of reports")
            steps = [report["progress"] for report in reports]
            require(
                all(earlier < later for earlier, later in pairwise(steps)),
                say("Progress must rise with every report, but it went {steps}.", steps=steps),
            )
            totals = [report.get("total") for report in reports]
            require(
                set(totals) == set(steps[-1:]),
                say(
                    "Progress went {steps}, with the totals {totals}. "
                    "Every report needs the same total, and progress must end there.",
                    steps=steps,
                    totals=totals,
                ),
            )


async def check_2(answer: Callable[..., Any]) -> None:
    def asking(form: Any) -> dict[str, Any]:
        return {"elicitation_callback": Host(user=Robot(form=form)).elicit}

    host, blunt = Host(user=Robot()), asking({"tone": "blunt"})
    bare = {"elicitation_capabilities": types.ElicitationCapability()}
    links = types.ElicitationCapability(url=types.UrlElicitationCapability())
    forms = types.ElicitationCapability(form=types.FormElicitationCapability())
    clients: list[tuple[str, dict[str, Any], str]] = [
        (say("the person chooses blunt"), blunt, "Fix it."),
        (say("a client with no capabilities"), {}, "Good luck!"),
        (say("the person chooses gentle"), asking({"tone": "gentle"}), "Good luck!"),
        (say("the person declines"), asking("decline"), "Good luck!"),
        (say("the person cancels"), asking("cancel"), "Good luck!"),
        (say("a client with roots only"), {"list_roots_callback": host.list_roots}, "Good luck!"),
        (say("a client with sampling only"), {"sampling_callback": host.sample}, "Good luck!"),
        (
            say("a client that declares just `elicitation: {}`, and chooses blunt"),
            blunt | bare,
            "Fix it.",
        ),
        (
            say("a client that can show forms but not open links, and chooses blunt"),
            blunt | {"elicitation_capabilities": forms},
            "Fix it.",
        ),
        (
            say("a client whose `elicitation` has only `url`, so it cannot show a form"),
            blunt | {"elicitation_capabilities": links},
            "Good luck!",
        ),
    ]
    for description, options, expected in clients:
        with case(description, wire := Wire()):
            async with serving(answer, "sign_off", wire, **options) as client:
                result = await client.call_tool("sign_off")
            require(not result.is_error, say("The tool failed: {error}", error=text_of(result)))
            asked = wire.where(kind="reverse_request")
            links_only = options.get("elicitation_capabilities") == links
            can_answer = "elicitation_callback" in options and not links_only
            expect(len(asked), int(can_answer), "the number of reverse requests")
            for question in asked:
                expect(question.params.get("message"), "How shall I say goodbye?", "the question")
            expect(text_of(result), expected)


class _ScriptedLine:
    """A raw line to a server that sends these messages, and waits whenever it is owed one.

    The SDK's server would never number a request 0, or send a late response on cue.
    """

    def __init__(self, wire: Wire, outgoing: Message, script: list[Message]) -> None:
        self.unsent = list(script)
        self._connection = Connection(wire.frames, "Server")
        self._owed: Message | None = dict(outgoing)

    async def send(self, message: Message | str) -> None:
        await anyio.lowlevel.checkpoint()
        text = message if isinstance(message, str) else json.dumps(message)
        self._connection.record("client", parse(text))
        sent, owed, self._owed = json.loads(text), self._owed, None
        if owed is None:
            raise Failed(
                say("You sent back {sent!r}, but no request was waiting for a response.", sent=sent)
            )
        require(
            isinstance(sent, dict), say("A message is a dict, but you sent {sent!r}.", sent=sent)
        )
        for key in owed:
            require(
                key in sent,
                say("Your message has no `{key}`. It should be {owed!r}.", key=key, owed=owed),
            )
        expect(sent, owed, "the message that you sent")

    async def receive(self, timeout: float = 5) -> Message:
        await anyio.lowlevel.checkpoint()
        if self._owed:
            wanted = say("request") if "method" in self._owed else say("response to its request")
            raise Failed(
                say(
                    "You read on while the server was waiting for your {wanted} (id {id!r}),"
                    " so both sides would wait forever.",
                    wanted=wanted,
                    id=self._owed["id"],
                )
            )
        require(self.unsent, "You read on past the response, and nothing more will ever come.")
        message = self.unsent.pop(0)
        if "method" in message and "id" in message:
            self._owed = _message(id=message["id"], result={"action": "decline"})
        return self._connection.record("server", parse(json.dumps(message))).message


def _message(**fields: Any) -> Message:
    return {"jsonrpc": "2.0", **fields}


def _question(request_id: int | str) -> Message:
    form = {"message": "Who's there?", "requestedSchema": {"type": "object", "properties": {}}}
    return _message(id=request_id, method="elicitation/create", params=form)


async def check_3(answer: Callable[..., Any]) -> None:
    report = _message(method="notifications/progress", params={"progressToken": 7, "progress": 1})
    news = _message(method="notifications/tools/list_changed")
    done = {"result": {"content": [{"type": "text", "text": "Sat."}]}}
    refused = {"error": {"code": types.INVALID_PARAMS, "message": "Unknown tool"}}
    cases: list[tuple[str, int | str, list[Message], Message]] = [
        (say("a call that is answered at once"), 7, [], done),
        (say("a call whose id is 0"), 0, [], done),
        (say("a request that gets an error"), "first", [], refused),
        (say("a call that reports progress"), 7, [report], done),
        (say("a call that asks a question"), 7, [_question(41)], done),
        (say("a call that asks a question with the same id as yours"), 5, [_question(5)], done),
        (say("a question whose id is 0"), 7, [_question(0)], done),
        (
            say("questions and notifications in turn"),
            7,
            [news, _question("a"), report],
            refused,
        ),
        (say("a call that asks a dozen times"), 7, [_question(n) for n in range(1, 13)], done),
        (
            say("a late response to an earlier request comes first"),
            7,
            [_message(id=6, **done)],
            done,
        ),
        (say("a request whose result is empty"), 7, [], {"result": {}}),
    ]
    for description, request_id, before, outcome in cases:
        with case(description, wire := Wire()):
            outgoing = _message(id=request_id, method="tools/call", params={"name": "sit"})
            response = _message(id=request_id, **outcome)
            line = _ScriptedLine(wire, outgoing, [*before, response])
            returned = await answer(line, outgoing)
            require(
                not line.unsent,
                say(
                    "It returned {returned!r} too soon. Your response is the message that has no"
                    " `method` and the id {id!r}, and it had not yet arrived.",
                    returned=returned,
                    id=request_id,
                ),
            )
            expect(returned, response, "the returned message")
