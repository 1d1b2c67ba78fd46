"""Whatever holds a project to mcp 1.x is rewritten or listed, in a file of any format."""

import json

import pytest

from mcp_lab.migration.audit import audit
from mcp_lab.migration.migrate import migrate
from mcp_lab.migration.probe.baseline import KEY

# In each, VERSION stands for a release, and the pin is on the last line that names mcp.
PINS = [
    ("setup.cfg", "[options]\ninstall_requires = anyio; mcp==VERSION"),
    ("setup.py", "setup(install_requires='mcp~=VERSION')"),
    ("setup.py", "NEEDS = ('anyio', 'mcp[cli] == VERSION')"),
    ("setup.py", "NEEDS = '''\n    mcp==VERSION\n'''"),
    ("noxfile.py", "session.install('mcp<=VERSION')"),
    ("constraints.txt", "MCP >= 1.0, <= VERSION  # Held back."),
    ("deps/base.pip", "mcp==VERSION"),
    ("environment.yml", "dependencies:\n  - conda-forge::mcp=VERSION=pyhd8ed1ab_0"),
    ("environment.yml", "dependencies:\n  - pip:\n    - mcp==VERSION"),
    ("recipe/meta.yaml", "run:\n  - mcp VERSION"),
    ("tox.ini", "[testenv]\ndeps = mcp==VERSION"),
    ("docker/Dockerfile.web", 'FROM python\nRUN pip install \\\n  "mcp[cli]==VERSION" httpx'),
    (".github/workflows/ci.yml", "- run: uvx mcp@VERSION"),
    ("Makefile", "all:\n\tpip install wheels/mcp-VERSION-py3-none-any.whl"),
    ("run.sh", "pip install git+https://example.com/modelcontextprotocol/python-sdk@vVERSION"),
    ("client.json", '{"args": ["--with", "mcp==VERSION"], "env": {"KEY": "secret"}}'),
    ("pixi.toml", '[dependencies]\nmcp = { version = "==VERSION" }'),
    ("pyproject.toml", '[tool.poetry.dependencies.mcp]\nversion = "^VERSION"'),
    ("uv.lock", '[[package]]\nname = "mcp"\nversion = "VERSION"'),
    ("poetry.lock", 'old = ["mcp (<2)"]\n[[package]]\nname = "mcp"\nversion = "VERSION"'),
    ("Pipfile.lock", '{"default": {\n"mcp": {\n"hashes": ["00"],\n"version": "==VERSION"}}}'),
    ("conda-lock.yml", "package:\n- name: mcp\n  version: VERSION"),
]


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "server.py").write_text("from mcp import types\n")
    return tmp_path


@pytest.fixture(params=["audit", "migrate"])
def listed(request, project):
    def run(path=project):
        if request.param == "audit":
            findings = audit(path, relative_to=project).findings
        else:
            findings = migrate(path, relative_to=project).left
        assert "secret" not in str(findings)
        return [(each.path, each.place) for each in findings if each.rule == "sdk-requirement"]

    return run


def put(project, name, text, encoding="utf-8", newline="\n"):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_text(text, encoding=encoding, newline=newline)


@pytest.mark.parametrize(("name", "text"), PINS)
def test_a_pin_is_listed_until_it_allows_2x(name, text, project, listed):
    line = text[: text.lower().rfind("mcp")].count("\n") + 1
    put(project, name, text.replace("VERSION", "1.9.4"))
    assert listed() == [(name, str(line))]
    put(project, name, text.replace("VERSION", "2.4.1"))
    assert listed() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_however_the_file_was_saved(encoding, project, listed):
    put(project, "constraints.txt", "mcp<2\n# caf\xe9\nfastmcp==2.3\n", encoding, "\r\n")
    assert listed() == [("constraints.txt", "1"), ("constraints.txt", "3")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("constraints.txt", "mcp>=1.2\nmy-mcp==1.0\nmcp-other<2\n# mcp==1.9\nmcp!=1.9"),
        ("Dockerfile", "# mcp-lab: ignore[sdk-requirement]\nRUN pip install 'mcp<2'"),
        ("README.md", "We used to need mcp<2."),
        ("old.json", json.dumps({KEY: 1, "command": "uvx --with mcp<2 server"})),
        ("manifest.json", '{"mcp": {"version": "1.0"}}'),
        ("count.py", "mcp = 1\nif mcp < 2: pass"),
        ("server.egg-info/requires.txt", "mcp<2"),
        ("node_modules/other/Dockerfile", "RUN pip install 'mcp<2'"),
    ],
)
def test_what_is_no_pin(name, text, project, listed):
    put(project, name, text)
    assert listed() == []


def test_a_pin_above_the_path_is_listed_and_an_ignored_copy_is_not(project, listed):
    put(project, ".gitignore", "build\nconstraints.txt")
    put(project, "src/app.py", "import mcp")
    for name in ("constraints.txt", "build/constraints.txt"):
        put(project, name, "mcp<2")
    assert listed() == listed(project / "src") == [("constraints.txt", "1")]


def test_a_pin_in_a_notebook(project, listed):
    cells = [{"cell_type": "code", "source": text} for text in ("", "%pip install -q mcp==1.9")]
    put(project, "a.ipynb", json.dumps({"cells": cells}))
    assert listed() == [("a.ipynb", "cell 2:1")]


@pytest.mark.parametrize("name", ["requirements/base.in", "requirements/base.txt"])
def test_a_pin_that_is_rewritten_is_not_listed(name, project):
    put(project, name, "mcp<2\n")
    assert migrate(project).left == migrate(project, write=True).left == []
    assert (project / name).read_text() == "mcp>=2.4,<3\n"
