"""Folders that release 0.1.0 made: updated after random edits, and run as they are."""

import random
import re
import shutil
import tomllib

import nbformat
import pytest

from mcp_lab.course import check_digests
from mcp_lab.course.editions import (
    checked,
    describe,
    first_release,
    read_stamp,
    second_release,
)
from mcp_lab.course.update import EARLIER, update
from mcp_lab.lessons import lessons
from scripts.harness import released
from scripts.harness.notebooks import execute
from scripts.harness.released import SECOND
from tests.course.course import cell, older_wordings, read, released_files, snapshot, text, write
from tests.grading.handing_in import grade

pytestmark = pytest.mark.slow
NAMES = sorted(first_release()["lessons"])


@pytest.fixture(scope="module")
def made_by_the_release(tmp_path_factory):
    root = tmp_path_factory.mktemp("released")
    released_files(released.COMMIT, root / "source")
    released.make_folder(root / "source", root / "course")
    return root / "course"


@pytest.fixture
def work(made_by_the_release, tmp_path):
    return shutil.copytree(made_by_the_release, tmp_path / "work")


def texts(path):
    return [text(each) for each in read(path)["cells"]]


def test_the_package_knows_what_the_release_handed_out(made_by_the_release):
    assert released.fingerprints(made_by_the_release) == first_release()


def test_an_untouched_folder_becomes_a_new_one(work, tmp_path):
    report = update(work)
    update(tmp_path / "new")
    for lesson in lessons():
        assert texts(work / lesson.name) == texts(tmp_path / "new" / lesson.name)
    for page in (tmp_path / "new" / "docs").iterdir():
        assert (work / "docs" / page.name).read_bytes() == page.read_bytes()
    assert not report.beside and not (work / EARLIER).exists()


