import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mcp_lab.cli._shared import Added, plain_errors
from mcp_lab.lessons import CourseError, using

if TYPE_CHECKING:
    from mcp_lab.grading.grader import Grader
    from mcp_lab.grading.marks import Result
    from mcp_lab.grading.sandbox import Bubblewrap

HARDEST_SHOWN = 5
INTERRUPTED = 130


def grade(
    submissions: Annotated[
        Path,
        typer.Argument(
            metavar="SUBMISSIONS",
            exists=True,
            help="The zip or folder from your LMS, or a folder with one subfolder per learner.",
        ),
    ],
    csv: Annotated[
        Path,
        typer.Option(metavar="FILE", dir_okay=False, help="The marks file, to make or to update."),
    ],
    lessons: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="What was set, such as 1-4,06.3.", show_default="all"),
    ] = None,
    feedback: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Write a page for each learner here."),
    ] = None,
    add: Added = None,
    by_folder: Annotated[
        bool, typer.Option("--by-folder", help="Take each folder at the top for one learner.")
    ] = False,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Judge again what an earlier run has judged.")
    ] = False,
    trust: Annotated[
        bool, typer.Option("--trust", help="If there is no sandbox, run their code as you.")
    ] = False,
    timeout: Annotated[int, typer.Option(metavar="SECONDS", min=1, help="For each answer.")] = 120,
    memory: Annotated[int, typer.Option(metavar="MB", min=1, help="For each answer.")] = 2048,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Answers at once.", show_default="one per core"),
    ] = None,
) -> None:
    """Judge the answers in a class's notebooks with the installed checks."""
    import asyncio
    from itertools import count

    from mcp_lab.course.handouts import own_lessons
    from mcp_lab.grading.downloads import read_download
    from mcp_lab.grading.grader import Grader, default_jobs
    from mcp_lab.grading.journal import Journal
    from mcp_lab.grading.learners import find_learners
    from mcp_lab.grading.report import printable, who_was_found
    from mcp_lab.grading.runner import Limits
    from mcp_lab.grading.selection import select
    from mcp_lab.grading.sheet import Sheet, make_sure_writable

    numbers = count(1)

    def done(result: "Result") -> None:
        typer.echo(f"[{next(numbers)}/{len(grader.results)}] {printable(result.learner)}", err=True)

    with plain_errors(), ExitStack() as stack:
        # Never those of the folder that we are in, which may be a learner's.
        stack.enter_context(using(own_lessons(add) if add else None))
        exercises = select(lessons or [])
        if feedback and feedback.resolve().is_relative_to(submissions.resolve()):
            raise CourseError(f"Inside {submissions}, {feedback} would be taken for a learner.")
        if csv.exists() and csv.samefile(submissions):
            raise CourseError(f"{csv} is the download. Name another file for the marks.")
        make_sure_writable(csv)
        try:
            class_list = find_learners(read_download(submissions), by_folder=by_folder)
        except CourseError as error:
            raise CourseError(printable(str(error))) from None
        typer.echo("\n".join(who_was_found(class_list)), err=True)
        journal = Journal(csv, afresh=afresh)
        make_sure_writable(journal.file)
        # Only to refuse now what cannot be read. It is read again at the end, with any new edits.
        Sheet(csv, journal, [submission.learner for submission in class_list.submissions])
        sandbox, limits = _sandbox(trust), Limits(seconds=timeout, megabytes=memory)
        if feedback:
            feedback.mkdir(parents=True, exist_ok=True)
        grader = Grader(class_list.submissions, exercises, journal)
        try:
            asyncio.run(grader.run(sandbox, limits, jobs or default_jobs(limits), done))
        except KeyboardInterrupt:
            _write(grader, csv, feedback)
            typer.echo(
                "Interrupted. What was judged is kept: the same command carries on.", err=True
            )
            raise typer.Exit(INTERRUPTED) from None
        _write(grader, csv, feedback, summary=True)


def _sandbox(trust: bool) -> "Bubblewrap | None":
    from mcp_lab.grading.sandbox import Bubblewrap, NoSandbox

    try:
        return Bubblewrap.find()
    except NoSandbox as reason:
        if not trust:
            raise CourseError(
                f"Submissions are other people's code, and there is no sandbox: {reason}.\n"
                "With --trust they run anyway, able to reach your files and your network."
            ) from None
        typer.echo("There is no sandbox, so the submissions run as you.", err=True)
        return None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl+C must not come between the CSV and the journal's record of it."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _write(grader: "Grader", csv: Path, feedback: Path | None, summary: bool = False) -> None:
    from mcp_lab.grading.sheet import Sheet

    try:
        with _uninterrupted():
            sheet = Sheet(csv, grader.journal, [result.learner for result in grader.results])
            sheet.update(grader.results, [exercise.id for exercise in grader.exercises])
    except (CourseError, OSError) as error:
        raise CourseError(
            f"{error}\nWhat was judged is kept: the same command carries on."
        ) from None
    if summary:
        _summarize(grader)
    typer.echo(f"\nThe marks are in {csv}")
    if corrections := sum(len(result.corrected) for result in grader.results):
        typer.echo(f"Marks that you corrected, and that still stand: {corrections}")
    for remark in sheet.remarks:
        typer.echo(remark)
    if feedback:
        from mcp_lab.grading.feedback import write_feedback

        graded = list(zip(grader.submissions, grader.results, strict=True))
        write_feedback(graded, grader.exercises, feedback)
        typer.echo(f"Wrote the feedback to {feedback}")


def _summarize(grader: "Grader") -> None:
    from mcp_lab.grading.marks import FAILED, MISSING, NEEDS_REVIEW, NOT_ATTEMPTED, PASSED
    from mcp_lab.grading.report import hardest, notes, other_total, printable, score

    for result in grader.results:
        line = f"{printable(result.learner)}: {score(result)}"
        if other_total(result):
            line += f" (`Passed` in the file: {result.total})"
        typer.echo(line)
        for note in notes(result):
            typer.echo(f"    {printable(note)}")
    if ranked := hardest(grader.results, grader.exercises)[:HARDEST_SHOWN]:
        typer.echo("\nHardest exercises, among those who attempted the lesson:")
    for exercise, tally in ranked:
        rest = tally[NOT_ATTEMPTED] + tally[MISSING]
        counts = f"{tally[PASSED]} passed, {tally[FAILED]} failed, {rest} not attempted"
        if tally[NEEDS_REVIEW]:
            counts += f", {tally[NEEDS_REVIEW]} to review"
        typer.echo(f"    {exercise.id} {exercise.answer}: {counts}")
    if total := sum(result.count(NEEDS_REVIEW) for result in grader.results):
        typer.echo(
            f"\nMarks that need your review: {total}. Correct them in the CSV, and run again."
        )
