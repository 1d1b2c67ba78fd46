"""The titles that a lesson's code gives its diagrams."""

import ast
from collections.abc import Iterable, Iterator

from IPython.core.inputtransformer2 import TransformerManager


def titles(code_cells: Iterable[str]) -> Iterator[str]:
    """Each literal that is passed to `Wire`, or to a function whose `title` goes to `Wire`."""
    place_of_title = {"Wire": 0}
    as_python = TransformerManager().transform_cell
    for cell in code_cells:
        if not any(f"{name}(" in cell for name in place_of_title):
            continue
        for node in ast.walk(ast.parse(as_python(cell))):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    if "Wire(title)" in ast.unparse(node):
                        parameters = [each.arg for each in node.args.args]
                        place_of_title[node.name] = parameters.index("title")
                case ast.Call(ast.Name(name)) if name in place_of_title:
                    yield from _title_in(node, place_of_title[name])


def _title_in(call: ast.Call, place: int) -> Iterator[str]:
    by_keyword = [each.value for each in call.keywords if each.arg == "title"]
    for value in [*call.args[place : place + 1], *by_keyword]:
        if isinstance(value, ast.Constant) and isinstance(value.value, str):
            yield value.value
