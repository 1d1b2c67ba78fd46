"""Real subprocesses that misbehave."""

import subprocess
import sys

import pytest
from mcp import StdioServerParameters

from mcp_lab.migration.probe import probe, view

pytestmark = [pytest.mark.anyio, pytest.mark.slow]
WORK = [("work", {})]


def calls_made(folder):
    return (folder / "calls").read_text(encoding="utf-8").split()


async def test_only_the_named_tool_runs_and_once_per_era(bare, tmp_path):
    report = await probe(bare(), WORK)
    assert report.exit_code == 0
    assert [era.version for era in report.eras] == ["2025-11-25", "2026-07-28"]
    assert report.stateless.tools == {"other", "work"}
    assert calls_made(tmp_path) == ["work", "work"]
    assert "Step 1, work -> ok: done" in repr(report)
    assert "once per era: work" in view.notice(report.steps)


async def test_with_no_calls_nothing_is_called(bare, tmp_path):
    report = await probe(bare())
    assert report.exit_code == 0
    assert not (tmp_path / "calls").exists()
    assert "only the listings were compared" in report.verdict


@pytest.mark.parametrize("era", ["handshake", "stateless"])
async def test_a_server_of_one_era_disagrees(bare, tmp_path, era):
    report = await probe(bare(f"{era}-only"), WORK)
    assert report.exit_code == 1
    assert f"speaks only the {era} era" in report.disagreements[0]
    assert ("Upgrade its SDK" in report.disagreements[0]) == (era == "handshake")
    assert calls_made(tmp_path) == ["work"]


async def test_a_mistyped_tool_is_named_when_only_the_stateless_era_is_spoken(bare):
    report = await probe(bare("stateless-only", "malformed"), [("wrok", {})])
    assert report.unchecked == ["The server lists no tool named wrok. Did you mean work?"]


async def test_a_late_discover_is_not_taken_for_a_server_of_one_era(bare, monkeypatch):
    monkeypatch.setattr("mcp.client.session.DISCOVER_TIMEOUT_SECONDS", 0.1)
    report = await probe(bare("slow-discover"), WORK)
    assert (report.exit_code, report.disagreements) == (2, [])
    assert "too late" in report.unchecked[0]


async def test_a_server_of_neither_era_is_unchecked(bare):
    report = await probe(bare("handshake-only", "stateless-only"), WORK)
    assert report.exit_code == 2
    assert "refused to connect in both eras" in repr(report)


@pytest.mark.parametrize(
    ("quirk", "doing", "stderr"),
    [("crash-at-start", "connecting", "kibble"), ("crash", "calling work", "disk is on fire")],
)
async def test_a_crash_shows_stderr_and_leaves_no_child(bare, survivors, quirk, doing, stderr):
    quirks = [quirk, "children"] if quirk == "crash" else [quirk]
    report = await probe(bare(*quirks), WORK)
    assert report.exit_code == 2
    assert report.handshake.failure == f"The server exited while the probe was {doing}."
    assert stderr in repr(report)
    assert stderr in report._repr_html_()
    assert not report.stateless.wire
    assert survivors() == []


async def test_a_hang_shows_stderr_and_leaves_no_process(bare, survivors):
    report = await probe(bare("hang-at-start", "stubborn", "children"), WORK, timeout=2)
    assert report.exit_code == 2
    assert "The server hung" in report.unchecked[0]
    assert "starting up" in repr(report)
    assert survivors() == []


async def test_a_call_that_hangs_is_not_made_again(bare, survivors, tmp_path):
    report = await probe(bare("hang"), WORK, timeout=4)
    assert "hung: no answer in 4 seconds while the probe was calling work" in report.unchecked[0]
    assert calls_made(tmp_path) == ["work"]
    assert survivors() == []


async def test_a_crash_behind_an_open_pipe_is_still_a_crash(bare, survivors):
    report = await probe(bare("crash", "child-holds-stdout"), WORK, timeout=4)
    assert "The server exited" in report.unchecked[0]
    assert survivors() == []


async def test_a_clean_exit_leaves_no_child_and_spares_a_bystander(bare, survivors):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        report = await probe(bare("children"), WORK)
        assert bystander.poll() is None
        bystander.communicate(b"\n")
    assert report.exit_code == 0
    assert survivors() == []


async def test_a_print_is_reported_but_is_no_disagreement(bare):
    report = await probe(bare("print"), WORK)
    assert report.exit_code == 0
    assert report.stateless.stray_lines == ["Server ready!"]
    assert "Log to stderr" in repr(report)


async def test_a_malformed_result_is_an_outcome(bare):
    report = await probe(bare("malformed"), WORK)
    assert [era.outcomes[0].status for era in report.eras] == ["protocol error"] * 2
    assert "has a wrong content" in report.unchecked[0]


async def test_a_command_that_does_not_exist(tmp_path):
    report = await probe(StdioServerParameters(command=str(tmp_path / "nothing")))
    assert report.exit_code == 2
    assert "Could not start" in report.unchecked[0]
    assert "-- python server.py" in report.unchecked[0]


@pytest.mark.parametrize(
    ("quirk", "said"),
    [
        ("list-fails", "tools/list failed (-32601 Method not found)"),
        ("endless", "had not ended after 5 pages"),
    ],
)
async def test_a_list_that_cannot_be_read_is_not_agreement(bare, monkeypatch, quirk, said):
    monkeypatch.setattr("mcp_lab.migration.probe.listing.MOST_PAGES", 5)
    report = await probe(bare(quirk))
    assert report.exit_code == 2
    assert said in report.unchecked[0]
    assert "starting up" in repr(report)


@pytest.mark.parametrize(
    ("quirk", "said"),
    [
        ("no-cache-hints", "tools/list lacks cacheScope, ttlMs, so hosts that check it show no"),
        ("no-result-type", "tools/list lacks resultType"),
        ("exit-on-discover", "cannot fall back. It should answer -32601"),
        ("bare-discover", "the answer to server/discover lacks capabilities"),
        ("discover-without-hints", "server/discover lacks cacheScope, ttlMs"),
    ],
)
async def test_what_locks_a_stateless_host_out_is_named(bare, quirk, said):
    report = await probe(bare(quirk), WORK)
    assert report.exit_code == 1
    [difference] = report.disagreements
    assert said in difference


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["exit", "hang"])
async def test_a_server_that_discover_stops_can_be_recorded(bare, monkeypatch, tmp_path, verb):
    monkeypatch.setattr("mcp.client.session.DISCOVER_TIMEOUT_SECONDS", 0.1)
    for option in ("save", "against"):
        file = {option: tmp_path / "before.json"}
        report = await probe(bare(f"{verb}-on-discover"), WORK, timeout=5, **file)
        assert report.exit_code == 0
        assert f"stateless era (it {verb}s on server/discover" in report.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("quirk", ["flood", "flood-of-lines"])
async def test_a_flood_on_stdout_is_refused(bare, survivors, monkeypatch, quirk):
    monkeypatch.setattr("mcp_lab.migration.probe.output_limit.MOST_LINES", 100)
    report = await probe(bare(quirk), WORK)
    assert "more than 64 MB or 20,000 lines" in report.unchecked[0]
    assert len(report.handshake.wire) <= 101
    assert survivors() == []
