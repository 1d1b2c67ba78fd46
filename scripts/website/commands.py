"""Running the programs that a build needs."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from mcp_lab.lessons import originals

ROOT = originals().parent


class SiteError(Exception):
    """Why the site was not built."""


def run_module(module: str, arguments: Sequence[str | Path], failure: str) -> None:
    """Run `python -m module` in the checkout. What it writes is shown only if it fails."""
    command = [sys.executable, "-X", "utf8", "-m", module, *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SiteError(f"{failure}\n{done.stderr}")