def scribble(cells, chance, prefix="mine_"):
    """Edit, add, split, duplicate, move and delete cells. Return what was typed."""
    for number in range(chance.randint(1, 12)):
        at, mark = chance.randrange(len(cells)), f"{prefix}{number}"
        lines = text(cells[at]).splitlines(keepends=True)
        match chance.choice(["edit", "edit", "replace", "add", "split", "copy", "move", "delete"]):
            case "edit":
                cells[at]["source"] = [*lines, f"\n{mark}"]
            case "replace":
                cells[at]["source"] = mark
            case "add":
                cells.insert(at, cell(mark))
            case "split":
                tail = {"id": mark, "source": [*lines[len(lines) // 2 :], f"\n{mark}_tail"]}
                cells.insert(at + 1, cells[at] | tail)
                cells[at]["source"] = [*lines[: len(lines) // 2], mark]
            case "copy":
                cells.insert(at, cells[at] | {"id": mark, "source": [*lines, f"\n{mark}"]})
            case "move":
                cells.insert(chance.randrange(len(cells)), cells.pop(at))
            case "delete":
                del cells[at]
    return [text(each) for each in cells if "mine_" in text(each)]


def assert_kept(typed, after, given):
    """Each typed cell is there whole, or else without a text that was just as we gave it."""
    page = "\n".join(after)
    for each in typed:
        if each not in page:
            rest = re.sub(r"\n?mine_\w+", "", each)
            assert "".join(rest.split()) in "".join("".join(given).split()), each
    marks = re.findall(r"mine_\w+", "\n".join(typed))
    assert sorted(re.findall(r"mine_\w+", page)) == sorted(marks)


def ours(cells):
    return [each for each in cells if "mine_" not in each and "Course update" not in each]


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_survive(work, tmp_path, seed):
    chance, typed, saved = random.Random(seed), {}, {}
    before = {name: texts(work / name) for name in NAMES}
    for name in NAMES:
        notebook = read(work / name)
        typed[name] = scribble(notebook["cells"], chance)
        for each in notebook["cells"] if seed % 3 == 2 else []:
            each["id"] = f"{chance.getrandbits(32):08x}"
        write(work / name, notebook)
        saved[name] = (work / name).read_bytes()
    report = update(work)
    update(tmp_path / "new")
    assert not report.unreadable and not report.failed
    for name in NAMES:
        after, fresh = texts(work / name), texts(tmp_path / "new" / name)
        nbformat.validate(read(work / name))
        assert_kept(typed[name], after, before[name])
        assert not (set(before[name]) - set(fresh)) & set(after), "an outdated cell is left"
        assert all(new in "\n".join(after) for new in set(fresh) - set(before[name]))
        assert all(after.count(each) <= fresh.count(each) for each in ours(after))
        if (merged := report.updated.get(work / name)) and merged.worked_in:
            assert (work / EARLIER / name.replace(".", ".1.")).read_bytes() == saved[name]
    settled = snapshot(work)
    assert not update(work).changed
    assert snapshot(work) == settled


@pytest.mark.parametrize("seed", range(28))
def test_random_edits_survive_three_more_random_releases(made_by_the_release, course, seed):
    chance, name = random.Random(seed), NAMES[seed % len(NAMES)]
    original, file = read(made_by_the_release / name), course.work / name
    course.work.mkdir()
    shutil.copy(made_by_the_release / name, file)
    given = set()
    for release in range(3):
        notebook = read(file)
        typed = scribble(notebook["cells"], chance, f"mine_{release}_")
        for each in notebook["cells"] if seed % 3 == 2 else []:
            each["id"] = f"{chance.getrandbits(32):08x}"
        write(file, notebook)
        before = set(map(text, original["cells"]))
        given |= before
        scribble(original["cells"], chance, f"ours_{release}_")
        for each in original["cells"]:
            each["id"] = cell(text(each))["id"]
        write(course.originals / name, original)
        course.init()

        after, fresh = texts(file), set(map(text, original["cells"]))
        nbformat.validate(read(file))
        assert_kept(typed, after, given)
        assert all(new in "\n".join(after) for new in fresh - before)
        assert set(ours(after)) <= fresh


def test_an_update_does_not_hide_which_answers_are_older(work):
    for name in NAMES:
        notebook = read(work / name)
        for each in filter(checked, notebook["cells"]):
            each["source"] = "# mine\n" + text(each)
        write(work / name, notebook)
    before = {name: older_wordings(read(work / name), name) for name in NAMES}
    report = update(work)
    assert {name: older_wordings(read(work / name), name) for name in NAMES} == before
    for file, merged in report.updated.items():
        assert set(merged.changed_tasks) <= before[file.name]


@pytest.mark.parametrize("name", NAMES)
def test_a_released_lesson_still_runs(made_by_the_release, name):
    notebook = nbformat.read(made_by_the_release / name, as_version=4)
    execute(notebook)
    for each in notebook.cells:
        failed = any(output.output_type == "error" for output in each.get("outputs", []))
        assert failed == ("raises-exception" in each.metadata.get("tags", []))


def test_the_package_knows_the_checks_of_the_second_release(tmp_path):
    released_files(SECOND, tmp_path)
    found = {}
    for checks in sorted(tmp_path.glob("mcp_lab/lessons/*/checks.py")):
        found |= check_digests.of_checks(checks, checks.with_name("exercises.toml"))
    assert found == second_release()["checks"]


@pytest.mark.parametrize("updates", [[], ["today"], ["0.2.0"], ["0.2.0", "today"]], ids=str)
def test_no_solution_of_the_first_release_is_failed(made_by_the_release, tmp_path, updates):
    work, solved = shutil.copytree(made_by_the_release, tmp_path / "class" / "Al"), []
    for file in made_by_the_release.parent.glob("source/mcp_lab/practice/exercises/*.toml"):
        [lesson] = work.glob(f"{file.stem[-2:]}_*.ipynb")
        notebook = read(lesson)
        for each in tomllib.loads(file.read_text("utf-8"))["exercise"]:
            code = f'{each["solution"]}\nawait check("{each["id"]}", {each["answer"]})'
            [home] = [cell for cell in notebook["cells"] if each["id"] in checked(cell)]
            home["source"] = text(home).rpartition("await check")[0] + code
            solved.append(each["id"])
        write(lesson, notebook)
    if "0.2.0" in updates:
        released.make_folder(released_files(SECOND, tmp_path / "second"), work)
    if "today" in updates:
        update(work)
    marks = grade(tmp_path / "class", "--by-folder", "--lessons", "1-13")[0]["Al"]
    assert len(solved) == 38
    assert {marks[f"Exercise {each}"] for each in solved} == {"passed", "needs review"}


def test_an_answer_in_the_second_release_is_older_only_if_its_check_may_differ(tmp_path):
    released.make_folder(released_files(SECOND, tmp_path / "second"), tmp_path / "work")
    release, outcomes = second_release(), set()
    for lesson in lessons():
        today = check_digests.of_lesson(lesson)
        if not (file := tmp_path / "work" / lesson.name).exists():
            continue
        cells = read(lesson)["cells"]
        tasks = {(given.task_digest, given.english_digest) for given in describe(cells, cells)}
        for verdict in ("passed", "failed"):
            notebook, expected = read(file), set()
            for each, given in zip(notebook["cells"], read_stamp(notebook).edition, strict=True):
                if not (name := given.exercise):
                    continue
                each["source"] = "# mine\n" + text(each)
                each["outputs"] = [{"data": {"text/plain": [f"Exercise {name}: {verdict}."]}}]
                same_task = (given.task_digest, given.english_digest) in tasks
                same = same_task and release["checks"][name] == today.get(name)
                if not same or (verdict == "passed" and name in release["changed_unmarked"]):
                    expected.add(name)
                outcomes.add(name in expected)
            assert older_wordings(notebook, lesson.name) == expected
    assert outcomes == {True, False}
