"""Real processes under parallel calls: the original on mcp 1.x, and what migrate makes of it."""

import asyncio
import shutil
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client

from mcp_lab.migration.migrate import migrate
from tests.support import ROOT, missing

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

BANK = """
from __future__ import annotations
import sqlite3, time
from typing import Any
from pydantic import BaseModel
db = sqlite3.connect(":memory:")
balance = 0
class Coin(BaseModel):
    value: int = 1
def deposit(fail: str = "") -> str:
    global balance
    if fail == "yes":
        raise KeyError("no such coin")
    before = balance
    db.execute("select 1")
    time.sleep(0.005)
    balance = before + 1
    return str(balance)
def register(app: Any):
    @app.tool()
    def elsewhere(coin: Coin | None = None, schema: str = "") -> str:
        "Pay in."
        return deposit()
"""
SERVER = """
from mcp.server.fastmcp import Context, FastMCP
from mcp.server.fastmcp.prompts import Prompt
from mcp.server.fastmcp.resources import FunctionResource
import bank
class Bank(FastMCP):
    def method(self) -> str:
        return bank.deposit()
app = Bank("bank")
bank.register(app)
for name, function in {"looped": bank.deposit, "method": app.method}.items():
    app.add_tool(function, name)
app.add_prompt(Prompt.from_function(bank.deposit))
app.add_resource(FunctionResource(uri="bank://added", name="added", fn=bank.deposit))
@app.resource("bank://fixed")
def fixed() -> str:
    return bank.deposit()
@app.resource("bank://coin/{fail}")
def template(fail: str, ctx: Context) -> str:
    return bank.deposit(fail)
@app.resource("bank://broken")
def broken() -> str:
    return bank.deposit("yes")
@app.prompt()
def greet() -> str:
    return fixed()
@app.tool()
def direct(ctx: Context) -> str:
    return greet()
app.run()
"""


async def text_of(client, kind, name, fail=""):
    arguments = {"fail": fail} if fail else {}
    try:
        if kind == "tool":
            return (await client.call_tool(name, arguments)).content[0].text
        if kind == "prompt":
            return (await client.get_prompt(name, arguments)).messages[0].content.text
        return (await client.read_resource(f"bank://{name}")).contents[0].text
    except MCPError as error:
        return error.message


async def visit(python, server, mode):
    """Gives the balances that parallel calls saw, the errors, and the tools' parameters."""
    calls = [("tool", name) for name in ("elsewhere", "looped", "method", "direct")]
    calls += [("resource", name) for name in ("added", "fixed", "coin/no")]
    calls += [("prompt", "greet"), ("prompt", "deposit")]
    failures = [("tool", "looped", "yes"), ("prompt", "deposit", "yes")]
    failures += [("resource", "coin/yes"), ("resource", "broken")]
    with server.with_suffix(".log").open("w") as log:
        transport = stdio_client(StdioServerParameters(command=python, args=[str(server)]), log)
        async with Client(transport, mode=mode) as client:
            balances = await asyncio.gather(*(text_of(client, *call) for call in calls * 4))
            errors = [await text_of(client, *call) for call in failures]
            tools = (await client.list_tools()).tools
    listed = {t.name: (t.description, list(t.input_schema.get("properties", []))) for t in tools}
    return set(balances), errors, listed


async def test_no_update_is_lost_and_error_text_is_a_choice(tmp_path):
    python = shutil.which("python", path=ROOT / ".tools" / "mcp1" / "bin")
    if not python:
        missing("mcp 1.30 is not installed; .ci/install-tools installs it")
    server = tmp_path / "server.py"
    server.write_text(SERVER)
    (tmp_path / "bank.py").write_text(BANK)
    every_balance = {str(number) for number in range(1, 37)}
    balances, old_errors, old_tools = await visit(python, server, "legacy")
    assert balances == every_balance and all("no such coin" in each for each in old_errors)

    migrate(tmp_path, write=True)
    balances, errors, tools = await visit(sys.executable, server, "auto")
    assert (balances, tools) == (every_balance, old_tools)
    assert not any("no such coin" in each for each in errors)

    migrate(tmp_path, write=True, keep_error_text=True)
    assert "import mcp_lab" not in server.read_text()
    balances, errors, _ = await visit(sys.executable, server, "legacy")
    assert balances == every_balance and errors[:2] == old_errors[:2]
    assert all("no such coin" in each for each in errors)
