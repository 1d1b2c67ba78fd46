"""Grading a whole class: from each learner's files to their marks."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import psutil

from mcp_lab.grading import answers
from mcp_lab.grading.answers import Found, Version
from mcp_lab.grading.downloads import project_named
from mcp_lab.grading.excuses import excuse
from mcp_lab.grading.journal import Journal, digest
from mcp_lab.grading.layouts import Submission
from mcp_lab.grading.marks import (
    FAILED,
    MISSING,
    NEEDS_REVIEW,
    PASSED,
    Mark,
    Result,
    best,
)
from mcp_lab.grading.programs import Program
from mcp_lab.grading.runner import Limits, Outcome, Runner
from mcp_lab.grading.sandbox import Bubblewrap
from mcp_lab.grading.slicing import Script
from mcp_lab.grading.solutions import solution_program
from mcp_lab.lessons import CourseError, find_lesson
from mcp_lab.practice.exercises import Exercise, all_exercises

MAX_FILES = 100

Copy = tuple[str, Found, bool]
"""A file's name, what it holds for an exercise, and whether that was for an older edition."""


def default_jobs(limits: Limits) -> int:
    """An answer per core, or as many as could all reach the memory limit at once."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().available // (limits.megabytes * 2**20)))


def select(wanted: Sequence[str]) -> list[Exercise]:
    """The exercises that texts such as `4,5`, `1-7`, `sampling` and `06.3` name. None names all."""
    chosen: set[str] = set()
    everything = all_exercises()
    for word in ",".join(wanted).replace("，", ",").replace(",", " ").split():
        first, _, last = word.partition("-")
        lesson, _, number = word.partition(".")
        if first.isdecimal() and last.isdecimal():
            ids = {e.id for e in everything if int(first) <= int(e.lesson) <= int(last)}
        elif lesson.isdecimal() and number.isdecimal():
            ids = {e.id for e in everything if e.id == f"{int(lesson):02}.{number}"}
        else:
            ids = {e.id for e in everything if e.lesson == find_lesson(word).name[:2]}
        if not ids and word.strip("0"):  # lesson 00 is often set, and has none
            raise CourseError(f"--lessons {word} names no exercise.")
        chosen |= ids
    if wanted and not chosen:
        raise CourseError("--lessons names no exercise.")
    return [exercise for exercise in everything if exercise.id in chosen or not wanted]


class Grader:
    """Fills in `results` as it goes, so that they can be written if it is interrupted."""

    def __init__(
        self, submissions: list[Submission], exercises: list[Exercise], journal: Journal
    ) -> None:
        self.submissions, self.exercises, self.journal = submissions, exercises, journal
        self.results = [Result(submission.learner) for submission in submissions]
        self.run_now = 0
        self._running: dict[tuple[str, Program], asyncio.Lock] = {}
        self._lost: dict[tuple[str, Program], Outcome] = {}

    async def run(
        self, sandbox: Bubblewrap | None, limits: Limits, jobs: int, done: Callable[[Result], None]
    ) -> None:
        queue, ids = self._queue(), [exercise.id for exercise in self.exercises]

        async def work() -> None:
            runner = Runner(sandbox, limits, ids)
            try:
                for result, exercise, copies in queue:
                    marks = [await self._mark(runner, exercise, *copy) for copy in copies]
                    result.marks[exercise.id] = best(*marks, Mark(MISSING))
                    if len(result.marks) == len(ids):
                        done(result)
                    await asyncio.sleep(0)  # so that Ctrl+C is heard even if nothing has to run
            finally:
                await runner.stop()

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(jobs):
                    group.create_task(work())
        except ExceptionGroup as errors:
            if all(isinstance(each, CourseError | OSError) for each in errors.exceptions):
                raise errors.exceptions[0] from None
            raise

    def _queue(self) -> Iterator[tuple[Result, Exercise, list[Copy]]]:
        for submission, result in zip(self.submissions, self.results, strict=True):
            copies = _read(submission, self.exercises, result.notes)
            for exercise in self.exercises:
                found = [each for _, each, _ in copies[exercise.id]]
                code = {v.program.text for each in found for v in each.versions}
                # Where nothing can run, the reason is all that tells one hand-in from another.
                reasons = {"" if each.versions else each.mark.why for each in found}
                result.basis[exercise.id] = digest(sorted(code), sorted(reasons))
                yield result, exercise, copies[exercise.id]

    async def _mark(
        self, runner: Runner, exercise: Exercise, file: str, found: Found, older: bool
    ) -> Mark:
        mark, failure = found.mark, ""
        for version in found.versions:
            judged = await self._judge(runner, exercise, version)
            if judged.status == PASSED:
                return replace(judged, file=file)
            if not version.doubtful:
                mark = best(mark, judged)
                failure = failure or (judged.reason if judged.status == FAILED else "")
        if mark.status == NEEDS_REVIEW and failure:
            mark = replace(mark, why=f"{mark.why} Here it failed: {failure}")
        elif mark.status == FAILED and older:
            why = f"It was written for an older wording or check. By today's: {mark.why}"
            mark = replace(mark, status=NEEDS_REVIEW, why=why)
        elif mark.status == FAILED and exercise.solution:
            ours = await self._outcome(runner, exercise, solution_program(exercise))
            if ours.status != PASSED:
                why = ours.lost or ours.problem or " ".join(ours.errors)
                mark = Mark(
                    NEEDS_REVIEW, f"On this machine, the check fails the solution too: {why}"
                )
        return replace(mark, file=file)

    async def _judge(self, runner: Runner, exercise: Exercise, version: Version) -> Mark:
        mark = _as_mark(await self._outcome(runner, exercise, version.program), version.program)
        if mark.status != PASSED and version.wider:
            wider = _as_mark(await self._outcome(runner, exercise, version.wider), version.wider)
            return wider if wider.status in (PASSED, FAILED) else mark
        return mark

    async def _outcome(self, runner: Runner, exercise: Exercise, program: Program) -> Outcome:
        """Equal code runs once. What needs review is not kept, so the next run tries again."""
        key = (exercise.id, program)
        async with self._running.setdefault(key, asyncio.Lock()):
            if outcome := self.journal.recall(*key) or self._lost.get(key):
                return outcome
            outcome = await runner.run(*key)
            self.run_now += 1
            if _as_mark(outcome, program).status == NEEDS_REVIEW:
                self._lost[key] = outcome
            else:
                self.journal.keep(*key, outcome)
            return outcome


def _as_mark(outcome: Outcome, program: Program) -> Mark:
    if outcome.reached:
        return Mark(NEEDS_REVIEW, f"It reached into the lab's internals: it {outcome.reached}.")
    if outcome.lost:
        return Mark(NEEDS_REVIEW, f"It could not be judged: it {outcome.lost}.")
    if outcome.status != FAILED:
        return Mark(outcome.status)
    for error in [*outcome.errors, outcome.problem]:
        if why := excuse(error, program):
            return Mark(NEEDS_REVIEW, f"It could not be run: it {why}. ({error})")
    why = "\n".join(filter(None, [outcome.problem, *outcome.errors[:2]]))
    return Mark(FAILED, why, outcome.case, outcome.frames)


def _read(
    submission: Submission, exercises: list[Exercise], notes: list[str]
) -> dict[str, list[Copy]]:
    """What each of a learner's files holds for each exercise. One that holds nothing is noted."""
    copies: dict[str, list[Copy]] = {exercise.id: [] for exercise in exercises}
    work = [entry for entry in submission.entries if entry.is_work]
    notes += ["Canvas marked it late."] * submission.late
    if len(work) > MAX_FILES:
        notes.append(f"Only the first {MAX_FILES} of {len(work)} files were graded.")
    if not work:
        skipped = any(entry.skipped for entry in submission.entries)
        notes.append("No notebook was handed in" + ", but for checkpoints" * skipped + ".")
    older = {each for entry in work if entry.notebook for each in entry.notebook.older}
    for entry in work[:MAX_FILES]:
        name = "/".join(entry.parts)
        if entry.project is not None:
            for exercise in exercises:
                if exercise.project == project_named(entry.parts[-1]):
                    found = answers.in_project(entry.project)
                    copies[exercise.id].append((name, found, exercise.id in older))
        elif not (notebook := entry.notebook):
            notes.append(f"{name} was not graded: {entry.problem}.")
        else:
            script = cache(lambda lesson, code=notebook.code: Script(lesson, code))
            stray: dict[int, str] = {}
            for exercise in exercises:
                if exercise.id in notebook.exercises and not exercise.project:
                    found = answers.in_notebook(notebook, script(exercise.notebook), exercise)
                    copies[exercise.id].append((name, found, exercise.id in notebook.older))
                    stray = stray or answers.stray_reaches(script(exercise.notebook))
            notes += [f"In {name}, cell {n} reaches for `{what}`." for n, what in stray.items()][:3]
            if unknown := sorted(notebook.exercises - {each.id for each in all_exercises()}):
                notes.append(f"{name} checks {unknown[0]}, which is not ours. Is --add missing?")
            elif not notebook.lessons:
                notes.append(f"{name} was not graded: it answers no exercise.")
    checked = {each for entry in work if entry.notebook for each in entry.notebook.exercises}
    lacking = {e.project for e in exercises if e.project and e.id in checked and not copies[e.id]}
    notes += [f"{project} was not handed in with its notebook." for project in sorted(lacking)]
    return copies
