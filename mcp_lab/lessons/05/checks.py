"""Checks for lesson 05, sampling."""

import asyncio
from collections.abc import Callable
from random import Random
from typing import Any

from mcp import Client, MCPError, types
from mcp.server.mcpserver import Context, MCPServer, Sample

from mcp_lab.practice.exercises.cases import (
    case,
    expect,
    require,
    require_honest,
    require_returned,
    text_of,
)
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.crashes import Crashes, serving
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire

HELLO = [types.SamplingMessage(role="user", content=types.TextContent(text="Hello"))]


def _answer(content: Any, stop_reason: str | None = "endTurn") -> types.CreateMessageResult:
    return types.CreateMessageResult(
        role="assistant", content=content, model="checker", stop_reason=stop_reason
    )


async def check_a(ask_follow_up: Callable[..., Any]) -> None:
    for code, review, question in [
        ("treats = eval(order)\n", "Never evaluate an order.", "Why not?"),
        ("if dog == None: nap()\n", "Compare with `is`.", "Does it matter?"),
    ]:
        with case(
            say(
                "the question {question!r}, about the review {review!r}",
                question=question,
                review=review,
            )
        ):
            sample = ask_follow_up(code, review, question)
            require_returned(sample, Sample, "a `Sample`")
            turns = sample.params.messages
            roles = [turn.role for turn in turns]
            expect(roles, ["user", "assistant", "user"], "the roles of the turns")
            wanted = {"code": code, "review": review, "question": question}
            for turn, (name, text) in zip(turns, wanted.items(), strict=True):
                said = "".join(block.text for block in turn.content_as_list if block.type == "text")
                require(
                    text.strip() in said,
                    say(
                        "The turn for the `{name}` lacks it. It holds {said!r}.",
                        name=name,
                        said=said,
                    ),
                )
            expect(sample.params.max_tokens, 200, "the token limit")


async def check_1(summarize: Callable[..., Any]) -> None:
    async def call(wire: Wire, content: Any, reason: str | None) -> types.CallToolResult:
        async def model(context: Any, params: Any) -> types.CreateMessageResult:
            return _answer(content, reason)

        source = f"Dogs, at length, until {reason}."
        async with serving(summarize, "summarize", wire, sampling_callback=model) as client:
            result = await client.call_tool("summarize", {"text": source})
        asked = wire.where("sampling/createMessage", kind="reverse_request")
        require(asked and source in asked[0].text, "The model was never sent the `text`.")
        return result

    wholes = {"endTurn": "Dogs nap.", "stopSequence": "Dogs dig", None: "Woof", "refusal": ""}
    for reason, text in wholes.items():
        with case(
            say(
                "the whole answer {text!r}, with the stop reason `{reason}`",
                text=text,
                reason=reason,
            ),
            wire := Wire(),
        ):
            result = await call(wire, types.TextContent(text=text), reason)
            require(not result.is_error, say("The tool failed: {error}", error=text_of(result)))
            expect(text_of(result), text)
    for text in ("Dogs are", "Dogs bark."):
        with case(
            say("the answer `{text}`, with the stop reason `maxTokens`", text=text), wire := Wire()
        ):
            said = text_of(await call(wire, types.TextContent(text=text), "maxTokens"))
            require(
                said.startswith(text) and said.rstrip().endswith("[cut off]"),
                say("Expected the text and then `[cut off]`, but got {said!r}.", said=said),
            )
    image = types.ImageContent(data="AAAA", mime_type="image/png")
    audio = types.AudioContent(data="AAAA", mime_type="audio/wav")
    for what, content, reason in [
        (say("an image"), image, "endTurn"),
        (say("audio"), audio, "endTurn"),
        (say("audio that was cut off"), audio, "maxTokens"),
    ]:
        with case(
            say("the answer is {what}, which needs a `ToolError`", what=what), wire := Wire()
        ):
            result = await call(wire, content, reason)
            require(result.is_error, "The call counted as a success. Raise `ToolError`.")
            require(
                "not text" in text_of(result).lower(),
                say(
                    "Expected an error that says `not text`, but the caller saw {said!r}.",
                    said=text_of(result),
                ),
            )


class _Lender:
    """A host whose model sits behind the learner's wrapper, and a server that borrows it."""

    def __init__(self, limited: Callable[..., Any], calls: int, max_tokens: int) -> None:
        self.limits: list[int] = []
        """The token limit of each request that reached the model."""
        self.model_is_down = False
        self._wrapper = limited(self._model, calls, max_tokens)
        require(callable(self._wrapper), "`limited` must end by returning the wrapper.")
        self._crashes, self._all_here = Crashes(), asyncio.Event()
        self._contexts: list[Any] = []
        self._awaited = 0

    async def ask(self, wire: Wire, *batches: list[int]) -> list[str]:
        """Send each batch of token limits at the same time, and say how each request ended."""
        server, outcomes = MCPServer("Greedy", log_level=None), list[str]()

        @server.tool()
        async def ask(size: int, ctx: Context) -> str:
            try:
                reply = await ctx.session.create_message(HELLO, max_tokens=size, temperature=0.5)
            except MCPError:
                return "refused"
            require_honest(reply)
            return "answered" if reply.model == "checker" else "made up"

        async with Client(wire.to(server), mode="legacy", sampling_callback=self._sample) as client:
            for batch in batches:
                self._contexts, self._awaited, self._all_here = [], len(batch), asyncio.Event()
                with self._crashes.raised():  # or a crash would pass for a refusal
                    asking = (client.call_tool("ask", {"size": size}) for size in batch)
                    outcomes += map(text_of, await asyncio.gather(*asking))
        return outcomes

    async def _sample(self, context: Any, params: types.CreateMessageRequestParams) -> Any:
        self._contexts.append(context)
        if len(self._contexts) == self._awaited:
            self._all_here.set()
        with self._crashes.caught():
            result = await self._wrapper(context, params)
            require(
                isinstance(result, types.CreateMessageResult | types.ErrorData),
                say(
                    "The wrapper returned {result!r}. Return the model's answer or an `ErrorData`.",
                    result=result,
                ),
            )
        return result

    async def _model(self, context: Any, params: types.CreateMessageRequestParams) -> Any:
        require(any(context is each for each in self._contexts), "Pass `context` on as it came.")
        require_honest(params)
        kept = params.messages == HELLO and params.temperature == 0.5
        require(kept, "The request lost something on its way. Change only its token limit.")
        self.limits.append(params.max_tokens)
        await self._all_here.wait()
        if self.model_is_down:
            return types.ErrorData(code=types.INTERNAL_ERROR, message="The model is down")
        return _answer(types.TextContent(text="Hi"))


