"""A learner's Review Puppy, served in this process: to start Python for each mutant is slow."""

import io
import logging
import os
import runpy
import sys
from contextlib import ExitStack, asynccontextmanager
from unittest.mock import patch

import anthropic
import anyio
from mcp.server import MCPServer

from mcp_lab.practice.exercises import from_outside
from mcp_lab.wire import Wire
from mcp_lab.wire.pair import framed_pair


def serve_in_process(monkeypatch):
    stderr, providers = io.StringIO(), []

    class Provider(anthropic.AsyncAnthropic):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            providers.append(self)

    @asynccontextmanager
    async def transport(file, arguments, env, cwd):
        started, root = [], logging.getLogger()
        stderr.truncate(stderr.seek(0))
        with (
            ExitStack() as restore,
            patch.dict(os.environ, env),
            patch.object(sys, "argv", [str(file), *arguments]),
            patch.object(root, "handlers", [logging.StreamHandler(stderr)]),
            patch.object(MCPServer, "run", lambda server: started.append(server)),
        ):
            restore.callback(root.setLevel, root.level)
            root.setLevel(logging.INFO)
            try:
                runpy.run_path(str(file), run_name="__main__")
                async with framed_pair(started[0]) as streams:
                    yield streams
            finally:
                # A process would take these with it. Left open, they close on a later test's loop.
                with anyio.CancelScope(shield=True):
                    while providers:
                        await providers.pop().close()

    async def in_turn(check):  # the two would share one environment
        for era in from_outside.MODES:
            await check(era)

    monkeypatch.setattr(anthropic, "AsyncAnthropic", Provider)
    monkeypatch.setattr(from_outside, "command", transport)
    monkeypatch.setattr(from_outside, "in_both_eras", in_turn)
    monkeypatch.setattr(Wire, "stderr", property(lambda wire: stderr.getvalue()))
