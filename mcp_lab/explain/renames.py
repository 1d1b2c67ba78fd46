"""Explain a name that differs between versions 1 and 2 of the SDK, with its new spelling."""

from collections.abc import Iterator
from itertools import product

from mcp_lab.explain.catalog import Explanation, from_template, phrase
from mcp_lab.explain.paste import Paste
from mcp_lab.migration.changes import DERIVED, TABLE

NAME = r"\w{1,80}"
MODULE = r"mcp(?:\.\w+){0,6}"

# Without the module's name beside them, these could come from any library.
TOO_COMMON = {"ACCEPT", "CONTENT_TYPE", "JSON", "SSE", "Content", "Cursor", "ValidationError"}

# Half the programs in the world have a class named Settings, with a host and a port. So the text
# must mention MCP or `server.settings`, have pydantic's wording, or name no Python file at all.
THE_SDKS_SETTINGS = r"(?<![a-z])mcp|server\.settings\.|has no field|\A(?![\s\S]*\.py)"

MISSING_MODULE = rf"No module named '({MODULE})'"
MISSING_NAME = (
    rf"cannot import name '(?P<name>{NAME})'(?: from '(?P<owner>[\w.]+)')?",
    rf"module '(?P<owner>{MODULE})' has no attribute '(?P<name>{NAME})'",
)
MISSING_ATTRIBUTE = (
    rf"'(?P<owner>{NAME})'(?: object)? has no (?:attribute|field) '(?P<name>{NAME})'",
    rf"\A\W{{0,9}}(?P<owner>)(?:object )?has no attribute '(?P<name>{NAME})'",
    rf"Cannot access attribute '(?P<name>{NAME})' for class '(?P<owner>{NAME})'",
)
UNKNOWN_KEYWORD = (
    rf"\b(?P<owner>{NAME}(?:\.{NAME})?)\(\) got an unexpected keyword argument '(?P<name>{NAME})'",
)


def renamed(paste: Paste) -> Iterator[Explanation]:
    for text in paste.readings:
        for module in dict.fromkeys(phrase(MISSING_MODULE).findall(text)):
            yield from _look_up("module", "", module)
        for owner, name in _mentions(MISSING_NAME, text):
            yield from list(_look_up("import", owner, name)) or _derived_name(owner, name)
        for owner, name in _mentions(MISSING_ATTRIBUTE, text):
            if owner != "Settings" or phrase(THE_SDKS_SETTINGS).search(paste.whole):
                listed = list(_look_up("attribute", owner, name)) if owner else []
                yield from listed or _protocol_field(owner, name)
        for owner, name in _mentions(UNKNOWN_KEYWORD, text):
            owner = owner.partition(".__")[0]
            yield from list(_look_up("keyword", owner, name)) or _derived_keyword(owner, name)


def _mentions(patterns: tuple[str, ...], text: str) -> list[tuple[str, str]]:
    """Each name that the patterns find, once, after the module or class said to lack it."""
    mentions = []
    for pattern in patterns:
        for hit in phrase(pattern).finditer(text):
            mentions.append((hit["owner"] or "", hit["name"]))
    return list(dict.fromkeys(mentions))


def _look_up(kind: str, owner: str, name: str) -> Iterator[Explanation]:
    for row in TABLE[kind]:
        for home, old in product(row["in"] if owner else [""], row["old"]):
            if _spells(owner, home) and _spells(name, old) and (owner or old not in TOO_COMMON):
                yield from_template(kind, row["fix"], owner=home, old=old)
                return


def _derived_name(module: str, name: str) -> Iterator[Explanation]:
    """A name that 1.x had in this module, and that the table has no advice of its own for."""
    if moved := DERIVED["moved"].get(f"{module}.{name}"):
        yield from_template("moved", old=name, home=moved.rpartition(".")[0])
    elif name in DERIVED["names"].get(module, []):
        yield from_template("import", old=name)


def _derived_keyword(owner: str, name: str) -> Iterator[Explanation]:
    if name in DERIVED["keywords"].get(owner, []):
        yield from_template("keyword", owner=owner, old=name)


def _spells(typed: str, name: str) -> bool:
    """Mixed case is taken at its word, since `McpError` is the old name and `MCPError` the new."""
    return typed in (name, name.lower(), name.upper())


def _protocol_field(owner: str, name: str) -> Iterator[Explanation]:
    """Ask the installed SDK how one of the protocol's types spells a field."""
    import mcp_types

    for model_name, model in vars(mcp_types).items():
        if owner and not _spells(owner, model_name):
            continue
        fields = getattr(model, "model_fields", {})
        prefix = f"{model_name}." if owner else ""
        if owner and fields and _spells(name, "root"):
            yield from_template("root", owner=model_name)
        for new, field in fields.items():
            renamed_to_snake_case = field.alias != new and field.alias == _camel(new)
            if field.alias not in (None, new) and _spells(name, field.alias):
                if owner or renamed_to_snake_case:
                    yield from_template("json-spelling", old=prefix + field.alias, new=new)
            elif owner and renamed_to_snake_case and _spells(name, new):
                yield from_template("new-spelling", old=field.alias, new=prefix + new)


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
