"""Judging one answer, in a process that does nothing else and is then thrown away."""

import asyncio
import json
import os
import sys
import tempfile
import types
from pathlib import Path
from typing import Any

from mcp_lab import lessons
from mcp_lab.grading.programs import Program, Step, run_steps
from mcp_lab.grading.tripwires import Tripwires
from mcp_lab.notebook.errors import causes, headline
from mcp_lab.practice.exercises import judge
from mcp_lab.practice.exercises.catalog import find
from mcp_lab.wire import Recording

MAX_TEXT, MAX_WIRE = 2000, 500_000


def try_answer(job: dict[str, Any], folder: Path) -> bytes:
    """The JSON of an `Outcome`."""
    for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"):
        os.environ[name] = str(folder)
    tempfile.tempdir = str(folder)
    os.chdir(folder)
    exercise = find(job["exercise"])
    lessons.module_at(exercise.folder / "checks.py")  # before any of the learner's code runs
    program = Program(tuple(Step(**step) for step in job["steps"]), job["answer"])
    outcome: dict[str, Any] = {"errors": []}
    # As in a kernel. Pydantic and pickle look for a class's names in its module.
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    namespace = vars(module)
    namespace["display"] = lambda *values, **options: None
    tripwires, runner = Tripwires(namespace), asyncio.Runner()
    runner.get_loop()
    try:
        if exercise.project:
            answer = folder / exercise.project
            answer.write_bytes(program.steps[0].source.encode("latin-1"))
        else:
            errors = run_steps(program, namespace, runner.run)
            outcome["errors"] = [_described(error, step) for step, error in errors.items()]
            answer = eval(program.answer, namespace)
    except BaseException as error:
        outcome |= {"status": "failed", "errors": outcome["errors"] or [_described(error)]}
    else:
        verdict = runner.run(judge(exercise.id, answer))
        outcome["status"] = verdict.status
        if failure := verdict.failure:
            outcome |= {"case": failure.case[:MAX_TEXT], "problem": failure.problem[:MAX_TEXT]}
            outcome["frames"] = _frames(failure.wire) if failure.wire else []
    return json.dumps(outcome | {"reached": tripwires.tripped()}).encode()


def _described(error: BaseException, step: Step | None = None) -> str:
    said = headline(causes(error)[0])
    if isinstance(error, SyntaxError):
        said = f"SyntaxError: {error.msg}, at line {error.lineno}"
    where = "The answer" if not step else f"Cell {step.cell}" if step.cell else "The lesson's code"
    return f"{where} raised {said}"[:MAX_TEXT]


def _frames(wire: Recording) -> list[dict[str, Any]]:
    """The wire as data. HTML that was made in here could not be trusted."""
    places = {frame: place for place, frame in enumerate(wire)}
    fields = ("sender", "kind", "text", "peer", "method", "id", "guest")
    frames = [
        {name: getattr(frame.shown(), name) for name in fields}
        | {"request": frame.request and places.get(frame.request)}
        for frame in wire
    ]
    return frames if len(json.dumps(frames)) <= MAX_WIRE else []
