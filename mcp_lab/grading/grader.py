"""Grading a whole class: from each learner's files to their marks."""

import asyncio
import os
from collections.abc import Callable, Iterator
from dataclasses import replace

import psutil

from mcp_lab.grading.cannot_run import why_it_cannot_run
from mcp_lab.grading.journal import Journal, digest
from mcp_lab.grading.learners import Submission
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
from mcp_lab.grading.solutions import solution_program
from mcp_lab.grading.submitted import Copy, SubmittedWork
from mcp_lab.grading.versions import Version
from mcp_lab.lessons import CourseError
from mcp_lab.practice.exercises import Exercise
from mcp_lab.practice.exercises.sentences import joined, say


def default_jobs(limits: Limits) -> int:
    """An answer per core, or as many as could all reach the memory limit at once."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    fit_in_memory = psutil.virtual_memory().available // (limits.megabytes * 2**20)
    return max(1, min(cores or 1, fit_in_memory))


class Grader:
    """Fills in `results` as it goes, so that they can be written if it is interrupted."""

    def __init__(
        self, submissions: list[Submission], exercises: list[Exercise], journal: Journal
    ) -> None:
        self.submissions, self.exercises, self.journal = submissions, exercises, journal
        self.results = [Result(submission.learner) for submission in submissions]
        self._locks: dict[tuple[str, Program], asyncio.Lock] = {}
        self._needing_review: dict[tuple[str, Program], Outcome] = {}

    async def run(
        self, sandbox: Bubblewrap | None, limits: Limits, jobs: int, done: Callable[[Result], None]
    ) -> None:
        queue, ids = self._queue(), [exercise.id for exercise in self.exercises]

        async def work() -> None:
            runner = Runner(sandbox, limits, ids)
            try:
                for result, exercise, copies in queue:
                    marks = [await self._mark(runner, exercise, copy) for copy in copies]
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
            work = SubmittedWork(submission, self.exercises)
            result.notes += work.notes
            for exercise in self.exercises:
                copies = work.copies[exercise.id]
                result.basis[exercise.id] = _digest_of(copies)
                yield result, exercise, copies

    async def _mark(self, runner: Runner, exercise: Exercise, copy: Copy) -> Mark:
        """The best mark of the versions in one file."""
        mark, failure = copy.found.mark, ""
        for version in copy.found.versions:
            judged = await self._judge(runner, exercise, version)
            if judged.status == PASSED:
                return replace(judged, file=copy.file)
            if not version.doubtful:
                mark = best(mark, judged)
                if judged.status == FAILED and not failure:
                    failure = judged.reason
        if mark.status == NEEDS_REVIEW and failure:
            why = say("{why} Here it failed: {failure}", why=mark.why, failure=failure)
            mark = replace(mark, why=why)
        elif mark.status == FAILED and copy.is_older:
            why = say(
                "It was written for an older wording or check. By today's: {why}", why=mark.why
            )
            mark = replace(mark, status=NEEDS_REVIEW, why=why)
        elif mark.status == FAILED and exercise.solution:
            ours = await self._outcome(runner, exercise, solution_program(exercise))
            if ours.status != PASSED:
                how = ours.lost or ours.problem or joined(ours.errors, " ")
                why = say("On this machine, the check fails the solution too: {how}", how=how)
                mark = Mark(NEEDS_REVIEW, why)
        return replace(mark, file=copy.file)

    async def _judge(self, runner: Runner, exercise: Exercise, version: Version) -> Mark:
        mark = _as_mark(await self._outcome(runner, exercise, version.program), version.program)
        if mark.status != PASSED and version.wider:
            wider = _as_mark(await self._outcome(runner, exercise, version.wider), version.wider)
            return wider if wider.status in (PASSED, FAILED) else mark
        return mark

    async def _outcome(self, runner: Runner, exercise: Exercise, program: Program) -> Outcome:
        """Equal code runs once. What needs review is not kept, so the next run tries again."""
        key = (exercise.id, program)
        async with self._locks.setdefault(key, asyncio.Lock()):
            if outcome := self.journal.recall(*key) or self._needing_review.get(key):
                return outcome
            outcome = await runner.run(*key)
            if _as_mark(outcome, program).status == NEEDS_REVIEW:
                self._needing_review[key] = outcome
            else:
                self.journal.keep(*key, outcome)
            return outcome


def _as_mark(outcome: Outcome, program: Program) -> Mark:
    if outcome.reached:
        why = say("It reached into the lab's internals: it {did}.", did=outcome.reached)
        return Mark(NEEDS_REVIEW, why)
    if outcome.lost:
        return Mark(NEEDS_REVIEW, say("It could not be judged: it {did}.", did=outcome.lost))
    if outcome.status != FAILED:
        return Mark(outcome.status)
    for error in [*outcome.errors, outcome.problem]:
        if does := why_it_cannot_run(error, program):
            why = say("It could not be run: it {does}. ({error})", does=does, error=error)
            return Mark(NEEDS_REVIEW, why)
    why = joined([outcome.problem, *outcome.errors[:2]])
    return Mark(FAILED, why, outcome.case, outcome.frames)


def _digest_of(copies: list[Copy]) -> str:
    """Changes when the learner hands in a different answer. Journals store it: keep it stable."""
    code, reasons = set(), set()
    for copy in copies:
        code |= {version.program.text for version in copy.found.versions}
        # Where nothing can run, the reason is all that tells one hand-in from another.
        reasons.add("" if copy.found.versions else copy.found.mark.why)
    return digest(sorted(code), sorted(reasons))
