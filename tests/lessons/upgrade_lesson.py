"""Lesson 14's project, served in this process: a start of Python for each mutant takes minutes."""

import math
import runpy
from contextlib import asynccontextmanager, nullcontext

import anyio

from mcp_lab.wire.pair import framed_pair


@asynccontextmanager
async def in_process(file, arguments, env, cwd):
    """A transport that stands in for the check's command."""
    names = runpy.run_path(str(file))
    if arguments == ["desk"]:
        async with framed_pair(names["desk"]) as streams:
            yield streams
        return
    # The board gets its handlers only as it starts to serve.
    client_out, server_in = anyio.create_memory_object_stream(math.inf)
    server_out, client_in = anyio.create_memory_object_stream(math.inf)
    serve = names["serve_board"]
    serve.__globals__["stdio_server"] = lambda: nullcontext((server_in, server_out))
    with client_out, server_in, server_out, client_in:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(serve)
            yield client_in, client_out
            tasks.cancel_scope.cancel()
