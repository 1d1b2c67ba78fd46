"""Checks for lesson 15: when to make a task, how long to wait for one, and what a crash leaves."""

from collections.abc import Callable
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from functools import partial
from random import Random
from typing import Any

from mcp import Client, types
from mcp.client import advertise

from mcp_lab.lessons import module
from mcp_lab.practice.exercises.cases import Failed, case, expect, require, require_returned
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.puppy.tasks import Snapshot
from mcp_lab.wire import Wire

scenes = module("15", "scenes")
TASKS = scenes.TASKS
TERMINAL = ("completed", "failed", "cancelled")
STATUSES = ("working", "input_required", *TERMINAL)


async def check_a(answer: Callable[..., Any]) -> None:
    treats, walks = "com.example/treats", "com.example/walks"
    second = {"revision": "2"}
    meetings: list[tuple[str, dict[str, Any] | None, dict[str, Any] | None, set[str]]] = [
        (
            say("an extension that only one side lists"),
            {treats: {}, walks: {}},
            {walks: {}},
            {walks},
        ),
        (
            say("two that both list"),
            {treats: {}, walks: {}},
            {walks: {}, treats: {}},
            {treats, walks},
        ),
        (say("a side with no `extensions`"), {treats: {}}, None, set()),
        (say("the same `revision`"), {treats: second}, {treats: second}, {treats}),
        (say("two different revisions"), {treats: second}, {treats: {"revision": "3"}}, set()),
        (say("a `revision` on one side only"), {treats: second}, {treats: {}}, set()),
        (say("other settings that differ"), {walks: {"miles": 2}}, {walks: {"miles": 9}}, {walks}),
    ]
    for description, one, other, shared in meetings:
        sides: list[dict[str, Any]] = [
            {"tools": {}} | ({"extensions": each} if each else {}) for each in (one, other)
        ]
        for ours, theirs in (sides, sides[::-1]):
            with case(
                say(
                    "{description}: `{ours}` and `{theirs}`",
                    description=description,
                    ours=ours,
                    theirs=theirs,
                )
            ):
                got = answer(deepcopy(ours), deepcopy(theirs))
                require_returned(got, set, "a set of names")
                expect(got, shared)


async def check_b(answer: Callable[..., Any]) -> None:
    endings: list[tuple[str, str, dict[str, Any], bool | None]] = [
        (say("a result with no `isError`"), "completed", {}, True),
        (
            say("a result whose `isError` is false"),
            "completed",
            {"result": {"isError": False}},
            True,
        ),
        (
            say("a completed task with a tool error"),
            "completed",
            {"result": {"isError": True}},
            False,
        ),
        (say("a failed task"), "failed", {}, False),
        (say("a cancelled task, which is terminal too"), "cancelled", {}, False),
        (say("a task that is still working"), "working", {}, None),
        (
            say("a task that waits for an answer, and so is not terminal"),
            "input_required",
            {},
            None,
        ),
    ]
    for description, status, fields, wanted in endings:
        with case(description):
            expect(answer(Snapshot.model_validate(scenes.snapshot("bo", status, **fields))), wanted)


async def check_c(answer: Callable[..., Any]) -> None:
    words = ["Still going", "Still going", "Too late", "Too late", "Stopped"]
    for status, wanted in zip(STATUSES, words, strict=True):
        task_id, wire = f"walk-{len(status)}", Wire()
        server = scenes.Scripted(scenes.snapshot(task_id, status)).server()
        with case(
            say("a task that is `{status}` after the server has acknowledged", status=status), wire
        ):
            got = await answer(partial(_request, wire, server), task_id)
            expect(wire.methods, ["tasks/cancel", "tasks/get"], "the requests")
            expect(got, wanted)


async def _request(wire: Wire, server: Any, method: str, **params: Any) -> Any:
    require(len(wire.methods) < 2, "It sent a third request. Cancel, and then poll just once.")
    response = await scenes.send(wire, server, method, **params)
    require(
        "result" in response,
        say("The server refused `{method}`. Give it `taskId=task_id`.", method=method),
    )
    return response["result"]


