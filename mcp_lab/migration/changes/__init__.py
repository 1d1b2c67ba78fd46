"""The table of what the SDK changed, which the audit, migrate and explain all read.

The TOML files in this folder make up the table, one topic each. A rule is what the audit says, and
its key starts with its feature. One with no `replacement` takes the `fix` of the row that matched.

A rule with a `todo` is about a change that starts cleanly and acts differently. It is found only in
code that was written for 1.x, where migrate leaves that sentence as a comment, and the audit then
reports the comment. `kept = true` also limits a rule to 1.x code, where a rewrite undoes it.
"""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def _read_table() -> dict[str, Any]:
    table: dict[str, Any] = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        for section, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
            table[section] = table[section] | entries if section in table else entries
    return table


def _kinds_by_field(fields: list[str]) -> dict[str, list[str]]:
    """A protocol type's fields, each with the protocol types that it may hold."""
    found = {}
    for field in fields:
        name, *kinds = field.split(":")  # Such as "tools:Tool".
        found[name] = kinds
    return found


TABLE = _read_table()
DERIVED: dict[str, Any] = TABLE["derived"]
FIELDS: dict[str, str] = DERIVED["fields"]  # From camelCase to snake_case.
MODELS = {model: _kinds_by_field(fields) for model, fields in DERIVED["models"].items()}
LESSON = "14_upgrading"


def is_only_for_1x(rule: str) -> bool:
    return not TABLE["rules"][rule].keys().isdisjoint({"todo", "kept"})


@dataclass(frozen=True)
class Change:
    fix: str
    new: str | None = None  # What can simply take the old name's place.


def _index(kind: str) -> dict[tuple[str, str], Change]:
    """The rows of one kind, by owner and old name. A module has an empty owner."""
    changes = {}
    for row in TABLE[kind]:
        for owner in row.get("in", [""]):
            for old in row["old"]:
                new = row["new"].replace("$old", old) if "new" in row else None
                changes[owner, old] = Change(row["fix"].replace("$old", old), new)
    return changes


_MODULES = _index("module")
_IMPORTS = _index("import")


def _members(kind: str) -> dict[tuple[str, str], Change]:
    """Every member that is gone, with general advice where no row has better."""
    changes = {}
    for owner, names in DERIVED[f"{kind}s"].items():
        for name in names:
            changes[owner, name] = _unlisted(name)
    return changes | _index(kind)


def _unlisted(name: str) -> Change:
    return Change(f"Do without `{name}`, or find its successor in the SDK's migration guide.")


ATTRIBUTES = _members("attribute")  # By class and attribute.
KEYWORDS = _members("keyword")  # By "Class", "Class.method" or "function", and keyword.


def removed(dotted: str) -> Change | None:
    """What became of a module, or of a name in one. `new` is a whole dotted path."""
    parts = dotted.split(".")
    for end in range(1, len(parts) + 1):
        prefix = ".".join(parts[:end])
        if prefix in DERIVED["modules"]:
            return _in_removed_module(dotted, prefix)
    module, _, name = dotted.rpartition(".")
    if name not in DERIVED["names"].get(module, []):
        owner = removed(module) if module else None  # `FastMCP.run` follows its class.
        if owner and owner.new:
            return Change(owner.fix, f"{owner.new}.{name}")
        return owner
    if listed := _IMPORTS.get((module, name)):
        is_bare = listed.new and "." not in listed.new
        return Change(listed.fix, f"{module}.{listed.new}") if is_bare else listed
    if moved := DERIVED["moved"].get(dotted):
        return Change(f"Write `from {moved.rpartition('.')[0]} import {name}`.", moved)
    return _unlisted(dotted)


def _in_removed_module(dotted: str, module: str) -> Change:
    change = _MODULES.get(("", module)) or _unlisted(module)
    if change.new is None:
        return change
    moved = change.new + dotted.removeprefix(module)
    further = removed(moved)  # The name may have changed as well as its module.
    if further is None:
        return Change(change.fix, moved)
    if further.new is None:
        return further
    return Change(change.fix, further.new)
