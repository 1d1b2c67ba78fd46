"""Answers of lessons 04 and 09 that turn on the era or on what the host declares."""

from typing import Annotated

import pytest
from mcp import Client, MCPError, types
from mcp.server.mcpserver import Context, Elicit, ListRoots, Resolve, Sample

from mcp_lab.practice.interview import scenes
from mcp_lab.practice.interview.scenes import ROOTS, YES, answering, new_server
from mcp_lab.wire import Wire
from tests.practice.interview.proofs import (
    META,
    REPLY,
    call,
    only,
    proof,
    request,
    shake_hands,
    text,
)

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning"),
]

ERAS = {"handshake": "legacy", "stateless": "auto"}
PROMPT = [scenes.user_message("Review it.")]
NO_ROOTS = types.ListRootsResult(roots=[])


def locating_server():
    server = new_server()

    @server.tool()
    def where(folders: scenes.Workspace) -> str:
        return str(folders.roots[0].uri) if folders.roots else "the configured folder"

    return server


@proof
async def test_host_without_roots():
    codes = set()
    for mode in ERAS.values():
        empty = await call(
            locating_server(), "where", mode=mode, list_roots_callback=answering(NO_ROOTS)
        )
        assert text(empty) == "the configured folder"
        wire = Wire()
        async with Client(wire.to(locating_server()), mode=mode) as client:
            with pytest.raises(MCPError) as refused:
                await client.call_tool("where")
        codes.add(refused.value.code)
        assert not wire.where(method="roots/list") and not wire.where(kind="input_required")
    [code] = codes
    return f"gets `{code}`"


@proof
async def test_roots_never_answered():
    unfinished = {}
    async with Wire().raw(locating_server()) as line:
        await shake_hands(line, roots={})
        await line.send(request("call", "tools/call", name="where"))
        question = await line.receive(60)
        assert question["method"] == "roots/list"
        await line.send(request("later", "ping"))
        unfinished["handshake"] = (await line.receive(60))["id"] != "call"
        # The server was still holding the call: a late answer finishes it.
        await line.send({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": []}})
        assert (await line.receive(60))["id"] == "call"
    async with Wire().raw(locating_server()) as line:
        meta = META | {"io.modelcontextprotocol/clientCapabilities": {"roots": {}}}
        await line.send(request("call", "tools/call", name="where", _meta=meta))
        response = await line.receive(60)
        assert response["result"]["resultType"] == "input_required"
        unfinished["stateless"] = response["id"] != "call"
    return f"Only in the {only(unfinished)} era"


@proof
async def test_root_removed_mid_call():
    server, workspace = new_server(), list(ROOTS.roots)

    def confirm(folders: scenes.Workspace):
        return Elicit("Tidy the workspace?", scenes.Confirm)

    @server.tool()
    def tidy(folders: scenes.Workspace, sure: Annotated[scenes.Confirm, Resolve(confirm)]) -> int:
        return len(folders.roots)

    async def list_roots(context):
        return types.ListRootsResult(roots=workspace)

    async def remove_and_confirm(context, params):
        workspace.clear()
        return YES

    host = {"list_roots_callback": list_roots, "elicitation_callback": remove_and_confirm}
    during = text(await call(server, "tidy", **host))
    assert text(await call(server, "tidy", **host)) == "0"
    return {"1": "The old ones", "0": "The new ones"}[during]


@proof
async def test_fallback_on_any_error():
    server = new_server()

    @server.tool()
    async def review(ctx: Context) -> str:
        try:
            await ctx.session.create_message(PROMPT, max_tokens=5)
        except Exception:
            return "provider"
        return "host"

    answers = {"approved": REPLY, "rejected": types.ErrorData(code=-1, message="Rejected")}
    leaked = set()
    for era, mode in ERAS.items():
        for decision, answer in answers.items():
            result = await call(server, "review", mode=mode, sampling_callback=answering(answer))
            if text(result) == "provider":
                leaked.add(f"{era}, {decision}")
    assert leaked == {"handshake, rejected", "stateless, approved", "stateless, rejected"}
    return "After a rejection, and on every stateless call"


@proof
async def test_provider_call_in_a_resolver():
    server, bills = new_server(), []

    def ask_provider() -> str:
        bills.append("one call")
        return "Fine."

    @server.tool()
    def merge(
        branch: str, review: Annotated[str, Resolve(ask_provider)], sure: scenes.Confirmed
    ) -> str:
        return review

    paid = []
    for era, mode in ERAS.items():
        bills.clear()
        await call(server, "merge", {"branch": "b"}, mode=mode, elicitation_callback=answering(YES))
        count = {1: "one", 2: "two"}[len(bills)]
        paid.append(f"{count} in the {era} era")
    return ", ".join(paid).capitalize()


@proof
async def test_search_that_finds_nothing():
    server = new_server()

    def roots_if_any(ctx: Context):
        return NO_ROOTS if ctx.client_capabilities.roots is None else ListRoots()

    def sample_if_offered(ctx: Context):
        return REPLY if ctx.client_capabilities.sampling is None else Sample(PROMPT, max_tokens=5)

    @server.tool()
    async def review(
        folders: Annotated[types.ListRootsResult, Resolve(roots_if_any)],
        reply: Annotated[types.CreateMessageResult, Resolve(sample_if_offered)],
        ctx: Context,
    ) -> None:
        await ctx.info("Reviewed.")

    capabilities = {"list_roots_callback": answering(ROOTS), "sampling_callback": answering(REPLY)}
    clients = {
        "Both capabilities, and a log level": capabilities | {"log_level": "debug"},
        "Both capabilities, and nothing more": capabilities,
        "A log level, and nothing more": {"log_level": "debug"},
        "Only the calls": {},
    }
    deprecated = ["roots/list", "sampling/createMessage", "notifications/message"]
    finds_all = {}
    for name, options in clients.items():
        wire = Wire()
        assert not (await call(server, "review", wire=wire, **options)).is_error
        frames = " ".join(frame.text for frame in wire.where())
        finds_all[name] = all(method in frames for method in deprecated)
    return only(finds_all)
