"""Find the files to audit, and read each as Python text."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from mcp_lab.migration.audit.notebooks import Place, notebook_source
from mcp_lab.migration.audit.report import Skipped
from mcp_lab.migration.audit.syntax import Outline

SUFFIXES = {".py", ".pyw", ".ipynb"}
NEVER_ENTERED = {".git", ".ipynb_checkpoints", "__pycache__", "node_modules", "site-packages"}
ENVIRONMENT_NAMES = {".venv", "venv"}
ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}
MAX_MEGABYTES = {".ipynb": 200, ".py": 10}

Ignores = tuple[tuple[Path, GitIgnoreSpec], ...]


class Unreadable(Exception):
    """A file that cannot be checked. The message says why."""


@dataclass(frozen=True)
class Source:
    text: str
    places: list[Place] | None = None  # For a notebook: where each line of `text` came from.

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def outline(self) -> Outline:
        """Most files are read once and need none."""
        return Outline(self.text)


def discover(paths: Sequence[Path]) -> tuple[list[Path], list[Skipped]]:
    """List each file once. A path that was named is used even if git ignores it."""
    files: dict[str, Path] = {}
    skipped: list[Skipped] = []
    links: list[Path] = []
    for path in paths:
        if os.path.isdir(path):
            problems = len(skipped)
            found = list(_walk(path, skipped, links, is_python=True))
            if not found and len(skipped) == problems:
                reason = "no Python files or notebooks here, outside environments and ignored files"
                skipped.append(Skipped(str(path), reason))
        elif not os.path.exists(path):
            found = []
            skipped.append(Skipped(str(path), "no such file or folder"))
        elif path.suffix.lower() in SUFFIXES or not path.suffix:
            found = [path]
        else:
            found = []
            skipped.append(Skipped(str(path), "not a Python file or a notebook"))
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    for link in links:
        target = link.resolve()
        is_read_anyway = any(target.is_relative_to(path.resolve()) for path in paths)
        entries = {marker for marker in ENVIRONMENT_MARKERS if os.path.exists(target / marker)}
        if not is_read_anyway and not _is_environment(link.name, entries):
            skipped.append(Skipped(str(link), "a link to a folder; name it to have it read"))
    return list(files.values()), skipped


def read(path: Path) -> Source:
    """Decode as Python does: UTF-8, unless a coding line says otherwise."""
    is_notebook = path.suffix.lower() == ".ipynb"
    limit = MAX_MEGABYTES[".ipynb" if is_notebook else ".py"]
    try:
        if not path.is_file():
            raise Unreadable("not a regular file")
        if path.stat().st_size > limit * 1_000_000:
            raise Unreadable(f"larger than the limit of {limit} MB")
        data = path.read_bytes()
        if is_notebook:
            return Source(*notebook_source(json.loads(data)))
        return Source(decode_source(data))
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from error
    except (UnicodeError, SyntaxError, LookupError) as error:
        raise Unreadable(
            f"wrong text encoding ({error}); Python needs UTF-8 or a coding line"
        ) from error
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not a readable notebook: {error}") from error


def other_files(folder: Path) -> Iterator[Path]:
    """The files that `discover` leaves out only because they are not Python."""
    return _walk(folder, [], [], is_python=False)


def _walk(
    top: Path, skipped: list[Skipped], links: list[Path], *, is_python: bool
) -> Iterator[Path]:
    pending = [(top, top.resolve(), _inherited_ignores(top.resolve()))]
    while pending:
        shown, folder, ignores = pending.pop()
        try:
            entries = {entry.name: entry.is_dir() for entry in os.scandir(folder)}
        except OSError as error:
            skipped.append(Skipped(str(shown), f"cannot be read: {error.strerror}"))
            continue
        # After `python -m venv .` a project is its own environment, so a named folder is read.
        if shown != top and _is_environment(folder.name, set(entries)):
            continue
        ignores = (() if ".git" in entries else ignores) + _ignores_in(folder)
        for name, is_folder in sorted(entries.items()):
            if is_folder:
                wanted = name not in NEVER_ENTERED
            else:
                wanted = (_suffix(name) in SUFFIXES) == is_python
            if not wanted or _ignored(folder / name, is_folder, ignores):
                continue
            if not is_folder:
                yield shown / name
            elif (folder / name).is_symlink():
                links.append(shown / name)
            else:
                pending.append((shown / name, folder / name, ignores))


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def _is_environment(name: str, entries: set[str]) -> bool:
    named_so = name in ENVIRONMENT_NAMES and "__init__.py" not in entries
    return named_so or not ENVIRONMENT_MARKERS.isdisjoint(entries)


def _ignores_in(folder: Path) -> Ignores:
    files = [folder / ".git" / "info" / "exclude", folder / ".gitignore"]
    patterns: list[GitIgnoreSpecPattern] = []
    for file in (f for f in files if os.path.isfile(f) and os.access(f, os.R_OK)):
        for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            with suppress(ValueError, re.error):  # Git, too, passes over a malformed pattern.
                patterns.append(GitIgnoreSpecPattern(line))
    return ((folder, GitIgnoreSpec(patterns)),) if patterns else ()


def _inherited_ignores(folder: Path) -> Ignores:
    """The rules of the repository around `folder`, unless they would hide the folder itself."""
    ignores: Ignores = ()
    for parent in folder.parents:
        ignores = _ignores_in(parent) + ignores
        if os.path.exists(parent / ".git"):
            return () if _ignored(folder, True, ignores) else ignores
    return ()


def _ignored(path: Path, is_folder: bool, ignores: Ignores) -> bool:
    for base, spec in reversed(ignores):
        relative = "/".join(path.parts[len(base.parts) :]) + ("/" if is_folder else "")
        verdict = spec.check_file(relative).include
        if verdict is not None:
            return verdict
    return False
