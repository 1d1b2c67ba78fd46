"""Finding what a test needs from outside the project."""

import os
import re
import shutil
from pathlib import Path

import pytest
from nbval.plugin import get_sanitize_patterns

ROOT = Path(__file__).parent.parent


def missing(reason):
    """Skip on a learner's machine; fail in CI, where everything should have been installed."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    """The path of the first of these programs on PATH."""
    for name in names:
        if found := shutil.which(name):
            return found
    missing(f"{names[0]} is not installed; .ci/install-tools installs it")


def node_package(name):
    """The folder of one of the packages pinned in tests/interop/package.json."""
    folder = ROOT / "tests" / "interop" / "node_modules" / name
    if not folder.is_dir():
        missing(f"{name} is not installed; .ci/install-tools installs it")
    return folder


def official_schema(revision):
    """The file of a revision's JSON Schema, in MCP_SCHEMA_DIR or from the SDK's source."""
    folder = os.environ.get("MCP_SCHEMA_DIR") or ROOT / ".tools" / "sdk-guide" / "schema"
    file = Path(folder, f"{revision}.json")
    if not file.is_file():
        missing(f"{file} is missing; .ci/install-tools gets the official schemas")
    return file


def old_python():
    """A Python with mcp 1.30."""
    for place in ("bin/python", "Scripts/python.exe"):
        if (python := ROOT / ".tools" / "mcp1" / place).exists():
            return str(python)
    missing("mcp 1.30 is not installed; .ci/install-tools installs it")


def sanitized(text):
    rules = (ROOT / "tests" / "sanitize.cfg").read_text(encoding="utf-8")
    for pattern, replacement in get_sanitize_patterns(rules):
        text = re.sub(pattern, replacement, text)
    return text
