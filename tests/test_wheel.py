"""The wheel leaves out the known answers, and works without them."""

import subprocess
import sys
import zipfile

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow


def test_the_wheel_has_no_known_answers_and_still_grades(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    assert list(ROOT.glob("mcp_lab/lessons/*/answers.toml"))
    assert not list(tmp_path.rglob("answers.toml"))

    # Run from the folder it was unpacked in, it is the wheel's mcp_lab that Python imports.
    lab = [sys.executable, "-m", "mcp_lab"]
    subprocess.run([*lab, "init", "class/ada"], cwd=tmp_path, check=True)
    grade = [*lab, "grade", "class", "--lessons=5", "--csv=marks.csv"]
    subprocess.run(grade, cwd=tmp_path, check=True)
    assert "not attempted" in (tmp_path / "marks.csv").read_text(encoding="utf-8-sig")
