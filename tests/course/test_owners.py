"""Root at work in a learner's folder."""

import os
import stat

import pytest

from mcp_lab.course import owners
from tests.course.course import LESSON, run, snapshot
from tests.course.own_lesson import write_lesson

pytestmark = pytest.mark.skipif(not owners.is_root(), reason="only root can give a file away")

LEARNER, FRIEND = (4201, 4202), (4301, 4302)


def owner_and_mode(path):
    found = path.lstat()
    return (found.st_uid, found.st_gid), stat.S_IMODE(found.st_mode)


@pytest.fixture(autouse=True)
def learners_folder(course):
    course.work.mkdir(mode=0o750)
    os.chown(course.work, *LEARNER)
    (course.docs / "page.md").write_text("A page.")
    course.release("Title", "x = 1")


def test_new_files_and_folders_are_like_the_folder(course, tmp_path):
    course.init("--add", write_lesson(tmp_path / "own"))
    made = list(course.work.rglob("*"))
    assert course.work / ".mcp-lab" / "lessons" in made
    for path in made:
        assert owner_and_mode(path) == (LEARNER, 0o750 if path.is_dir() else 0o640), path


def test_a_lesson_and_its_copies_keep_its_owner_and_mode(course):
    course.save("Title", "mine")
    os.chown(course.file, *FRIEND)
    course.file.chmod(0o600)
    course.release("Title", "x = 2")
    assert run("reset", "42", "--dir", course.work).exit_code == 0
    copies = [owner_and_mode(path) for path in course.work.rglob("42_*.ipynb")]
    assert copies == [(FRIEND, 0o600)] * 3


@pytest.mark.parametrize(
    "name", [LESSON, "docs", "docs/page.md", ".mcp-lab", ".mcp-lab/folder.json", "."]
)
def test_a_learners_link_is_not_followed(course, tmp_path, name):
    outside, link = tmp_path / "outside", course.work / name
    outside.mkdir()
    link.symlink_to(link.rename(outside / "target"))
    os.lchown(link, *LEARNER)
    before = snapshot(outside)
    course.publish("Title", "x = 2")
    (course.docs / "page.md").write_text("A new page.")
    result = run("init", course.work)
    assert result.exit_code == 2 and "root does not follow" in result.output
    run("reset", "42", "--dir", course.work)
    assert snapshot(outside) == before
    assert not list(course.work.glob("*.mine-*"))


def test_roots_own_link_is_followed_as_far_as_a_learners(course, tmp_path):
    (tmp_path / "short").symlink_to(course.work)
    assert run("init", tmp_path / "short").exit_code == 0
    (tmp_path / "shorter").symlink_to("short")
    os.lchown(tmp_path / "short", *LEARNER)
    assert run("init", tmp_path / "shorter").exit_code == 2


def test_what_jupyterlab_made_is_handed_over_and_nothing_else(course, tmp_path):
    notice, outside = course.work / "notice.txt", tmp_path / "outside.txt"
    notice.touch()
    outside.touch()
    checkpoint = course.work / ".ipynb_checkpoints" / LESSON
    with owners.handing_over(course.work):
        checkpoint.parent.mkdir()
        checkpoint.touch()
        (course.work / "soft").symlink_to(outside)
        (course.work / "hard").hardlink_to(outside)
    assert checkpoint.stat().st_uid == checkpoint.parent.stat().st_uid == LEARNER[0]
    assert notice.stat().st_uid == outside.stat().st_uid == owners.ROOT
