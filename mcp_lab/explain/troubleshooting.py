"""The troubleshooting page, in the current language, from the data that `explain` uses."""

import re
from collections.abc import Iterable

from mcp_lab.explain.catalog import Entry, data, entries
from mcp_lab.migration.changes import LESSON, TABLE
from mcp_lab.notebook.language import N_, _, gap, listed, translate

SYMPTOMS = "Symptoms with no error"
FEATURES_SECTION = "Sampling, elicitation and roots"
RENAMES = N_("Names from SDK 1.x")

NOTICE = (
    "<!-- Written by scripts/troubleshooting.py from errors.toml and migration/changes/. "
    "Edit those. -->"
)
COMMANDS = """\
```sh
mcp-lab explain "Sampling not supported"
python my_client.py 2>&1 | mcp-lab explain
```"""
ABOUT_THE_COMMAND = N_("""\
The command reads a message, a log or a traceback of up to 1 MB, and exits with 1 if it knows none
of the errors in it. Give it the whole traceback if you can, since that shows whose code is at
fault. In a lesson, the explanation appears by itself under the failing cell. If the lab will not
start at all, run `mcp-lab doctor`.""")
ABOUT_SEARCHING = N_("""\
You can also search this page, where each heading is an error's text. Search for a few words from
the last line of your traceback, and leave out your own names, paths and numbers.""")
ABOUT_PACKAGES = N_("""\
Look first at the traceback's last frame outside `mcp`. If it is in `site-packages`, the code that
needs changing is that package's.
{fix} See {lesson}.""")
ABOUT_FEATURES = N_("""\
These three features fail in the same ways, so some entries below use sampling as their example.
For the other two, take the names from this table.""")
ABOUT_FIELDS = N_("""\
Version 2 of the SDK spells every field in snake_case, so `'Tool' object has no attribute
'inputSchema'` means `tool.input_schema`. The same goes for `is_error`, `structured_content`,
`max_tokens` and the rest. The JSON on the wire is unchanged, and messages have no `.root` now.
The other changes are below; `NAME` stands for the name in your error.""")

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

    title = _("Troubleshooting")
    parts = [
        f"{NOTICE}\n# {title}",
        _("To find the cause of an error and its fix, give the lab its text:"),
        COMMANDS,
        _(ABOUT_THE_COMMAND),
        _(ABOUT_SEARCHING),
        _contents(sections),
    ]
    for name, members in sections.items():
        parts.append(f"## {_translated(name)}")
        if name == FEATURES_SECTION:
            parts += [_(ABOUT_FEATURES), _feature_table()]
        for group in _grouped(members):
            parts += _describe(group)

    fix = _translated(data()["template"]["old-package"]["fix"])
    packages = _(ABOUT_PACKAGES).format(fix=fix, lesson=_lesson_link(LESSON))
    parts += [f"## {_(RENAMES)}", packages, _(ABOUT_FIELDS)]
    for kind, error in TABLES.items():
        parts += [f"### `{error}`", _rename_table(kind)]
    return "\n\n".join(parts) + "\n"


def anchor(heading: str) -> str:
    """What follows the `#` in a link to a Markdown heading."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _translated(text: str) -> str:
    return translate(text, "errors")


def _contents(sections: dict[str, list[Entry]]) -> str:
    """Each section with its two shortest errors, by which a reader can tell what it holds."""
    examples = {}
    for name, members in sections.items():
        shortest = sorted(members, key=lambda entry: len(entry.example))[:2]
        examples[_translated(name)] = [_error_text(entry) for entry in shortest]
    examples[_(RENAMES)] = [f"`{error}`" for error in TABLES.values()]
    rows = [[f"[{name}](#{anchor(name)})", _separated(texts)] for name, texts in examples.items()]
    return _table([_("Section"), _("For example")], rows)


def _grouped(members: list[Entry]) -> list[list[Entry]]:
    """The entries in alphabetical order. Those that differ only in their feature form one group."""
    template_of = {}
    for written in data()["entry"]:
        for feature in data()["feature"]:
            template_of[written["id"].replace("$feature", feature["feature"])] = written["id"]
    groups: dict[str, list[Entry]] = {}
    for entry in members:
        groups.setdefault(template_of[entry.id], []).append(entry)
    return sorted(groups.values(), key=lambda group: group[0].example.lower().lstrip("'"))


def _describe(group: list[Entry]) -> list[str]:
    entry, *others = group
    paragraphs = [f"### {_error_text(entry)}"]
    if others:
        variants = [_("or {error}").format(error=_error_text(other)) for other in others]
        paragraphs.append("\n".join(f"- {variant}" for variant in variants))
        table = "#" + anchor(_translated(FEATURES_SECTION))
        paragraphs.append(_("The names for those are in [the table]({table}).").format(table=table))
    found = entry.explanation()
    opening = _("**{title}** ({lesson}).").format(
        title=found.title, lesson=_lesson_link(found.lesson)
    )
    return [*paragraphs, opening + gap() + found.cause, _("Fix: {fix}").format(fix=found.fix)]


def _error_text(entry: Entry) -> str:
    """An error is never translated. A symptom is, and keeps the English that `explain` knows."""
    if entry.section != SYMPTOMS:
        return f"`{entry.example}`"
    symptom = _translated(entry.example)
    if symptom == entry.example:
        return symptom
    return _("{title} ({asides})").format(title=symptom, asides=entry.example)


def _lesson_link(lesson: str) -> str:
    name = _("lesson {number}").format(number=lesson[:2])
    return f"[{name}](../notebooks/{lesson}.ipynb)"


def _feature_table() -> str:
    rows = []
    for feature in data()["feature"]:
        names = [f"`{feature[key]}`" for key in ("method", "callback", "marker")]
        rows.append([*names, _translated(feature["otherwise"]), _lesson_link(feature["lesson"])])
    header = [
        _("Request"),
        _("Callback"),
        _("A resolver returns"),
        _("Without it, a server can"),
        _("Taught in"),
    ]
    return _table(header, rows)


def _rename_table(kind: str) -> str:
    names_by_fix: dict[str, list[str]] = {}
    for row in TABLE[kind]:
        names = _code(row["old"])
        if "in" in row:
            names = _("{names} in {owners}").format(names=names, owners=_code(row["in"]))
        fix = _translated(row["fix"]).replace("$old", "NAME")
        names_by_fix.setdefault(fix, []).append(names)
    rows = [[_separated(names), fix] for fix, names in names_by_fix.items()]
    return _table([_("Name"), _("What to do")], rows)


def _table(header: list[str], rows: list[list[str]]) -> str:
    alignment = [":---"] * len(header)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, alignment, *rows])


def _code(names: list[str]) -> str:
    return listed(f"`{name}`" for name in names)


def _separated(items: Iterable[str]) -> str:
    semicolon = _("{first}; {second}").format(first="", second="")
    return semicolon.join(items)
