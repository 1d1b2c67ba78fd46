"""Time `mcp-lab grade` on a made-up class, against nbclient running the same notebooks. Linux only.

    python scripts/benchmark_grading.py --learners 30
    python scripts/benchmark_grading.py --learners 300 --lessons 4,5,6

Of each learner's answers, about 70% are right, 20% are known mistakes and 10% are left as the
starter. Every answer is made unlike any other, so that the grader can reuse no verdict. nbclient
runs the notebooks of the first `--sample` learners, and its time is multiplied up.
"""

import argparse
import asyncio
import csv
import ctypes
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from mcp_lab.course.copies import lesson_copy, to_text
from mcp_lab.course.editions import source
from mcp_lab.course.launch import ThisPython
from mcp_lab.grading.selection import select
from mcp_lab.grading.solutions import in_project
from mcp_lab.notebook.patches import import_jsonschema_quickly
from mcp_lab.practice.exercises import Exercise, projects, puppy_file
from mcp_lab.practice.exercises.catalog import label
from scripts.harness.ambient import clear_ambient_settings

PR_SET_CHILD_SUBREAPER = 36


def choose(exercise: Exercise, random: Random) -> tuple[str, str]:
    """An answer, and the mark that it should get."""
    known = tomllib.loads((exercise.folder / "answers.toml").read_text(encoding="utf-8"))
    right = [each["code"] for each in known.get("right", []) if each["id"] == exercise.id]
    wrong = [each["code"] for each in known.get("wrong", []) if each["id"] == exercise.id]
    if exercise.project:  # a project's answers share a file, and others could clash
        return exercise.solution, "passed"
    roll = random.random()
    if roll < 0.7:
        return random.choice([exercise.solution, *right]), "passed"
    if roll < 0.9:
        return random.choice(wrong), "failed"
    return exercise.starter, "not attempted"


def write_in_project(file: Path, exercise: Exercise, code: str) -> None:
    """Add the answer to the project's file. Each stage of Puppy includes the stages before it."""
    if not file.exists():
        text = in_project(exercise, code)
    elif file.name == puppy_file.NAME:
        text = in_project(exercise, code)
        if puppy_file.is_ours(text.encode()) and not puppy_file.is_ours(file.read_bytes()):
            file.rename(file.with_stem(puppy_file.KEPT))  # lesson 07 is marked on this one
    else:
        text = projects.with_answer(file.read_text(encoding="utf-8"), code)
    file.write_text(text, encoding="utf-8")


def make_learner(folder: Path, exercises: list[Exercise]) -> dict[str, str]:
    folder.mkdir(parents=True)
    random, marks = Random(folder.name), {}
    notebooks = {path: lesson_copy(path, "en") for path in {each.notebook for each in exercises}}
    for exercise in exercises:
        code, marks[exercise.id] = choose(exercise, random)
        name = f"def {exercise.answer}("
        code = code.replace(name, f"{name}  # {folder.name}\n")
        if exercise.project:
            write_in_project(folder / exercise.project, exercise, code)
            continue
        for cell in notebooks[exercise.notebook]["cells"]:
            if f'check("{exercise.id}"' in source(cell) and cell["cell_type"] == "code":
                cell["source"] = f'{code}\n\nawait check("{exercise.id}", {exercise.answer})'
    for path, notebook in notebooks.items():
        (folder / path.name).write_text(to_text(notebook), encoding="utf-8")
    return marks


@dataclass
class Seconds:
    wall: float = 0.0
    cpu: float = 0.0


def cpu_seconds() -> float:
    """Of this process and every finished one below it."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


@contextmanager
def measured() -> Iterator[Seconds]:
    seconds = Seconds()
    wall, cpu = time.perf_counter(), cpu_seconds()
    yield seconds
    seconds.wall = time.perf_counter() - wall
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:  # a sandbox that was killed ends as our orphan
            pass
    seconds.cpu = cpu_seconds() - cpu


async def run_with_nbclient(files: list[Path], jobs: int) -> None:
    import nbformat
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient

    async def work(queue: Iterator[Path]) -> None:
        for file in queue:
            await NotebookClient(
                nbformat.read(file, as_version=4),
                km=AsyncKernelManager(kernel_spec_manager=ThisPython()),
                allow_errors=True,
                startup_timeout=300,
                resources={"metadata": {"path": file.parent}},
            ).async_execute(cleanup_kc=True, stderr=subprocess.DEVNULL)

    queue = iter(files)
    await asyncio.gather(*(work(queue) for _ in range(jobs)))


def unexpected_marks(marks: Path, expected: dict[str, dict[str, str]]) -> Counter[str]:
    wrong: Counter[str] = Counter()
    with marks.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            for exercise, mark in expected[row["Learner"]].items():
                given = row[label(exercise)]
                if given != mark:
                    wrong[f"{exercise} {given}"] += 1
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=30)
    parser.add_argument("--sample", type=int, default=1, help="0 leaves nbclient out")
    parser.add_argument("--lessons", action="append", default=[])
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    clear_ambient_settings()
    import_jsonschema_quickly()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)

    with tempfile.TemporaryDirectory(prefix="mcp-lab-") as scratch:
        exercises, marks = select(options.lessons), Path(scratch, "marks.csv")
        folders = [Path(scratch, "class", f"learner {n}") for n in range(options.learners)]
        expected = {folder.name: make_learner(folder, exercises) for folder in folders}
        command = [sys.executable, "-m", "mcp_lab", "grade", f"{scratch}/class", f"--csv={marks}"]
        command += [f"--jobs={options.jobs}", f"--feedback={scratch}/feedback", "--timeout=600"]
        command += [f"--lessons={each}" for each in options.lessons]
        with measured() as ours:
            subprocess.run(command, check=True, capture_output=True)
        wrong = unexpected_marks(marks, expected)
        print(f"{options.learners} learners, {len(exercises)} exercises, {options.jobs} jobs")
        print(f"Marks that are not as expected: {dict(wrong) or 'none'}")
        print(f"grade     {ours.wall:7.0f} s wall {ours.cpu:7.0f} s CPU", flush=True)
        if sample := folders[: options.sample]:
            files = [file for folder in sample for file in sorted(folder.glob("*.ipynb"))]
            with measured() as theirs:
                asyncio.run(run_with_nbclient(files, options.jobs))
            scale = len(folders) / len(sample)
            wall, cpu = theirs.wall * scale, theirs.cpu * scale
            print(f"nbclient  {wall:7.0f} s wall {cpu:7.0f} s CPU, from {len(sample)} of them")
            print(f"ratio     {ours.wall / wall:7.2f}        {ours.cpu / cpu:7.2f}")
    print(f"Load average: {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
