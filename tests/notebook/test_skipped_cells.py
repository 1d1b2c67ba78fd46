"""A later cell of a lesson, run in a fresh kernel that has read the startup file."""

import os
import shutil
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import KernelManager

import mcp_lab
from mcp_lab.course.launch import ThisPython

pytestmark = pytest.mark.slow

FIRST = "%load_ext mcp_lab\nimport asyncio"
AWAITS = "await asyncio.sleep(0)\nbone = 1\ndef dig():\n    local = 2"
LESSON = [FIRST, AWAITS, "print(bone, 'is buried')", "print(later)", "later = 3"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    startup = folder / "ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    shutil.copy(Path(mcp_lab.__file__).with_name("jupyter") / "startup.ipy", startup)
    for name, sources in {"01_bones.ipynb": LESSON, "other.ipynb": LESSON[1:]}.items():
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / name)
    manager = KernelManager(kernel_spec_manager=ThisPython())
    manager.start_kernel(cwd=folder, env={**os.environ, "IPYTHONDIR": str(folder / "ipython")})
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(120)

    def run(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, timeout=120)
        return str([each["content"] for each in messages if each["msg_type"] != "execute_input"])

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_advice_is_given_for_a_name_from_above_and_for_no_other(run):
    def advised(code):
        shown = run(code)
        assert "NameError" in shown
        return "Run the cells above" in shown

    assert "False" in run("import os, sys; print('mcp_lab.notebook.html' in sys.modules)")
    assert advised(LESSON[2])  # no front end has named the notebook
    run("os.environ['JPY_SESSION_NAME'] = 'course/other.ipynb'")
    assert not advised(LESSON[2])
    run("__vsc_ipynb_file__ = os.path.abspath('01_bones.ipynb')")
    assert advised(LESSON[2]) and advised(AWAITS) and advised("dig()")
    for own_mistake in ("print(boen, 'is buried')", "local", "print(later)"):
        assert not advised(own_mistake)
    run(FIRST)
    assert run("print(bone, 'is now buried')").count("text/plain") == 1
    run(AWAITS)
    run("del bone")
    assert not advised(LESSON[2])
