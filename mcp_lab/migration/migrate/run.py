"""Audit, rewrite, and audit again, so that what is left is what the audit still finds."""

import os
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from mcp_lab.migration.audit import Skipped
from mcp_lab.migration.audit.analysis import Analysis, Progress, read_all
from mcp_lab.migration.audit.requirements import FILE_NAME
from mcp_lab.migration.audit.run import path_shower, report_on
from mcp_lab.migration.migrate.files import NotSaved, save
from mcp_lab.migration.migrate.project_files import ProjectFiles
from mcp_lab.migration.migrate.report import Migration
from mcp_lab.migration.migrate.rewrites import REWRITES, marks, subclasses
from mcp_lab.migration.migrate.work import Work

MAX_ROUNDS = 5  # A second round is for an edit that lay inside another, so it is rare.


def migrate(
    path: str | PathLike[str],
    *more: str | PathLike[str],
    write: bool = False,
    keep_error_text: bool = False,
    relative_to: str | PathLike[str] | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Migration:
    """Rewrite code for mcp 1.x to run on 2.x. No file changes unless `write` is true.

    Each path is a Python file, a requirements file or a folder. `keep_error_text` makes a server
    send the text of any exception, as it did on 1.x. The other arguments are `audit`'s.
    """
    named = [Path(p).expanduser() for p in (path, *more)]
    shown = path_shower(relative_to)
    requirements_files = [path for path in named if _is_requirements_file(path)]
    code_paths = [path for path in named if path not in requirements_files]
    modules, skipped = read_all(code_paths, progress)
    project = ProjectFiles(named, requirements_files, skipped)
    analysis = Analysis(modules, project.requirements, progress)

    def run_round(rewrites: Sequence[Callable[[Work], None]]) -> bool:
        """Make the edits, and read the code again. Says whether anything changed."""
        nonlocal analysis
        work = Work(analysis, lambda module: project.open(module.path).text)
        for rewrite in rewrites:
            rewrite(work)
        if renewed := project.apply_round(list(analysis.modules), work):
            old_files = analysis.old_files
            analysis = Analysis(renewed, project.requirements, progress, old_files=old_files)
        return bool(renewed)

    run_round([marks.write_marks])  # First, while the code is as its owner wrote it.
    for _ in range(MAX_ROUNDS):
        if not run_round(REWRITES):
            break
    run_round([marks.mark_what_is_left])
    run_round([subclasses.keep_one_at_a_time])  # Last, so that the others see a plain server.
    notes = []
    if keep_error_text and not run_round([subclasses.keep_error_text]):
        notes.append("--keep-error-text changed nothing: no server has a mark about error text.")
    analysis.forget_old_files()
    changed = [file for _, file in sorted(project.files.items()) if file.text != file.before]
    is_written = False
    if write and changed:
        try:
            save(changed)
            is_written = True
        except NotSaved as error:
            skipped.append(Skipped(str(error.path), f"cannot be saved, so no file was: {error}"))
    left = report_on(analysis, skipped, shown, also=project.left(shown), fail_on="silent")
    diffs = {}
    for file in changed:
        name = shown(file.path)
        diffs[name] = file.diff(name.replace(os.sep, "/"))
    return Migration(diffs, left, is_written, notes)


def _is_requirements_file(path: Path) -> bool:
    """`setup.py` holds requirements too, but is read as code."""
    return bool(FILE_NAME.fullmatch(path.name)) and path.suffix != ".py" and path.is_file()