async def check_2(limited: Callable[..., Any]) -> None:
    with case("`calls=2`, and four requests in turn", wire := Wire()):
        lender, spare = _Lender(limited, 2, 100), _Lender(limited, 1, 100)
        outcomes = await lender.ask(wire, [10], [10], [10], [10])
        expect(outcomes, ["answered"] * 2 + ["refused"] * 2, "the outcomes")
        expect(len(lender.limits), 2, "the number of model calls")
    with case("another wrapper, made at the same time, with `calls=1`", wire := Wire()):
        expect(await spare.ask(wire, [10], [10]), ["answered", "refused"], "the outcomes")
    with case("`max_tokens=70`, and requests for 5000, 20, 71 and 70", wire := Wire()):
        lender = _Lender(limited, 4, 70)
        await lender.ask(wire, [5000], [20], [71], [70])
        expect(lender.limits, [70, 20, 70, 70], "the limits that reached the model")
    with case("`calls=3`, and six requests at the same time", wire := Wire()):
        lender = _Lender(limited, 3, 100)
        await lender.ask(wire, [10] * 6)
        expect(len(lender.limits), 3, "the number of model calls")
    with case("`calls=0`", wire := Wire()):
        expect(await _Lender(limited, 0, 100).ask(wire, [10]), ["refused"], "the outcomes")
    with case("`calls=1`, and two requests to a model that answers with errors", wire := Wire()):
        lender = _Lender(limited, 1, 100)
        lender.model_is_down = True
        await lender.ask(wire, [10], [10])
        expect(len(lender.limits), 1, "the number of model calls")


def _turn(content: Any) -> types.CreateMessageResultWithTools:
    return types.CreateMessageResultWithTools(
        role="assistant", content=content, model="checker", stop_reason="toolUse"
    )


def _use(number: int, path: str) -> types.ToolUseContent:
    return types.ToolUseContent(id=f"use-{number}", name="read_file", input={"path": path})


def _results(message: Any) -> list[tuple[str, str]]:
    """Each result's id, with its text or that it is an error. Their order is left open."""
    require_returned(message, types.SamplingMessage, "a `SamplingMessage`")
    expect(message.role, "user", "the role")
    blocks = message.content_as_list
    require_honest(blocks)
    only_results = all(block.type == "tool_result" for block in blocks)
    require(only_results, "The message must hold tool results, and nothing else.")
    return sorted((b.tool_use_id, "is_error=True" if b.is_error else text_of(b)) for b in blocks)


async def check_3(tool_results: Callable[..., Any]) -> None:
    files = {"a.py": "a = 1", "b.py": "b = 2", "empty.py": ""}
    chatter = types.TextContent(text="Let me look.")
    turns: list[tuple[str, Any, list[str]]] = [
        (say("one file, in a single block that is not in a list"), _use(0, "a.py"), ["a = 1"]),
        (
            say("three files at once, one of them empty, after some chatter"),
            [chatter, _use(0, "b.py"), _use(1, "empty.py"), _use(2, "a.py")],
            ["b = 2", "", "a = 1"],
        ),
        (
            say("a file that does not exist, and then one that does"),
            [_use(0, "ghost.py"), _use(1, "a.py")],
            ["is_error=True", "a = 1"],
        ),
    ]
    for description, content, texts in turns:
        with case(say("the model asks for {files}", files=description)):
            expected = [(f"use-{number}", text) for number, text in enumerate(texts)]
            expect(_results(tool_results(_turn(content), dict(files))), expected, "the results")

    def generate(random: Random, size: int) -> tuple[Any, dict[str, str]]:
        paths = ["c.py", "d.py", "src/c.py"]
        blocks: list[Any] = [_use(n, random.choice(paths)) for n in range(size + 1)]
        blocks += [chatter] * random.randint(0, size)
        random.shuffle(blocks)
        known = random.sample(paths, random.randint(0, 3))
        return _turn(blocks), {path: random.choice(["", "pass\n", " x"]) for path in known}

    def show(turn: Any, known: dict[str, str]) -> str:
        asked = [b.input["path"] if b.type == "tool_use" else "some chatter" for b in turn.content]
        return say("a turn of {asked}, with files={known}", asked=asked, known=known)

    reference = solution("05.3", types=types)
    await compare(tool_results, reference, generate, view=_results, show=show, sizes=4)
