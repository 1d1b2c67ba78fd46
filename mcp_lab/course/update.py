"""Making a working folder, or bringing one up to date. docs/updates.md has the rules."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from mcp_lab.course import editions, files, links, owners
from mcp_lab.course.copies import LEARNERS_PAGES, lesson_copy, page_copy, to_text
from mcp_lab.course.editions import METADATA, Notebook, digest, first_release, from_lines
from mcp_lab.course.folder import language_named, read_record, refuse_originals, save_record
from mcp_lab.course.merge import Merged, merge
from mcp_lab.course.reasons import reason
from mcp_lab.folder_record import FOLDER_RECORD, FORMAT, Record
from mcp_lab.lessons import ADDED, CourseError, all_lessons, originals, using
from mcp_lab.notebook.language import _

EARLIER = FOLDER_RECORD.with_name("earlier")
LOCK = FOLDER_RECORD.with_name("lock")

Version = TypeVar("Version")


@dataclass
class Report:
    """What an update did, or would do. `unreadable` and `failed` give a reason for each file."""

    language: str
    language_changed: bool = False
    added: list[Path] = field(default_factory=list)
    updated: dict[Path, Merged] = field(default_factory=dict)
    docs: list[Path] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)
    beside: dict[Path, Path] = field(default_factory=dict)
    """Each page or picture that both sides changed, and where ours went."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)

    @property
    def changed(self) -> bool:
        return bool(self.added or self.updated or self.docs or self.pictures or self.beside)


def update(
    folder: Path,
    language: str | None = None,
    hide_solutions: bool | None = None,
    *,
    handout: bool = False,
) -> Report:
    """Bring a folder up to date, in a new language if one is named. One bad file stops no other."""
    refuse_originals(folder)
    chosen = language and language_named(language)
    # Read before anything is written, so that a damaged or newer folder is refused untouched.
    report = Report(read_record(folder).language)
    owners.make_folder(folder)
    try:
        with _locked(folder):
            record = read_record(folder)
            earlier_language = record.language
            record.language = chosen or record.language
            if hide_solutions is not None:
                record.hide_solutions = hide_solutions
            record.handout = record.handout or handout
            save_record(record, folder)
            report = _Update(folder, record, writing=True).run()
            report.language_changed = record.language != earlier_language
            save_record(record, folder)
    except OSError as error:
        # Not raised, so that a learner whose disk is full can still start JupyterLab and tidy up.
        report.failed[folder / FOLDER_RECORD] = reason(error)
    return report


def pending(folder: Path) -> Report:
    """What `update` would do. Nothing is written."""
    return _Update(folder, read_record(folder), writing=False).run()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    owners.make_folder(folder / LOCK.parent)
    with FileLock(folder / LOCK, timeout=120):
        owners.hand_over(folder / LOCK)
        yield


