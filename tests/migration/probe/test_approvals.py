"""Approving a reviewed difference into a recording."""

import json
import shutil
from pathlib import Path

import pytest
from mcp import types
from mcp.server.mcpserver import Context, MCPServer

from mcp_lab.migration.probe import Call, probe

pytestmark = pytest.mark.anyio


def kennel(text="Fed.", structure=None, error=False, stateless_text=None, instructions=None):
    server = MCPServer("kennel", instructions=instructions, log_level=None)

    @server.tool()
    async def feed(ctx: Context) -> types.CallToolResult:
        said = stateless_text if stateless_text and ctx.protocol_version > "2026" else text
        content = [types.TextContent(text=said)]
        return types.CallToolResult(content=content, structured_content=structure, is_error=error)

    return server


@pytest.fixture
async def file(tmp_path):
    await probe(kennel(), [Call("feed")], save=tmp_path / "before.json", wait=0)
    return tmp_path / "before.json"


async def approve_the_last(file, server, **options):
    found = (await probe(server, against=file, wait=0, **options)).differences[-1]
    return await probe(server, against=file, approve=[found.id], wait=0, **options)


async def test_only_that_difference_is_approved_and_the_original_stays(file):
    original = json.loads(file.read_bytes())
    report = await approve_the_last(file, kennel("Fed!", instructions="Be kind."))
    assert [each.text for each in report.differences] == ["instructions"]
    report = await probe(kennel("Fed!"), against=file, wait=0)
    assert report.exit_code == 0
    assert "apart from 1 approved difference." in report.verdict
    saved = json.loads(file.read_bytes())
    assert 'is now "Fed!"' in saved.pop("approved")[0]["difference"]
    assert saved == original


@pytest.mark.parametrize(
    ("approved", "later"),
    [
        ({"text": "Fed!"}, {"text": "Fed?"}),
        ({"text": "x" * 500 + "a"}, {"text": "x" * 500 + "b"}),
        ({"text": "Fed!"}, {"text": "Fed!", "structure": {"grams": 0}}),
        ({"text": "x" * 500, "error": True}, {"text": "x" * 501, "error": True}),
        ({"stateless_text": "Fed!"}, {"text": "Fed!"}),
    ],
)
async def test_a_later_change_in_the_same_place_still_shows(file, approved, later):
    assert (await approve_the_last(file, kennel(**approved))).exit_code == 0
    assert (await probe(kennel(**later), against=file, wait=0)).exit_code == 1


async def test_an_approval_holds_while_ignored_text_varies(file):
    await approve_the_last(file, kennel("Fed at 9."), ignore=[r"\d+"])
    assert (await probe(kennel("Fed at 10."), against=file, ignore=[r"\d+"])).exit_code == 0


async def test_going_back_on_an_approved_difference_is_said(file):
    await approve_the_last(file, kennel("Fed!"))
    [note] = (await probe(kennel(), against=file, wait=0)).notes
    assert "was not seen" in note


async def test_a_difference_that_changed_since_its_review_is_not_approved(file):
    before = file.read_bytes()
    reviewed = await probe(kennel("Fed!", instructions="Be kind."), against=file, wait=0)
    ids = [each.id for each in reviewed.differences]
    report = await probe(kennel("Bit!", instructions="Be kind."), against=file, approve=ids, wait=0)
    assert "nothing was approved" in report.unchecked[0]
    assert file.read_bytes() == before


async def test_a_failed_write_leaves_the_recording_and_no_litter(file, monkeypatch):
    def full(*args):
        raise OSError(28, "No space left on device")

    before = file.read_bytes()
    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(ValueError, match="No space left"):
        await approve_the_last(file, kennel("Fed!"))
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], before)


async def test_a_recording_of_format_1_opens_and_takes_an_approval(tmp_path):
    def server(bowl):
        made = MCPServer("kennel", log_level=None)
        made.add_tool(lambda grams: f"Fed {grams} g.", name="feed")
        made.resource("dog://bowl", name="bowl")(lambda: bowl)
        return made

    file = Path(shutil.copy(Path(__file__).with_name("format_1.json"), tmp_path))
    original = json.loads(file.read_bytes())
    assert original["mcp_lab_probe_format"] == 1
    assert (await probe(server("full"), against=file, wait=0)).exit_code == 0
    assert (await approve_the_last(file, server("empty"))).exit_code == 0
    saved = json.loads(file.read_bytes())
    del saved["approved"]
    assert saved == original | {"mcp_lab_probe_format": 2}
