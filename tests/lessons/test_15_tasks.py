"""What lesson 15 says of its extension and does not run, and the SEP's rules that it must keep."""

import ast
import asyncio
import inspect
from functools import partial

import pytest
from mcp import Client, MCPError, types
from mcp.server.auth.provider import AccessToken
from pydantic import ValidationError

from mcp_lab.lessons import cells, module
from mcp_lab.practice.interview.scenes import answering
from mcp_lab.puppy import tasks
from mcp_lab.puppy.clock import Clock
from mcp_lab.wire import Wire
from tests.lessons import tagged

pytestmark = pytest.mark.anyio

scenes = module("15", "scenes")
YES = types.ElicitResult(action="accept", content={})
ONE_FILE = {"paths": ["app.py"]}


@pytest.fixture
def lesson():
    return tagged.load("15", "extension")


def connect(lesson, server, wire, **options):
    return Client(wire.to(server), extensions=[lesson.FollowTasks(lesson.clock.advance)], **options)


def about(lesson, task_id):
    """Each of the extension's methods, with params for this task."""
    params = lesson.TaskParams(task_id=task_id)
    update = lesson.UpdateParams(task_id=task_id, input_responses={"question-1": YES})
    return [(lesson.GET, params), (lesson.UPDATE, update), (lesson.CANCEL, params)]


async def test_the_clock_wakes_each_sleeper_at_its_own_time():
    clock, woken = Clock(), []
    start = clock.now()

    async def nap(*lengths):
        for seconds in lengths:
            await clock.sleep(seconds)
            woken.append((clock.now() - start).seconds)

    naps = [asyncio.create_task(nap(*lengths)) for lengths in [(7,), (2, 3, 5), (11,)]]
    await clock.advance(10)
    assert woken == [2, 5, 7, 10]
    naps[2].cancel()
    await clock.advance(10)
    assert woken == [2, 5, 7, 10] and (clock.now() - start).seconds == 20


async def test_without_the_gate_a_plain_client_gets_an_error_while_the_work_runs_on(lesson):
    lesson.require_tasks = lambda ctx: None
    async with Client(
        Wire().to(lesson.start_server(lesson.review, bindings=lesson.ALL_THREE))
    ) as client:
        with pytest.raises(ValidationError):
            await client.call_tool("review", ONE_FILE)
    await lesson.clock.advance(300)
    assert [job.task.status for job in lesson.jobs.values()] == ["completed"]


async def test_every_method_refuses_a_client_that_does_not_declare_the_extension(lesson):
    async with Client(Wire().to(lesson.start_server(bindings=lesson.ALL_THREE))) as client:
        for method, params in about(lesson, "any"):
            with pytest.raises(MCPError) as refusal:
                await client.request(method, params)
            assert refusal.value.code == -32021


async def test_to_a_stranger_a_task_is_like_one_that_never_existed(lesson):
    server = lesson.start_server(lesson.review_and_fix, bindings=lesson.ALL_THREE)
    async with connect(lesson, server, Wire(), elicitation_callback=answering(YES)) as client:
        lesson.caller = lambda: "alice"
        handle = await client.session.call_tool("review_and_fix", ONE_FILE, allow_claimed=True)
        await lesson.clock.advance(300)
        lesson.caller = lambda: "bob"
        errors = set()
        for method, params in about(lesson, handle.task_id) + about(lesson, "unknown"):
            with pytest.raises(MCPError) as refusal:
                await client.request(method, params)
            errors.add((refusal.value.code, refusal.value.message))
    assert errors == {(-32602, "No such task")}
    job = lesson.jobs[handle.task_id]
    assert job.task.status == "input_required"

    await lesson.clock.advance(lesson.KEEP_MS / 1000)
    lesson.sweep()
    await lesson.clock.advance(0)
    assert job.worker.cancelled() and not lesson.jobs


async def test_a_client_with_no_forms_is_not_asked(lesson):
    async with connect(
        lesson, lesson.start_server(lesson.review_and_fix, bindings=lesson.ALL_THREE), Wire()
    ) as client:
        result = await client.call_tool("review_and_fix", ONE_FILE)
    assert result.content[0].text == "2 TODOs. Left alone."


async def test_a_question_that_the_host_refuses_cancels_the_task(lesson):
    refuse = answering(types.ErrorData(code=types.INVALID_PARAMS, message="Cannot ask this"))
    server = lesson.start_server(lesson.review_and_fix, bindings=lesson.ALL_THREE)
    async with connect(lesson, server, Wire(), elicitation_callback=refuse) as client:
        with pytest.raises(MCPError, match="Cannot ask this"):
            await client.call_tool("review_and_fix", ONE_FILE)
    assert [job.task.status for job in lesson.jobs.values()] == ["cancelled"]


