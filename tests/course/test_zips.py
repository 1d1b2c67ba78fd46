"""What goes into a hand-out, and how it reaches a learner's folder."""

import json
import re
import shutil
from zipfile import ZipFile

import pytest

from mcp_lab.course.needed_files import needed
from tests.course.course import cell, read, run, snapshot, text, write
from tests.course.own_lesson import NOTEBOOK, SOLUTION, write_lesson


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_lesson(tmp_path / "my-lessons")


def init(*arguments):
    result = run("init", *arguments)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(*arguments):
    result = run("init", *arguments)
    assert result.exit_code == 2, result.output
    return result.output


def put(folder, *names, content="private"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")


def append(folder, *texts):
    notebook = read(folder / NOTEBOOK)
    notebook["cells"] += map(cell, texts)
    write(folder / NOTEBOOK, notebook)


def contents(file):
    with ZipFile(file) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def hidden(folder):
    return json.loads((folder / ".mcp-lab" / "folder.json").read_bytes())["hide_solutions"]


@pytest.mark.slow
def test_only_what_a_learner_needs_is_handed_out(mine, tmp_path):
    shown = ["a b.png", "img/深/plot.SVG", "50/c&d.jpg", "ref.gif", "run.png"]
    put(mine, *shown, content="picture")
    put(mine, "50/exercises.toml~", "50/checks.py.bak", "50/notes.md", "50/mine.py", "key.png")
    put(mine, "teaching.md", ".ipynb_checkpoints/50_tricks-checkpoint.ipynb")
    append(
        mine,
        'See ![a](a%20b.png "A") ![](<./img/深/plot.SVG>) <IMG width=9 src="50/c&amp;d.jpg?v=2">',
        "See ![r][r] ![](https://example.com/x.png) ![](attachment:x.png)\n\n[r]: ref.gif",
        "Not `![](key.png)` <!-- <img src='key.png'> --> [notes](teaching.md) [x](docs/grading.md)",
        'display(Image("run.png"), Image("drawn-later.png"))',
    )
    assert "Left out: 50/mine.py, 50/notes.md, teaching.md" in init("h.zip", "--add", mine)
    init("folder", "--add", mine)
    files = contents("h.zip")
    folder = {path.relative_to(tmp_path / "folder") for path in snapshot(tmp_path / "folder")}
    assert {path.as_posix() for path in folder} == set(files)
    store = {name.removeprefix(".mcp-lab/lessons/") for name in files if "/lessons/" in name}
    assert store == {NOTEBOOK, "50/checks.py", "50/exercises.toml", *shown}
    assert all(files[name] == b"picture" for name in shown)
    assert not [name for name in files if b"] * times" in files[name]]
    assert text(json.loads(files[NOTEBOOK])["cells"][-2]).endswith("--> notes x")
    assert not {"docs/instructors.md", "docs/grading.md", "docs/handouts.md"} & set(files)
    for name, content in files.items():
        for page in re.findall(r"\]\((?:docs/)?([\w-]+\.md)", content.decode()):
            assert f"docs/{page}" in files, name
    shutil.unpack_archive("h.zip")
    assert "is up to date" in init("h")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('open(HERE / "a.json")', {"a.json"}),
        ('HERE / "data" / "1.txt"', {"data/1.txt"}),
        ('HERE / "data" / name', {"data/1.txt", "data/2.csv"}),
        ('os.path.join(HERE, "data")', {"data/1.txt", "data/2.csv"}),
        ('HERE / f"data/{n}.csv"', {"data/2.csv"}),
        ('HERE.glob("*.json")', {"a.json"}),
        ("import helper", {"helper.py", "a.json"}),
        ('{"data": "*", "helper": f"{n}.", "": "/"}', set()),
    ],
)
def test_a_check_gets_the_files_that_it_names(tmp_path, code, expected):
    put(tmp_path, "a.json", "a copy.json", "data/1.txt", "data/2.csv", "data/1.txt~", "data/#1#")
    put(tmp_path, "helper.py", content='CASES = "a.json"')
    put(tmp_path, "checks.py", content=code)
    found = {file.relative_to(tmp_path).as_posix() for file in needed(tmp_path)}
    assert found == {"checks.py", *expected}


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ("See ![](../outside.png)", "outside"),
        ("See <img src='%2E%2E/outside.png'>", "outside"),
        ("See ![](missing.png)", "no picture"),
        ("See ![](50/exercises.toml)", "no picture"),
        (SOLUTION.strip(), "holds the solution of 50.1"),
    ],
)
def test_what_would_leak_or_break_is_refused(mine, tmp_path, added, cause):
    put(tmp_path, "outside.png")
    append(mine, added)
    assert cause in refusal("h.zip", "--add", mine)
    assert not (tmp_path / "h.zip").exists()


@pytest.mark.slow
def test_a_zip_is_built_afresh_and_replaces_only_its_like(mine, tmp_path):
    init("h", "--add", mine, "--with-solutions")
    append(tmp_path / "h", "my_answer = 42")
    assert "working folder" in refusal("h.zip", "--add", "h")
    init("h.zip", "--add", mine)
    assert b"my_answer" not in contents("h.zip")[NOTEBOOK]
    init("h.zip")
    assert NOTEBOOK not in contents("h.zip")
    with ZipFile("h.zip", "a") as archive:
        archive.writestr("h/syllabus.txt", "mine")
    shutil.make_archive("work", "zip", ".", "h")
    put(tmp_path, "text.zip")
    for name in ("h.zip", "work.zip", "text.zip"):
        before = (tmp_path / name).read_bytes()
        assert "left alone" in refusal(name)
        assert (tmp_path / name).read_bytes() == before
    assert "cannot be read as a zip" in refusal("theirs", "--add", "text.zip")
    assert "init --add h.zip" in run("start", "h.zip").output


@pytest.mark.parametrize("given", ["h.zip", "unpacked/h", "unpacked"])
@pytest.mark.slow
def test_hidden_solutions_reach_a_learners_folder(mine, tmp_path, given):
    init("h.zip", "--hide-solutions")
    shutil.unpack_archive("h.zip", "unpacked")
    init("theirs", "--add", given)
    assert hidden(tmp_path / "theirs")


@pytest.mark.slow
def test_a_later_zip_renews_pictures_and_keeps_a_learners_own(mine, tmp_path):
    theirs = tmp_path / "theirs"
    append(mine, "See ![](a.png) ![](b.png)")
    for week, options in [("one", ["--hide-solutions"]), ("two", [])]:
        put(mine, "a.png", "b.png", content=week)
        init("h.zip", "--add", mine, *options)
        init(theirs, "--add", "h.zip")
        put(theirs, "b.png", content="theirs")
    pictures = {file.name: file.read_text() for file in theirs.glob("*.png")}
    assert pictures == {"a.png": "two", "b.png": "theirs", "b.new.png": "two"}
    assert hidden(theirs) and "is up to date" in init(theirs)
