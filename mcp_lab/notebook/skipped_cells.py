"""Advice under a `NameError` whose name comes from a cell above that has not run.

After a restart, `%load_ext mcp_lab` has not run either, so `jupyter/startup.ipy` loads this into
every kernel of the environment. It therefore imports only what IPython already has, and reads
nothing until a `NameError`. A notebook that does not load `mcp_lab` gets no advice.
"""

import ast
import difflib
import dis
import json
import os
import traceback
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mcp_lab.notebook.errors import causes


class Cell(NamedTuple):
    id: str | None
    source: str


@cache
def load_ipython_extension(shell: Any) -> None:
    shell.events.register("post_run_cell", _Adviser(shell).after_cell)


class _Adviser:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._folder = Path(shell.starting_dir)
        self._succeeded: set[str] = set()

    def after_cell(self, result: Any) -> None:
        if result is None or result.info is None:  # the cell was interrupted
            return
        cell = Cell(result.info.cell_id, result.info.raw_cell.strip())
        if result.success:
            self._succeeded.add(cell.source)
        elif name := self._missing_name(result.error_in_exec):
            for above in self._cells_above(cell):
                if above.source not in self._succeeded and name in self._names_set_by(above):
                    _advise(name)
                    return

    def _missing_name(self, error: BaseException | None) -> str | None:
        """The name that the notebook's own code did not find, if that is what went wrong."""
        for cause in causes(error) if error else []:
            if type(cause) is NameError and cause.__traceback__:
                frame, _line = list(traceback.walk_tb(cause.__traceback__))[-1]
                if frame.f_globals is self._shell.user_global_ns:
                    return cause.name
        return None

    def _cells_above(self, cell: Cell) -> list[Cell]:
        """The code cells above this one, in the notebook as it was last saved."""
        # VS Code and JupyterLab each name the notebook, and go on doing so after it is renamed.
        named = self._shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
        if named and (file := self._folder / Path(named).name).is_file():
            cells = _lesson_cells(file)
            place = _place(cell, cells)
            if place is None:
                # A new cell could be anywhere. Only if the first has not run is the advice sure.
                return [] if cells and cells[0].source in self._succeeded else cells
            return cells[:place]
        for file in sorted(self._folder.glob("[0-9][0-9]_*.ipynb")):
            cells = _lesson_cells(file)
            sources = [each.source for each in cells]
            if cell.source in sources:
                return cells[: sources.index(cell.source)]
        return []

    def _names_set_by(self, cell: Cell) -> set[str]:
        try:
            with warnings.catch_warnings(action="ignore"):
                python = self._shell.input_transformer_manager.transform_cell(cell.source)
                code = compile(python, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        except (SyntaxError, ValueError):
            return set()
        names = set()
        for instruction in dis.get_instructions(code):
            if instruction.opname in ("STORE_NAME", "STORE_GLOBAL"):
                names.add(instruction.argval)
            elif instruction.opname == "DELETE_NAME":
                names.discard(instruction.argval)
        return names


def _lesson_cells(file: Path) -> list[Cell]:
    """A notebook's code cells, or none if it cannot be read or does not use MCP Lab."""
    cells = []
    try:
        for cell in json.loads(file.read_bytes())["cells"]:
            if cell["cell_type"] == "code":
                source = "".join(cell["source"]).replace("\r\n", "\n").strip()
                cells.append(Cell(cell.get("id"), source))
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return cells if any("%load_ext mcp_lab" in cell.source for cell in cells) else []


def _place(cell: Cell, cells: list[Cell]) -> int | None:
    """Where a cell is among the saved ones. It may have been edited since."""
    ids = [each.id for each in cells]
    if cell.id and cell.id in ids:
        return ids.index(cell.id)
    sources = [each.source for each in cells]
    closest = difflib.get_close_matches(cell.source, sources, n=1)
    return sources.index(closest[0]) if closest else None


def _advise(name: str) -> None:
    from IPython.display import display

    from mcp_lab.notebook.html import notice
    from mcp_lab.notebook.language import _

    advice = _(
        "The name {name} comes from a cell above, which has not run to its end since the kernel"
        " started. Run the cells above, from the top, and then this one again."
    )
    display(notice(advice.format(name=name)), raw=True)
