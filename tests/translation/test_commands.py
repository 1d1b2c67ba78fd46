"""What `start`, `init`, `reset` and `explain` print for a Chinese learner."""

import ast
import errno
import json
import os
import re
import socket

import pytest
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text
from typer.testing import CliRunner

from mcp_lab.cli import app
from mcp_lab.cli._wrapping import wrap
from mcp_lab.course import files
from mcp_lab.explain.catalog import entries
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.notebook import language
from tests.course.course import Course, run
from tests.support import ROOT
from tests.translation.support import needs_chinese

TASK, STARTER = "### Exercise 42.1: Sit\n\nMake it sit.", 'sit = 0\nawait check("42.1", sit)'
COMMANDS = ("_language", "_shared", "explain", "init", "reset", "start")
SOURCES = [ROOT / "mcp_lab" / "cli" / f"{name}.py" for name in COMMANDS]
SOURCES += [file for file in sorted(ROOT.glob("mcp_lab/course/*.py")) if file.stem != "doctor"]
SOURCES.append(ROOT / "mcp_lab" / "lessons" / "__init__.py")
NEVER_PRINTED = {
    " is not a name",  # its error is always caught
    "MCP Lab hand-out ",  # a zip's comment
    '<a id="',
    "A folder of an instructor's own lessons and exercises.",  # in the help of `grade`
}
AS_TYPED = re.compile(
    r"""`[^`]*` | \S*[/\\]\S* | \S+\.(?:ipynb|md|zip) | \B--?[a-z-]+ | root\ \w+ | mcp-\w+
      | File\ >\ Reload\ Notebook\ from\ Disk | MCP\ Lab | JupyterLab | Errno | Ctrl | notebook
    """,
    re.VERBOSE,
)


@pytest.fixture
def course(tmp_path, monkeypatch):
    needs_chinese("ui")
    monkeypatch.chdir(tmp_path)
    course = Course(tmp_path, monkeypatch)
    course.publish("Title", "x = 1", TASK, STARTER)
    (course.docs / "page.md").write_text("One.")
    return course


def assert_chinese(output):
    assert re.search("[一-鿿]", output), output
    assert re.findall("[A-Za-z][a-z]{2,}", AS_TYPED.sub("", output)) == [], output


def unmarked_prose(code):
    """The literals that read like English, and are neither documentation nor marked."""
    tree, exempt = ast.parse(code), set()
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Constant() as documentation):
                exempt.add(documentation)
            case ast.Call(ast.Name("_" | "N_" | "ngettext" | "say"), arguments):
                exempt.update(arguments)  # but not the parts of an f-string
            case ast.Call(ast.Attribute(ast.Name("re")), [pattern, *_]):
                exempt.update(ast.walk(pattern))
    found = set()
    for node in set(ast.walk(tree)) - exempt:
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text and re.search(r"[a-z] [a-z]{2}|^[A-Z][a-z]+:? ", node.value):
            found.add(node.value)
    return found


def test_every_sentence_that_these_commands_could_print_is_marked():
    sample = 'echo(f"Wrote {a}"), _(f"it is {a}"), _("It is {a}")'
    assert unmarked_prose(sample) == {"Wrote ", "it is "}
    for file in SOURCES:
        assert unmarked_prose(file.read_bytes()) - NEVER_PRINTED == set(), file.name


def test_making_updating_and_resetting_a_folder(course):
    said = course.init("--lang", "zh") + course.init()
    course.save("Title", ("x = 1", "x = 2"), TASK, (STARTER, STARTER.replace("0", "1")))
    (course.work / "docs" / "page.md").write_text("Mine.")
    (course.docs / "page.md").write_text("Two.")
    said += course.release("Title", "x = 3", TASK + " Twice.", STARTER)
    said += run("reset", course.file).output
    assert len(said.splitlines()) == 11
    assert_chinese(said)


