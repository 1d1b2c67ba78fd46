"""Checks for lesson 07."""

import inspect
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from mcp import Client, MCPError, types
from mcp.server.mcpserver import MCPServer
from pydantic import ValidationError

from mcp_lab.models import Reply
from mcp_lab.notebook.errors import causes
from mcp_lab.practice.exercises import puppy_cases
from mcp_lab.practice.exercises.cases import (
    ERAS,
    Failed,
    case,
    expect,
    require,
    require_honest,
    require_returned,
    text_of,
)
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.puppy_host import FILES as SHARED_FILES
from mcp_lab.practice.exercises.puppy_host import SECOND, PuppyHost, meet
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.puppy import portable
from mcp_lab.wire import Wire

FILES = {
    "leash.py": "def clip(dog):\n    return dog.collar\n",
    "bowls/water.py": "".join(f"SIP_{number} = {number}\n" for number in range(400)),
    **{f"trick_{letter}.py": f"learned = '{letter * 5}'\n" for letter in "abcdefghij"},
}
IMAGE = "<an image>"


class _Model:
    """Keeps what it is asked, so that a check can see what reached a model."""

    def __init__(self, name: str, says: str) -> None:
        self.name, self.says = name, says
        self.asked: list[types.CreateMessageRequestParams] = []

    async def create_message(self, params: types.CreateMessageRequestParams) -> Reply:
        require(
            isinstance(params, types.CreateMessageRequestParams),
            "Give `model.create_message` the `params` that your sampling callback was given.",
        )
        self.asked.append(params)
        text = types.TextContent(text=self.says)
        return Reply(
            types.CreateMessageResult(role="assistant", content=text, model=self.name), 0, 0
        )

    async def sample(
        self, context: object, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.CreateMessageResultWithTools:
        return (await self.create_message(params)).result

    @property
    def read(self) -> str:
        texts = []
        for params in self.asked:
            for message in params.messages:
                texts += [block.text for block in message.content_as_list if block.type == "text"]
        return "\n".join(texts + [params.system_prompt or "" for params in self.asked])


@contextmanager
def _projects() -> Iterator[tuple[Path, Path]]:
    """Two folders, side by side with a diary. The second has only `ball.py`."""
    with tempfile.TemporaryDirectory(prefix="mcp-lab-") as scratch:
        top = Path(scratch).resolve()
        files = {f"kennel #2/{name}": text for name, text in FILES.items()}
        files |= {"kennel #2/.env": "PIN=1", "park/ball.py": "fetched = 0", "diary.txt": "Dear me"}
        for name, text in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_bytes(text.encode())
        yield top / "kennel #2", top / "park"


@contextmanager
def _explaining_callbacks() -> Iterator[None]:
    """Reword the SDK's complaint, in either era, about a callback."""
    try:
        yield
    except Exception as error:
        cause = causes(error)[0]
        if isinstance(cause, MCPError) and "did not declare" in cause.message:
            raise Failed(
                "Puppy asks two questions, so `Client` needs both a `list_roots_callback` and a "
                "`sampling_callback`."
            ) from None
        in_a_retry = isinstance(cause, ValidationError) and cause.title == "CallToolRequestParams"
        in_a_response = isinstance(cause, MCPError) and cause.code == types.INVALID_PARAMS
        if in_a_retry or in_a_response:
            raise Failed(
                "The SDK could not use what a callback returned. Roots go in a `ListRootsResult`. "
                "Sampling needs a `CreateMessageResult`: the `.result` of the model's reply."
            ) from None
        raise


def _shared(wire: Wire) -> set[str]:
    """The roots that the client sent, in either era."""
    answers = []
    for message in (frame.message for frame in wire if frame.sender == "client"):
        answers.append(message.get("result", {}))
        answers += message.get("params", {}).get("inputResponses", {}).values()
    return {root["uri"] for answer in answers for root in answer.get("roots", [])}


def _puppy_said(wire: Wire) -> str:
    results = wire.where("tools/call", kind="result")
    require(results, "Puppy's `review_file` was never called, or never got as far as a result.")
    return text_of(types.CallToolResult.model_validate(results[-1].result))


async def check_a(file: Path) -> None:
    await meet(file, _reviews_diffs, allow=False)


async def _reviews_diffs(host: PuppyHost) -> None:
    await puppy_cases.require_parameters(host, "review_diff", "diff_text")
    for diff, cut_off in zip(puppy_cases.DIFFS, (False, True), strict=True):
        with host.case(say("an answer that was cut off") if cut_off else say("reviewing a diff")):
            await _review_by_sampling(host, "review_diff", {"diff_text": diff}, diff, cut_off)


async def check_b(file: Path) -> None:
    await meet(file, _reviews_files, allow=False)


async def _reviews_files(host: PuppyHost) -> None:
    await puppy_cases.require_parameters(host, "review_file", "rel_path")
    for what, folder, rel_path in puppy_cases.READABLE:
        start, code = len(host.wire), SHARED_FILES[f"{folder}/{rel_path}"]
        with host.case(say("reviewing {what} (`{rel_path}`)", what=what, rel_path=rel_path)):
            cut_off = rel_path == "shots.py"
            await _review_by_sampling(host, "review_file", {"rel_path": rel_path}, code, cut_off)
            logs = host.wire[start:].where("notifications/message")
            require(
                any(rel_path in frame.text for frame in logs),
                say(
                    "No log line that names `{rel_path}` reached the host."
                    " Send one with `await ctx.info(...)`: without `await`, nothing is sent.",
                    rel_path=rel_path,
                ),
            )
    await puppy_cases.guard_holds(host, "review_file")
    host.roots = (SECOND,)
    with host.case("the host stops sharing its first root"):
        code = SHARED_FILES[f"{SECOND}/leash.py"]
        await _review_by_sampling(host, "review_file", {"rel_path": "leash.py"}, code, False)


async def _review_by_sampling(
    host: PuppyHost, tool: str, arguments: dict[str, str], code: str, cut_off: bool
) -> None:
    host.forget()
    model, text = f"beagle-{len(host.wire)}", f"Fetch ball number {len(code)}."
    host.model_says = (model, text, "maxTokens" if cut_off else "endTurn")
    review = await host.call(tool, **arguments)
    require(host.sampled, "The host's model was never asked. Borrow it through sampling.")
    puppy_cases.require_one_prompt(host, code)
    require(host.sampled[0].system_prompt, "The request has no system prompt.")
    puppy_cases.require_signed(review, model, text, cut_off=cut_off)


async def check_c(file: Path) -> None:
    await meet(file, _asks_first, allow=False)


async def _asks_first(host: PuppyHost) -> None:
    await puppy_cases.require_parameters(host, "add_todo", "rel_path", "note")
    await puppy_cases.confirmation_holds(host)


async def check_1(get_review: Callable[..., Any]) -> None:
    with _projects() as (kennel, park):
        for folder, rel_path, says in (
            (kennel, "leash.py", "Needs more walks."),
            (park, "ball.py", "Error executing tool: a secret is refused here, or not found."),
        ):
            wire, model = Wire(), _Model("greyhound-1", says)
            with case(
                say("{rel_path}, in a folder named {name!r}", rel_path=rel_path, name=folder.name),
                wire,
            ):
                require("Host" not in get_review.__code__.co_names, "Write it without `Host`.")
                with _explaining_callbacks():
                    review = await get_review(wire.to(portable.build()), folder, rel_path, model)
                code = (folder / rel_path).read_text(encoding="utf-8").strip()
                require(code in model.read, "The model that you were given never saw the file.")
                expect(len(_shared(wire)), 1, "the number of roots")
                root = types.Root.model_validate({"uri": folder.as_uri()})
                expect(_shared(wire).pop().rstrip("/"), str(root.uri), "the root")
                require_returned(review, str, "the review's text")
                require(
                    says in review,
                    say("Expected the review's text, but got {review!r}.", review=review),
                )
                expect(review.strip(), _puppy_said(wire).strip(), "the review")
        for rel_path in (".env", "missing.py"):
            wire = Wire()
            with case(say("{rel_path}, which Puppy refuses", rel_path=rel_path), wire):
                try:
                    returned = await get_review(wire.to(portable.build()), kennel, rel_path, model)
                except Exception as error:
                    cause = causes(error)[0]
                    if not isinstance(cause, RuntimeError):
                        raise
                    reason = _puppy_said(wire).removeprefix("Error executing tool review_file: ")
                    require(reason in str(cause), "The RuntimeError should hold Puppy's reason.")
                else:
                    raise Failed(
                        say(
                            "Expected a RuntimeError, but it returned {returned!r}.",
                            returned=returned,
                        )
                    )


async def check_2(build_bulk_puppy: Callable[[], MCPServer]) -> None:
    with case("building the server"):
        server = build_bulk_puppy()
        require_returned(server, MCPServer, "the server")

    async def call(mode: str, roots: list[Path], rel_paths: list[str]) -> types.CallToolResult:
        async def share(context: object) -> types.ListRootsResult:
            uris = [{"uri": folder.as_uri()} for folder in roots]
            return types.ListRootsResult.model_validate({"roots": uris})

        async with Client(
            wire.to(server), mode=mode, list_roots_callback=share, sampling_callback=model.sample
        ) as client:
            return await client.call_tool("review_files", {"rel_paths": rel_paths})

    with _projects() as (kennel, park):
        code = FILES | {"ball.py": "fetched = 0"}
        for era, mode in ERAS.items():
            for what, roots, rel_paths in (
                (say("two files"), [kennel], ["leash.py", "bowls/water.py"]),
                (say("ten files"), [kennel], [name for name in FILES if name.startswith("trick")]),
                (say("a file from each of two roots"), [kennel, park], ["ball.py", "leash.py"]),
            ):
                wire, model = Wire(), _Model(f"collie-{len(rel_paths)}", f"I sniffed {what}.")
                with case(say("{what}, in {era}", what=what, era=era), wire):
                    result = await call(mode, roots, rel_paths)
                    require(
                        not result.is_error, say("The call failed: {error}", error=text_of(result))
                    )
                    expect(len(model.asked), 1, "the number of sampling requests")
                    for name, text in code.items():
                        sent = text.strip() in model.read
                        if name in rel_paths:
                            require(
                                sent,
                                say("The prompt does not hold the whole of {name}.", name=name),
                            )
                            require(
                                name in model.read,
                                say("The prompt does not name {name}.", name=name),
                            )
                        else:
                            require(
                                not sent,
                                say("{name} was sent, and nobody asked for it.", name=name),
                            )
                    require(model.says in text_of(result), "The result lacks the model's answer.")
                    require(model.name in text_of(result), "The result does not name the model.")
            for rel_paths in (
                ["leash.py", ".env"],
                ["../diary.txt", "leash.py"],
                ["leash.py", "missing.py", "trick_a.py"],
            ):
                wire, model = Wire(), _Model("collie", "Woof.")
                with case(
                    say(
                        "{others} and {last}, in {era}",
                        others=", ".join(rel_paths[:-1]),
                        last=rel_paths[-1],
                        era=era,
                    ),
                    wire,
                ):
                    result = await call(mode, [kennel], rel_paths)
                    expect(len(model.asked), 0, "the number of sampling requests")
                    require(result.is_error, "The call should end as a tool error.")


async def _through(
    masking: Callable[..., Any], secrets: list[str], system: str | None, messages: list[list[str]]
) -> tuple[str | None, list[list[str]]]:
    """The system prompt and the messages, as they reach the wrapped callback."""
    picture = types.ImageContent(data="AAZx9A==", mime_type="image/png")
    sent = []
    for number, texts in enumerate(messages):
        blocks: Any = [picture if t == IMAGE else types.TextContent(text=t) for t in texts]
        role: types.Role = "assistant" if number % 2 else "user"
        content = blocks if len(blocks) > 1 else blocks[0]
        sent.append(types.SamplingMessage(role=role, content=content))
    params = types.CreateMessageRequestParams(
        messages=sent, system_prompt=system, max_tokens=77, temperature=0.5, stop_sequences=["Zx9"]
    )
    before = _all_but_text(params)
    context, answer = object(), object()
    calls = []

    async def callback(context: object, params: types.CreateMessageRequestParams) -> object:
        calls.append((context, params))
        return answer

    masked = masking(callback, secrets)
    require(callable(masked), "`masking` should return the new callback.")
    returned = await masked(context, params)
    if inspect.iscoroutine(returned):
        returned.close()
        raise Failed("The wrapped callback is `async`, so its call needs an `await`.")
    expect(len(calls), 1, "the number of calls to the wrapped callback")
    [(passed_on, params)] = calls
    require(passed_on is context, "Pass `context` on to the wrapped callback, as it came.")
    require(returned is answer, "Return what the wrapped callback returns.")
    require(isinstance(params, types.CreateMessageRequestParams), "Pass on the masked `params`.")
    require_honest(params)
    after = _all_but_text(params)
    changed = [name for name in before if before[name] != after[name]]
    require(
        not changed,
        say("Only text may change, but more changed in `{names}`.", names="`, `".join(changed)),
    )
    received = []
    for message in params.messages:
        received.append([getattr(block, "text", IMAGE) for block in message.content_as_list])
    return params.system_prompt, received


def _all_but_text(params: types.CreateMessageRequestParams) -> dict[str, Any]:
    messages = []
    for message in params.messages:
        blocks = [block.model_dump(exclude={"text"}) for block in message.content_as_list]
        messages.append([message.role, *blocks])
    return params.model_dump(exclude={"system_prompt", "messages"}) | {"messages": messages}


def _request(random: Random, size: int) -> tuple[list[str], str | None, list[list[str]]]:
    secrets = ["Zx9", "a.c", "p4$$", "x+y", "tok(1", "C:\\keys", 'say "hi"', "line\none"]

    def text() -> str:
        words = random.choices([*secrets, "abc", "xxy", "zx9", " ", "\n"], k=1 + size)
        return "".join(words)

    def blocks() -> list[str]:
        return [random.choice([IMAGE, text(), text()]) for _ in range(random.randint(1, 3))]

    messages = [blocks() for _ in range(random.randint(1, 1 + size // 2))]
    return random.sample(secrets, random.randint(0, 3)), random.choice([None, text()]), messages


async def check_3(masking: Callable[..., Any]) -> None:
    secrets = ["hunter2", "Zx9"]
    with case("two secrets, in a system prompt and three messages, one with an image"):
        messages = [["one hunter2 and hunter2"], ["two Zx9"], [IMAGE, "three hunter2"]]
        got = await _through(masking, secrets, "four Zx9", messages)
        for secret in secrets:
            require(secret not in str(got), say("{secret!r} reached the model.", secret=secret))
        masked = [["one ******** and ********"], ["two ********"], [IMAGE, "three ********"]]
        expect(got, ("four ********", masked), "the system prompt and the messages")
    with case("a request with no system prompt"):
        expect(await _through(masking, secrets, None, [["Zx9"]]), (None, [["********"]]))
    await compare(
        partial(_through, masking),
        partial(_through, solution("07.3")),
        _request,
        show="secrets={!r}, system_prompt={!r}, messages={!r}".format,
        sizes=5,
    )