def _call(random: Random, size: int) -> tuple[str, dict[str, Any], float]:
    others = ["com.example/tasks", f"{TASKS}-v2", "io.modelcontextprotocol/ui"]
    capabilities: dict[str, Any] = {
        key: {} for key in random.sample(["tasks", "elicitation"], random.randint(0, min(size, 2)))
    }
    if random.random() < 0.8:
        names = random.sample(others, random.randint(0, min(size, 2)))
        names += [TASKS] * random.randint(0, 1)
        capabilities["extensions"] = {name: {} for name in names}
    revision = random.choice(["2025-06-18", "2025-11-25", "2026-07-28", "2026-07-28", "2027-03-09"])
    return revision, capabilities, random.choice([0, 4.5, 5, 5.5, 31, 60, 60.5, 900])


async def check_1(answer: Callable[..., Any]) -> None:
    with case("a 90-second call from a client that declares the extension, with settings of `{}`"):
        expect(answer("2026-07-28", {"extensions": {TASKS: {}}}, 90), "task")
    await compare(answer, solution("15.1", TASKS=TASKS), _call, sizes=4, tries=150)


Poll = tuple[str, int | None]
"""What one `tasks/get` finds: a status, and the interval in milliseconds."""

WAITS: list[tuple[str, list[Poll], float, list[float]]] = [
    (say("a task that has already completed"), [("completed", 2000)], 30, []),
    (
        say("an interval of 20 milliseconds, which is 0.02 seconds, and 90 seconds of patience"),
        [("working", 20), ("completed", 20)],
        90,
        [0.02],
    ),
    (
        say("an interval of 1500 milliseconds fits into 2 seconds of patience"),
        [("working", 1500), ("completed", 1500)],
        2,
        [1.5],
    ),
    (
        say("an interval of 6000 milliseconds does not fit into 5 seconds of patience"),
        [("working", 6000)],
        5,
        [],
    ),
    (
        say("two intervals of 700 milliseconds fit into 2 seconds of patience, and no third"),
        [("working", 700)],
        2,
        [0.7, 0.7],
    ),
    (say("a task that fails"), [("working", 125), ("failed", 125)], 30, [0.125]),
    (say("a task that somebody else cancels"), [("working", 3000), ("cancelled", 3000)], 30, [3]),
    (
        say("an interval that changes, and then is left out"),
        [("working", 500), ("working", 7250), ("working", None), ("completed", None)],
        30,
        [0.5, 7.25, 1],
    ),
    (
        say("a task that ends at the very last poll"),
        [("working", 4000), ("completed", 4000)],
        4,
        [4],
    ),
    (say("7 seconds of patience, and a task that never stops"), [("working", 3000)], 7, [3, 3]),
    (say("a question that nobody answers"), [("input_required", 2500)], 5, [2.5, 2.5]),
    (say("an interval that outgrows the patience"), [("working", 1000), ("working", 9000)], 8, [1]),
    (say("no patience at all"), [("working", 250)], 0, []),
]


async def check_2(answer: Callable[..., Any]) -> None:
    for number, (description, polls, seconds, pauses) in enumerate(WAITS):
        with case(description, wire := Wire()):
            task_id, last = f"task-{number}", polls[-1][0]
            result, steps = await _wait(answer, wire, task_id, polls, seconds)
            expected = ["tasks/get"]
            for pause in pauses:
                expected += [f"sleep({pause:g})", "tasks/get"]
            if last in TERMINAL:
                expect(steps, expected, "the steps")
                require_returned(result, types.Result, "the last snapshot")
                expect(getattr(result, "status", None), last, "the status of what it returned")
            else:
                expect(steps, [*expected, "tasks/cancel"], "the steps")
                require(result is None, "After cancelling, it should return `None`.")


