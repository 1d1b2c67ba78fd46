"""Write docs/troubleshooting.md from the data that `mcp-lab explain` uses."""

import sys
from pathlib import Path

from mcp_lab.explain.catalog import Entry, data, entries
from mcp_lab.migration.changes import LESSON, TABLE

PAGE = Path(__file__).parent.parent / "docs" / "troubleshooting.md"
SYMPTOMS = "Symptoms with no error"
FEATURES_SECTION = "Sampling, elicitation and roots"
RENAMES = "Names from SDK 1.x"

INTRODUCTION = """\
<!-- Written by scripts/troubleshooting.py from errors.toml and migration/changes/. Edit those. -->
# Troubleshooting

To find the cause of an error and its fix, give the lab its text:

```sh
mcp-lab explain "Sampling not supported"
python my_client.py 2>&1 | mcp-lab explain
```

The command reads a message, a log or a traceback of up to 1 MB, and exits with 1 if it knows none
of the errors in it. Give it the whole traceback if you can, since that shows whose code is at
fault. In a lesson, the explanation appears by itself under the failing cell. If the lab will not
start at all, run `mcp-lab doctor`.

You can also search this page, where each heading is an error's text. Search for a few words from
the last line of your traceback, and leave out your own names, paths and numbers.
"""

PACKAGES = """\
Look first at the traceback's last frame outside `mcp`. If it is in `site-packages`, the code that
needs changing is that package's.
"""

FEATURES = """\
These three features fail in the same ways, so some entries below use sampling as their example.
For the other two, take the names from this table.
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
    sections: dict[str, list[Entry]] = {}
    for entry in entries():
        sections.setdefault(entry.section, []).append(entry)

    parts = [INTRODUCTION, contents(sections)]
    for name, members in sections.items():
        parts.append(f"## {name}\n")
        if name == FEATURES_SECTION:
            parts += [FEATURES, feature_table()]
        for group in grouped(members):
            parts.append(describe(group))

    fix = data()["template"]["old-package"]["fix"]
    parts += [f"## {RENAMES}\n", f"{PACKAGES}{fix} See {lesson_link(LESSON)}.\n", FIELDS]
    for kind, error in TABLES.items():
        parts += [f"### `{error}`\n", rename_table(kind)]
    return "\n".join(parts)


def contents(sections: dict[str, list[Entry]]) -> str:
    """Each section with its two shortest errors, by which a reader can tell what it holds."""
    rows = []
    for name, members in sections.items():
        shortest = sorted(members, key=lambda entry: len(entry.example))[:2]
        rows.append([section_link(name), "; ".join(map(error_text, shortest))])
    rows.append([section_link(RENAMES), "; ".join(f"`{error}`" for error in TABLES.values())])
    return table(["Section", "For example"], rows)


def grouped(members: list[Entry]) -> list[list[Entry]]:
    """The entries in alphabetical order. Those that differ only in their feature form one group."""
    template_of = {}
    for written in data()["entry"]:
        for feature in data()["feature"]:
            template_of[written["id"].replace("$feature", feature["feature"])] = written["id"]
    groups: dict[str, list[Entry]] = {}
    for entry in members:
        groups.setdefault(template_of[entry.id], []).append(entry)
    return sorted(groups.values(), key=lambda group: group[0].example.lower().lstrip("'"))


def section_link(heading: str, text: str = "") -> str:
    anchor = heading.lower().replace(",", "").replace(".", "").replace(" ", "-")
    return f"[{text or heading}](#{anchor})"


def describe(group: list[Entry]) -> str:
    entry, *others = group
    paragraphs = [f"### {error_text(entry)}"]
    if others:
        paragraphs.append("\n".join(f"- or {error_text(other)}" for other in others))
        paragraphs.append(
            f"The names for those are in {section_link(FEATURES_SECTION, 'the table')}."
        )
    paragraphs.append(f"**{entry.title}** ({lesson_link(entry.lesson)}). {entry.cause}")
    paragraphs.append(f"Fix: {entry.fix}")
    return "\n\n".join(paragraphs) + "\n"


def error_text(entry: Entry) -> str:
    return entry.example if entry.section == SYMPTOMS else f"`{entry.example}`"


def lesson_link(lesson: str) -> str:
    return f"[lesson {lesson[:2]}](../notebooks/{lesson}.ipynb)"


def feature_table() -> str:
    rows = []
    for feature in data()["feature"]:
        names = [f"`{feature[key]}`" for key in ("method", "callback", "marker")]
        rows.append([*names, feature["otherwise"], lesson_link(feature["lesson"])])
    header = ["Request", "Callback", "A resolver returns", "Without it, a server can", "Taught in"]
    return table(header, rows)


def rename_table(kind: str) -> str:
    names_by_fix: dict[str, list[str]] = {}
    for row in TABLE[kind]:
        names = code(row["old"])
        if "in" in row:
            names += f" in {code(row['in'])}"
        names_by_fix.setdefault(row["fix"].replace("$old", "NAME"), []).append(names)
    rows = [["; ".join(names), fix] for fix, names in names_by_fix.items()]
    return table(["Name", "What to do"], rows)


def table(header: list[str], rows: list[list[str]]) -> str:
    alignment = [":---"] * len(header)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, alignment, *rows])


def code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else PAGE
    target.write_text(page(), encoding="utf-8", newline="\n")
