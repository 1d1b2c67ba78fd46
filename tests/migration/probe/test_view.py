"""How a report reads."""

import pytest
from mcp import types
from mcp.server import MCPServer
from rich.cells import cell_len

from mcp_lab.migration.probe import Call, probe

pytestmark = pytest.mark.anyio


def server(value):
    made = MCPServer("kennel", log_level=None)

    @made.tool()
    async def look() -> types.CallToolResult:
        return types.CallToolResult(content=[], structured_content=value)

    made.add_tool(lambda: "Woof.\n" * 50, name="bark")
    return made


async def compared(tmp_path, old, new, barks=0, **options):
    file = tmp_path / "before.json"
    await probe(server(old), [Call("bark")] * barks + [Call("look")], save=file, wait=0)
    return await probe(server(new), against=file, wait=0, **options)


async def test_the_difference_leads_and_the_rest_is_counted(tmp_path):
    report = await compared(tmp_path, {"n": 1}, {"n": 2}, barks=9)
    assert repr(report).splitlines()[:-1] == [
        "The server differs from the recording.",
        f"- Differs [{report.differences[0].id}]: Step 10, look: structuredContent.n (both eras)",
        "    was: 1",
        "    now: 2",
        "",
        "Steps with nothing to review: 9 of 10.",
    ]
    assert "Woof" not in report._repr_html_()


@pytest.mark.parametrize(
    ("old", "new", "was", "now"),
    [
        ({}, {"v": None}, "absent", "null"),
        ({"v": None}, {"v": ""}, "null", '""'),
        ({"v": []}, {"v": {}}, "[]", "{}"),
        ({"v": "absent"}, {}, '"absent"', "absent"),
        ({"v": "a b"}, {"v": "a  b"}, '"a b"', '"a  b"'),
        ({"v": "\u00e9"}, {"v": "e\u0301"}, r'"\u00e9"', r'"e\u0301"'),
    ],
)
async def test_values_that_look_alike_are_told_apart(tmp_path, old, new, was, now):
    report = await compared(tmp_path, old, new)
    assert f"    was: {was}\n    now: {now}\n" in repr(report)


async def test_wide_text_fits_and_is_shown_where_it_differs_not_where_it_varies(tmp_path):
    key, long = "键" * 90, "犬" * 900
    old, new = {key: f"09:00 {long}<cat>{long}"}, {key: f"10:30 {long}<dog>{long}"}
    report = await compared(tmp_path, old, new, ignore=[r"\d\d:\d\d"])
    assert max(map(cell_len, repr(report).splitlines())) <= 100
    assert "<cat>" in repr(report)
    assert "&lt;dog&gt;" in report._repr_html_()


async def test_an_empty_list_that_gains_a_text_is_shown_as_it_was_sent(tmp_path):
    def lister(content):
        made = MCPServer("kennel", log_level=None)
        made.add_tool(lambda: types.CallToolResult(content=content), name="dogs")
        return made

    file = tmp_path / "before.json"
    await probe(lister([]), [Call("dogs")], save=file, wait=0)
    report = await probe(lister([types.TextContent(text="[]")]), against=file, wait=0)
    assert report.differences[0].sides == ("absent", '{"text": "[]", "type": "text"}')
