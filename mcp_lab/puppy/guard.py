"""Reading a file on behalf of a model, which may ask for anything.

Every refusal is a `ToolError` that names its cause. This file and `secret_files.py` need only
`mcp` and `chardet`, so they can be copied into another server.
"""

import errno
import os
import re
import stat
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import unquote, urlsplit

import chardet
from chardet.registry import lookup_encoding
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.path_security import is_absolute_path, safe_join

from .secret_files import holds_host_settings, holds_private_key, is_secret_path

MAX_BYTES = 200_000
MAX_PATH_LENGTH = 4096
UTF_8 = ["ascii", "utf-8", "utf-8-sig"]
ENCODINGS = [*UTF_8, "utf-16", "gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"]
# Python's `# coding: cp1252`, on the first line or the second.
CODING_LINE = re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
ASCII_LINE = re.compile(rb"^[\t\f\r -~]*(\n|\Z)", re.MULTILINE)
UNSURE = 0.05  # nine in ten of chardet's wrong guesses come with no more confidence than this
NETWORK_PATH = re.compile(r"[/\\]{2}")
WINDOWS = os.name == "nt"


@dataclass(frozen=True)
class Source:
    folder: Path
    rel_path: str
    text: str
    encoding: str = "UTF-8"


def read_from_roots(root_uris: Iterable[str], rel_path: str) -> Source:
    """Read `rel_path` from the first root that has it. `name/path` means the root of that name."""
    _check_spelling(rel_path)
    folders, problems = [], []
    for uri in root_uris:
        try:
            folders.append(_existing_folder(Path(uri_to_path(uri))))
        except ToolError as problem:  # one bad root must not disable the others
            problems.append(str(problem))
    if not folders:
        raise ToolError(" ".join(problems) or "The host shares no roots. Add a folder first.")

    name, _, rest = PurePath(rel_path).as_posix().partition("/")
    places = [(folder, rel_path) for folder in folders]
    places += [(folder, rest) for folder in folders if rest and folder.name == name]
    for folder, path in places:
        if source := _read(folder, path):
            return source
    raise ToolError(" ".join([f"{rel_path!r} was not found in any root.", *problems]))


def read_from_project(allowed: Iterable[Path], project_root: str, rel_path: str) -> Source:
    """Read `rel_path` from `project_root`, which must lie inside one of the `allowed` folders."""
    _check_spelling(project_root)
    _check_spelling(rel_path)
    folders = [Path(os.path.realpath(folder)) for folder in allowed]
    # Network paths are refused unresolved: on Windows, resolving one contacts its host.
    if NETWORK_PATH.match(project_root) or not os.path.isabs(project_root):
        raise ToolError(f"project_root {project_root!r} is not an absolute local path.")
    project = Path(os.path.realpath(project_root))
    if not any(project.is_relative_to(folder) for folder in folders):
        raise ToolError(
            f"project_root {project_root!r} is outside the allowed folders: "
            f"{', '.join(map(str, folders)) or 'none'}."
        )
    if not os.path.isdir(project_root):  # as it was given: realpath steps over a symlink loop
        raise ToolError(f"project_root {project_root!r} is not a folder.")
    if source := _read(project, rel_path):
        return source
    raise ToolError(f"{rel_path!r} was not found in project_root.")


def uri_to_path(uri: str, *, windows: bool = WINDOWS) -> str:
    """The local path that a `file://` URI names."""
    parts = urlsplit(uri)
    path = unquote(parts.path, errors="surrogateescape")
    if parts.scheme != "file":
        raise ToolError(f"The root {uri} is not a file:// URI.")
    if parts.netloc.lower() not in ("", "localhost") or NETWORK_PATH.match(path):
        raise ToolError(f"The root {uri} names another host. A local one starts with file:///.")
    if not path.startswith("/"):
        raise ToolError(f"The root {uri} has no absolute path.")
    if "?" in uri or "#" in uri:  # cutting it off there would name a different folder
        raise ToolError(f"The root {uri} has a ? or # that is not percent-encoded.")
    drive = re.fullmatch(r"/([A-Za-z]:)(?:/(.*))?", path)  # such as /C:/code
    if windows and drive:
        return f"{drive[1]}/{drive[2] or ''}"
    return path


