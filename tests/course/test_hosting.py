"""The ways to get the course other than a checkout: a wheel, Binder, a dev container, a hub."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from jupyter_server.services.config.manager import ConfigManager
from traitlets.config.loader import PyFileConfigLoader

from mcp_lab.course.folder import read_record
from mcp_lab.lessons import lessons
from mcp_lab.notebook import language
from tests.support import ROOT, node_package, program


def settings(path):
    return PyFileConfigLoader(str(ROOT / path)).load_config()


@pytest.mark.slow
def test_the_wheel_carries_the_lessons_and_every_data_file(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        packed = set(wheel.namelist())
    files = [path for path in (ROOT / "mcp_lab").rglob("*") if path.is_file()]
    assert {
        p.relative_to(ROOT).as_posix()
        for p in files
        if p.suffix != ".pyc" and p.name != "answers.toml"
    } <= packed

    # Run from the folder it was unpacked in, it is the wheel's mcp_lab that Python imports.
    extra = shutil.copy(lessons()[0], tmp_path / "mcp_lab" / "notebooks" / "99_extra.ipynb")
    subprocess.run([sys.executable, "-m", "mcp_lab", "init", "course"], cwd=tmp_path, check=True)
    names = [path.name for path in [*lessons(), extra]]
    assert sorted(os.listdir(tmp_path / "course")) == [".mcp-lab", *names, "docs"]
    assert (tmp_path / "course" / "docs" / "cheat-sheet.md").is_file()


def test_binder_opens_a_fresh_copy_of_lesson_00(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(tmp_path))
    monkeypatch.setenv("MCP_LAB_FOLDER", "")
    monkeypatch.setattr(language, "LOCALES", tmp_path / "locales")
    (tmp_path / "locales" / "eo").mkdir(parents=True)
    (tmp_path / "locales" / "eo" / "ui.po").touch()
    page = settings(".jupyter/jupyter_server_config.py").LabApp.default_url
    opened = tmp_path / page.removeprefix("/lab/tree/")
    assert opened.name == lessons()[0].name
    assert not any(cell.get("outputs") for cell in json.loads(opened.read_bytes())["cells"])
    defaults = ConfigManager(config_dir_name="labconfig").get("default_setting_overrides")
    assert defaults["@jupyterlab/notebook-extension:tracker"] == {"windowingMode": "none"}
    assert [read_record(f).language for f in sorted(tmp_path.glob("mcp-course*"))] == ["en", "eo"]


@pytest.mark.slow
def test_the_dev_container_opens_the_learners_lesson_and_forwards_jupyterlab(monkeypatch):
    cli = node_package("@devcontainers/cli") / "devcontainer.js"
    options = ["--workspace-folder", ROOT, "--docker-path", program("true")]
    output = subprocess.check_output([program("node"), cli, "read-configuration", *options])
    container = json.loads(output)["configuration"]
    editors = container["customizations"]
    made_folder = container[container["waitFor"]].partition("mcp-lab init ")[2]
    assert editors["codespaces"]["openFiles"] == [f"{made_folder}/{lessons()[0].name}"]
    assert {"ms-python.python", "ms-toolsai.jupyter"} <= set(editors["vscode"]["extensions"])
    (port,) = container["forwardPorts"]
    assert f"mcp-lab start --no-browser --port {port}" in container["postAttachCommand"]

    monkeypatch.setenv("CODESPACE_NAME", "puppy")
    monkeypatch.setenv("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN", "example.test")
    server = settings(".devcontainer/jupyter_server_config.py").ServerApp
    assert server.allow_origin == f"https://puppy-{port}.example.test"


def test_the_two_hub_configurations_agree():
    spawner = settings("deploy/jupyterhub_config.py").Spawner
    values = yaml.safe_load((ROOT / "deploy" / "z2jh-values.yaml").read_bytes())
    assert values["singleuser"]["cmd"] == spawner.cmd
    assert values["singleuser"]["defaultUrl"] == spawner.default_url
    assert values["hub"]["config"]["Spawner"].items() <= spawner.items()
    assert spawner.default_url == f"/lab/tree/{lessons()[0].name}"


@pytest.mark.slow
def test_the_workflows_are_valid():
    subprocess.run([program("actionlint"), *ROOT.glob(".github/workflows/*.yml")], check=True)
