"""Find the requirements that a project declares, with their places in its files."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from mcp_lab.migration.audit import facts
from mcp_lab.migration.audit.project import Project
from mcp_lab.migration.audit.uses import Use
from mcp_lab.migration.changes import TABLE

FILE_NAME = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|pipfile|.*requirements.*\.(txt|in)", re.IGNORECASE
)
SCRIPT_BLOCK = re.compile(r"(?m)^# /// script\s*$[\s\S]*?^# ///\s*$")
# The start of a named list, in TOML or Python: `dependencies = [` or `"dev": [`.
ARRAY = re.compile(r"""["']?([\w.-]+)["']?\s*(?::\s*[\w\[\]]+\s*=|[=:])\s*\[""")
# Inside such a list: a string in either kind of quotes, a comment, or a bracket.
TOKEN = re.compile(r""""((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|#.*|[\[\]]""")
# A TOML table's header. The group is its name.
HEADER = re.compile(r"(?m)^[ \t]*\[+([\w.\"' -]+)\]+[ \t]*(?:#.*)?\r?$")
# A line of a requirements file, less its comment or its closing backslash.
LINE = re.compile(r"(?m)^\ufeff?[ \t]*([A-Za-z][^#\r\n\\]*?)[ \t]*(?:#.*|\\)?\r?$")
# `mcp = "^1.2"` or `mcp = {version = "^1.2"}`. The groups are the name and the version.
KEYED = re.compile(r"""(?m)^([\w.-]+)\s*=\s*(?:\{.*?version\s*=\s*)?["']([^"'\n]*)["']""")
HOLDS_REQUIREMENTS = re.compile(r"dependenc|require|extras|^deps$", re.IGNORECASE)
KEYED_TABLE = re.compile(r"tool\.poetry\..*dependencies|(dev-)?packages")  # Poetry's and Pipenv's.
UTF_16 = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


@dataclass(frozen=True)
class Declared:
    name: str
    start: int  # The span of the whole requirement or, in a table, of its version.
    end: int
    requirement: Requirement | None = None  # None in a table of Poetry's or Pipenv's.


def declared_in(name: str, text: str) -> list[Declared]:
    """The requirements in a file of this name. In a script, those of its `# /// script` block."""
    if not FILE_NAME.fullmatch(name):
        return _in_script_block(text)
    if name.lower() == "pipfile":
        return list(_in_tables(text))
    if name.lower().endswith((".toml", ".py")):
        return [*_in_arrays(text), *_in_tables(text)]
    return list(_in_lines(text, only_indented=name.endswith(".cfg")))


def _in_script_block(text: str) -> list[Declared]:
    block = SCRIPT_BLOCK.search(text)
    if block is None:
        return []
    # Spaces replace what is not TOML, so that offsets stay those of the whole file.
    toml = " " * block.start() + re.sub(r"(?m)^#", " ", block[0])
    return list(_in_arrays(toml))


def _in_lines(text: str, *, only_indented: bool) -> Iterator[Declared]:
    for line in LINE.finditer(text):
        if only_indented and not line[0].startswith((" ", "\t")):
            continue
        if found := _parse(line[1], *line.span(1)):
            yield found


def _in_arrays(text: str) -> Iterator[Declared]:
    for array in ARRAY.finditer(text):
        table = _table_at(text, array.start())
        if not HOLDS_REQUIREMENTS.search(array[1]) and not HOLDS_REQUIREMENTS.search(table):
            continue
        depth = 1
        for token in TOKEN.finditer(text, array.end()):
            if token[0] == "[":
                depth += 1
            elif token[0] == "]":
                depth -= 1
            if depth == 0:
                break
            if token.lastindex:  # A string.
                value = token[token.lastindex].replace('\\"', '"')
                if found := _parse(value, *token.span(token.lastindex)):
                    yield found


def _in_tables(text: str) -> Iterator[Declared]:
    for line in KEYED.finditer(text):
        if KEYED_TABLE.fullmatch(_table_at(text, line.start())):
            yield Declared(canonicalize_name(line[1]), *line.span(2))


def _table_at(text: str, offset: int) -> str:
    headers: list[str] = HEADER.findall(text, 0, offset)
    return headers[-1] if headers else ""


def _parse(text: str, start: int, end: int) -> Declared | None:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    return Declared(canonicalize_name(requirement.name), start, end, requirement)


def read(path: Path) -> tuple[str, str]:
    """A requirements file's text and encoding. PowerShell's `pip freeze >` writes UTF-16."""
    data = path.read_bytes()
    encoding = UTF_16.get(data[:2], "utf-8")
    return data.decode(encoding, "surrogateescape"), encoding


def is_root(folder: Path) -> bool:
    """Whether a project starts here."""
    return any(os.path.lexists(folder / name) for name in (".git", "pyproject.toml", "setup.py"))


class Requirements:
    """The requirements files that apply to each source file."""

    def __init__(self) -> None:
        self.files_for = cache(self._files_for)
        self._declared = cache(declared_in)
        self.texts: dict[Path, str] = {}  # Migrate puts its drafts here.

    def _files_for(self, folder: Path) -> list[Path]:
        """Those in this folder and above it, up to the project's root."""
        try:
            entries = sorted(os.listdir(folder))
        except OSError:
            entries = []
        files = [folder / name for name in entries if FILE_NAME.fullmatch(name)]
        if "requirements" in entries:
            files += sorted((folder / "requirements").glob("*.txt"))
            files += sorted((folder / "requirements").glob("*.in"))
        files = [file for file in files if os.path.isfile(file) and os.access(file, os.R_OK)]
        if is_root(folder) or folder == folder.parent:
            return files
        return files + self.files_for(folder.parent)

    def declared(self, path: Path) -> list[Declared]:
        if path not in self.texts:
            self.texts[path] = read(path)[0]
        name = "requirements.txt" if path.suffix in (".txt", ".in") else path.name
        return self._declared(name, self.texts[path])

    def names_for(self, module: facts.Module) -> set[str]:
        """The packages that are declared for a file, and each `package[extra]`."""
        declared = declared_in("script", module.source.text)
        for file in self.files_for(Path(*module.folder)):
            declared += self.declared(file)
        names = set()
        for each in declared:
            names.add(each.name)
            if each.requirement:
                package = each.requirement.name.lower()
                names.update(f"{package}[{extra}]" for extra in each.requirement.extras)
        return names


def find_dropped_packages(project: Project, requirements: Requirements) -> Iterator[Use]:
    for module in project.files:
        for imported, package in dropped_packages(module, project, requirements):
            if not imported.is_optional:
                fix = TABLE["rules"]["sdk-dependency"]["replacement"].replace("$package", package)
                yield Use("sdk-dependency", module, imported.line, 0, detail=fix)


def dropped_packages(
    module: facts.Module, project: Project, requirements: Requirements
) -> Iterator[tuple[facts.Imported, str]]:
    """The imports that only mcp 1.x was satisfying, each with its package."""
    for imported in module.imports:
        package = TABLE["dropped"].get(imported.source.partition(".")[0])
        if package and not imported.level and not project.locate(imported):
            names = requirements.names_for(module)
            is_brought = not names.isdisjoint([package, *TABLE["brought"].get(package, [])])
            if not is_brought and ("mcp" in names or module in project.runs_with_mcp):
                yield imported, package
