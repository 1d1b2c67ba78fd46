"""Checks for lesson 09, the SEP-2577 migration."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from mcp_lab.practice.exercises import puppy_cases
from mcp_lab.practice.exercises.cases import (
    ERAS,
    case,
    expect,
    require,
    require_honest,
    require_returned,
    text_of,
)
from mcp_lab.practice.exercises.puppy_host import FILES, FIRST, MODEL, PuppyHost, meet
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.practice.interview.scenes import answering
from mcp_lab.serving import serve
from mcp_lab.wire import Wire

REFUSED = say("a ToolError")
DEPRECATED = ("roots/list", "sampling/createMessage", "notifications/message")


async def check_a(file: Path) -> None:
    await meet(file, _calls_the_provider, allow=True)


async def _calls_the_provider(host: PuppyHost) -> None:
    await puppy_cases.require_parameters(host, "review_diff", "diff_text")
    for diff, cut_off in zip(puppy_cases.DIFFS, (False, True), strict=True):
        with host.case(say("an answer that was cut off") if cut_off else say("reviewing a diff")):
            await _review(host, "review_diff", {"diff_text": diff}, diff, cut_off=cut_off)
    for what, folder, rel_path in puppy_cases.READABLE:
        with host.case(say("reviewing {what} (`{rel_path}`)", what=what, rel_path=rel_path)):
            arguments = await puppy_cases.naming(host, "review_file", folder, rel_path)
            await _review(host, "review_file", arguments, FILES[f"{folder}/{rel_path}"])
            logs = [frame.text for frame in host.wire.where("notifications/message")]
            require(
                any(rel_path in line for line in [*logs, host.wire.stderr]),
                say(
                    "No line on stderr names `{rel_path}`, and the host was sent no such log line.",
                    rel_path=rel_path,
                ),
            )
    await puppy_cases.guard_holds(host, "review_file")


async def _review(
    host: PuppyHost, tool: str, arguments: dict[str, str], code: str, *, cut_off: bool = False
) -> None:
    host.forget()
    halves = ["Sit, and then ", f"stay for {len(code)} seconds."]
    thinking = {"type": "thinking", "thinking": "Is that a squirrel?", "signature": "paw"}
    host.provider.overrides = {
        "model": MODEL,
        "content": [thinking, *({"type": "text", "text": half} for half in halves)],
        "stop_reason": "max_tokens" if cut_off else "end_turn",
    }
    review = await host.call(tool, **arguments)
    _require_gone(host, "sampling/createMessage")
    require(host.provider.requests, "No request reached the provider's API.")
    puppy_cases.require_one_prompt(host, code)
    [request] = host.provider.requests
    is_synchronous = request.headers.get("x-stainless-async") == "false"
    require(not is_synchronous, "That is the synchronous client. Use `AsyncAnthropic`.")
    expect(request.body["model"], MODEL, "the model, which `PUPPY_MODEL` names,")
    expect(request.body["messages"][0].get("role"), "user", "the first message's role")
    require(request.body.get("system"), "The system prompt was lost in the move.")
    require("squirrel" not in review, "The review holds the model's thinking.")
    for half in halves:
        require(
            half.strip() in review,
            say("The review lacks the text block {half!r}: {review!r}.", half=half, review=review),
        )
    require("".join(halves) in review, "Join the text blocks with nothing between them.")
    puppy_cases.require_signed(review, MODEL, "".join(halves), cut_off=cut_off)


async def check_b(file: Path) -> None:
    await meet(file, _is_told_its_folders, allow=True)


async def _is_told_its_folders(host: PuppyHost) -> None:
    await puppy_cases.require_parameters(host, "review_file", "project_root", "rel_path")
    await puppy_cases.require_parameters(host, "add_todo", "project_root", "rel_path", "note")
    for what, folder in [
        (say("a project inside an allowed folder"), f"{FIRST}/bowls"),
        (say("a project_root that goes the long way round"), f"x/../{FIRST}/bowls"),
    ]:
        with host.case(what):
            arguments = await puppy_cases.naming(host, "review_file", folder, "water.py")
            await _review(host, "review_file", arguments, FILES[f"{FIRST}/bowls/water.py"])
    await _calls_the_provider(host)
    await puppy_cases.confirmation_holds(host)
    with host.case("searching every frame"):
        _require_gone(host, "roots/list", "sampling/createMessage")


async def check_c(file: Path) -> None:
    await meet(file, _is_migrated, allow=True)


async def _is_migrated(host: PuppyHost) -> None:
    with host.case("looking for the log line"):
        arguments = await puppy_cases.naming(host, "review_file", FIRST, "leash.py")
        await host.call("review_file", **arguments)
        _require_gone(host, "notifications/message")
        require(
            "leash.py" in host.wire.stderr,
            "Nothing on stderr names `leash.py`. Write the line with `logging`, which goes to"
            " stderr. A plain `print` is meant for stdout, and that is the wire.",
        )
    await _is_told_its_folders(host)
    with host.case("searching every frame"):
        _require_gone(host, *DEPRECATED)


def _require_gone(host: PuppyHost, *methods: str) -> None:
    for method in methods:
        used = any(f'"{method}"' in frame.text for frame in host.wire)
        require(
            not used, say("`{method}` is deprecated, and it still crossed the wire.", method=method)
        )


async def check_1(write_title: Callable[..., Any]) -> None:
    from anthropic import AsyncAnthropic

    async def title(stop_reason: str, *content: dict[str, str]) -> object:
        """The learner's result when the provider answers like this."""
        asked: list[dict[str, Any]] = []

        def provider(request: httpx2.Request) -> httpx2.Response:
            asked.extend(json.loads(request.content)["messages"])
            reply = {"role": "assistant", "content": content, "stop_reason": stop_reason}
            return httpx2.Response(200, json=reply)

        diff_text = f"+ walk(dog, blocks={len(content)})"
        http = httpx2.AsyncClient(transport=httpx2.MockTransport(provider), trust_env=False)
        async with AsyncAnthropic(
            api_key="offline", base_url="http://offline.invalid", http_client=http
        ) as llm:
            try:
                got = await write_title(diff_text, llm)
            except ToolError:
                got = REFUSED
        require_honest(got)
        said = [str(each.get("content")) for each in asked if each.get("role") == "user"]
        require(diff_text in "".join(said), "`llm` got no user message with the diff in it.")
        return got

    def text(words: str) -> dict[str, str]:
        return {"type": "text", "text": words}

    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
    redacted = {"type": "redacted_thinking", "data": "x"}
    with case("the answer is one block of text"):
        got = await title("end_turn", text("Walk the dog"))
        require(got != REFUSED, 'It refused a finished answer, whose stop reason is "end_turn".')
        expect(got, "Walk the dog")
    for what, blocks, whole in (
        (say("the model thinks first"), [thinking, text("Fill the bowl")], "Fill the bowl"),
        (say("the text comes in two blocks"), [text("Walk t"), text("he cat")], "Walk the cat"),
        (say("other blocks come between"), [text("Sit, "), redacted, text("stay")], "Sit, stay"),
        (
            say("one block of two is empty"),
            [text("Heel\n\nand wait"), text("")],
            "Heel\n\nand wait",
        ),
    ):
        with case(what):
            expect(await title("end_turn", *blocks), whole)
    for what, stop_reason, blocks in (
        (say("the answer is cut off"), "max_tokens", [text("Walk th")]),
        (say("the model refuses partway"), "refusal", [text("Walk")]),
        (say("the provider pauses the turn"), "pause_turn", [text("Walk")]),
        (say("the context window fills up"), "model_context_window_exceeded", [text("Walk")]),
        (say("the answer stops for a reason that is new"), "some_new_reason", [text("Walk")]),
        (say("the answer is only thinking"), "end_turn", [thinking]),
        (say("the answer has no blocks"), "end_turn", []),
        (say("the answer's text is empty"), "end_turn", [text("")]),
    ):
        with case(what):
            got = await title(stop_reason, *blocks)
            require(
                got == REFUSED, say("It should raise ToolError, but returned {got!r}.", got=got)
            )


