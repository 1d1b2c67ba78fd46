"""The answers about tasks, run on lesson 15's extension. tests/interop proves it against others."""

import pytest
from mcp import Client, MCPError, types
from mcp.client import advertise
from mcp.client.oauth import BearerAuth
from mcp.client.streamable_http import streamable_http_client
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from mcp_lab.lessons import module
from mcp_lab.practice.interview.scenes import new_server
from mcp_lab.practice.interview.traces import trace
from mcp_lab.wire import Wire
from tests.lessons import tagged
from tests.practice.interview.proofs import (
    ISSUER,
    META,
    URL,
    call,
    over_http,
    proof,
    request,
    text,
)

pytestmark = pytest.mark.anyio

scenes = module("15", "scenes")


@pytest.fixture
def lesson():
    return tagged.load("15", "extension")


async def send(server, method, **params):
    response = await scenes.send(Wire(), server, method, **params)
    return response.get("result") or response["error"]


async def order(server, arguments):
    return (await send(server, "tools/call", name="review", arguments=arguments))["taskId"]


@proof
async def test_who_makes_a_task(lesson):
    server = lesson.start_server(lesson.review)
    server.add_tool(lambda: "woof", name="bark")
    tools = (await send(server, "tools/list"))["tools"]
    assert not any("execution" in tool for tool in tools)
    begged = await send(server, "tools/call", name="bark", task={"ttl": 1000})
    unasked = await send(server, "tools/call", name="review", arguments={"paths": []})
    assert (begged["resultType"], unasked["resultType"]) == ("complete", "task")
    return "server's choice"


@proof
async def test_task_with_a_tool_error(lesson):
    server = lesson.start_server(lesson.review)
    task = await send(server, "tasks/get", taskId=await order(server, {"paths": ["cat.py"]}))
    assert task["result"]["isError"]
    return f"`{task['status']}`"


@proof
async def test_extension_declared_earlier(lesson):
    declared = META | {
        "io.modelcontextprotocol/clientCapabilities": {"extensions": {lesson.TASKS: {}}}
    }
    responses = []
    async with Wire().raw(lesson.start_server(lesson.review)) as line:
        for number, meta in enumerate([declared, META]):
            params = {"name": "review", "arguments": {"paths": []}, "_meta": meta}
            await line.send(request(number, "tools/call", **params))
            responses.append(await line.receive())
    first, second = responses
    assert first["result"]["resultType"] == "task"
    assert lesson.TASKS in second["error"]["data"]["requiredCapabilities"]["extensions"]
    return str(second["error"]["code"])


@proof
async def test_extension_the_server_lacks():
    server, wire = new_server(), Wire()
    server.add_tool(lambda: "woof", name="bark")
    result = await call(server, "bark", wire=wire, extensions=[advertise("com.example/treats")])
    meta = wire.one("tools/call", kind="request").params["_meta"]
    assert "com.example/treats" in meta["io.modelcontextprotocol/clientCapabilities"]["extensions"]
    assert meta["io.modelcontextprotocol/protocolVersion"] == "2026-07-28"
    assert text(result) == "woof"
    return "runs as usual"


@proof
async def test_tasks_list(lesson):
    assert types.ListTasksRequest().method == "tasks/list"
    assert (await send(lesson.start_server(), "tasks/list"))["code"] == types.METHOD_NOT_FOUND
    return "Removed"


async def test_the_trace_shows_one_key_before_and_after_its_answer():
    wire = trace("question-seen-twice")
    before, after = (frame.result for frame in wire.where("tasks/get", kind="result"))
    answered = wire.one("tasks/update", kind="request").params["inputResponses"]
    assert before["inputRequests"].keys() == answered.keys() == after["inputRequests"].keys()


@proof
async def test_cancel_acknowledged(lesson):
    server = lesson.start_server(lesson.review, bindings=lesson.ALL_THREE)
    responses, endings = [], []
    for minutes in (1, 21):
        task_id = await order(server, lesson.PROJECT)
        await lesson.clock.advance(minutes * 60)
        responses.append(await send(server, "tasks/cancel", taskId=task_id))
        endings.append((await send(server, "tasks/get", taskId=task_id))["status"])
    assert responses[0] == responses[1] and endings == ["cancelled", "completed"]
    return "asked to stop"


@proof
async def test_task_ttl_starts(lesson):
    lesson.KEEP_MS = 3_600_000
    server = lesson.start_server(lesson.review)
    task_id = await order(server, lesson.PROJECT)
    for _ in range(12):
        await lesson.clock.advance(600)
        lesson.sweep()
        if (await send(server, "tasks/get", taskId=task_id)).get("code") == -32602:
            break
    return f"From {lesson.clock.now():%H:%M}"


@proof
async def test_someone_elses_task(lesson):
    class Verifier:
        async def verify_token(self, token):
            return AccessToken(token=token, subject=token, client_id="c", scopes=[], resource=URL)

    auth = AuthSettings(issuer_url=ISSUER, resource_server_url=URL, validate_token_resource=True)
    server = lesson.start_server(lesson.review, auth=auth, token_verifier=Verifier())
    async with over_http(server) as http:

        def log_in(name):
            http.auth = BearerAuth(name)
            transport = streamable_http_client(URL, http_client=http)
            return Client(transport, extensions=[lesson.FollowTasks()])

        async with log_in("alice") as client:
            handle = await client.session.call_tool("review", {"paths": []}, allow_claimed=True)
        async with log_in("bob") as client:
            with pytest.raises(MCPError, match="No such task"):
                await lesson.follow(client.session, handle.task_id, lesson.clock.advance)
            lesson.find = lambda ctx, task_id: lesson.jobs[task_id]
            leaked = await lesson.follow(client.session, handle.task_id, lesson.clock.advance)
    assert text(leaked) == "0 TODOs."
    return "owner check"
