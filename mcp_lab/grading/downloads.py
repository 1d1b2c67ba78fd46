"""Reading a download, which is a folder or a zip with more zips inside it.

An archive is read in memory and never unpacked, so no name in it can put a file anywhere.
"""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import chardet

from mcp_lab.grading.notebooks import Notebook, read_notebook
from mcp_lab.lessons import CourseError
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.sentences import Sentence, say

MEGABYTE = 2**20
MAX_NOTEBOOK, MAX_PROJECT, MAX_ARCHIVE = 100 * MEGABYTE, MEGABYTE, 500 * MEGABYTE
MAX_UNPACKED = 2000 * MEGABYTE
"""From one archive inside the download, with any inside that."""
MAX_NESTING = 3
MAX_ENTRIES = 200_000

NOT_THEIR_WORK = {"__MACOSX", "__pycache__", "node_modules", "site-packages"}
# Browsers and mail programs save a notebook as NAME.ipynb.json or NAME.ipynb.txt.
ENDING = re.compile(
    r"(?i)\.(?:(?P<notebook>ipynb)(\.json|\.txt)?|(?P<python>py)(\.txt)?"
    r"|(?P<zip>zip)|(?P<other_archive>7z|rar|tar|tar\.gz|tgz))$"
)
_NAME_ENCODINGS = ["utf-8", "gb18030", "big5hkscs", "cp932", "cp949", "cp866", "cp850"]
_UTF_8_NAMES, _ENCRYPTED = 0x800, 0x1
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """A file or a folder. An archive counts as a folder, under its own name."""

    parts: Parts
    is_folder: bool = False
    notebook: Notebook | None = None
    project: bytes | None = None
    problem: str = ""
    """Why it could not be read, if it may have been work."""
    skipped: bool = False
    """Whether it is a notebook that nobody meant to hand in, such as a checkpoint."""

    @property
    def is_work(self) -> bool:
        return bool(self.notebook or self.problem) or self.project is not None


def read_download(path: Path) -> list[Entry]:
    reader = _Reader()
    if path.is_dir():
        return list(reader.folder(path))
    try:
        with path.open("rb") as file:
            return list(reader.archive(file, (), depth=0))
    except _DAMAGED as error:
        raise CourseError(f"{path} is neither a folder nor a whole zip file: {error}.") from None


def project_named(name: str) -> str:
    """The project that a file is a copy of, as `Al - puppy_server (1).py` is, or nothing."""
    if re.search(r"(?i)(?<![^\W_])07_review_puppy", name):
        return ""  # the notebook, exported. Its name holds that of its project.
    projects = {exercise.project for exercise in all_exercises() if exercise.project}
    for project in sorted(projects):
        if _words(Path(project).stem) in _words(name):
            return project
    return ""


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.casefold())


