from collections.abc import Iterator, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mcp_lab.cli._shared import Language, plain_errors
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.lessons import CourseError

if TYPE_CHECKING:
    from mcp_lab.course.handouts import Additions
    from mcp_lab.course.update import Report


def init(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR|NAME.zip]",
            help="The working folder, or a hand-out to build afresh.",
            show_default="mcp-course",
        ),
    ] = None,
    language: Language = None,
    add: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR|ZIP", exists=True, help="A folder of your own lessons, or a hand-out."
        ),
    ] = None,
    with_solutions: Annotated[
        bool, typer.Option("--with-solutions", help="Copy the solutions of the added lessons too.")
    ] = False,
    hide_solutions: Annotated[
        bool | None,
        typer.Option(
            "--hide-solutions/--show-solutions",
            help="Whether a check offers its solution. The folder remembers it.",
            show_default="shown",
        ),
    ] = None,
) -> None:
    """Make a working folder or a hand-out, or update a folder. All that you typed in it stays."""
    from mcp_lab.course.folder import default_folder, is_zip

    failed = False
    with plain_errors():
        folder = (folder or default_folder()).expanduser()
        if is_zip(folder):
            _build_handout(folder, add, language, with_solutions, bool(hide_solutions))
        else:
            if folder.is_file():
                raise CourseError(f"{folder} is a file. Name a folder, or a hand-out's NAME.zip.")
            if add:
                additions = _add_to_folder(folder, add, with_solutions)
                if hide_solutions is None and additions.hide_solutions:
                    hide_solutions = True
            report = bring_up_to_date(folder, language, hide_solutions, handout=bool(add))
            failed = bool(report.failed)
    if hide_solutions:
        typer.echo("Solutions are hidden. That keeps no secret: ours are in every installation.")
    if failed:
        raise typer.Exit(2)


def _build_handout(
    target: Path, add: Path | None, language: str | None, with_solutions: bool, hide: bool
) -> None:
    from mcp_lab.course.zips import build

    additions = build(target, add, language=language, solutions=with_solutions, hide=hide)
    _say_what_is_left_out(additions)
    typer.echo(f"Wrote {target}. A learner runs `mcp-lab init --add` on it, or unpacks it.")


def _add_to_folder(folder: Path, add: Path, with_solutions: bool) -> "Additions":
    from mcp_lab.course import owners
    from mcp_lab.course.folder import refuse_originals
    from mcp_lab.course.handouts import add_lessons
    from mcp_lab.course.zips import unpacked

    refuse_originals(folder)
    owners.refuse_links_in(folder / FOLDER_RECORD.parent)
    with unpacked(add) as given:
        additions = add_lessons(given, folder, solutions=with_solutions)
    _say_what_is_left_out(additions)
    return additions


def _say_what_is_left_out(additions: "Additions") -> None:
    if additions.left_out:
        typer.echo(f"Left out: {', '.join(additions.left_out)}")


def bring_up_to_date(
    folder: Path, language: str | None, hide_solutions: bool | None = None, *, handout: bool = False
) -> "Report":
    """Update a working folder, and print what changed."""
    from mcp_lab.course.update import update

    report = update(folder, language, hide_solutions, handout=handout)
    for line in _changes(report, folder):
        typer.echo(line)
    for file, why in report.unreadable.items():
        fix = f"`mcp-lab reset {file.name[:2]}` gives you a fresh one, and keeps this."
        typer.echo(f"{file} cannot be read and was left alone: {why}. {fix}", err=True)
    for why in dict.fromkeys(report.failed.values()):
        names = ", ".join(file.name for file in report.failed if report.failed[file] == why)
        typer.echo(f"Error: not updated ({why}): {names}", err=True)
    if not (report.changed or report.unreadable or report.failed):
        typer.echo(f"{folder} is up to date")
    return report


def _changes(report: "Report", folder: Path) -> Iterator[str]:
    from mcp_lab.course.copies import TRANSLATED_PAGES
    from mcp_lab.course.update import EARLIER

    lessons, pages = list(report.updated), report.docs
    if report.language_changed and report.updated:
        yield f"Changed the language of {folder} to {report.language}"
        lessons = [file for file in lessons if not report.updated[file].same_in_english]
        pages = [file for file in pages if file.name not in TRANSLATED_PAGES]
    if report.added:
        yield f"Added {_count(report.added, 'lesson')} to {folder}"
    if lessons:
        numbers = ", ".join(file.name[:2] for file in lessons)
        yield f"Updated {_count(lessons, 'lesson')} in {folder}: {numbers}"
    if pages and (report.updated or not report.added):
        yield f"Updated {_count(pages, 'page')} in {folder / 'docs'}"
    if report.pictures:
        yield f"Copied {_count(report.pictures, 'picture')} to {folder}"
    tasks: list[str] = []
    with_conflicts: list[str] = []
    for file, merged in report.updated.items():
        tasks += merged.changed_tasks
        if merged.conflicts:
            with_conflicts.append(file.name[:2])
    if tasks:
        yield f"These tasks have changed since you answered them: {', '.join(tasks)}"
    if with_conflicts:
        numbers = ", ".join(with_conflicts)
        yield f"Notes mark the cells that both you and the course changed, in: {numbers}"
    for theirs, ours in report.beside.items():
        yield f"You edited {theirs}, so the new version is beside it, as {ours.name}"
    if any(merged.worked_in for merged in report.updated.values()):
        yield f"Your work is kept, and the files as they were are in {folder / EARLIER}"
    if report.updated:
        yield (
            "If a lesson is open, choose File > Reload Notebook from Disk. If it has unsaved work, "
            "first save it (Overwrite undoes only this update) and run this again."
        )


def _count(things: Sized, noun: str) -> str:
    if len(things) == 1:
        return f"1 {noun}"
    return f"{len(things)} {noun}s"
