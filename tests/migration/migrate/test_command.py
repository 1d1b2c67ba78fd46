"""The command: what it prints, when it writes, and what it keeps of a file."""

import codecs
import os

import pytest
from typer.testing import CliRunner

from mcp_lab.cli import app
from mcp_lab.migration.migrate import migrate

OLD = "from mcp.server.fastmcp import FastMCP\napp = FastMCP('caf\xe9', 'Be kind.')"
NEW = "from mcp.server.mcpserver import MCPServer\n"
NEW += "app = MCPServer('caf\xe9', instructions='Be kind.')"
UNFINISHED = OLD + "\n@app.tool()\ndef f(): raise ValueError('<script>\x1b[2J')\n"


def run(*arguments):
    return CliRunner().invoke(app, ["migrate", *map(str, arguments)])


@pytest.fixture
def server(tmp_path):
    (tmp_path / "server.py").write_text(OLD, encoding="utf-8")
    return tmp_path / "server.py"


def test_it_writes_only_when_asked(server, rewrites_only):
    result = run(server)
    assert "+from mcp.server.mcpserver import MCPServer" in result.stdout
    assert "Nothing was written" in result.stdout
    assert (result.exit_code, server.read_text("utf-8")) == (0, OLD)
    assert (run(server, "--write").exit_code, server.read_text("utf-8")) == (0, NEW)
    assert "nothing to rewrite" in run(server, "--write").stdout


def test_what_is_left_is_listed_with_its_lesson_and_stays_text(server):
    server.write_text(UNFINISHED, encoding="utf-8")
    result = run(server)
    assert result.exit_code == 1
    assert "server.py:" in result.stdout and "Lesson: 14_upgrading" in result.stdout
    assert "\x1b" not in result.stdout
    html = migrate(server)._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html and 'class="added"' in html


def test_a_file_that_cannot_be_read_is_never_passed_over(server):
    server.with_name("broken.py").write_text("x =")
    result = run(server.parent)
    assert result.exit_code == 2 and "nothing left" not in result.stdout
    assert run(server.with_name("absent.py")).exit_code == 2


@pytest.mark.parametrize(
    ("lead", "encoding", "newline"),
    [("", "utf-8-sig", "\r\n"), ("# coding: latin-1\n", "latin-1", "\n"), ("\f\n", "utf-8", "\r")],
)
def test_encoding_and_line_endings_stay(lead, encoding, newline, server, rewrites_only):
    server.write_bytes((lead + OLD).replace("\n", newline).encode(encoding))
    server.chmod(0o755)
    mode = server.stat().st_mode
    migrate(server, write=True)
    assert server.read_bytes() == (lead + NEW).replace("\n", newline).encode(encoding)
    assert server.stat().st_mode == mode


def test_requirements_as_powershell_saves_them(server):
    requirements = server.with_name("requirements.txt")
    requirements.write_bytes(codecs.BOM_UTF16_LE + "mcp==1.9\r\n".encode("utf-16-le"))
    migrate(server.parent, write=True)
    assert requirements.read_bytes().decode("utf-16") == "mcp>=2.4,<3\r\n"


def test_requirements_change_only_if_they_are_among_the_paths(server, rewrites_only):
    requirements = server.with_name("requirements.txt")
    requirements.write_text("mcp<2\n")
    [left] = migrate(server, write=True).left
    assert (left.rule, left.line, requirements.read_text()) == ("sdk-requirement", 1, "mcp<2\n")
    assert migrate(server, requirements, write=True).exit_code == 0
    assert requirements.read_text() == "mcp>=2.4,<3\n"


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_failed_save_changes_no_file(failing, server, monkeypatch):
    server.with_name("second.py").write_text(OLD, encoding="utf-8")
    real, calls = getattr(os, failing), []

    def fail_second_time(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, failing, fail_second_time)
    migration = migrate(server.parent, write=True)
    assert (migration.exit_code, migration.written) == (2, False)
    assert "No space left" in str(migration)
    assert [path.read_text("utf-8") for path in server.parent.iterdir()] == [OLD, OLD]


def test_a_notebook_is_listed_and_left_alone(tmp_path):
    text = '{"cells": [{"cell_type": "code", "source": "from mcp import McpError"}]}'
    (tmp_path / "a.ipynb").write_text(text)
    assert [each.rule for each in migrate(tmp_path, write=True).left] == ["sdk-import"]
    assert (tmp_path / "a.ipynb").read_text() == text


def test_a_rewrite_that_would_not_compile_is_not_made(server, monkeypatch, rewrites_only):
    def repeat_a_keyword(work):
        for site in work.sites("sdk-shifted-argument"):
            work.editor(site.module).add_arguments(site.node, ["a=1", "a=1"])

    monkeypatch.setattr("mcp_lab.migration.migrate.run.REWRITES", [repeat_a_keyword])
    migration = migrate(server, write=True)
    assert (migration.exit_code, server.read_text("utf-8")) == (2, OLD)
    assert "named twice" in str(migration)
