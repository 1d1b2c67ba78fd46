"""The probe's plan: the handshake era first, then whatever is safe to do again."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mcp_lab.migration.probe import baseline, http
from mcp_lab.migration.probe.against_report import AgainstReport
from mcp_lab.migration.probe.baseline import Baseline, BaselineError
from mcp_lab.migration.probe.comparer import Comparer
from mcp_lab.migration.probe.connection import EraConnection, Plan, Target
from mcp_lab.migration.probe.credentials import HIDDEN, Credentials
from mcp_lab.migration.probe.observations import ELICITATION, Era, EraName, Outcome
from mcp_lab.migration.probe.report import Report
from mcp_lab.migration.probe.save_report import SaveReport
from mcp_lab.migration.probe.steps import Call, Step, request_of
from mcp_lab.wire import Wire


async def probe(
    target: Target,
    calls: Iterable[Step | tuple[str, dict[str, Any]]] = (),
    *,
    save: str | Path | None = None,
    against: str | Path | None = None,
    approve: Iterable[str] = (),
    ignore: Iterable[str] = (),
    disposable: bool = False,
    roots: Iterable[str | Path] = (),
    headers: Mapping[str, str] | None = None,
    timeout: float = 30,
    wait: float = 0.1,
) -> Report:
    """Connect to `target` in each era, take the steps in each, and compare.

    Args:
        target: A URL, a `StdioServerParameters`, or a server object.
        calls: The steps. A pair of a tool's name and its arguments is short for a `Call`. Each
            really runs, once per era.
        save: Record the server in this file, in whichever eras it speaks.
        against: Take the steps that this file records, and compare each era with it.
        approve: The ids of differences that have been reviewed. If this run finds them again, they
            are added to the recording, and no longer count.
        ignore: Regular expressions for text that varies.
        disposable: The server's data may be lost, so a step that has asked for confirmation may
            be taken again.
        roots: The folders to share. By default the server's request for roots gets none.
        headers: HTTP headers for a URL. They are neither shown nor saved.
        timeout: Seconds to wait for each step before saying that the server hung.
        wait: Seconds to wait after each step for its notifications.

    Raises:
        ValueError: The arguments or the file cannot be used.
    """
    steps = [step if isinstance(step, Step) else Call(*step) for step in calls]
    headers = dict(headers or {})
    http.check_headers(headers)
    if headers and not isinstance(target, str):
        raise ValueError("Headers need a URL. A command gets its credentials from its environment.")
    if save and against:
        raise ValueError("Either save a recording or compare against one, not both at once.")
    ids = [approve] if isinstance(approve, str) else list(approve)
    if ids and not against:
        raise ValueError("Only a difference from a recording can be approved: add --against FILE.")
    patterns = [_pattern(text) for text in ([ignore] if isinstance(ignore, str) else ignore)]
    credentials = Credentials(target, headers, map(asdict, steps))
    recorded = baseline.read(Path(against)) if against else None
    if recorded:
        steps = _replayed(recorded, steps, credentials)
        patterns += recorded.ignore
    if save:
        baseline.check_writable(Path(save))

    plan = Plan(target, steps, [Path(root) for root in roots], headers, timeout, wait)
    handshake, stateless = await _probe_both_eras(plan, recorded, disposable)
    comparer = Comparer(patterns, credentials)
    if against and recorded:
        replay = AgainstReport(steps, handshake, stateless, comparer, recorded, ids)
        if approvals := replay.new_approvals():
            baseline.add_approvals(Path(against), approvals)
            recorded.approved += approvals
        return replay
    if not save:
        return Report(steps, handshake, stateless, comparer)
    report = SaveReport(steps, handshake, stateless, comparer, Path(save))
    if not report.unchecked:
        spoken = [era for era in report.eras if era.spoken]
        baseline.write(report.path, steps, spoken, patterns, credentials)
    return report


async def _probe_both_eras(
    plan: Plan, recorded: Baseline | None, disposable: bool
) -> tuple[Era, Era]:
    def blank(name: EraName) -> Era:
        return Era(name, Wire(f"{name.title()} era"), [Outcome("not run") for _ in plan.steps])

    handshake, stateless = blank("handshake"), blank("stateless")
    earlier = [recorded.era(name) for name in recorded.eras] if recorded else []
    for era in (handshake, stateless):
        held = [] if disposable else _confirmed(plan.steps, earlier)
        before = recorded.era(era.name) if recorded else handshake
        await EraConnection(era, plan).run(held, list(before.outcomes))
        if era.failure:  # there is no knowing which steps would have asked first
            break
        earlier.append(era)
    return handshake, stateless


def _confirmed(steps: Sequence[Step], eras: Sequence[Era]) -> list[int]:
    """The indexes of the steps that have asked for confirmation."""
    asking = []
    for era in eras:
        for step, outcome in zip(steps, era.outcomes, strict=True):
            if outcome.asked[ELICITATION]:
                asking.append(request_of(step))
    # By value: a server that remembers a refusal asks only for the first of two equal calls.
    return [index for index, step in enumerate(steps) if request_of(step) in asking]


def _replayed(recorded: Baseline, named: list[Step], credentials: Credentials) -> list[Step]:
    """The recording's steps. Naming them again supplies the credentials that it leaves out."""
    saved = baseline.saved_steps(recorded.steps, credentials)
    if named and baseline.saved_steps(named, credentials) != saved:
        raise BaselineError(
            "The steps named are not the recording's. Name none, to repeat its own."
        )
    if not named and HIDDEN in json.dumps([asdict(step) for step in recorded.steps]):
        raise BaselineError(
            "A recorded step held a credential, which was not saved. Name all the steps again, "
            "as you did when you saved them."
        )
    return named or recorded.steps


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}.") from error
