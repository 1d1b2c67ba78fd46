from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mcp_lab.cli._shared import Language, working_on
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.lessons import CourseError
from mcp_lab.notebook.language import N_, _, listed, ngettext

if TYPE_CHECKING:
    from mcp_lab.course.handouts import Additions
    from mcp_lab.course.update import Report

HELP = N_(
    "Make a working folder or a hand-out, or update a folder. All that you typed in it stays."
)


def init(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR|NAME.zip]",
            help=N_("The working folder, or a hand-out to build afresh."),
            show_default="mcp-course",
        ),
    ] = None,
    language: Language = None,
    add: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR|ZIP", exists=True, help=N_("A folder of your own lessons, or a hand-out.")
        ),
    ] = None,
    with_solutions: Annotated[
        bool,
        typer.Option("--with-solutions", help=N_("Copy the solutions of the added lessons too.")),
    ] = False,
    hide_solutions: Annotated[
        bool | None,
        typer.Option(
            "--hide-solutions/--show-solutions",
            help=N_("Whether a check offers its solution. The folder remembers it."),
            show_default=N_("shown"),
        ),
    ] = None,
) -> None:
    from mcp_lab.course.folder import is_zip

    failed = False
    with working_on(folder, language) as folder:
        if is_zip(folder):
            _build_handout(folder, add, language, with_solutions, bool(hide_solutions))
        else:
            if folder.is_file():
                problem = _("{folder} is a file. Name a folder, or a hand-out's NAME.zip.")
                raise CourseError(problem.format(folder=folder))
            if add:
                additions = _add_to_folder(folder, add, with_solutions)
                if hide_solutions is None and additions.hide_solutions:
                    hide_solutions = True
            report = bring_up_to_date(folder, language, hide_solutions, handout=bool(add))
            failed = bool(report.failed)
        if hide_solutions:
            typer.echo(
                _("Solutions are hidden. That keeps no secret: ours are in every installation.")
            )
    if failed:
        raise typer.Exit(2)


def _build_handout(
    target: Path, add: Path | None, language: str | None, with_solutions: bool, hide: bool
) -> None:
    from mcp_lab.course.zips import build

    additions = build(target, add, language=language, solutions=with_solutions, hide=hide)
    _say_what_is_left_out(additions)
    wrote = _("Wrote {file}. A learner runs `mcp-lab init --add` on it, or unpacks it.")
    typer.echo(wrote.format(file=target))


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
        typer.echo(_("Left out: {names}").format(names=listed(additions.left_out)))


def bring_up_to_date(
    folder: Path, language: str | None, hide_solutions: bool | None = None, *, handout: bool = False
) -> "Report":
    """Update a working folder, and print what changed."""
    from mcp_lab.course.update import update

    report = update(folder, language, hide_solutions, handout=handout)
    for line in _changes(report, folder):
        typer.echo(line)
    for line in _problems(report):
        typer.echo(line, err=True)
    if not (report.changed or report.unreadable or report.failed):
        typer.echo(_("{folder} is up to date").format(folder=folder))
    return report


def _problems(report: "Report") -> Iterator[str]:
    for file, why in report.unreadable.items():
        line = _(
            "{file} cannot be read and was left alone: {why}. "
            "`mcp-lab reset {number}` gives you a fresh one, and keeps this."
        )
        yield line.format(file=file, why=why, number=file.name[:2])
    for why in dict.fromkeys(report.failed.values()):
        names = listed(file.name for file in report.failed if report.failed[file] == why)
        yield _("Error: not updated ({why}): {names}").format(why=why, names=names)


def _changes(report: "Report", folder: Path) -> Iterator[str]:
    from mcp_lab.course.copies import TRANSLATED_PAGES

    lessons, pages = list(report.updated), report.docs
    if report.language_changed and report.updated:
        line = _("Changed the language of {folder} to {language}")
        yield line.format(folder=folder, language=report.language)
        lessons = [file for file in lessons if not report.updated[file].same_in_english]
        pages = [file for file in pages if file.name not in TRANSLATED_PAGES]
    if count := len(report.added):
        line = ngettext("Added 1 lesson to {folder}", "Added {count} lessons to {folder}", count)
        yield line.format(count=count, folder=folder)
    if count := len(lessons):
        line = ngettext(
            "Updated 1 lesson in {folder}: {numbers}",
            "Updated {count} lessons in {folder}: {numbers}",
            count,
        )
        numbers = listed(file.name[:2] for file in lessons)
        yield line.format(count=count, folder=folder, numbers=numbers)
    if pages and (report.updated or not report.added):
        count = len(pages)
        line = ngettext("Updated 1 page in {folder}", "Updated {count} pages in {folder}", count)
        yield line.format(count=count, folder=folder / "docs")
    if count := len(report.pictures):
        line = ngettext(
            "Copied 1 picture to {folder}", "Copied {count} pictures to {folder}", count
        )
        yield line.format(count=count, folder=folder)
    yield from _about_their_work(report, folder)


def _about_their_work(report: "Report", folder: Path) -> Iterator[str]:
    from mcp_lab.course.update import EARLIER

    tasks: list[str] = []
    with_conflicts: list[str] = []
    for file, merged in report.updated.items():
        tasks += merged.changed_tasks
        if merged.conflicts:
            with_conflicts.append(file.name[:2])
    if tasks:
        line = _("These tasks have changed since you answered them: {exercises}")
        yield line.format(exercises=listed(tasks))
    if with_conflicts:
        line = _("Notes mark the cells that both you and the course changed, in: {numbers}")
        yield line.format(numbers=listed(with_conflicts))
    for theirs, ours in report.beside.items():
        line = _("You edited {file}, so the new version is beside it, as {name}")
        yield line.format(file=theirs, name=ours.name)
    if any(merged.worked_in for merged in report.updated.values()):
        line = _("Your work is kept, and the files as they were are in {folder}")
        yield line.format(folder=folder / EARLIER)
    if report.updated:
        yield _(
            "If a lesson is open, choose File > Reload Notebook from Disk. If it has unsaved work, "
            "first save it (Overwrite undoes only this update) and run this again."
        )