async def check_2(build_counter: Callable[..., Any]) -> None:
    with tempfile.TemporaryDirectory(prefix="mcp-lab-") as scratch, _logged("counter") as records:
        top = Path(scratch).resolve()
        work, home, private = top / "work", top / "home", top / "work-private"
        for file, text in (
            (work / "app" / "a.py", "one\n\nthree\n"),
            (home / "b.py", "one\ntwo"),
            (private / "a.py", "secret\n"),
        ):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")

        async def count(
            allowed: list[Path], project_root: Path, rel_path: str, **options: Any
        ) -> types.CallToolResult:
            server = build_counter(allowed)
            require_returned(server, MCPServer, "the server")
            records.clear()
            async with Client(wire.to(server), log_level="debug", **options) as client:
                arguments = {"project_root": str(project_root), "rel_path": rel_path}
                result = await client.call_tool("count_lines", arguments)
            for method in DEPRECATED:
                used = any(f'"{method}"' in frame.text for frame in wire)
                require(
                    not used,
                    say("`{method}` is deprecated, and it still crossed the wire.", method=method),
                )
            return result

        roots = answering(types.ListRootsResult.model_validate({"roots": [{"uri": top.as_uri()}]}))
        for era, mode in ERAS.items():
            for what, allowed, project_root, rel_path, lines, offer in (
                (say("a host that offers roots"), [work], work / "app", "a.py", 3, roots),
                (say("a host with no roots"), [work], work, "app/a.py", 3, None),
                (say("the second of two allowed folders"), [work, home], home, "b.py", 2, None),
                (say("the first of two allowed folders"), [home, work], home, "b.py", 2, None),
            ):
                wire = Wire()
                with case(say("{what}, in {era}", what=what, era=era), wire):
                    options = {"mode": mode, "list_roots_callback": offer}
                    result = await count(allowed, project_root, rel_path, **options)
                    require(
                        not result.is_error, say("The call failed: {error}", error=text_of(result))
                    )
                    expect(text_of(result), str(lines), "the number of lines")
                    require(records, 'Nothing was logged to the logger named "counter".')

        escapes = [
            (say("project_root is above the allowed folder"), [work], top, "work-private/a.py"),
            (say("project_root only begins like the allowed folder"), [work], private, "a.py"),
            (say("project_root climbs out"), [work], work / ".." / private.name, "a.py"),
            (say("rel_path climbs out"), [work], work, "../work-private/a.py"),
            (say("rel_path is absolute"), [work], work, str(private / "a.py")),
            (say("no folder is allowed"), [], home, "b.py"),
        ]
        with suppress(OSError):  # Windows may not let this account make a link
            (work / "link").symlink_to(private, target_is_directory=True)
            escapes.append((say("rel_path goes through a link"), [work], work, "link/a.py"))
            escapes.append((say("project_root is a link"), [work], work / "link", "a.py"))
        for what, allowed, project_root, rel_path in escapes:
            wire = Wire()
            with case(what, wire):
                result = await count(allowed, project_root, rel_path)
                require(result.is_error, "It did not refuse a file outside the allowed folders.")
                require(records, "Log each call, even one that is then refused.")


