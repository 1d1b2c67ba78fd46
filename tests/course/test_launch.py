import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from tornado.websocket import websocket_connect

from mcp_lab.lessons import lessons

pytestmark = pytest.mark.slow

CARELESS_CONFIG = {"ServerApp": {"ip": "localhost", "token": ""}, "IdentityProvider": {"token": ""}}
OTHER_PYTHON = {"argv": ["/no/such/python"], "display_name": "Other", "language": "python"}


@contextmanager
def mcp_lab(home, *args):
    """Run the command for a user with a careless Jupyter configuration and a stale kernelspec."""
    kernel = home / "data" / "kernels" / "python3"
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps(OTHER_PYTHON), encoding="utf-8")
    (home / "jupyter_server_config.json").write_text(json.dumps(CARELESS_CONFIG), encoding="utf-8")
    env = {name: value for name, value in os.environ.items() if not name.startswith("JUPYTER")}
    env |= {
        "JUPYTER_CONFIG_DIR": str(home),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_PATH": str(home / "data"),
    }
    with subprocess.Popen(
        [sys.executable, "-m", "mcp_lab", "--no-browser", *args],
        cwd=home,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_start_serves_lesson_00_privately_with_this_python(tmp_path):
    with mcp_lab(tmp_path, "--port", "0") as process:
        address = urlsplit(next(line.strip() for line in process.stdout if "?token=" in line))
        assert address.hostname == "127.0.0.1"
        assert address.path == f"/lab/tree/{lessons()[0].name}"
        with httpx2.Client(base_url=f"http://{address.netloc}", trust_env=False, timeout=90) as web:
            assert web.get("/api/contents").status_code == 403
            assert web.get("/").headers["location"].startswith(address.path)

            web.headers["Authorization"] = f"token {address.query.removeprefix('token=')}"
            files = {file["name"] for file in web.get("/api/contents").json()["content"]}
            assert files == {path.name for path in (tmp_path / "mcp-course").glob("[!.]*")}
            assert lessons()[0].name in files

            kernels = web.get("/api/kernelspecs").json()["kernelspecs"]
            assert kernels["python3"]["spec"]["argv"][0] == sys.executable

            page = web.get(address.path).text
            config = json.loads(re.search(r'id="jupyter-config-data"[^>]*>([^<]*)', page)[1])
            assert config["news"] == {"disabled": True}
            assert not config["extensionManager"]["can_install"]
            assert web.get("/lab/api/update").json() == {"notification": None}
            news = web.get("/lab/api/settings/@jupyterlab/apputils-extension:notification").json()
            assert news["schema"]["properties"]["fetchNews"]["default"] == "false"

            layout = {"data": {"tabs": "mine"}, "metadata": {"id": "default"}}
            web.put("/lab/api/workspaces/default", json=layout).raise_for_status()
            (saved,) = tmp_path.rglob("*.jupyterlab-workspace")
            assert saved.is_relative_to(tmp_path / "mcp-course" / ".mcp-lab")

        sockets = psutil.Process(process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_port_that_was_asked_for_and_is_taken_is_an_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with mcp_lab(tmp_path, "--port", str(port)) as process:
            output, _ = process.communicate(timeout=120)
    assert process.returncode == 2
    assert output.startswith(f"Error: Port {port} is in use") and output.count("\n") == 1
    assert not (tmp_path / "mcp-course").exists()


@pytest.mark.skipif(os.name != "posix", reason="types a POSIX shell's commands")
def test_in_a_terminal_mcp_lab_is_found_and_acts_on_the_folder_being_served(tmp_path, monkeypatch):
    async def type_in(url, line):
        terminal, screen = await websocket_connect(url), ""
        await terminal.write_message(json.dumps(["stdin", f"{line}; echo END$?\n"]))
        while not re.search(r"END\d", screen):
            screen += str(json.loads(await terminal.read_message())[1])
        await terminal.write_message(json.dumps(["stdin", "exit\n"]))
        while await terminal.read_message() is not None:
            pass
        terminal.close()
        return screen

    monkeypatch.setenv("SHELL", "/bin/sh")
    for name in ("mcp-course", "served"):
        (tmp_path / name).mkdir()
        (tmp_path / name / lessons()[0].name).write_bytes(b"mine")
    with mcp_lab(tmp_path, "served", "--port", "0") as process:
        address = urlsplit(next(line.strip() for line in process.stdout if "?token=" in line))
        api = f"http://{address.netloc}/api/terminals?{address.query}"
        name = httpx2.post(api, trust_env=False, timeout=90).json()["name"]
        url = f"ws://{address.netloc}/terminals/websocket/{name}?{address.query}"
        screen = asyncio.run(asyncio.wait_for(type_in(url, "cd ..; mcp-lab reset 00"), 120))
    assert "END0" in screen
    assert (tmp_path / "mcp-course" / lessons()[0].name).read_bytes() == b"mine"
    assert json.loads((tmp_path / "served" / lessons()[0].name).read_bytes())["cells"]
