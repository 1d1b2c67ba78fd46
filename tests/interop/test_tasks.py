"""Lesson 15's cells against two outside implementations of SEP-2663, over HTTP."""

import asyncio
import json
import subprocess
from pathlib import Path

import anyio
import pytest
from mcp import Client, MCPError, types

from mcp_lab.practice.interview.scenes import answering
from mcp_lab.serving import serve
from mcp_lab.wire import Wire
from tests.lessons import tagged
from tests.support import ROOT, node_package, program

pytestmark = pytest.mark.anyio

HERE = Path(__file__).parent


@pytest.fixture
def lesson():
    return tagged.load("15", "extension")


async def test_the_official_typescript_client_drives_the_lessons_server(lesson):
    node_package("@modelcontextprotocol/ext-tasks")
    lesson.POLL_MS = 20

    async def review_with_model() -> str:
        await lesson.clock.sleep(60)
        raise MCPError(types.INTERNAL_ERROR, "The model is down")

    server = lesson.start_server(
        lesson.review, lesson.review_and_fix, review_with_model, bindings=lesson.ALL_THREE
    )
    app = server.streamable_http_app(json_response=True)

    async def five_minutes_a_poll(scope, receive, send):
        if (b"mcp-method", b"tasks/get") in scope.get("headers", []):
            await lesson.clock.advance(300)
        await app(scope, receive, send)

    async with serve(five_minutes_a_poll) as url:
        command = [program("node"), HERE / "tasks_client.mjs", f"{url}/mcp"]
        with anyio.fail_after(120):
            run = await anyio.run_process(command, check=False)
    assert run.returncode == 0, run.stderr.decode()
    assert json.loads(run.stdout) == {
        "accepted": ["completed", "6 TODOs. All fixed.", False],
        "declined": ["completed", "6 TODOs. Left alone.", False],
        "toolError": ["completed", "Error executing tool review: There is no cat.py.", True],
        "failed": ["failed", -32603, "The model is down"],
        "resumed": ["completed", "6 TODOs.", False],
        "cancelled": "cancelled",
        "unknown": -32602,
        "asked": ["6 TODOs. Shall I fix them?"] * 2,
        "errors": [],
    }


@pytest.fixture(scope="module")
def groomer():
    """The URL of a FastMCP server."""
    python = program(str(ROOT / ".tools" / "fastmcp" / "bin" / "python"))
    command = [python, HERE / "tasks_server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = server.stdout.readline().strip()
            assert url, "The FastMCP server did not start"
            yield url
        finally:
            server.kill()


@pytest.fixture
def wire():
    return Wire()


@pytest.fixture
def connect(lesson, groomer, wire):
    lion = answering(types.ElicitResult(action="accept", content={"style": "lion"}))
    options = {"elicitation_callback": lion, "read_timeout_seconds": 60}
    return lambda: Client(wire.to(groomer), extensions=[lesson.FollowTasks()], **options)


@pytest.mark.parametrize(
    ("tool", "arguments", "said", "is_error", "methods"),
    [
        ("bark", {}, "Woof.", False, set()),
        ("wash", {"dog": "Rex"}, "Rex is clean.", False, {"tasks/get"}),
        ("wash", {"dog": "cat"}, "Dogs only", True, {"tasks/get"}),
        ("trim", {}, "Trimmed like a lion.", False, {"tasks/get", "tasks/update"}),
    ],
    ids=["no task", "a result", "a tool error", "a question"],
)
async def test_the_lessons_client_calls_fastmcp(
    connect, wire, tool, arguments, said, is_error, methods
):
    async with connect() as client:
        with anyio.fail_after(60):
            result = await client.call_tool(tool, arguments)
    assert (result.content[0].text, result.is_error) == (said, is_error)
    assert {method for method in wire.methods if method.startswith("tasks/")} == methods


async def test_a_failed_fastmcp_task_raises_its_error(connect, wire):
    async with connect() as client:
        with anyio.fail_after(60), pytest.raises(MCPError, match="The groomer has left"):
            await client.call_tool("wash", {"dog": "wolf"})
    assert wire.where("tasks/get")[-1].result["status"] == "failed"


async def test_fastmcp_tasks_are_collected_and_cancelled_on_a_new_connection(lesson, connect):
    async with connect() as client:
        quick, slow = [
            await client.session.call_tool("wash", {"dog": "Bo", "seconds": s}, allow_claimed=True)
            for s in (0.1, 600)
        ]
    async with connect() as client:
        with anyio.fail_after(60):
            result = await lesson.follow(client.session, quick.task_id, asyncio.sleep)
            assert result.content[0].text == "Bo is clean."
            await client.request(lesson.CANCEL, lesson.TaskParams(task_id=slow.task_id))
            with pytest.raises(RuntimeError, match="cancelled"):
                await lesson.follow(client.session, slow.task_id, asyncio.sleep)
            with pytest.raises(MCPError) as unknown:
                await lesson.follow(client.session, "unknown", asyncio.sleep)
    assert unknown.value.code == -32602


async def test_both_servers_refuse_a_plain_client_alike(lesson, groomer):
    refusals = []
    for server, tool in [
        (groomer, "wash"),
        (lesson.start_server(lesson.review, bindings=lesson.ALL_THREE), "review"),
    ]:
        async with Client(Wire().to(server)) as client:
            with pytest.raises(MCPError) as refusal:
                await client.call_tool(tool, {"dog": "Rex"} if tool == "wash" else lesson.PROJECT)
        refusals.append((refusal.value.code, refusal.value.data))
    assert refusals[0] == refusals[1]