async def check_3(build_cleaner: Callable[..., Any]) -> None:
    def new_cleaner(era: str) -> MCPServer:
        async def provider(prompt: str) -> str:
            bought.append(prompt)
            return f"The provider's words, in {era}"

        server: MCPServer = build_cleaner(provider)
        require_returned(server, MCPServer, "the server")
        return server

    async def lend(
        context: object, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult:
        lent.append(params.model_dump_json())
        text = types.TextContent(text=f"The host's words, in {era}")
        return types.CreateMessageResult(
            role="assistant", content=text, model="host", stop_reason="endTurn"
        )

    async def clean_up(mode: str, text: str, **offers: Any) -> str:
        bought.clear()
        lent.clear()
        async with Client(wire.to(server), mode=mode, **offers) as client:
            try:
                result = await client.call_tool("clean_up", {"text": text})
            except MCPError as error:
                return f"MCPError: {error.message}"
        return text_of(result)

    bought: list[str] = []
    lent: list[str] = []
    reject = answering(types.ErrorData(code=-1, message="Not today"))
    forms = answering(types.ElicitResult(action="decline"))
    for era, mode in ERAS.items():
        wire = Wire()
        with case(say("the host lends its model, in {era}", era=era), wire):
            server = new_cleaner(era)
            said = await clean_up(mode, "walkies!!1", sampling_callback=lend)
            require(not bought, "It called `provider`, though the host has sampling.")
            expect(said, f"The host's words, in {era}")
            expect(len(lent), 1, "the number of sampling requests")
            require("walkies!!1" in lent[0], "The host's model was not shown the commit message.")
        wire = Wire()
        with case(say("the person presses Reject, in {era}", era=era), wire):
            await clean_up(mode, "wip", sampling_callback=reject)
            require(not bought, "They said no, and the text went to `provider` anyway.")
        for what, offer in ((say("no sampling"), None), (say("no sampling, but has forms"), forms)):
            wire = Wire()
            with case(say("the host has {what}, in {era}", what=what, era=era), wire):
                said = await clean_up(mode, "fixd teh bowl", elicitation_callback=offer)
                expect(said, f"The provider's words, in {era}")
                expect(len(bought), 1, "the number of calls to `provider`")
                require("fixd teh bowl" in bought[0], "`provider` was not shown the message.")

    wire = Wire()
    with case("a server that cannot tell what the host offers", wire):
        bought.clear()
        # With no session, nothing remembers the capabilities that the handshake declared.
        app = new_cleaner("the dark").streamable_http_app(stateless_http=True)
        async with serve(app) as url, Client(wire.to(f"{url}/mcp"), mode="legacy") as client:
            result = await client.call_tool("clean_up", {"text": "sit"})
        require(bought, "`ctx.client_capabilities` was `None` here. Take that as no sampling.")
        expect(text_of(result), "The provider's words, in the dark")


@contextmanager
def _logged(name: str) -> Iterator[list[logging.LogRecord]]:
    logger, handler = logging.getLogger(name), BufferingHandler(capacity=10_000)
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