class _Update:
    def __init__(self, folder: Path, record: Record, *, writing: bool) -> None:
        self.folder = folder
        self.record = record
        self.writing = writing
        self.report = Report(record.language)

    def run(self) -> Report:
        self._update_lessons()
        self._update_docs()
        return self.report

    def _update_lessons(self) -> None:
        store = self.folder / ADDED
        with using(store):
            lessons = all_lessons()
        for lesson in lessons:
            self._attempt(partial(self._update_lesson, lesson), self.folder / lesson.name)
            if lesson.parent == store:
                for path in links.pictures(files.parse(lesson.read_bytes()), store):
                    if links.is_picture(store, path):
                        self._attempt(partial(self._update_picture, path), self.folder / path)

    def _update_docs(self) -> None:
        """The docs come along, since JupyterLab shows nothing above the working folder."""
        pages = {page.name for page in (originals().parent / "docs").glob("*.md")}
        withheld = set()
        if self.record.handout:
            present = {page.name for page in (self.folder / "docs").glob("*.md")}
            withheld = pages - LEARNERS_PAGES - present
        for name in sorted(pages - withheld):
            self._attempt(partial(self._update_page, withheld), self.folder / "docs" / name)

    def _attempt(self, step: Callable[[Path], None], target: Path) -> None:
        try:
            step(target)
        except OSError as error:
            self.report.failed[target] = reason(error)
        except CourseError as error:
            self.report.unreadable[target] = str(error)

    def _update_lesson(self, lesson: Path, target: Path) -> None:
        fresh = lesson_copy(lesson, self.record.language)
        lines = fresh["metadata"][METADATA]["cells"]
        given = self.record.lessons.get(lesson.name, [])
        content = files.read(target)
        if content is not None:
            history = [*reversed(given), *first_release()["lessons"].get(lesson.name, []), lines]
            self._merge(target, content, fresh, history)
        else:
            self._replace(target, None, to_text(fresh))
            self.report.added.append(target)
        self.record.lessons[lesson.name] = _ending_with(given, lines)

    def _merge(
        self, target: Path, content: bytes, fresh: Notebook, history: list[list[str]]
    ) -> None:
        try:
            theirs = files.parse(content)
        except ValueError as error:
            raise CourseError(error) from None
        if editions.format_of(theirs) > FORMAT:
            raise CourseError(_("it was made by a newer MCP Lab"))
        old = editions.edition_of(theirs, map(from_lines, history))
        if old == from_lines(fresh["metadata"][METADATA]["cells"]):
            return
        merged = merge(theirs, old, fresh, self.record.language)
        self._replace(target, content, to_text(merged.notebook), keep=merged.worked_in)
        self.report.updated[target] = merged
        if self.writing:
            files.pass_on_trust(theirs, merged.notebook)

    def _update_page(self, withheld: set[str], target: Path) -> None:
        page = page_copy(originals().parent / "docs" / target.name, self.record.language)
        ours = links.unlink(page, lambda path: path in withheld).encode()
        given = self.record.docs.get(target.name) or first_release()["docs"].get(target.name, [])
        self.record.docs[target.name] = self._renew(
            target, ours, given, _text_digest, self.report.docs
        )

    def _update_picture(self, path: str, target: Path) -> None:
        ours = (self.folder / ADDED / path).read_bytes()
        given = self.record.pictures.get(path, [])
        self.record.pictures[path] = self._renew(
            target, ours, given, _bytes_digest, self.report.pictures
        )

    def _renew(
        self,
        target: Path,
        ours: bytes,
        given: list[str],
        digest_of: Callable[[bytes], str],
        renewed: list[Path],
    ) -> list[str]:
        """Replace a file that is as we gave it, or else write beside it. Return its new history."""
        latest = digest_of(ours)
        content = files.read(target)
        if content is not None and digest_of(content) == latest:
            return _ending_with(given, latest)
        if content is None or digest_of(content) in given:
            self._replace(target, content, ours)
            renewed.append(target)
        elif not given or given[-1] != latest:
            # The learner has edited it, and has not yet been offered this version.
            beside = target.with_suffix(f".new{target.suffix}")
            offered = files.read(beside)
            edited = offered is not None and digest_of(offered) not in given
            self._replace(beside, offered, ours, keep=edited)
            self.report.beside[target] = beside
        return _ending_with(given, latest)

    def _replace(
        self, target: Path, content: bytes | None, new: bytes | str, keep: bool = False
    ) -> None:
        """Write `new` over a file that held `content`, which `keep` first saves in EARLIER."""
        if not self.writing:
            return
        if keep and content is not None:
            files.keep(target, content, self.folder / EARLIER)
        if content != files.read(target):
            raise OSError(_("it was saved during the update"))
        files.write(target, new)


def _ending_with(history: list[Version], latest: Version) -> list[Version]:
    """A file's history, with `latest` once and last."""
    earlier = [version for version in history if version != latest]
    return [*earlier, latest]


def _text_digest(content: bytes) -> str:
    return digest(content.decode("utf-8-sig", "replace"))


def _bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
