"""The offline engine on a loopback port, for a program that makes its own `anthropic` client."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import httpx2
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from mcp_lab.models.offline import THOROUGH
from mcp_lab.models.offline.endpoint import Json, handle
from mcp_lab.serving import serve


@dataclass
class Received:
    headers: dict[str, str]
    body: Json


@dataclass
class LoopbackModel:
    env: dict[str, str] = field(default_factory=dict)
    """The variables that lead a child process's `anthropic.AsyncAnthropic()` here."""
    requests: list[Received] = field(default_factory=list)
    overrides: Json = field(default_factory=dict)
    """Fields to put in each answer in place of the engine's, such as `stop_reason`."""

    async def answer(self, request: Request) -> JSONResponse:
        body = await request.json()
        self.requests.append(Received(dict(request.headers), body))
        # The program names the model that it will use for real. The answer names the engine.
        response = handle(httpx2.Request("POST", str(request.url), json=body | {"model": THOROUGH}))
        if response.is_error:
            return JSONResponse(response.json(), response.status_code)
        return JSONResponse(response.json() | self.overrides)


@asynccontextmanager
async def serve_offline_model() -> AsyncIterator[LoopbackModel]:
    model = LoopbackModel()
    app = Starlette(routes=[Route("/v1/messages", model.answer, methods=["POST"])])
    async with serve(app) as url:
        # A child inherits no proxy variables, but macOS and Windows have system-wide proxies.
        model.env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "offline", "no_proxy": "*"}
        yield model
