"""Find whatever holds a project to mcp 1.x, in a file of any format.

A pin is known by how it is written, so a Dockerfile or a CI job needs no parser of its own.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mcp_lab.migration.audit import requirements, sources, specifiers
from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.marks import ignores, lines_that_may_ignore
from mcp_lab.migration.audit.notebooks import Place
from mcp_lab.migration.audit.report import Finding, Skipped
from mcp_lab.migration.changes import TABLE

RULE = "sdk-requirement"
FLOORS = {"mcp": "2", "fastmcp": "4"}  # The first release of each that is free of mcp 1.x.
MAX_BYTES = 20_000_000
# Prose and records mention old versions, and install nothing.
INSTALLS_NOTHING = re.compile(
    r".*\.(mdx?|rst|adoc|html?|pot?|log|jsonl|[ct]sv|diff|patch|bak|orig)"
    r"|(readme|changelog|changes|history|news|llms.*)(\.txt)?|pkg-info|.*_history",
    re.IGNORECASE,
)
LOCK_FILE = re.compile(r"\b(py)?lock\b", re.IGNORECASE)
RECORDING = '"mcp_lab_probe_format"'
# Outside the paths that were given, only these and the requirements files are opened.
BUILDS = re.compile(
    r"pipfile|.*[.-]lock(\.\w+)?|pylock\..*toml|.*constraints.*\.(txt|in)|(environment|conda).*\.ya?ml"
    r"|(docker|container)file.*|tox\.(ini|toml)|(uv|pixi|hatch)\.toml|noxfile\.py",
    re.IGNORECASE,
)

NAME = r"(?<![\w./@$-])(?P<name>(?:fast)?mcp)"
BOUND = r"(?:[<>]=?|[~!]=|={1,3})[ \t]*\d[\w.*+]*"
QUOTED = r"""["'](?P<version>[\^~<>=!\d][^"'\n]*)["']"""
# mcp[cli]>=1.2,<2 for pip, and mcp=1.9 for conda.
REQUIREMENT = rf"{NAME}(?:\[[\w, -]*\])?[ \t(]*(?P<version>{BOUND}(?:[ \t]*,[ \t]*{BOUND})*)"
LOCKED = [
    # `name` and `version` on two lines, as in uv.lock, poetry.lock and conda-lock.yml.
    rf"""\bname ?[=:] ["']?{NAME}["']?\s+version ?[=:] ["']?(?P<version>\d[\w.]*)""",
    # "mcp": {"version": "==1.9.0"}, as in Pipfile.lock.
    rf""""{NAME}": *\{{[^{{}}]*?"version": *"(?P<version>==[^"]*)""",
]
WRITTEN = [
    REQUIREMENT,
    rf"{NAME}(?:\[[\w, -]*\])?@(?P<version>[\^~]?\d[\w.]*)",  # For uvx and Poetry.
    rf"- {NAME} +(?P<version>\d[\w.*]*)",  # In a conda recipe.
    rf"""{NAME}["']?[ \t]*=[ \t]*(?:\[?\s*\{{[^{{}}]*?version[ \t]*=[ \t]*)?{QUOTED}""",  # In TOML.
    # A table of its own: [tool.poetry.dependencies.mcp].
    rf"dependencies\.(?P<name>(?:fast)?mcp)\][^\[]*?version[ \t]*=[ \t]*{QUOTED}",
    # The file name of a wheel or a source archive.
    r"(?<![\w.-])(?P<name>(?:fast)?mcp)-(?P<version>\d[\d.]*\d)(?:-py[\w.-]*\.whl|\.tar\.gz)",
    # A tag or branch of the SDK's repository.
    r"modelcontextprotocol/(?P<name>python-sdk)(?:\.git)?@v?(?P<version>\d+\.[\dx.]+)",
]


@dataclass(frozen=True)
class Pin:
    line: int
    package: str
    code: str  # Only the pin, since the rest of such a line may be a credential.


def find_old_pins(
    named: Sequence[Path],
    modules: Sequence[Module],
    skipped: list[Skipped],
    shown: Callable[[Path], str],
    drafts: Mapping[str, str],
) -> Iterator[Finding]:
    """`drafts` has the text, by real path, of any file that migrate is changing."""
    seen = set()
    for module in modules:
        seen.add(os.path.realpath(module.path))
        for pin in _pins_in(module.path.name, module.source.text, is_python=True):
            yield _finding(shown(module.path), pin, module.source.places)
    for path in (*_files_in(named), *_files_around(named)):
        key = os.path.realpath(path)
        if key in seen:
            continue
        seen.add(key)
        try:
            text = drafts[key] if key in drafts else _text_of(path)
        except OSError as error:
            if _is_for_installing(path):
                skipped.append(Skipped(str(path), f"cannot be read: {error.strerror}"))
            continue
        for pin in _pins_in(path.name, text, is_python=path.suffix == ".py"):
            yield _finding(shown(path), pin, None)


