"""What Part 1 of lesson 15 builds, for Part 2 to import. A test keeps it the same as the cells."""

import asyncio
import secrets
from collections.abc import Callable, Coroutine, Sequence
from contextvars import ContextVar
from datetime import datetime
from typing import Any, Literal

from mcp import MCPError, Method, types
from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import principal_components
from mcp.server.extension import Extension, MethodBinding
from mcp.server.mcpserver.exceptions import ToolError

from mcp_lab.puppy.clock import Clock
from mcp_lab.wire import Wire

TASKS = "io.modelcontextprotocol/tasks"
clock, MINUTES = Clock(), 60
TODOS = {"app.py": 2, "bowl.py": 0, "leash.py": 1, "walks.py": 3}
PROJECT = {"paths": list(TODOS)}
KEEP_MS, POLL_MS = 24 * 60 * MINUTES * 1000, 5 * MINUTES * 1000


async def read_closely(path: str) -> int:
    if path not in TODOS:
        raise ToolError(f"There is no {path}.")
    await clock.sleep(5 * MINUTES)
    return TODOS[path]


class Task(types.Result):
    task_id: str
    status: Literal["working", "input_required", "completed", "failed", "cancelled"]
    status_message: str | None = None
    created_at: datetime
    last_updated_at: datetime
    ttl_ms: int | None
    poll_interval_ms: int | None = None


class Handle(Task):
    result_type: Literal["task"] = "task"


class Snapshot(Task):
    input_requests: types.InputRequests | None = None
    result: dict[str, Any] | None = None
    error: types.ErrorData | None = None


def caller() -> tuple[str, str | None, str | None] | None:
    token = get_access_token()
    if token is None:
        return None
    if not token.subject:
        raise MCPError(types.INTERNAL_ERROR, "Cannot tell who is calling")
    return principal_components(token)


class Job:
    worker: asyncio.Task[Any]

    def __init__(self) -> None:
        self.owner = caller()
        self.questions: dict[str, tuple[types.ElicitRequest, asyncio.Future[Any]]] = {}
        self.task = Snapshot(
            task_id=secrets.token_hex(16),
            status="working",
            created_at=clock.now(),
            last_updated_at=clock.now(),
            ttl_ms=KEEP_MS,
            poll_interval_ms=POLL_MS,
        )

    def change(self, **fields: Any) -> None:
        if self.task.status in ("working", "input_required"):
            self.task = self.task.model_copy(update=fields | {"last_updated_at": clock.now()})


jobs: dict[str, Job] = {}
current_job: ContextVar[Job] = ContextVar("current_job")


def start_job(work: Callable[[], Coroutine[Any, Any, Any]]) -> Handle:
    job = Job()
    jobs[job.task.task_id] = job
    current_job.set(job)
    job.worker = asyncio.create_task(work())
    job.worker.add_done_callback(lambda _: finish(job))
    return Handle(**job.task.model_dump())


def finish(job: Job) -> None:
    job.change(status_message=None, input_requests=None)
    if job.worker.cancelled():
        job.change(status="cancelled")
    elif problem := job.worker.exception():
        if not isinstance(problem, MCPError):
            problem = MCPError(types.INTERNAL_ERROR, "Internal error")
        job.change(status="failed", error=problem.error, status_message=problem.message)
    else:
        result = job.worker.result().model_dump(by_alias=True, mode="json", exclude_none=True)
        job.change(status="completed", result=result)


def require_tasks(ctx: Any) -> None:
    capabilities = ctx.session.client_capabilities or types.ClientCapabilities()
    if ctx.protocol_version < "2026-07-28" or TASKS not in (capabilities.extensions or {}):
        missing: dict[str, Any] = {"requiredCapabilities": {"extensions": {TASKS: {}}}}
        raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "This needs tasks", missing)


class TaskParams(types.RequestParams):
    task_id: str


def find(ctx: Any, task_id: str) -> Job:
    require_tasks(ctx)
    owner = caller()
    if task_id not in jobs or jobs[task_id].owner != owner:
        raise MCPError(types.INVALID_PARAMS, "No such task")
    return jobs[task_id]


async def get_task(ctx: Any, params: TaskParams) -> Snapshot:
    return find(ctx, params.task_id).task


GET = Method("tasks/get", TaskParams, Snapshot, name_param="taskId")
GETTING = GET.server_binding(get_task)


class Tasks(Extension):
    identifier = TASKS

    def __init__(self, slow: set[str], bindings: Sequence[MethodBinding]) -> None:
        self.slow, self.bindings = slow, bindings

    def methods(self) -> Sequence[MethodBinding]:
        return self.bindings

    async def intercept_tool_call(self, params: Any, ctx: Any, call_next: Any) -> Any:
        if params.name not in self.slow:
            return await call_next(ctx)
        require_tasks(ctx)
        return start_job(lambda: call_next(ctx))


def start_server(
    *slow_tools: Callable[..., Any], bindings: Sequence[MethodBinding] = (GETTING,), **options: Any
) -> MCPServer[Any]:
    tasks = Tasks({tool.__name__ for tool in slow_tools}, bindings)
    server = MCPServer("Review Puppy", extensions=[tasks], **options)
    for tool in slow_tools:
        server.add_tool(tool)
    return server


async def review(paths: list[str]) -> str:
    todos = 0
    for path in paths:
        current_job.get().change(status_message=f"Reading {path}")
        todos += await read_closely(path)
    return f"{todos} TODOs."


async def send(wire: Wire, server: MCPServer[Any], method: str, **params: Any) -> Any:
    capabilities: dict[str, Any] = {"elicitation": {}, "extensions": {TASKS: {}}}
    params["_meta"] = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    }
    id = len(wire.methods) + 1
    async with wire.raw(server) as line:
        await line.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        response = await line.receive()
    return response.get("result") or response["error"]
