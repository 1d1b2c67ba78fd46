"""A notebook remembers the check that each answer was written for."""

import pytest

from mcp_lab import lessons
from mcp_lab.course import check_digests
from mcp_lab.grading import notebooks
from tests.course.course import read, run, text, write
from tests.course.own_lesson import NOTEBOOK, write_lesson

CHECKS = '''
import json
CASES = [1, 2]
CASES += [3]
def helper(answer):
    """Try it."""
    return [answer(each) for each in CASES]
async def check_1(answer):
    assert helper(answer) == helper(solution("50.1")) == load("cases.json")
async def check_2(answer):
    assert answer(9)
'''
FILES = {
    "checks.py": CHECKS,
    "cases.json": "[7]\n",
    "exercises.toml": '[[exercise]]\nid = "50.1"\nhints = ["Sit"]\nsolution = "x = 5"\n',
}


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ("[1, 2]", "[1, 2, 0]", True),
        ("[3]", "[4]", True),
        ("answer(each)", "answer(-each)", True),
        ("x = 5", "x = 6", True),
        ("[7]", "[8]", True),
        ("answer(9)", "answer(8)", False),
        ("Try it.", "Try them.", False),
        ("[1, 2]", "[\n  1,  # one\n  2,\n]", False),
        ("import json", "import json, re", False),
        ("Sit", "Stay", False),
        ("\n", "\r\n", False),
    ],
)
def test_a_digest_follows_what_its_check_uses(tmp_path, before, after, changes):
    def digest(old, new):
        for name, content in FILES.items():
            (tmp_path / "50" / name).write_bytes(content.replace(old, new).encode())
        return check_digests.of_lesson(tmp_path / NOTEBOOK)["50.1"]

    (tmp_path / "50").mkdir()
    assert (digest("", "") != digest(before, after)) == changes


def test_a_digest_is_the_same_in_every_release_and_every_python(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    found = check_digests.of_checks(tmp_path / "checks.py", tmp_path / "exercises.toml")
    assert found == {"50.1": "3676eaedbe2c"}


def test_an_answer_to_an_instructors_earlier_check_is_older_until_it_is_edited(tmp_path):
    mine, file = write_lesson(tmp_path / "mine"), tmp_path / "work" / NOTEBOOK

    def init():
        result = run("init", file.parent, "--add", mine)
        assert result.exit_code == 0, result.output

    def answer(line):
        notebook = read(file)
        notebook["cells"][1]["source"] = f"{line}\n{text(notebook['cells'][1])}"
        write(file, notebook)

    def older():
        notebooks._editions.cache_clear()
        with lessons.using(mine):
            return notebooks.read_notebook(file.read_bytes(), NOTEBOOK).older

    init()
    answer("first = 1")
    assert not older()
    checks = mine / "50" / "checks.py"
    checks.write_text(checks.read_text("utf-8") + "    assert answer\n", "utf-8")
    assert older() == {"50.1"}
    init()
    assert older() == {"50.1"}
    answer("second = 2")
    assert not older()


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ('require(x, f"Not {x}.")', 'require(x, say("Never {x}.", x=x))', False),
        ('expect(x, 1, what="the size")', 'expect(x, 1, what="the length")', False),
        ('rows = [("a dog", 1)]', 'rows = [(say("a dog"), 1)]', False),
        ('rows = [f"{n + 1} dogs"]', 'rows = [say("{count} dogs", count=n + 1)]', False),
        ('answer(f"{n} dogs")', 'answer(f"{m} dogs")', True),
        ('require(x, "No.")', 'require(not x, "No.")', True),
        ('expect(x, "a", "it")', 'expect(x, "b", "it")', True),
        ('answer(say("a dog"))', 'answer(say("a cat"))', True),
    ],
)
def test_a_verdicts_wording_is_no_part_of_a_digest(tmp_path, before, after, changes):
    def digest(line):
        (tmp_path / "checks.py").write_text(f"async def check_1(answer):\n    {line}\n")
        return check_digests.of_checks(tmp_path / "checks.py", tmp_path / "exercises.toml")

    (tmp_path / "exercises.toml").write_text(FILES["exercises.toml"])
    assert (digest(before) != digest(after)) == changes