async def test_follow_answers_a_key_once_and_keeps_to_the_latest_interval(lesson):
    script = [scenes.snapshot("t", "input_required", pollIntervalMs=ms) for ms in (500, 4000)]
    server, wire = scenes.Scripted(*script, scenes.snapshot("t", "completed")).server(), Wire()
    start = lesson.clock.now()
    async with connect(lesson, server, wire, elicitation_callback=answering(YES)) as client:
        await lesson.follow(client.session, "t", lesson.clock.advance)
    assert wire.methods[1:] == ["tasks/get", "tasks/update", "tasks/get", "tasks/get"]
    assert (lesson.clock.now() - start).total_seconds() == 4.5
    assert "tasks/get · input_required" in repr(wire) and "retry" not in repr(wire)


async def test_the_server_promises_no_task_notifications(lesson):
    wanted = {"taskIds": ["t"], "toolsListChanged": True}
    server = lesson.start_server(bindings=lesson.ALL_THREE)
    first = await scenes.send(Wire(), server, "subscriptions/listen", notifications=wanted)
    assert first["params"]["notifications"] == {"toolsListChanged": True}


def log_in(lesson, subject, issuer="https://one.example"):
    token = AccessToken(
        token="t", client_id="host", subject=subject, scopes=[], claims={"iss": issuer}
    )
    lesson.get_access_token = lambda: token


async def test_a_namesake_from_another_issuer_is_a_stranger(lesson):
    async with connect(lesson, lesson.start_server(lesson.review), Wire()) as client:
        log_in(lesson, "alice")
        handle = await client.session.call_tool("review", {"paths": []}, allow_claimed=True)
        params = lesson.TaskParams(task_id=handle.task_id)
        assert (await client.request(lesson.GET, params)).task_id == handle.task_id
        log_in(lesson, "alice", "https://two.example")
        with pytest.raises(MCPError, match="No such task"):
            await client.request(lesson.GET, params)


@pytest.mark.parametrize("subject", [None, ""])
async def test_a_token_with_no_subject_gets_no_task(lesson, subject):
    log_in(lesson, subject)
    async with connect(lesson, lesson.start_server(lesson.review), Wire()) as client:
        with pytest.raises(MCPError, match="Cannot tell who"):
            await client.call_tool("review", ONE_FILE)
    assert not lesson.jobs


async def test_every_open_question_is_listed_until_it_is_answered(lesson):
    async def two() -> str:
        answers = await asyncio.gather(lesson.ask("Walk?"), lesson.ask("Bath?"))
        return " ".join(answer.action for answer in answers)

    send = partial(lesson.send, Wire(), lesson.start_server(two, bindings=lesson.ALL_THREE))
    task_id = (await send("tools/call", name="two"))["taskId"]
    for key, action, waiting in [
        ("question-2", "decline", ["question-1", "question-2"]),
        ("question-1", "accept", ["question-1"]),
    ]:
        await lesson.clock.advance(0)
        task = await send("tasks/get", taskId=task_id)
        assert (task["status"], list(task["inputRequests"])) == ("input_required", waiting)
        await send("tasks/update", taskId=task_id, inputResponses={key: {"action": action}})
    await lesson.clock.advance(0)
    task = await send("tasks/get", taskId=task_id)
    assert task["result"]["content"][0]["text"] == "accept decline"


async def test_cancelling_the_call_cancels_the_task(lesson):
    server = lesson.start_server(lesson.review, bindings=lesson.ALL_THREE)
    extension = lesson.FollowTasks(lesson.clock.sleep)
    async with Client(Wire().to(server), extensions=[extension]) as client:
        call = asyncio.create_task(client.call_tool("review", lesson.PROJECT))
        await lesson.clock.advance(400)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        await lesson.clock.advance(0)
    assert [job.task.status for job in lesson.jobs.values()] == ["cancelled"]


async def test_a_limit_of_none_is_left_off_the_wire_and_rejected(lesson):
    lesson.KEEP_MS = None
    async with connect(lesson, lesson.start_server(lesson.review), Wire()) as client:
        with pytest.raises(ValidationError, match="ttlMs"):
            await client.call_tool("review", {"paths": []})


class WithoutAnnotations(ast.NodeTransformer):
    def visit_arg(self, node):
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node):
        node.returns = None
        return self.generic_visit(node)

    def visit_AsyncFunctionDef(self, node):
        return self.visit_FunctionDef(node)

    def visit_AnnAssign(self, node):
        if node.value is None:
            return None
        return ast.Assign([node.target], node.value, lineno=node.lineno)


def statements(source):
    tree = WithoutAnnotations().visit(ast.parse(source.replace("%load_ext mcp_lab", "")))
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Assign
    return {ast.unparse(node) for node in tree.body if isinstance(node, kinds)}


def test_part_2_imports_the_very_code_that_part_1_shows():
    shown = statements("\n".join(source for kind, source in cells("15") if kind == "code"))
    assert statements(inspect.getsource(tasks)) - shown == set()
