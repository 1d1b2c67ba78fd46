"""Set-up shared by the notebooks and the unit tests."""

import os
import tempfile
from functools import partial
from pathlib import Path

import nbval.kernel
import nbval.plugin
import pytest

from mcp_lab.notebook.patches import import_jsonschema_quickly
from scripts.harness.ambient import clear_ambient_settings

clear_ambient_settings()
import_jsonschema_quickly()

SLOW_FOLDERS = [Path(__file__).parent / "tests" / name for name in ("browser", "interop", "site")]

tools = Path(__file__).parent / ".tools" / "conda" / "bin"
os.environ["PATH"] = os.pathsep.join([str(tools), os.environ["PATH"]])


def pytest_configure(config):
    """Put nbval's kernels on socket files. Jupyter picks a kernel's TCP ports well before the
    kernel binds them, and a test in another worker can take one in between."""
    if os.name == "posix":
        folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
        config.add_cleanup(folder.cleanup)
        sockets = {"transport": "ipc", "ip": f"{folder.name}/kernel"}
        nbval.kernel.KernelManager = partial(nbval.kernel.KernelManager, **sockets)
    # A lesson may leave a file in its working folder, and must not find a learner's there, nor
    # another lesson's.
    work = tempfile.TemporaryDirectory(prefix="mcp-lab-", ignore_cleanup_errors=True)
    config.add_cleanup(work.cleanup)
    nbval.plugin.RunningKernel = lambda name, cwd, **options: nbval.kernel.RunningKernel(
        name, cwd=tempfile.mkdtemp(prefix="mcp-lab-", dir=work.name), **options
    )


def pytest_ignore_collect(collection_path, config):
    """The slow folders import tools that a learner's install lacks."""
    if collection_path in SLOW_FOLDERS and config.option.markexpr == "not slow":
        return True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent in SLOW_FOLDERS:
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def progress_file(tmp_path, monkeypatch):
    path = tmp_path / "mcp-lab-progress.json"
    monkeypatch.setenv("MCP_LAB_PROGRESS", str(path))
    return path
