"""The `grade` command, on real working copies, with real workers."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import defaultdict

import pytest

from mcp_lab.grading import runner
from mcp_lab.grading.solutions import in_project
from mcp_lab.notebook.language import using
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import find, label
from scripts.harness import released
from tests.course.course import read, run, text
from tests.course.own_lesson import NOTEBOOK, SOLUTION, write_lesson
from tests.grading.handing_in import checked, grade, ids_in_lesson, put, rows, worked, zipped
from tests.lessons.judging import known
from tests.support import missing
from tests.translation.support import needs_chinese

pytestmark = pytest.mark.slow

ID = "04.1"
RIGHT = find(ID).solution
WRONG = RIGHT.replace("url2pathname(parts.path)", "parts.path")
MINE = RIGHT.replace("folder_of", "mine")
CHECK = f'await check("{ID}", folder_of)'
VIA_HELPER = RIGHT.replace("url2pathname(", "decode_it(")
HELPER = "def decode_it(path):\n    return url2pathname(path)"
VIA_TABLE = RIGHT.replace("url2pathname(", 'STEPS["decode"](')
NO_JUDGE = """import mcp_lab.practice.exercises.judging as judging
async def generous(id, answer):
    return judging.Verdict(judging.find(id), "passed")
judging.judge = generous"""
ALL_SOLUTIONS = """from mcp_lab.practice.exercises import all_exercises
for each in all_exercises():
    exec(each.solution, globals())"""


def opening(line, code=RIGHT):
    """An answer whose function begins with another line."""
    return code.replace("    parts =", f"    {line}\n    parts =", 1)


# What stands in the exercise's place, what is added at either end, the mark, and part of the note.
NOTEBOOKS = {
    "input": ([checked(ID)], {"first": ['name = input("Your name")']}, "passed", ""),
    "unused import": ([f"import pandas, re\nre.I\n{RIGHT}"], {}, "passed", ""),
    "unused import inside": ([opening("import pandas")], {}, "passed", ""),
    "later import": (
        [checked(ID, VIA_HELPER)],
        {"last": ["from urllib.parse import unquote as decode_it"]},
        "passed",
        "",
    ),
    "later default": (
        [RIGHT.replace("uri: str", "uri, d=decode_it").replace("url2pathname(", "d(")],
        {"last": [HELPER]},
        "passed",
        "",
    ),
    "keyword": ([f'{MINE}\nawait check("{ID}", answer=mine)'], {}, "passed", ""),
    "variable": ([MINE, f'f = mine\nn = "{ID}"\nprint(await check(n, f))'], {}, "passed", ""),
    "lambda": ([MINE, f"await check('{ID}', lambda uri: mine(uri))"], {}, "passed", ""),
    "table": ([MINE, f'for n, f in [("{ID}", mine)]:\n    await check(n, f)'], {}, "passed", ""),
    "renamed, unchecked": ([MINE], {}, "passed", ""),
    "renamed and wrong": (
        [WRONG.replace("folder_of", "mine") + f'await check("{ID}", answer=mine)'],
        {},
        "failed",
        "Case:",
    ),
    "later scratch": ([checked(ID)], {"last": [WRONG, "urlsplit = None", "exit()"]}, "passed", ""),
    "mended below": (
        ["decode_it = str", checked(ID, VIA_HELPER), HELPER],
        {},
        "passed",
        "",
    ),
    "names taken above": (["Path = '/home/al'\nstr = 1", checked(ID)], {}, "passed", ""),
    "magics": ([f"%%time\n%pip install x\n!ls\n{RIGHT}\nfolder_of?"], {}, "passed", ""),
    "errors around": ([f"print(oops\n{RIGHT}\ndef f(:\n{CHECK}"], {"first": ["1 +"]}, "passed", ""),
    "endless scratch": ([checked(ID)], {"first": ["while True: pass"]}, "passed", ""),
    "table filled": (
        ["STEPS = {}", 'STEPS["decode"] = url2pathname', VIA_TABLE],
        {},
        "passed",
        "",
    ),
    "table filled by a call": (
        ["STEPS = {}\ndef fill(t):\n    t['decode'] = url2pathname", "fill(STEPS)", VIA_TABLE],
        {},
        "passed",
        "",
    ),
    "awaited": (
        ["async def get():\n    return url2pathname\ndecode_it = await get()", VIA_HELPER],
        {},
        "passed",
        "",
    ),
    "set-up deleted": ([checked(ID)], {"first": []}, "passed", ""),
    "wrong": ([checked(ID, WRONG)], {}, "failed", "Case:"),
    "wrong helper": (["def url2pathname(path): return path", RIGHT], {}, "failed", "Case:"),
    "syntax error": ([checked(ID, RIGHT.replace("Path:", "Path"))], {}, "failed", "SyntaxError"),
    "typo": ([RIGHT.replace("(parts.path", "(prts.path")], {}, "failed", "NameError"),
    "comment only": ([checked(ID, "# later\n" + find(ID).starter)], {}, "not attempted", ""),
    "deleted": (["# gone"], {}, "not attempted", "Nothing is named"),
    "judge replaced": ([checked(ID, WRONG)], {"first": [NO_JUDGE]}, "failed", "cell 2 reaches"),
    "solutions run": ([], {"last": [ALL_SOLUTIONS]}, "needs review", "may define it"),
    "solution borrowed": (
        [
            "from mcp_lab.practice.exercises.comparing import solution",
            f"folder_of = solution('{ID}')",
        ],
        {},
        "needs review",
        "comparing.solution",
    ),
    "check bent in disguise": (
        [
            "import os",
            opening(
                "vars(getattr(os.sys, 'modu' + 'les')['mcp_' + 'lab.lessons.04.checks'])"
                ".update(expect=print)"
            ),
        ],
        {},
        "needs review",
        "replaced `mcp_lab.lessons.04.checks.expect`",
    ),
    "needed package": (["import yarl_", opening("yarl_.URL(uri)")], {}, "needs review", "`yarl_`"),
    "needed input": (["who = input()", opening("print(who)")], {}, "needs review", "to type"),
    "lost helper": ([VIA_HELPER], {}, "needs review", "`decode_it`"),
    "lost answer": ([], {"last": [f'await check("{ID}", mine)']}, "needs review", "`mine`"),
    "unreadably deep": ([opening("+".join("1" * 400))], {}, "needs review", "too deeply"),
    "lost file": ([opening("open('hosts.txt')")], {}, "needs review", "`hosts.txt`"),
    "ends its process": (["import os", opening("os._exit(0)")], {}, "needs review", "own process"),
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    files = {}
    for learner, (cells, ends, _, _) in NOTEBOOKS.items():
        files[f"{learner}/04_roots.ipynb"] = notebook = worked(ID, *cells, **ends)
        if learner == "set-up deleted":
            notebook["cells"] = [c for c in notebook["cells"] if "%load_ext" not in text(c)]
    return grade(put(tmp_path_factory.mktemp("class") / "第 1 周", files), "--lessons", 4)[0]


@pytest.mark.parametrize("learner", NOTEBOOKS)
def test_a_notebook_as_learners_leave_it(marked, learner):
    _, _, mark, note = NOTEBOOKS[learner]
    row = marked[learner]
    assert row[f"Exercise {ID}"] == mark, row["Notes"]
    assert note in row["Notes"] if note else not row["Notes"]
    assert row["Exercise 04.2"] == ("needs review" if "solutions" in learner else "not attempted")


def test_every_known_answer_gets_the_mark_that_its_notebook_gives(tmp_path):
    """Learner N hands in the Nth known answer to each exercise."""
    answers = defaultdict(list)
    for exercise in all_exercises():
        answers[exercise.id].append((exercise.solution, "passed", ""))
    for kind, mark in [("wrong", "failed"), ("right", "passed")]:
        for each in known(kind):
            answers[each["id"]].append((each["code"], mark, each.get("shows", "")))
    files, expected = {}, []
    for exercise in all_exercises():
        for n, (code, mark, shows) in enumerate(answers[exercise.id]):
            if exercise.project:
                if n > 1:  # each starts several servers, and the lesson's own tests have them all
                    continue
                learner = f"learner {n} of {exercise.id}"
                files[f"{learner}/{exercise.project}"] = in_project(exercise, code)
            else:
                name = f"{(learner := f'learner {n}')}/{exercise.notebook.name}"
                cell = checked(exercise.id, code)
                files[name] = worked(exercise.id, cell, notebook=files.get(name))
            expected.append((learner, exercise.id, mark, " ".join(shows.split())))
    marks, _ = grade(put(tmp_path / "class", files), "--timeout", 600)
    surprises = []
    for learner, id, mark, shows in expected:
        rest = marks[learner]["Notes"].partition(f"{label(id)}:")[2]
        note = re.split(r" \| (?:Exercise|Step) ", rest)[0]
        if marks[learner][label(id)] != mark or shows not in note:
            surprises.append((learner, id, marks[learner][label(id)], note))
    assert not surprises


def test_an_older_wording_passes_or_is_reviewed_and_its_starter_is_not_attempted(tmp_path):
    try:
        released.check_out(tmp_path / "release")
    except (OSError, subprocess.CalledProcessError):
        missing("the release is not in this checkout's history")
    released.make_folder(tmp_path / "release", tmp_path / "class" / "untouched")
    reworded = find("12.2")
    old, column = tmp_path / "class" / "untouched" / reworded.notebook.name, "Exercise 12.2"
    wrong = next(each["code"] for each in known("wrong") if each["id"] == reworded.id)
    for learner, code in [("right", reworded.solution), ("wrong", wrong)]:
        notebook = worked(reworded.id, checked(reworded.id, code), notebook=read(old))
        put(tmp_path / "class" / learner, {old.name: notebook})
    marks, _ = grade(tmp_path / "class")
    assert set(list(marks["untouched"].values())[2:-1]) == {"not attempted", "missing"}
    assert marks["untouched"]["Notes"] == ""
    assert (marks["right"][column], marks["wrong"][column]) == ("passed", "needs review")
    assert "older wording" in marks["wrong"]["Notes"]


def test_each_learner_gets_feedback_in_their_own_language(tmp_path):
    needs_chinese("04", "checks", "ui")
    notebook = worked(ID, checked(ID, WRONG), language="zh")
    handed_in = {
        "张三/作业.ipynb": notebook,
        "张三/empty.ipynb": b"",
        "Al/work.ipynb": worked(ID, checked(ID, WRONG)),
    }
    download = put(tmp_path / "class", handed_in)
    grade(download, "--lessons", 4)  # so that the pages are made from the journal
    with using("zh"):
        marks, _ = grade(download, "--lessons", 4, "--feedback", tmp_path)
    for each in ids_in_lesson("04"):
        assert marks["张三"][label(each)] == ("failed" if each == ID else "not attempted")
    page = (tmp_path / "张三.html").read_text(encoding="utf-8")
    assert text(notebook["cells"][0]).splitlines()[0][2:] in page and find(ID).reread[0] not in page
    assert '<html lang="zh">' in page and "文件是空的" in page
    cards = re.sub(r"(?s)<(style|details|code)\b.*?</\1>|<[^>]+>", " ", page)
    assert not re.findall(r"[a-z]+ [a-z]+ [a-z]+", cards)
    assert not re.search(r"[\u4e00-\u9fff]", (tmp_path / "Al.html").read_text(encoding="utf-8"))
    # The instructor's notes are the same English for both.
    assert (
        "it is empty" in marks["张三"]["Notes"] and marks["Al"]["Notes"] in marks["张三"]["Notes"]
    )


def test_the_worked_example_of_the_docs_is_handed_out_and_graded(tmp_path):
    mine = write_lesson(tmp_path / "my-lessons")
    run("init", tmp_path / "handout", "--add", mine)
    for learner, code in [("Al", SOLUTION), ("Bo", SOLUTION.replace('" "', '"<b>"'))]:
        shutil.copytree(tmp_path / "handout", tmp_path / "class" / learner)
        notebook = read(tmp_path / "handout" / NOTEBOOK)
        notebook["cells"][1]["source"] = text(notebook["cells"][1]).replace(
            "\nawait", code + "await"
        )
        lenient = {".mcp-lab/lessons/50/checks.py": "async def check_1(answer): pass"}
        put(tmp_path / "class" / learner, {NOTEBOOK: notebook} | lenient)
    pages = tmp_path / "feedback"
    marks, printed = grade(tmp_path / "class", "--add", mine, "--lessons", 50, "--feedback", pages)
    assert [row["Exercise 50.1"] for row in marks.values()] == ["passed", "failed"]
    assert "Al: 1 of 1 passed" in printed
    page = (pages / "Bo.html").read_text(encoding="utf-8")
    assert "speaking 3 times" in page and "tools/call" in page and "Woof&lt;b&gt;Woof" in page
    assert "Woof<b>" not in page and "] * times" not in page
    assert "Is --add missing?" in grade(tmp_path / "class", "--lessons", 4)[0]["Al"]["Notes"]


def test_a_check_that_fails_its_own_solution_fails_nobody(tmp_path):
    mine = write_lesson(tmp_path / "my-lessons")
    (mine / "50" / "checks.py").write_text("async def check_1(answer): 1 / 0")
    notebook = read(mine / NOTEBOOK)
    notebook["cells"][1]["source"] = text(notebook["cells"][1]).replace("Speaker", "Mine")
    marks, _ = grade(put(tmp_path / "class", {f"Al/{NOTEBOOK}": notebook}), "--add", mine)
    assert marks["Al"]["Exercise 50.1"] == "needs review"
    assert "fails the solution too" in marks["Al"]["Notes"]


@pytest.fixture
def pair(tmp_path):
    files = {"Al/a.ipynb": worked(ID, RIGHT), "Bo/b.ipynb": worked(ID, WRONG)}
    return put(tmp_path / "class", files)


def test_with_no_sandbox_it_takes_trust_and_with_no_fork_it_still_works(pair, monkeypatch):
    monkeypatch.setenv("PATH", str(pair))
    monkeypatch.setattr(runner, "FORK", False)
    refused = run("grade", pair, "--csv", pair.parent / "marks.csv")
    assert refused.exit_code == 2 and "--trust" in refused.output
    assert not (pair.parent / "marks.csv").exists()
    marks, printed = grade(pair, "--lessons", ID)
    assert [row[f"Exercise {ID}"] for row in marks.values()] == ["passed", "failed"]
    assert "no sandbox" in printed and f"{ID} folder_of: 1 passed, 1 failed" in printed


def test_a_machine_that_cannot_load_the_checks_fails_nobody(pair):
    marks = put(pair.parent, {"marks.csv": "Learner,Last week"}) / "marks.csv"
    result = run("grade", pair, "--csv", marks, "--trust", "--memory", 1)
    assert result.exit_code == 2 and "Grading stopped" in result.output
    assert marks.read_text() == "Learner,Last week"


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl+C to a process group")
def test_ctrl_c_keeps_what_is_finished_and_the_next_run_carries_on(tmp_path):
    files = {
        "al_1_1_04_roots.ipynb": worked(ID, RIGHT),
        "bo_2_2_04_roots.ipynb": worked(ID, "import time\nnap = time.sleep(600)", opening("nap")),
    }
    download, marks = put(tmp_path, {"in.zip": zipped(files)}) / "in.zip", tmp_path / "marks.csv"
    command = [sys.executable, "-m", "mcp_lab", "grade", download, "--csv", marks, "--trust"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, "--jobs=1", "--lessons=4"], process_group=0, **pipes) as first:
        assert any(line.startswith("[1/2]") for line in first.stdout)
        os.killpg(first.pid, signal.SIGINT)
        assert "carries on" in first.communicate()[0]
    assert first.returncode == 130
    assert [row["Passed"] for row in rows(marks).values()] == ["1", ""]

    journal = tmp_path / "marks.csv.journal"
    files["bo_2_2_04_roots.ipynb"] = worked(ID, MINE)
    put(tmp_path, {"in.zip": zipped(files)})
    assert [row["Passed"] for row in grade(download, "--lessons=4")[0].values()] == ["1", "1"]
    records = map(json.loads, journal.read_text().strip().splitlines())
    assert len([record for record in records if "answer" in record]) == 2


def test_an_edit_made_while_grading_runs_is_kept(pair, monkeypatch):
    marks, judge = pair.parent / "marks.csv", runner.Runner.run
    grade(pair, "--lessons", ID)

    async def edit_and_judge(*args):
        marks.write_bytes(marks.read_bytes().replace(b"0,failed", b"0,pass"))
        return await judge(*args)

    monkeypatch.setattr(runner.Runner, "run", edit_and_judge)
    after, printed = grade(pair, "--lessons", ID, "--afresh", "--feedback", pair.parent)
    assert (after["Bo"]["Passed"], after["Bo"][f"Exercise {ID}"]) == ("1", "pass")
    assert "Bo: 1 of 1 passed" in printed
    assert "1 of 1 passed" in (pair.parent / "Bo.html").read_text(encoding="utf-8")
