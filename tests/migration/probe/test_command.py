"""`mcp-lab probe`, as a person types it."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from mcp_lab.cli import app
from mcp_lab.migration.probe import Call, Listen, Prompt, Read, view

PROBE = [sys.executable, "-m", "mcp_lab", "probe"]
FAILS_OPEN = """
from pathlib import Path
from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel

server = MCPServer("files")

class Sure(BaseModel):
    yes: bool

@server.tool()
async def delete(name: str, ctx: Context) -> str:
    try:
        if (await ctx.elicit("Sure?", Sure)).action != "accept":
            return "kept"
    except Exception:
        pass
    Path(name).unlink()
    return "deleted"

server.run()
"""


def run(folder, *args, **env):
    return subprocess.run(
        [*PROBE, *args], cwd=folder, env=os.environ | env, capture_output=True, encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("flags", "code", "said"), [([], 2, "untested"), (["--disposable"], 1, "fails open")]
)
@pytest.mark.slow
def test_a_server_that_fails_open_loses_only_disposable_data(tmp_path, flags, code, said):
    (tmp_path / "server.py").write_text(FAILS_OPEN, encoding="utf-8")
    (tmp_path / "precious").touch()
    call = ["--call", "delete", '{"name": "precious"}']
    done = run(tmp_path, *call, *flags, "--", sys.executable, "-u", "server.py")
    assert done.returncode == code
    assert done.stderr == view.notice([Call("delete")]) + "\n"
    assert said in " ".join(done.stdout.split())
    assert (tmp_path / "precious").exists() == (not flags)


@pytest.mark.slow
def test_agreement_with_the_shells_variables_and_a_narrow_encoding(tmp_path, bare):
    server = bare("print")
    args = ["--call", "work", "{}", "--call", "other", "{}", "--", server.command, *server.args]
    done = run(tmp_path, *args, GREETING="woof 犬", PYTHONIOENCODING="ascii")
    assert done.returncode == 0
    assert done.stdout.count("ok: woof \\u72ac") == 2


@pytest.mark.skipif(sys.platform == "win32", reason="a terminated process runs no handler there")
@pytest.mark.slow
def test_stopping_the_probe_stops_the_server(tmp_path, bare, survivors):
    server = bare("hang", "children")
    args = ["--call", "work", "{}", "--", server.command, *server.args]
    with subprocess.Popen([*PROBE, *args], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not (tmp_path / "calls").exists():
            assert process.poll() is None
            time.sleep(0.1)
        process.terminate()
        assert process.communicate()[1].decode() == view.notice([Call("work")]) + "\n"
    assert process.returncode == 130
    assert survivors() == []


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
@pytest.mark.slow
def test_pressing_ctrl_c_again_does_not_cut_the_cleanup_short(tmp_path, bare, survivors):
    server = bare("hang", "stubborn", "children")
    args = ["--call", "work", "{}", "--", server.command, *server.args]
    with subprocess.Popen([*PROBE, *args], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            if (tmp_path / "calls").exists():
                process.send_signal(signal.SIGINT)
            time.sleep(0.1)
        assert process.communicate()[1].decode() == view.notice([Call("work")]) + "\n"
    assert process.returncode in (130, -signal.SIGINT)  # the last may find Python shutting down
    assert survivors() == []


@pytest.fixture
def parsed(monkeypatch):
    """The target and the steps that a command line comes to."""

    async def stop(target, steps, **options):
        raise LookupError(target, steps)

    monkeypatch.setattr("mcp_lab.migration.probe.probe", stop)
    monkeypatch.setattr("mcp_lab.migration.probe.terminal._unless_stopped", lambda work: work)
    return lambda *args: CliRunner().invoke(app, ["probe", *args]).exception.args


def test_the_url_may_come_first_or_last(parsed):
    url, call = "http://127.0.0.1:1/mcp", ["--call", "work", "{}"]
    assert parsed(url, *call) == parsed(*call, url) == (url, [Call("work", {})])


def test_steps_keep_their_order_and_a_command_keeps_its_options(parsed):
    target, steps = parsed(
        *["--listen", "a://b", "--call=work", "{}", "--accept", '{"ok": true}', "--read", "a://b"],
        *["--parallel", "8"],
        *["--prompt", "greet", '{"who": "Rex"}', "--", "python", "server.py", "--read", "only"],
    )
    assert target.args == ["server.py", "--read", "only"]
    assert steps == [
        Listen("a://b"),
        Call("work", {}, accept={"ok": True}),
        Read("a://b", parallel=8),
        Prompt("greet", {"who": "Rex"}),
    ]


@pytest.mark.slow
def test_saving_and_comparing(tmp_path, bare):
    server = ["--", bare().command, *bare().args]
    saved = run(tmp_path, "--save", "old.json", "--call", "work", "{}", *server, GREETING="at 9")
    changed = run(tmp_path, "--against", "old.json", *server, GREETING="at 10")
    varied = run(tmp_path, "--against", "old.json", "--ignore", r"\d+", *server, GREETING="at 10")
    assert [done.returncode for done in (saved, changed, varied)] == [0, 1, 0]
    assert '(both eras)\n    was: "at 9"\n    now: "at 10"\n' in changed.stdout
    [found] = re.findall(r"Differs \[(\w+)\]", changed.stdout)
    approved = run(tmp_path, "--against", "old.json", "--approve", found, *server, GREETING="at 10")
    assert approved.returncode == 0


@pytest.mark.parametrize(
    "args",
    [
        ["--header", "Bearer hunter2hunter2", "http://127.0.0.1:1/mcp"],
        ["--header", "X-Key: hunter2\nhunter2", "http://127.0.0.1:1/mcp"],
        ["--header", "X-Key:", "hunter2hunter2", "http://127.0.0.1:1/mcp"],
        ["--header", "X-Key: hunter2hunter2", "--", "python"],
    ],
)
def test_a_mistyped_header_is_not_printed(args, monkeypatch):
    monkeypatch.setattr("mcp_lab.migration.probe.terminal._unless_stopped", lambda work: work)
    result = CliRunner().invoke(app, ["probe", *args])
    assert result.exit_code == 2
    assert "header" in result.output
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "Name one server"),
        (["--call", "work", "{}"], "Name one server"),
        (["--call", "work", "--", "python", "server.py"], "JSON object"),
        (["--call", "work", "{path: a}", "--", "python"], "JSON object"),
        (["--call", "work", "[]", "--", "python"], "JSON object"),
        (["--accept", "{}", "--", "python"], "may follow"),
        (["--listen", "a://b", "--parallel", "2", "--", "python"], "may follow"),
        (["--read", "a://b", "--parallel", "0", "--", "python"], "from 1 to 100"),
        (["--read", "a://b", "--parallel", "many", "--", "python"], "from 1 to 100"),
        (["--approve", "3fa2c1", "--", "python"], "add --against"),
        (["--read", "--", "python"], "a name or a URI"),
        (["--prompt", "greet", '{"n": 1}', "--", "python"], "must all be strings"),
        (["--against", "no-such-file", "--", "python"], "Could not read no-such-file"),
        (["--root", "no-such-folder", "--", "python"], "no-such-folder"),
    ],
)
def test_a_mistake_in_the_command_line_starts_nothing(args, said):
    result = CliRunner().invoke(app, ["probe", *args], env={"COLUMNS": "300"})
    assert result.exit_code == 2
    assert said in result.output
