"""A small course that a test can release again and again, and a learner's folder beside it."""

import hashlib
import json
import subprocess

from typer.testing import CliRunner

from mcp_lab import lessons
from mcp_lab.cli import app
from mcp_lab.course import editions, folder, notes, update
from scripts.harness import released
from tests.support import missing

LESSON = "42_tricks.ipynb"


def cell(text, name=None):
    """A Markdown cell if the text starts with a capital or a heading, and otherwise code."""
    name = name or hashlib.sha256(text.encode()).hexdigest()[:8]
    made = {"id": name, "metadata": {}, "source": text.splitlines(keepends=True)}
    if text[:1].isupper() or text.startswith("#"):
        return made | {"cell_type": "markdown"}
    return made | {"cell_type": "code", "outputs": [], "execution_count": None}


def text(cell):
    return "".join(cell["source"])


def read(path):
    return json.loads(path.read_bytes())


def write(path, notebook):
    path.write_text(json.dumps(notebook), encoding="utf-8")


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != "lock")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def run(*args):
    return CliRunner().invoke(app, [str(arg) for arg in args])


def released_files(commit, target):
    try:
        released.check_out(target, commit)
    except (OSError, subprocess.CalledProcessError):
        missing(f"commit {commit} is out of reach; this takes git and a full clone")
    return target


def older_wordings(notebook, lesson):
    """The exercises that a notebook answers as they were once worded or checked."""
    original = lessons.find_lesson(lesson)
    cells = read(original)["cells"]
    today = editions.describe(cells, cells, original)
    first = map(editions.from_lines, editions.first_release()["lessons"].get(original.name, []))
    edition = editions.edition_of(notebook, [*first, today])
    return set(editions.outdated_answers(notebook, edition, today))


class Course:
    def __init__(self, root, monkeypatch):
        self.originals, self.docs = root / "src" / "notebooks", root / "src" / "docs"
        self.work = root / "work"
        self.file = self.work / LESSON
        self.originals.mkdir(parents=True)
        self.docs.mkdir()
        for module in (folder, lessons, update):
            monkeypatch.setattr(module, "originals", lambda: self.originals)
        monkeypatch.setenv("JUPYTER_DATA_DIR", str(root / "jupyter"))

    def publish(self, *texts):
        notebook = {"cells": list(map(cell, texts)), "metadata": {}}
        write(self.originals / LESSON, notebook | {"nbformat": 4, "nbformat_minor": 5})

    def init(self, *options):
        """Update the folder, see that a second run changes nothing, and return what it said."""
        result = run("init", self.work, *options)
        assert result.exit_code == 0, result.output
        before = snapshot(self.work)
        assert not update.update(self.work).changed
        assert snapshot(self.work) == before
        return result.output

    def release(self, *texts):
        self.publish(*texts)
        return self.init()

    def save(self, *wanted):
        """Save the lesson as these cells. A text is that cell if there is one, or else a new one,
        and a pair is a cell with what it is edited to."""
        notebook = read(self.file)
        there = dict(zip(self.shown(), notebook["cells"], strict=True))
        notebook["cells"] = [
            there.pop(each[0]) | {"source": each[1]}
            if isinstance(each, tuple)
            else there.pop(each, cell(each, f"added-{len(there)}-{number}"))
            for number, each in enumerate(wanted)
        ]
        write(self.file, notebook)

    def shown(self):
        """The text of each cell, and for a note its kind."""
        cells = read(self.file)["cells"]
        return [f"<{about[0]}>" if (about := notes.subject(c)) else text(c) for c in cells]
