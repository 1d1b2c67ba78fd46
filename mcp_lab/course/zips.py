"""A hand-out as one file: a working folder that is made afresh, and that nobody has worked in."""

import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from mcp_lab.course import files
from mcp_lab.course.editions import digest
from mcp_lab.course.handouts import Additions, add_lessons, find_handout, is_store
from mcp_lab.course.update import LOCK, update
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.lessons import CourseError
from mcp_lab.notebook.language import _


def build(
    target: Path, sources: Path | None, *, language: str | None, solutions: bool, hide: bool
) -> Additions:
    """Write a hand-out, in place of an earlier one if that is still as we wrote it."""
    if target.exists() and not _is_unchanged_handout(target):
        problem = _(
            "{target} is not a hand-out as `init` wrote it, so it was left alone. "
            "Choose another name, or delete it."
        )
        raise CourseError(problem.format(target=target))
    if sources and (sources.is_file() or find_handout(sources) or is_store(sources)):
        problem = _(
            "{sources} is a hand-out or a working folder. "
            "Give --add the folder in which you write your lessons."
        )
        raise CourseError(problem.format(sources=sources))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        additions = add_lessons(sources, folder, solutions=solutions) if sources else Additions()
        report = update(folder, language, hide, handout=True)
        for file, why in (report.failed | report.unreadable).items():
            problem = _("{target} was not written, because of {file}: {why}.")
            raise CourseError(problem.format(target=target, file=file.name, why=why))
        (folder / LOCK).unlink(missing_ok=True)
        files.write(target, _zipped(folder, target.stem))
    return additions


@contextmanager
def unpacked(given: Path) -> Iterator[Path]:
    """The folder itself, or for a zip the hand-out that it holds."""
    if given.is_dir():
        yield given
        return
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with ZipFile(given) as archive:
                archive.extractall(scratch)
        except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise CourseError(
                _("{given} cannot be read as a zip: {error}.").format(given=given, error=error)
            ) from None
        if not (handout := find_handout(Path(scratch))):
            problem = _("{given} is not a hand-out: it has no {record}.")
            raise CourseError(problem.format(given=given, record=FOLDER_RECORD.as_posix()))
        yield handout


def _zipped(folder: Path, name: str) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            if file.is_file():
                archive.write(file, name / file.relative_to(folder))
        archive.comment = _comment_for(archive)
    return content.getvalue()


def _comment_for(archive: ZipFile) -> bytes:
    """A zip tool keeps the comment when it adds a file, so the comment describes the files."""
    listing = "\n".join(f"{each.filename} {each.CRC}" for each in archive.infolist())
    return f"MCP Lab hand-out {digest(listing)}".encode()


def _is_unchanged_handout(file: Path) -> bool:
    try:
        with ZipFile(file) as archive:
            return archive.comment == _comment_for(archive)
    except BadZipFile:
        return False
