"""Checks for lesson 08, OpenTelemetry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import isclose
from random import Random
from typing import Any
from unittest.mock import patch

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SynchronousMultiSpanProcessor

from mcp_lab.practice.exercises.cases import case, expect, require, require_returned
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.tracing import Spans, provider

LIMIT = 40


def _span(start: int, end: int, name: str = "span") -> ReadableSpan:
    return ReadableSpan(name, start_time=start, end_time=end, resource=Resource.get_empty())


async def check_a(seconds_by_name: Callable[..., Any]) -> None:
    # Each bar is a name, and a start and an end in milliseconds.
    cases: list[tuple[str, list[tuple[str, int, int]], dict[str, float]]] = [
        (say("one span of two seconds"), [("lint", 1000, 3000)], {"lint": 2}),
        (say("one span of a quarter of a second"), [("fetch", 500, 750)], {"fetch": 0.25}),
        (
            say("`fetch` takes 0.5 s, `lint` 3 s, and `fetch` again 0.25 s"),
            [("fetch", 0, 500), ("lint", 500, 3500), ("fetch", 4000, 4250)],
            {"fetch": 0.75, "lint": 3},
        ),
        (
            say("three `lint` spans of one second each, all at once"),
            [("lint", 2000, 3000)] * 3,
            {"lint": 3},
        ),
        (say("no spans"), [], {}),
    ]
    for description, bars, wanted in cases:
        with case(description):
            spans = [_span(start * 10**6, end * 10**6, name) for name, start, end in bars]
            totals = seconds_by_name(spans)
            require_returned(totals, dict, "the totals, as a dict")
            expect(sorted(totals), sorted(wanted), "the names")
            for name, seconds in wanted.items():
                total = totals[name]
                require(total != seconds * 1e9, "That is in nanoseconds. Divide by `1e9`.")
                require(
                    isinstance(total, int | float) and isclose(total, seconds, rel_tol=1e-12),
                    say(
                        "Expected `{name}` to add up to {seconds} seconds, but it was {total!r}.",
                        name=name,
                        seconds=seconds,
                        total=total,
                    ),
                )


def _revealed(
    safe_summary: Callable[..., Any], arguments: dict[str, Any], allowed: set[str]
) -> dict[str, str]:
    """How much of each argument a summary shows, whatever its format."""
    summary = safe_summary(dict(arguments), allowed)
    require_returned(summary, str, "the summary, as a string")

    def shown(name: str, value: Any) -> str:
        if name not in summary:
            return say("not named")
        if isinstance(value, list | dict):
            [value] = value.values() if isinstance(value, dict) else value
        text = str(value)
        if len(text) > LIMIT and text[: LIMIT + 1] in summary:
            return say("more than {limit} characters", limit=LIMIT)
        if len(text) > LIMIT and text[: LIMIT - 3] in summary:  # three may go to "..."
            return say("cut to {limit} characters", limit=LIMIT)
        if text in summary:
            return say("the whole value")
        return (
            say("part of the value")
            if text[:4] in summary or text[-4:] in summary
            else say("name only")
        )

    return {name: shown(name, value) for name, value in arguments.items()}


def _arguments(random: Random, size: int) -> tuple[dict[str, Any], set[str]]:
    def word(length: int) -> str:
        return "".join(random.choices("BCFGJKQVWXZ", k=length))

    def value() -> object:
        texts = [word(length) for length in (6, LIMIT, LIMIT + 1, 60)]
        numbers = [random.randrange(10**5, 10**6), random.randrange(10**44, 10**45), -3.125]
        return random.choice([*texts, *numbers, [word(6)], {"k": word(6)}])

    names = ["branch", "api_key", "depth", "owner", "flags", "language"]
    arguments = {name: value() for name in random.sample(names, min(size, len(names)))}
    return arguments, set(random.sample(names, random.randint(0, 1 + size)))


async def check_1(safe_summary: Callable[..., Any]) -> None:
    revealed = partial(_revealed, safe_summary)
    with case("style and depth are allowed, and note and pin are not"):
        arguments = {"style": "terse", "depth": 37, "note": "hunter2", "pin": 9051}
        for name, shown in revealed(arguments, {"style", "depth"}).items():
            require(shown != "not named", say("The summary does not name `{name}`.", name=name))
            if name in ("style", "depth"):
                require(
                    shown == "the whole value", say("The value of `{name}` is missing.", name=name)
                )
            else:
                require(
                    shown == "name only",
                    say("`{name}` is not allowed, but its value shows.", name=name),
                )
    for nested in ({"key": "hunter2"}, ["hunter2"]):
        with case(say("an allowed argument holds {nested}", nested=nested)):
            shown = revealed({"options": nested}, {"options"})["options"]
            require(shown != "not named", "The summary does not name `options`.")
            require(shown == "name only", "What it holds is in the summary.")
    with case("an allowed argument is 5,000 characters long"):
        shown = revealed({"style": "x" * 5000}, {"style"})["style"]
        require(not shown.startswith("more"), "More than 40 of its characters are in the summary.")
        require(shown.startswith("cut"), "Its first 40 characters should be in the summary.")
    for number in (0.25, 0):
        with case(say("an allowed argument is {number}", number=number)):
            shown = revealed({"share": number}, {"share"})["share"]
            require(shown == "the whole value", "That is a number too, but it is missing.")
    await compare(
        revealed,
        partial(_revealed, solution("08.1")),
        _arguments,
        show=lambda arguments, allowed: f"{arguments}, allowed={sorted(allowed)}",
        sizes=5,
    )


@contextmanager
def _unexported() -> Iterator[Spans]:
    """Take the block's spans before any processor sees them, the learner's own included."""
    spans = Spans()
    provider.install()
    provider.listeners.append(spans.add)  # the lab's tracers record only while someone listens
    try:
        with patch.object(SynchronousMultiSpanProcessor, "on_end", staticmethod(spans.add)):
            yield spans
    finally:
        provider.listeners.remove(spans.add)


async def check_2(run_job: Callable[..., Any]) -> None:
    def job_span(meta: dict[str, str] | None, worker: trace.Span) -> ReadableSpan:
        outcome = f"done with {meta}"

        def work() -> str:
            trace.get_tracer("check").start_span("work").end()
            return outcome

        with _unexported() as spans, trace.use_span(worker):
            expect(run_job(meta, work), outcome)
            require(
                trace.get_current_span() is worker,
                "The job's context is still attached, so the next job would join its trace.",
            )
        expect([(d, s.name) for d, s in spans.walk()], [(0, "job"), (1, "work")], "the span tree")
        return spans.one("job")

    sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
    polling = trace.NonRecordingSpan(trace.SpanContext(0xD06, 0xD06, False, sampled))
    for busy, worker in (
        ("", trace.INVALID_SPAN),
        (say(", and the worker has a span open"), polling),
    ):
        for trace_id, span_id in (("5eed" * 8, "cafe" * 4), ("0a1b" * 8, "00c2" * 4)):
            with case(say("meta has a `traceparent`{busy}", busy=busy)):
                meta = {"progressToken": "7", "traceparent": f"00-{trace_id}-{span_id}-01"}
                job = job_span(meta, worker)
                joined = f"{job.context.trace_id:032x}" == trace_id
                require(job.parent, "The job began a trace of its own.")
                require(joined, "The job is not in the trace that `traceparent` names.")
                expect(job.parent and f"{job.parent.span_id:016x}", span_id, "the job's parent")
        for unusable in (
            None,
            {},
            {"progressToken": "7"},
            {"traceparent": "woof"},
            {"traceparent": f"00-{'0' * 32}-{'cafe' * 4}-01"},
        ):
            with case(say("meta is {unusable}{busy}", unusable=unusable, busy=busy)):
                job = job_span(unusable, worker)
                require(job.parent is None, "The job should begin a trace of its own.")


def _family(random: Random, size: int) -> tuple[ReadableSpan, list[ReadableSpan]]:
    start = random.randint(20, 30)
    ends = [random.choices(range(10, 70), k=2) for _ in range(size)]
    children = [_span(min(pair), max(pair)) for pair in ends]
    return _span(start, start + random.randint(0, 30)), children


def _show_family(span: ReadableSpan, children: list[ReadableSpan]) -> str:
    times = [(child.start_time, child.end_time) for child in children]
    return say(
        "a span from {start} to {end}, with children {times}",
        start=span.start_time,
        end=span.end_time,
        times=times,
    )


async def check_3(self_time: Callable[..., Any]) -> None:
    for times, expected in (
        ([], 100),
        ([(110, 130), (150, 160)], 70),
        ([(110, 150), (130, 170)], 40),
        ([(180, 260)], 80),
    ):
        family = _span(100, 200), [_span(*each) for each in times]
        with case(_show_family(*family)):
            expect(self_time(*family), expected)
    await compare(self_time, solution("08.3"), _family, show=_show_family, sizes=6)
