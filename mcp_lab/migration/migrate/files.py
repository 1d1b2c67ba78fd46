"""Hold a file's new text beside its old bytes, and save all the files or none."""

import difflib
import io
import os
import shutil
import signal
import threading
import tokenize
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mcp_lab.migration.audit import requirements

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # No system has all four.


@dataclass
class File:
    path: Path
    original: bytes
    encoding: str
    before: str
    text: str  # With the file's own line endings.

    @classmethod
    def read(cls, path: Path, *, is_python: bool) -> "File":
        data = path.read_bytes()
        if is_python:
            encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
            text = data.decode(encoding)
        else:
            text, encoding = requirements.read(path)
        return cls(path, data, encoding, text, text)

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    def diff(self, name: str) -> str:
        before, after = (io.StringIO(t, newline=None).readlines() for t in (self.before, self.text))
        lines = difflib.unified_diff(before, after, name, name)
        ending = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith("\n") else line + ending for line in lines)


class NotSaved(Exception):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(reason)
        self.path = path


def save(files: Sequence[File]) -> None:
    """Write every file beside itself first, so that a full disk or Ctrl-C changes nothing."""
    with _signals_held() as stops:
        temporaries: list[Path] = []
        # Each file, its real path, and copies of its new and its old bytes.
        staged: list[tuple[File, Path, Path, Path]] = []
        file = files[0]
        try:
            for file in files:
                target = file.path.resolve()
                if stops:
                    raise NotSaved(file.path, "it was interrupted")
                if target.read_bytes() != file.original:
                    raise NotSaved(file.path, "it changed while it was being read")
                if not os.access(target, os.W_OK):
                    raise NotSaved(file.path, "it is read-only")
                new = _temporary_copy(target, file.encode(file.text), temporaries)
                old = _temporary_copy(target, file.original, temporaries)
                staged.append((file, target, new, old))
            for file, target, new, _ in staged:
                os.replace(new, target)
                if stops:
                    raise NotSaved(file.path, "it was interrupted")
            staged.clear()
        except OSError as error:
            raise NotSaved(file.path, error.strerror or str(error)) from error
        finally:
            for _, target, new, old in staged:
                if not new.exists():  # It has taken the target's place.
                    os.replace(old, target)
            for temporary in temporaries:
                temporary.unlink(missing_ok=True)


@contextmanager
def _signals_held() -> Iterator[list[int]]:
    """List each request to stop as it comes, and let it take effect when the block is over."""
    stops: list[int] = []

    def deliver() -> None:
        for number in dict.fromkeys(stops):
            signal.raise_signal(number)

    with ExitStack() as stack:
        stack.callback(deliver)
        # Only the main thread may set a handler, and only it is interrupted by Ctrl-C.
        if threading.current_thread() is threading.main_thread():
            for name in STOP_SIGNALS:
                number = getattr(signal, name, None)
                if number and (usual := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    stack.callback(signal.signal, number, usual)
                    signal.signal(number, lambda received, frame: stops.append(received))
        yield stops


def _temporary_copy(target: Path, data: bytes, temporaries: list[Path]) -> Path:
    temporary = target.with_name(f".mcp-lab-{uuid.uuid4().hex}")
    temporaries.append(temporary)
    temporary.touch(mode=0o600, exist_ok=False)
    with temporary.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    shutil.copymode(target, temporary)
    return temporary
