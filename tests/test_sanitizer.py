"""tests/sanitize.cfg hides what differs between systems, and no more."""

import pytest

from tests.support import sanitized

LINUX = "/tmp/mcp-lab-abcd1234"
WINDOWS = r"C:\Users\RUNNER~1\AppData\Local\Temp\mcp-lab-wxyz_789"


@pytest.mark.parametrize("separator", ["\\", "\\\\"], ids=["printed", "in JSON"])
@pytest.mark.parametrize(
    ("linux", "windows"),
    [
        (LINUX, WINDOWS),
        (f"{LINUX}/project/src", rf"{WINDOWS}\project\src"),
        (f"{LINUX}/a/b/c/notes.txt", rf"{WINDOWS}\a\b\c\notes.txt"),
        (f"{LINUX}/home/.ssh/id_rsa", rf"{WINDOWS}\home\.ssh/id_rsa"),
        ("read tests/unit/test_app.py", r"read tests\unit\test_app.py"),
        ("read ../secrets", r"read ..\secrets"),
        ('{"command": "/a b/.venv/bin/python"}', r'{"command": "D:\a b\Scripts\python.exe"}'),
        ("run /lab/.venv/bin/python3 -m x", r"run D:\lab\.venv\Scripts\python.exe -m x"),
    ],
)
def test_a_windows_path_matches_the_stored_one(linux, windows, separator):
    assert sanitized(windows.replace("\\", separator)) == sanitized(linux)


@pytest.mark.parametrize(
    "text", [r"one\ntwo", r"one\\ntwo", r"say \"hi\"", r"caf\u00e9", r"^\d+\.\d+$", r"wait...\nok"]
)
def test_a_backslash_outside_a_path_is_compared(text):
    assert sanitized(text) == text
