"""Recorded frames against the official JSON Schema of each revision."""

import json
from typing import Annotated

import pytest
from jsonschema import Draft202012Validator, ValidationError
from mcp import Client, MCPError, types
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from pydantic import BaseModel

from mcp_lab.host import Host, Robot
from mcp_lab.puppy import portable, sample_project
from mcp_lab.wire import Wire
from tests.support import official_schema

pytestmark = pytest.mark.anyio


class Schema:
    def __init__(self, revision):
        self.definitions = json.loads(official_schema(revision).read_bytes())["$defs"]
        self.by_method = {
            definition["properties"]["method"].get("const"): name
            for name, definition in self.definitions.items()
            if "method" in definition.get("properties", {})
        }

    def check(self, value, name):
        Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": self.definitions}).validate(value)

    def check_frame(self, frame):
        self.check(frame.message, "JSONRPCMessage")
        name = self.by_method[frame.method]
        if frame.kind == "result":
            self.check(frame.result, name.replace("Request", "Result"))
        elif frame.kind == "input_required":
            self.check(frame.result, "InputRequiredResult")
        else:
            self.check(frame.message, "JSONRPCErrorResponse" if frame.kind == "error" else name)


class Plan(BaseModel):
    replicas: int = 2
    dry_run: bool = True


def ask_plan() -> Elicit[Plan]:
    return Elicit("Plan?", Plan)


def ask_model() -> Sample:
    message = types.SamplingMessage(role="user", content=types.TextContent(text="Review a.py"))
    schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    return Sample(
        [message], max_tokens=99, tools=[types.Tool(name="read_file", input_schema=schema)]
    )


async def plan(
    ctx: Context,
    form: Annotated[Plan, Resolve(ask_plan)],
    answer: Annotated[types.CreateMessageResultWithTools, Resolve(ask_model)],
) -> str:
    await ctx.report_progress(1, 2)
    return answer.stop_reason


async def ignore(*_):
    pass


@pytest.mark.parametrize(
    ("mode", "revision", "asking"),
    [("legacy", "2025-11-25", "reverse_request"), ("auto", "2026-07-28", "input_required")],
)
async def test_frames_are_valid(mode, revision, asking):
    schema, wire = Schema(revision), Wire()
    server: MCPServer = portable.build()
    server.add_tool(plan)
    host = Host(roots=[sample_project()], user=Robot(approve=True, form={}))
    async with Client(
        wire.to(server),
        mode=mode,
        sampling_callback=host.sample,
        sampling_capabilities=types.SamplingCapability(tools=types.SamplingToolsCapability()),
        elicitation_callback=host.elicit,
        list_roots_callback=host.list_roots,
    ) as client:
        assert not (await client.call_tool("review_file", {"rel_path": "app.py"})).is_error
        assert (await client.call_tool("plan", progress_callback=ignore)).content[
            0
        ].text == "toolUse"
        with pytest.raises(MCPError):
            await client.read_resource("puppy://nowhere")
    assert {frame.kind for frame in wire} == {"request", "result", "error", "notification", asking}
    for frame in wire:
        schema.check_frame(frame)

    call = wire.where("tools/call")[0]
    del call.params["name"]
    with pytest.raises(ValidationError):
        schema.check_frame(call)
