"""The workspace folders that the host tells servers about."""

import os
from collections.abc import Callable, Iterable
from os import PathLike, fspath
from os.path import abspath, expanduser, isdir
from pathlib import Path

from mcp_lab.notebook.errors import Explained
from mcp_lab.notebook.language import _, gap


class NotAFolder(Explained, ValueError):
    pass


class NotAList(Explained, TypeError):
    pass


class Roots:
    """A list of folders. Displaying it gives a panel that adds and removes them."""

    def __init__(self, folders: Iterable[str | PathLike[str]] = ()) -> None:
        if isinstance(folders, str | PathLike):
            raise NotAList(_("roots takes a list of folders: Host(roots=[folder])"))
        self._paths: list[Path] = []
        self._listeners: list[Callable[[], object]] = []
        for folder in folders:
            self.add(folder)

    @property
    def paths(self) -> list[Path]:
        return list(self._paths)

    def add(self, folder: str | PathLike[str]) -> None:
        if not fspath(folder).strip():  # which would otherwise share the current folder
            raise NotAFolder(_("Type a folder's path."))
        path = _absolute(folder)
        if not isdir(path):
            refusal = _("{path} is not a folder.").format(path=path)
            raise NotAFolder(refusal + gap() + _cause(fspath(folder), path))
        if path not in self._paths:
            self._paths.append(path)
            self._changed()

    def remove(self, folder: str | PathLike[str]) -> None:
        if (path := _absolute(folder)) in self._paths:
            self._paths.remove(path)
            self._changed()

    def on_change(self, listener: Callable[[], object]) -> None:
        """Call `listener()` after each change, on the thread that made it."""
        self._listeners.append(listener)

    def _changed(self) -> None:
        for listener in self._listeners:
            listener()

    def __repr__(self) -> str:
        return "Workspace folders: " + (", ".join(map(str, self._paths)) or "none")

    def _ipython_display_(self) -> None:
        from mcp_lab.host.roots_panel import show

        show(self)


def _absolute(folder: str | PathLike[str]) -> Path:
    return Path(abspath(expanduser(folder)))


def _cause(typed: str, path: Path) -> str:
    """Why what was typed, which stands for `path`, names no folder."""
    if os.path.exists(path):
        return _("It is a file. Give the folder that holds it: {folder}").format(folder=path.parent)
    if os.path.islink(path):
        return _("It is a link to something that is not there.")
    if not typed.isprintable():
        return _('It has a control character in it. Write a Windows path as r"C:\\new".')
    if typed != typed.strip(" \"'"):
        return _("It has a space or a quotation mark at one end.")
    if typed.startswith("file:"):
        return _("Give a path, not a file: address. The host makes the address itself.")
    if expanduser(typed).startswith("~"):
        return _("For a folder inside your home folder, start with ~/ and then its name.")
    nearest = next((parent for parent in path.parents if isdir(parent)), Path(path.anchor))
    if isdir(nearest) and not os.access(nearest, os.X_OK):
        return _("You do not have permission to open {folder}.").format(folder=nearest)
    name = path.relative_to(nearest).parts[:1]
    missing = _("There is no folder named {name} in {folder}.").format(
        name="".join(name), folder=nearest
    )
    if os.path.isabs(expanduser(typed)):
        return missing
    relative = _("A relative path starts from {folder}, so you may need the full path.")
    return missing + gap() + relative.format(folder=Path.cwd())
