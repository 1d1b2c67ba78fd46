"""Follow a handler into the functions that it calls, and find the exceptions that get out."""

import ast
from dataclasses import dataclass

from mcp_lab.migration.audit.facts import Scope, last_name
from mcp_lab.migration.audit.simulation import CATCH_ALLS
from mcp_lab.migration.audit.tree import NEW_NAMES, Function, Tree, name_of, own_nodes

MAX_DEPTH = 4
NOT_ERRORS = {"SystemExit", "KeyboardInterrupt", "CancelledError", "NotImplementedError"}


@dataclass(frozen=True)
class Uncaught:
    tree: Tree
    node: ast.Raise | ast.expr
    names: frozenset[str]  # The exception's class and its bases.


def uncaught_in(tree: Tree, function: Function, depth: int = 0) -> list[Uncaught]:
    key = (function, "uncaught", depth)
    return tree.resolver.once(key, [], lambda: _find_uncaught(tree, function, depth))


def _find_uncaught(tree: Tree, function: Function, depth: int) -> list[Uncaught]:
    if any(_catches_all(tree, decorator) for decorator in function.decorator_list):
        return []
    errors = []
    for node in own_nodes(function):
        if isinstance(node, ast.Raise) and node.exc:
            cls = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
            if name_of(cls).lstrip("_")[:1].isupper() and name_of(cls) not in NOT_ERRORS:
                names = _lineage(tree, cls)
                if not _is_caught(tree, node, names):
                    errors.append(Uncaught(tree, node, names))
    for node in own_nodes(function):
        if isinstance(node, ast.Call) and depth < MAX_DEPTH:
            for home, callee in tree.definitions(node.func):
                raised = uncaught_in(home, callee, depth + 1)
                errors += [error for error in raised if not _is_caught(tree, node, error.names)]
    return list(dict.fromkeys(errors))


def _lineage(tree: Tree, cls: ast.expr) -> frozenset[str]:
    names = {name_of(cls), *tree.names(cls)}
    for value in tree.values(cls):
        if not isinstance(value, Scope):
            continue
        for base in tree.resolver.lineage(value):
            if isinstance(base, Scope):
                names |= {base.name, *map(last_name, base.bases), *tree.bases(base)}
    return frozenset(NEW_NAMES.get(name, name) for name in names)


def _is_caught(tree: Tree, node: ast.AST, names: frozenset[str]) -> bool:
    for parent in tree.ancestors(node):
        if isinstance(parent, Function):
            break
        if isinstance(parent, ast.Try | ast.TryStar) and node in parent.body:
            handler = next((each for each in parent.handlers if _matches(each, names)), None)
            if handler and not _raises_again(handler):
                return True
        node = parent
    return False


def _matches(handler: ast.ExceptHandler, names: frozenset[str]) -> bool:
    if handler.type is None:
        return True
    types = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(NEW_NAMES.get(name, name) in names | CATCH_ALLS for name in map(name_of, types))


def _raises_again(handler: ast.ExceptHandler) -> bool:
    raises = [node for node in ast.walk(handler) if isinstance(node, ast.Raise)]
    return any(node.exc is None or name_of(node.exc) == handler.name for node in raises)


def _catches_all(tree: Tree, decorator: ast.expr) -> bool:
    """Whether this is the person's own decorator for handling errors."""
    target = decorator.func if isinstance(decorator, ast.Call) else decorator
    for _, function in tree.definitions(target):
        for node in ast.walk(function):
            if not isinstance(node, ast.ExceptHandler):
                continue
            raises = any(isinstance(inner, ast.Raise) for inner in ast.walk(node))
            if _matches(node, frozenset()) and not raises:
                return True
    return False
