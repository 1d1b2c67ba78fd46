"""Each rewrite, byte for byte.

A case in rewrites/ is a file before (-) and after (+) migrate. After the name in its heading come
the rules that must be left. A line "@@ NAME" starts another file. Only a case whose name begins
"in full" shows what every server gets.
"""

import re
from pathlib import Path

import pytest

from mcp_lab.migration.migrate import migrate

TOPICS = sorted(Path(__file__).with_name("rewrites").glob("*.txt"))
TEXT = "\n".join(path.read_text(encoding="utf-8") for path in TOPICS)
CASES = dict(re.findall(r"(?ms)^== (.*?)\n(.*?)\n?(?=^== |\Z)", TEXT))


def files(case, without, newline):
    names_and_bodies = ["server.py", *re.split(r"(?m)^@@ (.*)\n", case)]
    return {
        name: "".join(
            line[2:] + newline for line in body.splitlines() if not line.startswith(without)
        ).encode()
        for name, body in zip(names_and_bodies[::2], names_and_bodies[1::2], strict=True)
    }


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("heading", CASES)
def test_rewrite(heading, newline, tmp_path, request):
    if not heading.startswith("in full, "):
        request.getfixturevalue("rewrites_only")
    for name, data in files(CASES[heading], "+", newline).items():
        (tmp_path / name).write_bytes(data)
    migration = migrate(tmp_path, write=True)
    after = {path.name: path.read_bytes().decode() for path in tmp_path.iterdir()}
    assert after == {k: v.decode() for k, v in files(CASES[heading], "-", newline).items()}
    left = set(heading.partition(": ")[2].split())
    assert ({each.rule for each in migration.left}, migration.exit_code) == (left, bool(left))
    again = migrate(tmp_path)
    assert (again.diff, again.exit_code) == ("", migration.exit_code)


@pytest.mark.parametrize("heading", CASES)
def test_with_nothing_left_out_as_much_is_reported_and_one_run_is_enough(heading, tmp_path):
    for name, data in files(CASES[heading], "+", "\n").items():
        (tmp_path / name).write_bytes(data)
    migration = migrate(tmp_path, write=True)
    assert migration.skipped == []
    assert {each.rule for each in migration.left} >= set(heading.partition(": ")[2].split())
    again = migrate(tmp_path)
    assert (again.diff, again.left) == ("", migration.left)
