"""Rewrite a project's requirements so that they allow mcp 2.x, and name what it lacks."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from mcp_lab.migration.audit import specifiers
from mcp_lab.migration.audit.requirements import Declared
from mcp_lab.migration.changes import DERIVED
from mcp_lab.migration.migrate.draft import Edit, apply

NEW = ".".join(DERIVED["new"].split(".")[:2])
MCP = f">={NEW},<3"
# Beside the SDK, what 1.x asked for, less its upper bound.
ADDED = {
    "mcp": MCP,
    "httpx": ">=0.27",
    "httpx-sse": ">=0.4",
    "pydantic-settings": ">=2.5",
    "jsonschema": ">=4.20",
}
MINOR = re.compile(r"(3\.\d+(?:\.\d+)?)")
# A requirement's name, extras, version and environment marker.
PARTS = re.compile(r"([\w.-]+)\s*(\[[^\]]*\])?\s*([^;]*?)(\s*;.*)?", re.DOTALL)
# The oldest Python that a project says it runs on.
PYTHON = re.compile(
    r"""(?:requires-python|python_requires)\s*=\s*["']?\s*[>~]=\s*(3\.\d+(?:\.\d+)?)"""
)


def rewritten(text: str, declared: list[Declared], needs: set[str], *, needs_2x: bool) -> str:
    """`needs` are the packages to add. With `needs_2x`, the code no longer runs on 1.x."""
    sdk = [each for each in declared if each.name == "mcp"]
    anchors = sdk or [each for each in declared if each.name == "fastmcp"]
    if not anchors:
        return text
    if not sdk:  # The SDK came along with fastmcp.
        if needs_2x:
            needs = needs | {"mcp"}
        if not needs:
            return text
    edits = [_with_version(text, each, MCP) for each in sdk if _must_change(text, each, needs_2x)]
    for each in declared:
        floor = DERIVED["floors"].get(each.name)
        if floor and not specifiers.reaches(_allowed(text, each), floor):
            edits.append(_with_version(text, each, f">={floor}"))
    poetry = [
        MINOR.search(text, each.start, each.end) for each in declared if each.name == "python"
    ]
    for python in (*PYTHON.finditer(text), *poetry):
        if python and Version(python[1]) < Version(DERIVED["python"]):
            edits.append(Edit(*python.span(1), DERIVED["python"]))
    edits += [_added(text, anchors[0], name) for name in sorted(needs)]
    return apply(text, edits)


def is_old_python(text: str) -> bool:
    """Whether a `.python-version` file asks for a Python that the SDK has left behind."""
    found = MINOR.search(re.sub("#.*", "", text))
    return bool(found and Version(found[1]) < Version(DERIVED["python"]))


def _must_change(text: str, sdk: Declared, needs_2x: bool) -> bool:
    if sdk.requirement and sdk.requirement.url:
        return False
    allowed = _allowed(text, sdk)
    is_2x_only = specifiers.reaches(allowed, "2") and not allowed.contains(DERIVED["old"])
    return not is_2x_only and (needs_2x or not allowed.contains(DERIVED["new"]))


def _allowed(text: str, declared: Declared) -> SpecifierSet:
    if declared.requirement:
        return declared.requirement.specifier
    return specifiers.allowed(text[declared.start : declared.end])


def _with_version(text: str, declared: Declared, version: str) -> Edit:
    parts = PARTS.fullmatch(text[declared.start : declared.end])
    if not declared.requirement or not parts:
        return Edit(declared.start, declared.end, version)
    name, extras, _, marker = parts.groups("")
    if declared.name == "mcp" and "ws" in declared.requirement.extras:
        kept = ",".join(sorted(declared.requirement.extras - {"ws"}))
        extras = f"[{kept}]" if kept else ""
    return Edit(declared.start, declared.end, name + extras + version + marker)


def _added(text: str, sdk: Declared, name: str) -> Edit:
    """A new requirement, just before the SDK's and written the same way."""
    version = ADDED.get(name, "")
    line_start = text.rfind("\n", 0, sdk.start) + 1
    lead = text[line_start : sdk.start].lstrip("\ufeff")
    if not sdk.requirement:  # A key in a table, as Poetry and Pipenv have.
        return Edit(line_start, line_start, f'{name} = "{version or "*"}"\n')
    if lead[-1:] not in ("'", '"'):  # A line of its own, as in requirements.txt.
        return Edit(sdk.start, sdk.start, f"{name}{version}\n{lead}")
    # A string in a list, which the last character of `lead` opens.
    gap = " " if lead[:-1].strip("# \t") else f"\n{lead[:-1]}"
    return Edit(sdk.start, sdk.start, f"{name}{version}{lead[-1]},{gap}{lead[-1]}")
