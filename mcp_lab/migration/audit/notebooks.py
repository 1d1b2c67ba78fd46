"""Turn a notebook's code cells into one Python text, remembering where each line came from."""

import re
from typing import Any, NamedTuple

from mcp_lab.migration.audit.syntax import parse

# Cell magics whose body is still Python. The body of any other (%%bash, %%html) is not.
PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "debug", "python", "python3"}
WRITES_PYTHON = re.compile(r"%%(writefile|file)\s.*\.py['\"]?\s*$")
# `%time f()` runs its statement, so only the magic's name is dropped.
TIMED = re.compile(r"^(\s*)%time(?:it)?\s+(?!-)")


class Place(NamedTuple):
    cell: int  # Counting every cell from 1, Markdown too.
    line: int


class OtherLanguage(Exception):
    """The notebook is for a kernel that does not run Python."""


def notebook_source(notebook: Any) -> tuple[str, list[Place]]:
    """Raises ValueError if this is no notebook, or if a cell does not parse."""
    try:
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        if not language.lower().startswith("python"):
            raise OtherLanguage(f"a notebook in {language}, not Python")
        cells = [
            (number, "".join(cell["source"]))
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("it has no list of cells in notebook format 4") from error
    lines: list[str] = []
    places: list[Place] = []
    for number, source in cells:
        try:
            python = _as_python(re.sub(r"\r\n?", "\n", source)).split("\n")
        except SyntaxError as error:
            where = f"cell {number}, line {error.lineno or 1}"
            raise ValueError(f"syntax error in {where}: {error.msg}") from error
        lines += python
        places += [Place(number, line) for line in range(1, len(python) + 1)]
    return "\n".join(lines), places


def _as_python(cell: str) -> str:
    try:
        parse(cell)
    except SyntaxError:
        cell = _without_magics(cell)
        parse(cell)
    return cell


def _without_magics(cell: str) -> str:
    """Let IPython translate its own syntax, with every line kept at its number."""
    from IPython.core.inputtransformer2 import TransformerManager

    lines = cell.split("\n")
    first = next(index for index, line in enumerate(lines) if line.strip())
    head = lines[first].strip()
    if head.startswith("%%"):
        name = head[2:].partition(" ")[0]
        if name not in PYTHON_CELL_MAGICS and not WRITES_PYTHON.match(head):
            return ""
        return "\n" * (first + 1) + _as_python("\n".join(lines[first + 1 :]))
    if re.match(r"(pip|conda|cd|ls|pwd)( +[\w.~/-]|$)", head):  # These work without their %.
        lines[first] = "%" + head
    # IPython folds a continued line into one, so fold first and pad with blank lines.
    for index in reversed(range(len(lines) - 1)):
        if lines[index].endswith("\\"):
            lines[index : index + 2] = [lines[index][:-1] + " " + lines[index + 1], ""]
    body = "\n".join(TIMED.sub(r"\1", line) for line in lines[first:])
    return "\n" * first + str(TransformerManager().transform_cell(body))
