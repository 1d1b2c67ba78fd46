"""Claims of lesson 11 that its own cells do not run."""

import json
import os
import sys

import anyio
import httpx2
import pytest
from mcp.server import MCPServer
from starlette.responses import JSONResponse

from mcp_lab.serving import serve
from tests.support import ROOT

pytestmark = pytest.mark.anyio

RUN_A_GRAPH = """
from langchain_core.tracers.langchain import wait_for_all_tracers
from langgraph.graph import START, StateGraph

StateGraph(dict).add_node("step", lambda state: state).add_edge(START, "step").compile().invoke({})
wait_for_all_tracers()
"""


async def uploads(code):
    received = []

    async def langsmith(scope, receive, send):
        if scope["type"] == "http":
            received.append(scope["method"])
            await JSONResponse({})(scope, receive, send)

    async with serve(langsmith) as url:
        settings = {"TRACING": "true", "TRACING_V2": "true", "ENDPOINT": url, "API_KEY": "dummy"}
        ambient = {
            f"{prefix}_{name}": value
            for prefix in ("LANGSMITH", "LANGCHAIN")
            for name, value in settings.items()
        }
        with anyio.fail_after(120):
            await anyio.run_process([sys.executable, "-c", code], env=os.environ | ambient)
    return received


@pytest.mark.slow
async def test_the_first_cell_stops_uploads_to_langsmith():
    lesson = json.loads((ROOT / "notebooks" / "11_orchestration.ipynb").read_text(encoding="utf-8"))
    first = next(cell["source"] for cell in lesson["cells"] if cell["cell_type"] == "code")
    setup = "".join(line for line in first if not line.startswith("%"))
    assert "POST" in await uploads(RUN_A_GRAPH)
    assert await uploads(setup + RUN_A_GRAPH) == []


async def test_an_array_of_requests_is_refused():
    app = MCPServer("puppy", log_level=None).streamable_http_app()
    batch = [{"jsonrpc": "2.0", "id": number, "method": "tools/list"} for number in (1, 2)]
    headers = {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": "2026-07-28",
    }
    async with serve(app) as url, httpx2.AsyncClient(trust_env=False) as http:
        response = await http.post(f"{url}/mcp", json=batch, headers=headers)
    assert response.status_code == 400
    assert "single JSON-RPC request" in response.json()["error"]["message"]
