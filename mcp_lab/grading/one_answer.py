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
from mcp_lab.grading.tampering import TamperWatch
from mcp_lab.notebook.errors import causes, headline
from mcp_lab.practice.exercises import Exercise, judge
from mcp_lab.practice.exercises.catalog import find
from mcp_lab.practice.exercises.sentences import say, to_json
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
    # As in a kernel. Pydantic and pickle look for a class's names in its module.
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    namespace = vars(module)
    namespace["display"] = lambda *values, **options: None
    watch = TamperWatch(namespace)
    outcome = _run_and_judge(exercise, program, namespace, folder)
    outcome["reached"] = to_json(watch.finding())
    return json.dumps(outcome).encode()


def _run_and_judge(
    exercise: Exercise, program: Program, namespace: dict[str, Any], folder: Path
) -> dict[str, Any]:
    runner = asyncio.Runner()
    runner.get_loop()  # a kernel has a loop even for code that does not await
    errors = []
    try:
        if exercise.project:
            answer = folder / exercise.project
            answer.write_bytes(program.steps[0].source.encode("latin-1"))
        else:
            for step, raised in run_steps(program, namespace, runner.run).items():
                errors.append(_described(raised, step))
            answer = eval(program.answer, namespace)
    except BaseException as error:
        return {"status": "failed", "errors": errors or [_described(error)]}

    verdict = runner.run(judge(exercise.id, answer))
    outcome: dict[str, Any] = {"status": verdict.status, "errors": errors}
    if failure := verdict.failure:
        outcome["case"] = to_json(failure.case, MAX_TEXT)
        outcome["problem"] = to_json(failure.problem, MAX_TEXT)
        outcome["frames"] = _frames(failure.wire) if failure.wire else []
    return outcome


def _described(error: BaseException, step: Step | None = None) -> Any:
    said = headline(causes(error)[0])
    if isinstance(error, SyntaxError):
        said = f"SyntaxError: {error.msg}, at line {error.lineno}"
    if not step:
        sentence = say("The answer raised {error}", error=said)
    elif step.cell:
        sentence = say("Cell {cell} raised {error}", cell=step.cell, error=said)
    else:
        sentence = say("The lesson's code raised {error}", error=said)
    return to_json(sentence, MAX_TEXT)


def _frames(wire: Recording) -> list[dict[str, Any]]:
    """The wire as data. HTML that was made in here could not be trusted."""
    places = {frame: place for place, frame in enumerate(wire)}
    fields = ("sender", "kind", "text", "peer", "method", "id", "guest")
    frames = []
    for frame in wire:
        shown = frame.shown()
        data = {name: getattr(shown, name) for name in fields}
        data["request"] = places.get(frame.request) if frame.request else None
        frames.append(data)
    return frames if len(json.dumps(frames)) <= MAX_WIRE else []
