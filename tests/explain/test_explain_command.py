import subprocess
import sys

import pytest
from rich.cells import cell_len
from typer.testing import CliRunner

from mcp_lab.cli import app
from mcp_lab.cli.explain import LIMIT
from mcp_lab.notebook import language

TRACEBACK = (
    '  File "café.py", line 1\n    f()\n    ^^^\n\x1b[31mMCPError\x1b[0m: Sampling not supported\n'
)


@pytest.fixture(autouse=True)
def away_from_any_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, stdin=None):
    options = {"help_option_names": ["--help", "-h"]}  # as `main` gives them
    return CliRunner().invoke(app, ["explain", *arguments], input=stdin, **options)


@pytest.mark.parametrize(
    "arguments",
    [["Sampling not supported"], ["MCP", "error", "-32600:", "Sampling", "not", "supported"]],
)
def test_names_the_cause_the_fix_and_the_lesson(arguments):
    result = run(*arguments)
    assert result.exit_code == 0
    for part in ("no sampling callback", "Cause", "sampling_callback=", "05_sampling.ipynb"):
        assert part in result.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"])
@pytest.mark.parametrize(
    "text",
    [
        TRACEBACK,
        "‘Tool’ object has no attribute ‘inputSchema’",
        "object ElicitResult can’t be used in ‘await’ expression",
    ],
)
def test_reads_standard_input_as_it_was_saved(text, encoding):
    result = run(stdin=text.replace("\n", "\r\n").encode(encoding))
    assert (result.exit_code, result.stdout) == (0, run(text).stdout)


def test_an_error_that_starts_with_its_code_is_not_a_request_for_help():
    assert "no handler for this method" in run("-32601: Method not found").stdout
    assert "Usage" in run("-h").stdout and "Usage" in run("--help").stdout


def test_a_box_drawn_around_source_survives_decoding():
    assert run(stdin='│ print("Sampling not supported") │\nKeyError: 1'.encode()).exit_code == 1


def test_the_explanation_is_in_the_learners_language(tmp_path, monkeypatch):
    english = {
        "The client has no sampling callback": "没有采样回调",
        "The name `$old` belongs to SDK 1.x": "`$old` 属于 SDK 1.x",
        "Use `str`.": "很长的句子。" * 30,
    }
    (tmp_path / "zh").mkdir()
    catalog = "".join(f'msgid "{id}"\nmsgstr "{text}"\n\n' for id, text in english.items())
    (tmp_path / "zh" / "errors.po").write_text(catalog, encoding="utf-8")
    monkeypatch.setattr(language, "LOCALES", tmp_path)
    monkeypatch.setenv("MCP_LAB_LANG", "zh")
    shown = run("Sampling not supported\ncannot import name 'Cursor' from 'mcp.types'").stdout
    assert "没有采样回调" in shown and "`Cursor` 属于 SDK 1.x" in shown
    assert shown.count("句") == 30 and max(map(cell_len, shown.splitlines())) <= 100


def test_says_so_when_it_does_not_know():
    result = run("ZeroDivisionError: division by zero")
    assert result.exit_code == 1
    assert "not an error that mcp-lab knows" in result.stdout


@pytest.mark.parametrize(("size", "message"), [(0, "no text"), (LIMIT + 1, "more than 1,000,000")])
def test_refuses_nothing_and_too_much(size, message):
    result = run(stdin="x" * size)
    assert result.exit_code == 2
    assert message in result.stderr


def test_explaining_does_not_import_the_sdk():
    code = (
        "import sys; from mcp_lab.explain import explain;"
        "assert explain('Connection closed') and 'mcp' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
