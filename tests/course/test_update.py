"""Updating a whole folder: its docs, its record, and files that are in the way."""

import errno
import os

import pytest
from jupyter_server.services.contents.filemanager import FileContentsManager

from mcp_lab.course import doctor, update
from tests.course.course import LESSON, read, run, snapshot, write


def earlier(course):
    return [path.read_bytes() for path in sorted((course.work / update.EARLIER).glob("*"))]


def test_an_untouched_lesson_is_replaced(course):
    course.release("Title", "a = 1")
    assert "Updated 1 lesson" in course.release("Another title", "b = 2", "b")
    run("init", course.work.with_name("new"))
    assert course.file.read_bytes() == (course.work.with_name("new") / LESSON).read_bytes()
    assert earlier(course) == []
    assert "is up to date" in course.init()


def test_each_earlier_file_is_kept(course):
    course.release("Title", "v = 1")
    saved = []
    for version in (1, 2):
        course.save(*course.shown(), f"mine = {version}")
        saved.append(course.file.read_bytes())
        assert str(update.EARLIER) in course.release("Title", f"v = {version + 1}")
    assert earlier(course) == saved


def test_a_tab_that_saves_over_an_update_is_updated_again(course):
    course.release("Title", "v = 1")
    open_in_a_tab = course.file.read_bytes()
    assert "Reload Notebook from Disk" in course.release("Title", "v = 2")
    course.file.write_bytes(open_in_a_tab)
    course.save("Title", "v = 1", "typed = 'later'")
    course.init()
    assert course.shown() == ["Title", "v = 2", "typed = 'later'"]


def test_a_save_in_the_middle_of_an_update_wins(course, monkeypatch):
    def merge(*args, real=update.merge):
        course.save("Title", "just = 'typed'")
        return real(*args)

    course.release("Title")
    course.publish("Title", "new")
    monkeypatch.setattr(update, "merge", merge)
    assert "saved during the update" in run("init", course.work).output
    assert course.shown() == ["Title", "just = 'typed'"]


def test_a_notebook_from_another_folder_and_release_is_updated(course):
    course.release("Title", "v = 1")
    course.save("Title", "v = 1", "mine")
    downloaded = course.file.read_bytes()
    course.work = course.work.with_name("other")
    course.file = course.work / LESSON
    course.release("Title", "v = 2")
    course.file.write_bytes(downloaded)
    course.init()
    assert course.shown() == ["Title", "v = 2", "mine"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b'<<<<<<< HEAD\n{"cells": []}', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        ('{"cells": ["你好"]}'.encode("gbk"), "UTF-8"),
        (b"[]", "format 4"),
        (b'{"nbformat": 3, "worksheets": []}', "format 4"),
        (b'{"nbformat": 4, "cells": [{"cell_type": "code", "source": 5}]}', "format 4"),
        (b'{"nbformat":4,"cells":[],"metadata":{"mcp_lab":{"format":2,"cells":0}}}', "newer"),
    ],
    ids=range(8),
)
def test_a_notebook_that_cannot_be_read_is_reported_and_left_alone(course, content, cause):
    course.release("Title")
    course.file.write_bytes(content)
    (course.docs / "page.md").write_text("New")
    said = course.release("Title", "new")
    assert cause in said and "left alone" in said and "up to date" not in said
    assert course.file.read_bytes() == content
    assert (course.work / "docs" / "page.md").exists()


@pytest.mark.parametrize("writes_that_fit", range(3))
def test_a_full_disk_loses_nothing_and_the_next_run_finishes(course, monkeypatch, writes_that_fit):
    room = iter(range(writes_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    course.release("Title", "v = 1")
    course.save("Title", "v = 1", "mine")
    course.publish("Title", "v = 2")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        result = run("init", course.work)
    assert result.exit_code == 2 and "No space left" in result.output
    assert "mine" in course.shown()
    course.init()
    assert course.shown() == ["Title", "v = 2", "mine"]
    assert len(earlier(course)) == 1
    assert [path.name for path in course.work.rglob(".*")] == [".mcp-lab"]


def test_docs_are_replaced_unless_they_were_edited(course):
    def release(words):
        for name in ("plain", "resaved", "edited"):
            (course.docs / f"{name}.md").write_text(f"# Page\n\n{words}\n")
        return course.release("Title")

    docs = course.work / "docs"
    release("One")
    (docs / "resaved.md").write_bytes("# Page\r\n\r\nOne\r\n".encode("utf-8-sig"))
    (docs / "edited.md").write_bytes("我的笔记".encode("gbk"))
    assert "up to date" in release("One")
    assert "edited.new.md" in release("Two")
    (docs / "edited.new.md").write_bytes(b"More of mine")
    release("Three")
    assert (docs / "edited.md").read_bytes() == "我的笔记".encode("gbk")
    for name in ("plain", "resaved", "edited.new"):
        assert (docs / f"{name}.md").read_text() == "# Page\n\nThree\n"
    assert earlier(course) == [b"More of mine"]


@pytest.mark.parametrize(("record", "cause"), [('{"format": 2}', "newer"), ("{", "damaged")])
def test_a_newer_or_damaged_folder_is_refused(course, record, cause):
    course.release("Title")
    (course.work / ".mcp-lab" / "folder.json").write_text(record)
    course.publish("Title", "new")
    before = snapshot(course.work)
    result = run("init", course.work)
    assert result.exit_code == 2 and cause in result.output
    assert snapshot(course.work) == before


@pytest.mark.parametrize("trusted", [True, False])
def test_jupyter_trusts_the_outputs_as_much_as_before(course, trusted):
    course.release("Title", "diagram")
    notebook = read(course.file)
    drawn = {"output_type": "display_data", "metadata": {}, "data": {"text/html": "<b>\n</b>"}}
    notebook["cells"][1].update(outputs=[drawn], source="diagram")
    write(course.file, notebook)
    jupyter = FileContentsManager(root_dir=str(course.work))
    model = jupyter.get(LESSON)
    model["content"].cells[1].metadata.trusted = trusted
    jupyter.save(model, LESSON)
    course.release("Title", "diagram", "new")
    assert jupyter.get(LESSON)["content"].cells[1].metadata.trusted == trusted
    jupyter.notary.store.close()


@pytest.mark.anyio
async def test_the_doctor_says_whether_the_folder_is_current_and_changes_nothing(course):
    async def finding():
        return await doctor.run_check("Folder", lambda: doctor.working_folder(course.work))

    course.release("Title")
    assert "is current" in (await finding()).detail
    course.publish("Title", "new")
    before = snapshot(course.work)
    assert "mcp-lab init" in (await finding()).fix
    assert snapshot(course.work) == before
    course.file.write_bytes(b"")
    assert "it is empty" in (await finding()).detail
