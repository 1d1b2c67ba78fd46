"""Hand-outs: an instructor's own lessons, and hidden solutions."""

import codecs

import pytest
from mcp.server import MCPServer

from mcp_lab.practice import check, course_progress
from mcp_lab.practice.exercises import all_exercises
from tests.course.course import read, run, write
from tests.course.own_lesson import NOTEBOOK, SOLUTION, write_lesson

pytestmark = pytest.mark.anyio


@pytest.fixture
def mine(tmp_path):
    return write_lesson(tmp_path / "my-lessons")


@pytest.fixture
def hand_out(tmp_path, monkeypatch):
    def hand_out(*options):
        result = run("init", tmp_path / "handout", *options)
        assert result.exit_code == 0, result.output
        monkeypatch.chdir(tmp_path / "handout")
        return tmp_path / "handout"

    return hand_out


def speaker(code=SOLUTION):
    names = {"MCPServer": MCPServer}
    exec(code, names)
    return names["build_speaker"]


async def test_an_added_lesson_is_checked_and_counted_with_no_solution_in_reach(mine, hand_out):
    ours = len(all_exercises())
    (mine / "50" / "answers.toml").write_text(f"[[right]]\ncode = '''{SOLUTION}'''")
    notebook = read(mine / NOTEBOOK)
    notebook["cells"][1]["outputs"] = [{"output_type": "stream", "text": SOLUTION}]
    write(mine / NOTEBOOK, notebook)
    folder = hand_out("--add", mine)
    assert (folder / NOTEBOOK).exists()
    assert not [
        f
        for f in folder.rglob("*.*")
        if f.is_file() and b"] * times" in f.read_bytes() and f.suffix != ".md"
    ]
    wrong = await check("50.1", speaker(SOLUTION.replace('" "', '""')))
    assert "speaking 3 times" in wrong.reason
    assert "Hint 1" in wrong._repr_html_() and "Solution" not in wrong._repr_html_()
    assert (await check("50.1", speaker())).status == "passed"
    assert repr(course_progress()) == f"1 of {ours + 1} exercises passed"


async def test_its_solutions_come_along_when_asked_for(mine, hand_out):
    hand_out("--add", mine, "--with-solutions")
    assert "] * times" in (await check("50.1", speaker()))._repr_html_()


async def test_an_exercise_joins_a_built_in_lesson(tmp_path, hand_out):
    ours = [e.id for e in all_exercises() if e.lesson == "05"]
    hand_out("--add", write_lesson(tmp_path / "more", "05_more.ipynb", "05.90"))
    assert [e.id for e in all_exercises() if e.lesson == "05"] == [*ours, "05.90"]
    assert (await check("05.90", speaker())).status == "passed"


@pytest.mark.slow
async def test_solutions_stay_hidden_until_shown_again(hand_out):
    async def offered():
        return "<pre>def rotation" in (await check("12.1", lambda *_: []))._repr_html_()

    hand_out("--hide-solutions")
    hand_out()
    assert not await offered()
    hand_out("--show-solutions")
    assert await offered()


@pytest.mark.slow
def test_a_later_hand_out_reaches_a_folder_and_keeps_its_work(mine, hand_out, tmp_path):
    theirs = tmp_path / "theirs"
    run("init", theirs, "--add", hand_out("--add", mine))
    notebook = read(theirs / NOTEBOOK)
    notebook["cells"][1]["source"] = "build_speaker = 'mine'"
    write(theirs / NOTEBOOK, notebook)
    original = mine / NOTEBOOK
    original.write_bytes(codecs.BOM_UTF8 + original.read_bytes().replace(b"spaces", b"commas"))
    assert "50.1" in run("init", theirs, "--add", hand_out("--add", mine)).output
    text = (theirs / NOTEBOOK).read_text(encoding="utf-8")
    assert "commas" in text and "'mine'" in text
    assert "Restored" in run("reset", "tricks", "--dir", theirs).output


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("50/exercises.toml", '"50.1"', '"50.2"', "['50.2']"),
        ("50/exercises.toml", "title", "titel", "has no title"),
        ("50/exercises.toml", "solution", "solutions", "unknown key solutions"),
        ("50/exercises.toml", "[[exercise]]", "[[exercise", "line 1"),
        ("50/checks.py", "check_1", "check_one", "async def check_1"),
        ("50/checks.py", "import Wire", "import", "checks.py, line 4"),
        ("50/checks.py", "text_of\n", "text_of, solution\n", "--with-solutions"),
        (NOTEBOOK, "{", "[", "not valid JSON"),
    ],
)
def test_a_lesson_that_is_not_whole_is_refused_with_the_cause(mine, file, old, new, cause):
    (mine / file).write_text((mine / file).read_text("utf-8").replace(old, new), "utf-8")
    result = run("init", mine.parent / "handout", "--add", mine)
    assert result.exit_code == 2 and cause in result.output
    assert not (mine.parent / "handout").exists()


def test_our_ids_and_a_starter_that_gives_the_answer_away_are_refused(tmp_path, mine):
    clash = write_lesson(tmp_path / "more", "05_more.ipynb", "05.1")
    assert "05.10 or higher" in run("init", tmp_path / "handout", "--add", clash).output
    notebook = read(mine / NOTEBOOK)
    notebook["cells"][1]["source"] = f'{SOLUTION}\nawait check("50.1", build_speaker)'
    write(mine / NOTEBOOK, notebook)
    assert "holds its solution" in run("init", tmp_path / "handout", "--add", mine).output