async def _wait(
    answer: Callable[..., Any], wire: Wire, task_id: str, polls: list[Poll], seconds: float
) -> tuple[Any, list[str]]:
    """What the answer returns, and its requests and sleeps in order."""
    script = [
        scenes.snapshot(task_id, status, **({"pollIntervalMs": ms} if ms else {}))
        for status, ms in polls
    ]
    steps: list[str] = []

    def record(step: str) -> None:
        steps.append(step)
        require(
            len(steps) < 12,
            say("It should have stopped by now. It began: {steps}", steps=steps[:6]),
        )

    async def sleep(pause: float) -> None:
        record(f"sleep({pause:g})")

    async def watch(message: Any, send: Any) -> Any:
        if message.method.startswith("tasks/"):
            record(message.method)
        return await send(message)

    transport = wire.to(scenes.Scripted(*script).server())
    async with Client(
        transport, mode="2026-07-28", extensions=[advertise(TASKS)], middleware=[watch]
    ) as client:
        try:
            return await answer(client.session, task_id, seconds, sleep), steps
        except TypeError as error:
            if "expected BaseModel" not in str(error):
                raise
            raise Failed(
                "Give `session.request` its params as `TaskParams(task_id=...)`."
            ) from None


def _crash(random: Random, size: int) -> tuple[list[dict[str, Any]], datetime]:
    tasks, now = [], datetime(2026, 9, random.randint(1, 30), 16, 30, tzinfo=UTC)
    for task_id in random.sample(["rex", "bo", "fido", "lady", "ace"], size):
        age = random.choice([0, 1500, 90_000, 2 * 86_400_000])
        created = now - timedelta(milliseconds=age)
        updated = now - timedelta(milliseconds=age / 4)
        task = scenes.snapshot(
            task_id,
            random.choice(STATUSES),
            createdAt=created.isoformat().replace("+00:00", "Z"),
            lastUpdatedAt=updated.isoformat().replace("+00:00", "Z"),
            ttlMs=random.choice([None, 0, age // 2, age, age + 1, age + 60_000]),
        )
        tasks.append(task | random.choice([{}, {"pollIntervalMs": 750, "statusMessage": "Sniff"}]))
    return tasks, now


async def check_3(answer: Callable[..., Any]) -> None:
    reference = solution("15.3", datetime=datetime, timedelta=timedelta)
    for size, tries in [(0, 1), (1, 150), (2, 30), (5, 30)]:
        for seed in range(tries):
            saved, now = _crash(Random(seed), size)
            with case(
                say("`now` at {now}, and `saved` as `{saved}`", now=now.isoformat(), saved=saved)
            ):
                got, expected = answer(deepcopy(saved), now), reference(deepcopy(saved), now)
                require_returned(got, list, "the list of snapshots")
                require(all(isinstance(task, dict) for task in got), "Return each as a dictionary.")
                kept = [task.get("taskId") for task in got]
                expect(kept, [task["taskId"] for task in expected], "the tasks that are kept")
                for task, wanted in zip(got, expected, strict=True):
                    if wanted in saved:
                        expect(task, wanted, "a terminal task")
                    else:
                        _require_failed(task, wanted, now)


def _require_failed(task: dict[str, Any], wanted: dict[str, Any], now: datetime) -> None:
    expect(task.get("status"), "failed", "the status of a task with no worker")
    error = task.get("error")
    if not isinstance(error, dict):
        raise Failed("A failed task needs an `error`: a dictionary with a `code` and a `message`.")
    expect(error.get("code"), types.INTERNAL_ERROR, "the error's code")
    message = error.get("message")
    require(message and isinstance(message, str), "The error needs a `message`, as text.")
    require("inputRequests" not in task, "A failed task should have no `inputRequests`.")
    stamp: Any = task.get("lastUpdatedAt")
    try:
        updated = datetime.fromisoformat(stamp)
    except (TypeError, ValueError):
        raise Failed(
            say("`lastUpdatedAt` should be ISO 8601 text, but it was {stamp!r}.", stamp=stamp)
        ) from None
    require(
        "T" in stamp,
        say("ISO 8601 has a `T` between the date and the time, unlike {stamp!r}.", stamp=stamp),
    )
    require(
        updated == now,
        say("`lastUpdatedAt` should be `now`, with its zone, but it was {stamp}.", stamp=stamp),
    )
    for key in sorted({*task, *wanted} - {"error", "lastUpdatedAt", "statusMessage"}):
        require(key in task, say("The task has lost its `{key}`.", key=key))
        require(key in wanted, say("The task has gained a `{key}`.", key=key))
        expect(task[key], wanted[key], say("`{key}`", key=key))
