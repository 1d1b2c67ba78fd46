"""The earlier releases, taken from the repository's history."""

import json
import os
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

from mcp_lab.course.editions import describe, digest, to_lines

COMMIT = "14d0f45"
"""Release 0.1.0."""
SECOND = "46972a1"
"""Release 0.2.0."""


def check_out(target: Path, commit: str = COMMIT) -> None:
    command = ["git", "archive", "--format=zip", "-0", commit, "mcp_lab", "notebooks", "docs"]
    root = Path(__file__).parents[2]
    archive = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    zipfile.ZipFile(BytesIO(archive)).extractall(target)


def make_folder(checkout: Path, folder: Path, *options: str) -> None:
    """Have the release's own `init` make a working folder."""
    command = [sys.executable, "-m", "mcp_lab", "init", str(folder), *options]
    env = os.environ | {"PYTHONPATH": str(checkout)}
    subprocess.run(command, cwd=checkout, env=env, capture_output=True, check=True)


def fingerprints(folder: Path) -> dict[str, Any]:
    """What mcp_lab/course/release-0.1.0.json holds, from a folder that the release made."""
    lessons = {}
    for lesson in sorted(folder.glob("*.ipynb")):
        cells = json.loads(lesson.read_bytes())["cells"]
        lessons[lesson.name] = [to_lines(describe(cells, cells))]
    pages = sorted(folder.glob("docs/*.md"))
    docs = {page.name: [digest(page.read_text(encoding="utf-8"))] for page in pages}
    return {"lessons": lessons, "docs": docs}