def decode(name: str, data: bytes) -> tuple[str, str]:
    """The text in `data`, with Unix line endings, and the name of its encoding."""
    coding_line = CODING_LINE.match(data)
    declared = lookup_encoding(coding_line[1].decode()) if coding_line else None
    candidates = [*ENCODINGS, declared] if declared else ENCODINGS
    # Code is mostly English, which would outvote the one comment that shows the encoding.
    telling = data if declared else ASCII_LINE.sub(b"", data)
    guess = chardet.detect(telling, include_encodings=candidates, no_match_encoding=None)
    encoding = guess["encoding"]
    if encoding is None and guess["confidence"]:
        raise ToolError(f"{name} holds binary data, not text.")
    if encoding is None or guess["confidence"] <= UNSURE:
        raise ToolError(
            f"The encoding of {name} is unclear, or it is binary. Save it as UTF-8, or name its"
            " encoding in a first line such as `# coding: cp1252`."
        )
    text = re.sub(r"\r\n?", "\n", data.decode(encoding, "replace"))
    return text, "UTF-8" if encoding.lower() in UTF_8 else encoding


def check_text(name: str, text: str) -> None:
    """Refuse text that should not go to a model, wherever it came from."""
    if re.search(r"[\x00-\x08\x0e-\x19]", text):
        raise ToolError(f"{name} holds binary data, not text.")
    if not text.strip():
        raise ToolError(f"{name} is empty, so there is nothing to review.")
    if holds_private_key(text):
        raise ToolError(f"{name} holds a private key, and secrets are never sent to a model.")


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise ToolError(f"{name} is too large: the limit is {MAX_BYTES:,} bytes.")


def _check_spelling(path: str) -> None:
    if len(path) > MAX_PATH_LENGTH:
        raise ToolError(f"The path is too long: the limit is {MAX_PATH_LENGTH:,} characters.")
    if re.search(r"[\x00-\x1f\ud800-\udfff]", path):
        raise ToolError(f"{path!r} holds a null byte or another control character.")


def _existing_folder(path: Path) -> Path:
    if not os.path.isdir(path):
        raise ToolError(f"The root {str(path)!r} is not a folder on the server's machine.")
    return path.resolve()


def _read(folder: Path, rel_path: str) -> Source | None:
    """The file at `rel_path` in the resolved `folder`, or None if there is no such file."""
    name = repr(rel_path)
    if is_absolute_path(rel_path):
        raise ToolError(f"{name} is absolute, so it may lead outside the root. Make it relative.")
    try:
        target = safe_join(folder, rel_path)  # follows every .. and symlink, then compares
        inside = target.relative_to(folder)
        # Judge both names: notes.txt may be a link to .env, and .env a link to notes.txt.
        if is_secret_path(target) or is_secret_path(PurePath(rel_path)):
            raise ToolError(f"{name} looks like a secret, and secrets are never sent to a model.")
        _check_file(name, target.stat())  # before opening: to open some devices is to use them
        with open(target, "rb", opener=_open_without_following) as file:
            _check_file(name, os.fstat(file.fileno()))  # again, on what was really opened
            data = file.read(MAX_BYTES + 1)
    except ValueError:  # from either of the first two lines
        raise ToolError(f"{name} leads outside the root.") from None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (RuntimeError, OSError) as error:  # before Python 3.13, a loop is a RuntimeError
        if isinstance(error, OSError) and error.errno != errno.ELOOP:
            raise ToolError(f"{name} cannot be read: {error.strerror}.") from None
        raise ToolError(f"{name} is a symlink loop, or became a link while being read.") from None
    check_size(name, len(data))

    text, encoding = decode(name, data)
    check_text(name, text)
    if holds_host_settings(target, text):
        raise ToolError(
            f"{name} configures MCP servers, and its secrets are never sent to a model."
        )
    return Source(folder, inside.as_posix(), text, encoding)


def _check_file(name: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        kind = "a directory" if stat.S_ISDIR(status.st_mode) else "a pipe, socket or device"
        raise ToolError(f"{name} is not a regular file: it is {kind}.")


def _open_without_following(path: str, flags: int) -> int:
    """Open a resolved path, and fail if any part of it has turned into a symlink since."""
    if os.open not in os.supports_dir_fd:  # Windows: the best to be had is to look again
        descriptor = os.open(path, flags)
        if os.path.realpath(path) != path:
            os.close(descriptor)
            raise OSError(errno.ELOOP, "the path changed")
        return descriptor

    *folders, name = Path(path).parts
    # O_PATH, where it exists, passes through a folder that may be entered but not listed.
    step = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    with ExitStack() as opened:
        parent = None
        for folder in folders:
            parent = os.open(folder, step, dir_fd=parent)
            opened.callback(os.close, parent)
        # Without O_NONBLOCK, opening a pipe waits forever for a writer.
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
