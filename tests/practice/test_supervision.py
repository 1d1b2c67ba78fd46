"""No answer keeps its verdict from arriving, or the event loop from running."""

import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from mcp_lab.practice.exercises import supervision
from mcp_lab.practice.exercises.catalog import find
from tests.lessons.judging import verdict

pytestmark = pytest.mark.anyio

EXCHANGE = "async def exchange(line, outgoing):\n    await line.send(outgoing)\n"
SPINS = {
    "receive above the loop": "    m = await line.receive()\n    while True:\n        pass",
    "an await that never waits": "    async def no(): ...\n    while True:\n        await no()",
    "catching all": "    while True:\n        try:\n            str(1)\n        except:\n            pass",  # noqa: E501
    "on a thread": "    import anyio\n    def spin():\n        while True: pass\n    await anyio.to_thread.run_sync(spin)",  # noqa: E501
}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(supervision, "STUCK_SECONDS", 0.2)


@pytest.fixture
def runs(monkeypatch):
    made, real = [], supervision._Run
    monkeypatch.setattr(supervision, "_Run", lambda *args: made.append(real(*args)) or made[-1])
    monkeypatch.setattr(supervision, "STOP_SECONDS", 60)
    return made


@pytest.mark.parametrize("body", SPINS.values(), ids=SPINS)
async def test_a_loop_is_stopped_and_shown_with_its_case_and_wire(body, runs):
    failure = (await verdict(find("01.3"), EXCHANGE + body)).failure
    assert "was stuck at line" in failure.problem
    assert failure.case and failure.wire.where("tools/call")
    assert runs[0].outcome.done()


async def test_a_loop_on_an_older_worker_is_stopped_and_the_learners_own_thread_is_not():
    names = {"stop": threading.Event()}
    exec("def spin():\n    while not stop.is_set(): pass\ndef idle(): stop.wait()", names)
    with ThreadPoolExecutor(1) as pool, ThreadPoolExecutor(1) as background:
        pool.submit(int).result()
        theirs = background.submit(names["idle"])
        await anyio.sleep(0.1)

        async def check(answer):
            await asyncio.wrap_future(pool.submit(answer))

        try:
            failure = await supervision.supervise(check, names["spin"])
            assert "`spin` was stuck" in failure.problem
            await asyncio.wait_for(asyncio.wrap_future(pool.submit(int)), 20)
        finally:
            names["stop"].set()
        assert theirs.result() is None


async def test_a_deadlock_gets_a_verdict(monkeypatch):
    monkeypatch.setattr(supervision, "STOP_SECONDS", 0)
    never = threading.Event()

    def blocks():
        never.wait()

    async def check(answer):
        answer()

    try:
        assert "was stuck" in (await supervision.supervise(check, blocks)).problem
    finally:
        never.set()


async def test_a_time_out_names_its_case_and_shows_the_wire(monkeypatch):
    monkeypatch.setattr(supervision, "CASE_SECONDS", 2)
    waits = EXCHANGE + "    import anyio\n    await anyio.sleep_forever()"
    failure = (await verdict(find("01.3"), waits)).failure
    assert "had not finished" in failure.problem
    assert failure.case and failure.wire.where("tools/call")


async def test_an_interrupt_stops_the_answer(runs, monkeypatch):
    monkeypatch.setattr(supervision, "STUCK_SECONDS", 600)
    judging = asyncio.create_task(verdict(find("01.3"), EXCHANGE + "    while True: pass"))
    while not (runs and runs[0].learner_frames()):
        await anyio.sleep(0.01)
    judging.cancel()
    with pytest.raises(asyncio.CancelledError):
        await judging
    assert runs[0].outcome.done()


async def test_exit_is_a_verdict():
    assert "SystemExit" in (await verdict(find("01.3"), EXCHANGE + "    raise SystemExit")).reason


async def call(answer):
    answer()


@pytest.mark.parametrize("options", [{}, {"end": ""}, {"flush": True}], ids=str)
async def test_a_flood_is_cut_to_its_first_and_last_lines(options, capsys, monkeypatch):
    monkeypatch.setattr(supervision, "STUCK_SECONDS", 600)

    def floods():
        for number in range(40_000):
            print(f"<{number}>", **options)

    before = sys.stdout
    assert await supervision.supervise(call, floods) is None
    shown = capsys.readouterr().out
    assert shown.startswith("<0>") and shown.endswith("<39999>\n") and "too much output" in shown
    assert len(shown) < 20_000 and sys.stdout is before


async def test_ordinary_prints_are_unchanged(capsys, monkeypatch):
    monkeypatch.setattr(supervision, "STUCK_SECONDS", 600)

    def prints():
        for number in range(500):
            print("out", number)
            print("err", number, file=sys.stderr)

    prints()
    expected = capsys.readouterr()
    await supervision.supervise(call, prints)
    assert capsys.readouterr() == expected


async def test_a_thread_that_is_left_behind_is_silent(capsys, monkeypatch):
    monkeypatch.setattr(supervision, "STOP_SECONDS", 0)
    go, printed = threading.Event(), threading.Event()

    def outlives():
        go.wait()
        print("late")
        printed.set()

    await supervision.supervise(call, outlives)
    go.set()
    assert printed.wait(20)
    print("the next cell")
    assert capsys.readouterr().out == "the next cell\n"