def _pins_in(name: str, text: str, *, is_python: bool) -> list[Pin]:
    if "mcp" not in text.lower() and "python-sdk" not in text:
        return []
    text = re.sub(r"\r\n?", "\n", text)
    block = requirements.SCRIPT_BLOCK.search(text)
    lines = text.split("\n")
    pins = {}
    for match in _requirements_in(name, text, is_python=is_python):
        package = "fastmcp" if match["name"].lower() == "fastmcp" else "mcp"
        if specifiers.reaches(specifiers.allowed(_as_pip(match["version"])), FLOORS[package]):
            continue
        start = match.start("name")
        line = text.count("\n", 0, start) + 1
        is_in_block = block is not None and block.start() < start < block.end()
        is_comment = re.search(r"(^|\s)#|^\s*(;|//)", _line_before(text, start)) and not is_in_block
        if not is_comment and not _is_ignored(lines, line):
            pins[line, package] = Pin(line, package, f"{package} {match['version']}"[:200])
    return [pins[key] for key in sorted(pins)]


def _requirements_in(name: str, text: str, *, is_python: bool) -> list[re.Match[str]]:
    """Each mention of mcp or fastmcp with a version, old or not."""
    if is_python:
        return [match for match in _matches([REQUIREMENT], text) if _is_in_a_string(match)]
    if RECORDING in text:
        return []
    # What a lock file has chosen counts, and what its other packages would accept does not.
    locked = _matches(LOCKED, text) if LOCK_FILE.search(name) else []
    return locked or _matches(WRITTEN, text)


def _line_before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _finding(path: str, pin: Pin, places: list[Place] | None) -> Finding:
    if LOCK_FILE.search(os.path.basename(path)):
        note = "lock-file"
    else:
        note = "old-fastmcp" if pin.package == "fastmcp" else "old-pin"
    cell, line = places[pin.line - 1] if places else (None, pin.line)
    advice = TABLE["rules"][RULE] | {"replacement": TABLE["notes"][note]}
    return Finding(path, line, "sdk", code=pin.code, cell=cell, rule=RULE, **advice)


def _matches(patterns: Sequence[str], text: str) -> list[re.Match[str]]:
    return [match for each in patterns for match in re.finditer(each, text, re.IGNORECASE)]


def _as_pip(version: str) -> str:
    """Conda's `=1.9` and a branch's `1.x` both name a series."""
    return re.sub(r"^=(?!=)\s*", "", version).replace(".x", ".*")


def _is_in_a_string(match: re.Match[str]) -> bool:
    """In Python, `mcp < 2` is a comparison unless it is quoted, listed or being installed."""
    before = _line_before(match.string, match.start())
    if re.match(r"=[^=]", match["version"]):  # An assignment.
        return False
    is_listed = not before.strip() or before.endswith(("'", '"'))
    return is_listed or bool(re.search(r"\b(pip|uvx?)\b", before))


def _is_ignored(lines: list[str], line: int) -> bool:
    return any(ignores(each, {RULE, "sdk"}) for each in lines_that_may_ignore(lines, line))


def _is_for_installing(path: Path) -> bool:
    return bool(requirements.FILE_NAME.fullmatch(path.name) or BUILDS.fullmatch(path.name))


def _files_in(named: Sequence[Path]) -> Iterator[Path]:
    for path in named:
        if not os.path.isdir(path):
            if _is_for_installing(path):
                yield path
            continue
        for file in sources.other_files(path):
            is_built = any(part.endswith((".egg-info", ".dist-info")) for part in file.parts)
            if not is_built and not INSTALLS_NOTHING.fullmatch(file.name):
                yield file


def _files_around(named: Sequence[Path]) -> Iterator[Path]:
    """What installs the project, from each path up to its root, even if git ignores it."""
    for path in filter(os.path.exists, named):
        for folder in _up_to_root(path if os.path.isdir(path) else path.parent):
            yield from filter(_is_for_installing, sorted(folder.glob("*")))
            yield from sorted(folder.glob("requirements/*.txt"))
            yield from sorted(folder.glob("requirements/*.in"))


def _up_to_root(start: Path) -> list[Path]:
    """A folder and those above it in its project. Outside any project, the folder alone."""
    folders = []
    for folder in (start, *Path(os.path.abspath(start)).parents):
        folders.append(folder)
        if requirements.is_root(folder):
            return folders
    return [start]


def _text_of(path: Path) -> str:
    """Nothing, if it is not a text file of a reasonable size."""
    if not os.path.isfile(path) or path.stat().st_size > MAX_BYTES:
        return ""
    with path.open("rb") as stream:
        head = stream.read(1024)
    if b"\0" in head and head[:2] not in requirements.UTF_16:
        return ""
    try:
        return requirements.read(path)[0]
    except UnicodeError:  # It only began like UTF-16.
        return ""
