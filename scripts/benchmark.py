"""Measure how fast the course feels, as ratios to a baseline taken in the same run.

python scripts/benchmark.py [--samples N] [--repeats N] [LESSON ...]

Exits 1 if a target is missed. docs/performance.md describes each measure.
"""

import argparse
import ast
import asyncio
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

from jupyter_client.manager import KernelManager

from mcp_lab.course.launch import ThisPython
from mcp_lab.lessons import find_lesson, lessons
from scripts.harness.ambient import clear_ambient_settings
from scripts.harness.lab import browser_or_exit, running_lab

CLICKS = 10
METER = "import scripts.kernel_meter as _meter"
BASELINE = """
from mcp import Client
from mcp.server import MCPServer
server = MCPServer("baseline", log_level=None)
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
async with Client(server) as client:
    await client.call_tool("add", {"a": 1, "b": 2})
"""
TIME_A_CLICK = """button => new Promise(done => {
    const output = button.closest('.jp-OutputArea'), start = performance.now();
    new MutationObserver(() => {
        if (output.textContent.includes('carried on')) done(performance.now() - start);
    }).observe(output, {childList: true, subtree: true});
    button.click();
})"""

Run = Callable[..., Any]


@contextmanager
def fresh_kernel() -> Iterator[Run]:
    """Yield a function that runs code in a new kernel, then gives an expression's value."""
    manager = KernelManager(kernel_spec_manager=ThisPython())
    with tempfile.TemporaryDirectory(prefix="mcp-lab-") as folder:
        # History on disk is written by a thread whose journal would count as an open file.
        history = ["--HistoryManager.hist_file=:memory:"]
        manager.start_kernel(cwd=folder, stderr=subprocess.DEVNULL, extra_arguments=history)
        client = manager.blocking_client()
        client.start_channels()

        def run(code: str, value: str = "None", may_fail: bool = False) -> Any:
            asked = {"user_expressions": {"value": value}, "allow_stdin": False}
            reply = client.execute(code, reply=True, stop_on_error=False, **asked)["content"]
            if reply["status"] == "ok":
                return ast.literal_eval(reply["user_expressions"]["value"]["data"]["text/plain"])
            if not may_fail:
                raise RuntimeError(f"{reply['ename']}: {reply['evalue']}\n{code}")

        try:
            yield run
        finally:
            client.stop_channels()
            manager.shutdown_kernel()


class Cell(NamedTuple):
    code: str
    may_fail: bool


def cells_of(lesson: Path) -> list[Cell]:
    cells = []
    for cell in json.loads(lesson.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            may_fail = "raises-exception" in cell["metadata"].get("tags", [])
            cells.append(Cell("".join(cell["source"]), may_fail))
    return cells


def from_kernel_start(code: str) -> float:
    start = perf_counter()
    with fresh_kernel() as run:
        run(code)
        return perf_counter() - start


def against_baseline(seconds: Callable[[], float], samples: int) -> tuple[float, float]:
    """A ratio of medians, and its baseline. The two take turns, as a machine's speed drifts."""
    baselines, timings = [], []
    for _ in range(samples):
        baselines.append(from_kernel_start(BASELINE))
        timings.append(seconds())
    return median(timings) / median(baselines), median(baselines)


def run_lesson(run: Run, lesson: Path) -> None:
    for code, may_fail in cells_of(lesson):
        run(code, may_fail=may_fail)


def lesson_seconds(lesson: Path) -> float:
    """From kernel start to the last cell, less the deliberate waits."""
    start = perf_counter()
    with fresh_kernel() as run:
        run(METER)
        run_lesson(run, lesson)
        return perf_counter() - start - float(run("", "_meter.seconds_waited"))


def lesson_resources(lesson: Path, repeats: int) -> tuple[int, float, list[int]]:
    """The first run's subprocesses and peak MB, and the growth after the second."""
    held = []
    with fresh_kernel() as run:
        run(METER)
        for repeat in range(repeats):
            run_lesson(run, lesson)
            if repeat == 0:
                started, megabytes = run("", "_meter.pythons_started, _meter.peak_megabytes()")
            held.append(run("", "_meter.held()"))
    settled = held[1] if repeats > 1 else held[0]
    growth = [last - early for early, last in zip(settled, held[-1], strict=True)]
    return started, megabytes, growth


async def recording_cost() -> float:
    from mcp import Client
    from mcp.server import MCPServer

    from mcp_lab.wire import Wire
    from mcp_lab.wire.pair import framed_pair

    server = MCPServer("benchmark", log_level=None)

    @server.tool()
    async def add(a: int, b: int) -> int:
        return a + b

    async def timed(client: Client) -> float:
        start = perf_counter()
        await client.call_tool("add", {"a": 1, "b": 2})
        return perf_counter() - start

    recorded_times, plain_times = [], []
    async with Client(Wire().to(server)) as recorded, Client(framed_pair(server)) as plain:
        for _ in range(2000):
            recorded_times.append(await timed(recorded))
            plain_times.append(await timed(plain))
    return median(recorded_times) / median(plain_times)


def click_milliseconds(browser: str) -> float:
    times = []
    with running_lab(browser) as lab:
        cell = "from mcp_lab.host import Host\nawait Host().confirm('Go?')\nprint('carried on')"
        lab.open_cells("click.ipynb", cell)
        for _ in range(CLICKS):
            lab.run_cell(0)
            times.append(lab.panels.get_by_role("button", name="Approve").evaluate(TIME_A_CLICK))
            lab.wait_for_kernel("idle")
    return float(median(times))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--samples", type=int, default=5, help="timings for each median")
    parser.add_argument("--repeats", type=int, default=20, help="runs of each lesson in its kernel")
    parser.add_argument("lessons", nargs="*", type=find_lesson)
    args = parser.parse_args()
    clear_ambient_settings()
    browser = browser_or_exit()
    met = []

    def row(name: str, value: float, target: float, unit: str) -> None:
        met.append(value <= target)
        verdict = "" if met[-1] else "  MISSED"
        print(f"{name:52} {value:7.3g} {unit:2} (target {target:g}){verdict}", flush=True)

    first_cell = cells_of(lessons()[0])[0].code
    ratio, baseline = against_baseline(partial(from_kernel_start, first_cell), args.samples)
    row(f"Kernel start to the first diagram, baseline {baseline:.2f} s", ratio, 0.7, "x")
    row("A recorded call", asyncio.run(recording_cost()), 1.25, "x")
    row("Click to the cell carrying on", click_milliseconds(browser), 200, "ms")
    for lesson in args.lessons or lessons():
        name = lesson.name[:2]
        ratio, baseline = against_baseline(partial(lesson_seconds, lesson), args.samples)
        started, megabytes, growth = lesson_resources(lesson, args.repeats)
        row(
            f"{name} time, {started} subprocesses, baseline {baseline:.2f} s",
            ratio,
            3 + started,
            "x",
        )
        row(f"{name} peak memory", megabytes, 300, "MB")
        row(f"{name} growth in tasks, threads, files, children {growth}", max(growth), 0, "")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
