"""Write docs/troubleshooting.md from the data that `mcp-lab explain` uses."""

import sys
from collections.abc import Iterator
from pathlib import Path

from mcp_lab.explain.catalog import Entry, data, entries
from mcp_lab.migration.changes import LESSON, TABLE

PAGE = Path(__file__).parent.parent / "docs" / "troubleshooting.md"
SYMPTOMS = "Symptoms with no error"
RENAMES = "Names from SDK 1.x"

INTRODUCTION = """\
<!-- Written by scripts/troubleshooting.py from errors.toml and migration/changes/. Edit those. -->
# Troubleshooting

Search this page for the last line of your traceback, or let the lab find it:

```sh
mcp-lab explain "Sampling not supported"
python my_client.py 2>&1 | mcp-lab explain
```

The command reads a message, a log or a whole traceback (up to 1 MB), and exits 1 if it knows none
of the errors in it. In a lesson, the same explanation appears under the failing cell. If the lab
itself will not start, run `mcp-lab doctor`.

Paste the whole traceback if you have it. Its frames tell whose code is at fault, and an error that
any program might print, such as `No module named 'httpx'`, is explained only if the text shows MCP.
"""

PACKAGES = """\
Look first at the traceback's last frame outside `mcp`. If it is in `site-packages`, the code that
needs changing is that package's.
"""

FIELDS = """\
Version 2 of the SDK spells every field in snake_case, so `'Tool' object has no attribute
'inputSchema'` means `tool.input_schema`. The same goes for `is_error`, `structured_content`,
`max_tokens` and the rest. The JSON on the wire is unchanged, and messages have no `.root` now.
The other changes are below; `NAME` stands for the name in your error.
"""

TABLES = {
    "module": "No module named ...",
    "import": "cannot import name ...",
    "attribute": "object has no attribute ...",
    "keyword": "got an unexpected keyword argument ...",
}


def page() -> str:
    sections = list(dict.fromkeys(entry.section for entry in entries()))
    parts = [INTRODUCTION, "".join(f"- {link(name)}\n" for name in [*sections, RENAMES])]
    for section in sections:
        parts.append(f"## {section}\n")
        parts.extend(describe(entry) for entry in entries() if entry.section == section)
    fix = data()["template"]["old-package"]["fix"]
    parts += [f"## {RENAMES}\n", f"{PACKAGES}{fix} See {taught(LESSON)}.\n", FIELDS]
    for kind, error in TABLES.items():
        parts += [f"### `{error}`\n", "".join(f"| {row} |\n" for row in table(kind))]
    return "\n".join(parts)


def link(heading: str) -> str:
    anchor = heading.lower().replace(",", "").replace(".", "").replace(" ", "-")
    return f"[{heading}](#{anchor})"


def describe(entry: Entry) -> str:
    heading = entry.example if entry.section == SYMPTOMS else f"`{entry.example}`"
    lesson = taught(entry.lesson)
    return f"### {heading}\n\n**{entry.title}.** {entry.cause}\n\nFix: {entry.fix} See {lesson}.\n"


def taught(lesson: str) -> str:
    return f"[lesson {lesson[:2]}](../notebooks/{lesson}.ipynb)"


def table(kind: str) -> Iterator[str]:
    yield "Name | What to do"
    yield ":--- | :---"
    for row in TABLE[kind]:
        names = code(row["old"]) + (f" in {code(row['in'])}" if "in" in row else "")
        yield f"{names} | {row['fix'].replace('$old', 'NAME')}"


def code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else PAGE
    target.write_text(page(), encoding="utf-8", newline="\n")