@pytest.mark.parametrize(
    "arguments",
    [
        "init work --lang tlh",
        "init src/notebooks",
        "init work/42_tricks.ipynb",
        "init work/42_tricks.ipynb/inside",
        "init work --add src/docs",
        "init work --add nowhere",
        "init work --lang",
        "init work --lnag zh",
        "init work --bogus",
        "init my work",
        "start given.zip",
        "start work --port many",
        "reset",
        "reset 42 --dir no/where",
        "explain -",
    ],
)
def test_a_mistake(course, monkeypatch, arguments):
    monkeypatch.setenv("MCP_LAB_LANG", "zh")
    course.init()
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert_chinese(result.output.replace("'tlh'", ""))


@pytest.mark.parametrize("command", ["start", "init", "reset"])
def test_the_help(course, command):
    run("init", "--lang", "zh")
    result = run(command, "--help")
    assert result.exit_code == 0 and "--help" in result.output
    assert_chinese(result.output)


def test_start_says_where_it_runs_or_that_the_port_is_taken(course, monkeypatch):
    def serve(folder, ready, **options):
        ready("http://127.0.0.1:1/lab")

    monkeypatch.setattr("mcp_lab.course.launch.run_jupyterlab", serve)
    result = run("start", course.work, "--lang", "zh")
    assert "http://127.0.0.1:1/lab" in result.output
    assert_chinese(result.output)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_chinese(run("start", course.work, "--port", taken.getsockname()[1]).output)


def test_a_full_disk_a_damaged_lesson_and_a_newer_folder(course, monkeypatch):
    def full(*_arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    course.init("--lang", "zh")
    course.file.write_text("")
    assert_chinese(run("init", course.work).output)
    course.file.unlink()
    monkeypatch.setattr(files, "write", full)
    assert_chinese(run("init", course.work).output)
    (course.work / FOLDER_RECORD).write_text(json.dumps({"format": 99, "language": "zh"}))
    assert_chinese(run("init", course.work).output)


def test_the_option_outranks_the_folder_and_the_folder_the_variable(course, monkeypatch):
    monkeypatch.setenv("MCP_LAB_LANG", "zh")
    assert "Added 1 lesson" in course.init("--lang", "en")
    assert "is up to date" in course.init()
    monkeypatch.setenv("MCP_LAB_LANG", "en")
    assert_chinese(course.init("--lang", "zh"))
    assert language.current() == "en"


@pytest.mark.parametrize(
    ("encoding", "word"), [("gbk", "已向"), ("cp1252", "Added"), ("shift_jis", "Added")]
)
def test_an_output_with_no_chinese_letters_gets_english_and_the_folder_does_not(
    course, encoding, word
):
    result = CliRunner(charset=encoding).invoke(app, ["init", "work", "--lang", "zh"])
    assert result.exit_code == 0 and word in result.output
    assert json.loads((course.work / FOLDER_RECORD).read_bytes())["language"] == "zh"


def test_explain_speaks_the_language_of_the_default_folder(course):
    needs_chinese("errors")
    run("init", "--lang", "zh")
    lines = run("explain", "Sampling not supported").output.splitlines()
    assert lines[0] == "客户端没有采样回调" and lines[-1] == "  相关课程  05_sampling.ipynb"
    assert lines[1].startswith("  原因      服务器")
    assert_chinese(run("explain", "ZeroDivisionError").output)


@pytest.mark.parametrize("width", [30, 68, 88])
def test_chinese_fills_its_lines_and_keeps_its_punctuation_with_it(width):
    for text in language.entries(language.LOCALES / "zh" / "errors.po").values():
        text.encode("gbk")
        lines = wrap(text, width)
        assert "".join("".join(lines).split()) == "".join(text.split())
        assert max(map(cell_len, lines)) <= width
        if width > 30:  # where no piece of code is longer than a line
            assert not any(line[0] in "，。、：；）" or line[-1] == "（" for line in lines)
    assert wrap("见 `a` 很长的句子。", 12) == ["见 `a` 很长", "的句子。"]


def test_english_breaks_where_rich_would():
    console = Console()
    for entry in entries():
        expected = [line.plain.rstrip() for line in Text(entry.fix).wrap(console, 70)]
        assert wrap(entry.fix, 70) == expected
