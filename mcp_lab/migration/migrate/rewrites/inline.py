"""Fit a new expression to the code around it."""

import ast
import re

from mcp_lab.migration.audit.tree import Tree
from mcp_lab.migration.migrate.work import Editor

F_STRING = re.compile(r"""(?<![\w'"])(?:fr?|rf)(['"])""", re.IGNORECASE)


def in_place_of(tree: Tree, node: ast.expr, text: str) -> str:
    """An `a if b else c` or an `a or b`, in brackets unless it is a whole value."""
    parent = tree.parents[node]
    is_argument = isinstance(parent, ast.Call) and node in parent.args
    is_value = isinstance(parent, ast.keyword | ast.Assign | ast.AnnAssign | ast.Return)
    return text if is_argument or is_value else f"({text})"


def quote_at(editor: Editor, node: ast.expr) -> str:
    """The quote that a new string may use. Inside an f-string, that is the other one."""
    if not any(isinstance(each, ast.JoinedStr) for each in editor.tree.ancestors(node)):
        return '"'
    opening = F_STRING.findall(editor.text[: editor.start(node)])[-1]
    return '"' if opening == "'" else "'"