def is_clutter(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in NOT_THEIR_WORK


class _Reader:
    def __init__(self) -> None:
        self.bytes_left = MAX_UNPACKED
        self.entries = 0

    def folder(self, root: Path) -> Iterator[Entry]:
        errors: list[OSError] = []
        for parent, folders, files in os.walk(root, onerror=errors.append):
            # Checkpoints are walked, to be counted.
            folders[:] = sorted(f for f in folders if not is_clutter(f) or f.startswith(".ipynb"))
            for name in [*folders, *sorted(files)]:
                path = Path(parent, name)
                parts, mode = _in_nfc(path.relative_to(root).parts), path.lstat().st_mode
                if stat.S_ISLNK(mode) and path.is_dir():
                    yield Entry(
                        parts, True, problem=say("it is a link, and links are not followed")
                    )
                else:
                    yield from self.entry(parts, mode, partial(_open_file, path), depth=0)
        for error in errors:
            if not (parts := Path(error.filename).relative_to(root).parts):
                raise error
            yield Entry(_in_nfc(parts), True, problem=str(error.strerror).lower())

    def archive(self, file: IO[bytes], parts: Parts, depth: int) -> Iterator[Entry]:
        with zipfile.ZipFile(file) as archive:
            if depth <= 1:  # each learner's zip has its own count, which the zips inside it share
                self.entries = 0
            self.entries += len(archive.infolist())
            if self.entries > MAX_ENTRIES:
                raise ValueError(say("it holds over {count:,} files", count=MAX_ENTRIES))
            for member, name in zip(archive.infolist(), _names(archive), strict=True):
                inside = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
                if name.endswith(("/", "\\")):
                    mode = stat.S_IFDIR
                elif stat.S_ISLNK(member.external_attr >> 16):  # where a zip keeps the Unix mode
                    mode = stat.S_IFLNK
                else:
                    mode = stat.S_IFREG
                if inside:
                    opener = partial(_open_member, archive, member)
                    yield from self.entry((*parts, *_in_nfc(inside)), mode, opener, depth)

    def entry(
        self, parts: Parts, mode: int, opener: Callable[[], IO[bytes]], depth: int
    ) -> Iterator[Entry]:
        ending = ENDING.search(parts[-1])
        if any(map(is_clutter, parts)):
            # macOS puts a ._NAME beside each file, for its attributes.
            if ending and ending["notebook"] and not parts[-1].startswith("._"):
                yield Entry(parts, skipped=True)
            return
        if stat.S_ISDIR(mode) or not ending or (ending["python"] and not project_named(parts[-1])):
            yield Entry(parts, stat.S_ISDIR(mode))
            return
        if not depth:
            self.bytes_left = MAX_UNPACKED
        try:
            # A link could lead to a classmate's answers, or to a file of the instructor's.
            if stat.S_ISLNK(mode):
                raise ValueError(say("it is a link, and links are not followed"))
            if not stat.S_ISREG(mode):
                raise ValueError(say("it is not a regular file"))
            if ending["other_archive"]:
                raise ValueError(say("only zip archives are read. Unpack it first"))
            if ending["zip"] and depth == MAX_NESTING:
                raise ValueError(say("archives are read only {depth} deep", depth=MAX_NESTING))
            if ending["zip"]:
                content = io.BytesIO(self.read(opener, MAX_ARCHIVE))
                # Read to its end first, so that a damaged zip gives one entry, with the problem.
                inside = list(self.archive(content, parts, depth + 1))
                yield Entry(parts, is_folder=True)
                yield from inside
            elif ending["notebook"]:
                notebook = read_notebook(self.read(opener, MAX_NOTEBOOK), parts[-1])
                yield Entry(parts, notebook=notebook)
            else:
                yield Entry(parts, project=self.read(opener, MAX_PROJECT))
        except _DAMAGED as error:
            yield Entry(parts, problem=_problem(error))

    def read(self, opener: Callable[[], IO[bytes]], limit: int) -> bytes:
        """No more than the limit is inflated, whatever size the archive claims."""
        content = bytearray()
        with opener() as file:
            while self.bytes_left > 0 and len(content) <= limit:
                block = file.read(MEGABYTE)
                if not block:
                    break
                content += block
                self.bytes_left -= len(block)
        if self.bytes_left <= 0:
            raise ValueError(
                say("its archive unpacks to over {size} MB", size=MAX_UNPACKED // MEGABYTE)
            )
        if len(content) > limit:
            raise ValueError(say("it is over {size} MB", size=limit // MEGABYTE))
        return bytes(content)


def _problem(error: Exception) -> str:
    if error.args and isinstance(error.args[0], Sentence):
        return error.args[0]
    return str(error).rstrip(".") or say("it is cut short")


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise ValueError(say("it is locked with a password"))
    # The other methods are inflated with no limit on one step.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(say("it is not compressed in the usual way. Unpack its archive first"))
    return archive.open(member)


def _names(archive: zipfile.ZipFile) -> list[str]:
    """Windows writes names in the code page of its language, and does not say which that is."""
    names = [member.filename for member in archive.infolist()]
    # Python has read them as cp437, unless a newer one found them in an extra field.
    legacy = {}
    words: set[bytes] = set()
    for index, member in enumerate(archive.infolist()):
        is_known = member.flag_bits & _UTF_8_NAMES or member.filename.isascii()
        if not is_known and member.filename == member.orig_filename.replace(os.sep, "/"):
            legacy[index] = member.orig_filename.encode("cp437")
            words.update(word for word in legacy[index].split(b"/") if not word.isascii())
    if legacy:
        guess = chardet.detect(
            b" ".join(sorted(words)), include_encodings=_NAME_ENCODINGS, no_match_encoding="cp850"
        )
        for index, name in legacy.items():
            names[index] = name.decode(guess["encoding"] or "cp850", "backslashreplace")
    return names


def _in_nfc(parts: Parts | list[str]) -> Parts:
    return tuple(unicodedata.normalize("NFC", part) for part in parts)
