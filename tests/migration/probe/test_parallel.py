"""A step that is sent several times at once."""

import itertools
import json

import anyio
import pytest
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from mcp_lab.migration.probe import Call, Read, probe

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning"),
]
COPIES = 4
STEPS = [Call("take_ticket", parallel=COPIES)]


def queue(reply=str, backward=False, racing=False):
    """Its calls all start before any ends, so a probe that sent them in turn would hang."""
    server, rounds = MCPServer("queue", log_level=None), {}

    @server.tool()
    async def take_ticket(ctx: Context) -> str:
        turns = rounds.setdefault(ctx.protocol_version, [])
        turns.append(anyio.Event())
        mine = len(turns)
        if mine == COPIES:
            turns[-1 if backward else 0].set()
        await turns[mine - 1].wait()
        await ctx.info(f"Serving {mine}")
        turns[(mine - 2 if backward else mine) % COPIES].set()
        return reply(1 if racing else mine)

    return server


async def compared(tmp_path, old, new, **options):
    file = tmp_path / "before.json"
    assert (await probe(old, STEPS, save=file, wait=0)).exit_code == 0
    return await probe(new, against=file, wait=0, **options)


async def test_the_order_of_answers_and_logs_is_no_difference(tmp_path):
    report = await compared(tmp_path, queue(), queue(backward=True))
    arrived = report.handshake.wire.where("tools/call", kind="result")
    assert [frame.result["content"][0]["text"] for frame in arrived] == ["4", "3", "2", "1"]
    assert report.exit_code == 0


async def test_a_lost_update_is_one_difference(tmp_path):
    report = await compared(tmp_path, queue(), queue(racing=True))
    assert report.disagreements == [
        'Step 1, take_ticket: content[0].text in 3 of 4 answers was "2", "3", "4", and is now '
        '"1" (3 times). (both eras)'
    ]


async def test_what_is_ignored_does_not_decide_which_answers_are_paired(tmp_path):
    clock = itertools.count(90, -1)
    old, new = queue(lambda n: f"at {n}0: {n}"), queue(lambda n: f"at {next(clock)}: {n}")
    assert (await compared(tmp_path, old, new, ignore=[r"at \d+"])).exit_code == 0


async def test_one_failure_among_successes_is_a_difference(tmp_path):
    def refuse_the_third(number):
        if number == 3:
            raise ToolError("Busy.")
        return str(number)

    report = await compared(tmp_path, queue(), queue(refuse_the_third))
    [difference] = report.disagreements
    assert "ok (3 times), tool error" in difference
    assert "Busy." in difference


async def test_between_the_eras_the_number_of_failures_counts():
    server, reads = MCPServer("queue", log_level=None), itertools.count()

    @server.resource("queue://next")
    async def once() -> str:
        if next(reads) == COPIES:
            raise ValueError("Busy.")
        return "ticket"

    report = await probe(server, [Read("queue://next", parallel=COPIES)], wait=0)
    assert '"ok (3 times), protocol error" in the stateless era' in report.disagreements[0]


async def test_a_recording_whose_count_was_edited_is_refused(tmp_path):
    file = tmp_path / "before.json"
    await probe(queue(), STEPS, save=file, wait=0)
    saved = json.loads(file.read_bytes())
    saved["steps"][0]["parallel"] = 9
    file.write_text(json.dumps(saved), encoding="utf-8")
    with pytest.raises(ValueError, match="one answer for each copy"):
        await probe(queue(), against=file)
