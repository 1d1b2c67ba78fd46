"""Claims of lesson 06 that its own cells do not run."""

from contextlib import suppress

import pytest
from mcp import Client, MCPError, types

from mcp_lab.host import Host, Robot
from mcp_lab.serving import serve
from mcp_lab.wire import Wire
from tests.lessons.tagged import load

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("setting", ["json_response", "stateless_http"])
@pytest.mark.parametrize(("server", "left"), [("risky", set()), ("careful", {"monday"})])
async def test_with_no_back_channel_nobody_is_asked_in_the_handshake_era(setting, server, left):
    lesson, host = load("06", "confirmation"), Host(user=Robot(form="decline"))
    lesson.backups.add("monday")
    async with (
        serve(getattr(lesson, server).streamable_http_app(**{setting: True})) as url,
        Client(f"{url}/mcp", mode="legacy", elicitation_callback=host.elicit) as client,
    ):
        with suppress(MCPError):
            await client.call_tool("delete_backup", {"name": "monday"})
    assert not host.history
    assert lesson.backups == left


@pytest.mark.parametrize(
    ("form", "says", "left"),
    [
        ("decline", "could not resolve: elicitation was decline", {"monday"}),
        ("cancel", "could not resolve: elicitation was cancel", {"monday"}),
        ({"delete": False}, "Kept.", {"monday"}),
        ({"delete": True}, "Deleted.", set()),
    ],
)
async def test_only_a_checked_box_deletes(form, says, left):
    lesson, host = load("06", "confirmation"), Host(user=Robot(form=form))
    lesson.backups.add("monday")
    async with Client(lesson.careful, elicitation_callback=host.elicit) as client:
        result = await client.call_tool("delete_backup", {"name": "monday"})
    assert says in result.content[0].text
    assert lesson.backups == left


async def test_a_host_that_declares_only_forms_is_never_sent_the_link():
    lesson, wire = load("06", "link"), Wire()
    async with Client(
        wire.to(lesson.linker),
        elicitation_callback=Host(user=Robot(form={})).elicit,
        elicitation_capabilities=types.ElicitationCapability(form={}),
    ) as client:
        result = await client.call_tool("connect")
    assert result.is_error and "cannot open links" in result.content[0].text
    assert not any(lesson.PAGE in frame.text for frame in wire)
