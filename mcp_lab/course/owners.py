"""Working as root in somebody's folder: the files stay theirs, and their links are refused."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp_lab.notebook.language import _

ROOT = 0


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == ROOT


def is_visiting(folder: Path) -> bool:
    """Whether this process is root's, and the folder is not."""
    return is_root() and folder.stat().st_uid != ROOT


def refuse_links(path: Path) -> None:
    """Stop root from reaching a file through another user's link, which could lead anywhere."""
    if not is_root():
        return
    waiting = [path.absolute()]
    followed = set()
    while waiting:
        path = waiting.pop()
        for part in (*reversed(path.parents), path):
            if not part.is_symlink():
                continue
            link = part.lstat()
            if link.st_uid != ROOT:
                problem = _("{link} is another user's link, which root does not follow")
                raise PermissionError(problem.format(link=part))
            if (link.st_dev, link.st_ino) not in followed:
                followed.add((link.st_dev, link.st_ino))
                waiting.append(part.parent / part.readlink())


def refuse_links_in(folder: Path) -> None:
    if is_root():
        refuse_links(folder)
        for path in folder.rglob("*"):
            refuse_links(path)


def make_folder(folder: Path) -> None:
    """Make a folder and any that are missing above it, each for the owner of its parent."""
    refuse_links(folder)
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(exist_ok=True)
            hand_over(each)


def hand_over(path: Path) -> None:
    """Give what root has made the owner and the mode of the folder that it is in."""
    if not is_visiting(path.parent):
        return
    folder = path.parent.stat()
    mode = stat.S_IMODE(folder.st_mode)
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        made = os.fstat(descriptor)
        if stat.S_ISDIR(made.st_mode):
            give(descriptor, folder, mode)
        elif made.st_nlink == 1:  # A file with a second name is not one that we made.
            give(descriptor, folder, mode & 0o666)
    finally:
        os.close(descriptor)


def give(descriptor: int, owner: os.stat_result, mode: int) -> None:
    """Set an open file's owner and mode. A path could be swapped for a link in between."""
    os.fchown(descriptor, owner.st_uid, owner.st_gid)
    os.fchmod(descriptor, mode)


@contextmanager
def handing_over(folder: Path) -> Iterator[None]:
    """Afterwards, give the folder's owner whatever root's other programs have made in it."""
    if not is_visiting(folder):
        yield
        return
    before = set(_owned_by_root(folder))
    try:
        yield
    finally:
        owner = folder.stat()
        for parent, folders, files, descriptor in os.fwalk(folder):
            for name in folders + files:
                found = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                is_new = found.st_uid == ROOT and Path(parent, name) not in before
                if is_new and (stat.S_ISDIR(found.st_mode) or found.st_nlink == 1):
                    os.chown(
                        name, owner.st_uid, owner.st_gid, dir_fd=descriptor, follow_symlinks=False
                    )


def _owned_by_root(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.lstat().st_uid == ROOT]
