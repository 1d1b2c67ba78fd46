"""Follow a handler into the functions that it calls, and find the exceptions that get out."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_lab.migration.audit.answers import name_of
from mcp_lab.migration.audit.facts import Scope, last_name
from mcp_lab.migration.audit.rehearsal import CATCH_ALLS
from mcp_lab.migration.audit.tree import NEW_NAMES, Function, Tree, own_nodes

MAX_DEPTH = 4
NOT_ERRORS = {"SystemExit", "KeyboardInterrupt", "CancelledError", "NotImplementedError"}


@dataclass(frozen=True)
class Escape:
    tree: Tree
    node: ast.Raise | ast.expr
    names: frozenset[str]  # The exception's class and its bases.


def callees(tree: Tree, function: Function) -> Iterator[tuple[ast.Call, Tree, Function]]:
    for node in own_nodes(function):
        if isinstance(node, ast.Call):
            yield from ((node, *found) for found in tree.definitions(node.func))


def escapes(tree: Tree, function: Function, depth: int = 0) -> list[Escape]:
    key = (function, "escapes", depth)
    return tree.resolver.once(key, [], lambda: _escapes(tree, function, depth))


def _escapes(tree: Tree, function: Function, depth: int) -> list[Escape]:
    if any(_catches_all(tree, decorator) for decorator in function.decorator_list):
        return []
    found: list[tuple[ast.AST, Escape]] = []
    for node in own_nodes(function):
        if isinstance(node, ast.Raise) and node.exc:
            cls = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
            if name_of(cls).lstrip("_")[:1].isupper() and name_of(cls) not in NOT_ERRORS:
                found.append((node, Escape(tree, node, _lineage(tree, cls))))
    if depth < MAX_DEPTH:
        for call, home, callee in callees(tree, function):
            found += [(call, escape) for escape in escapes(home, callee, depth + 1)]
    return list(dict.fromkeys(e for at, e in found if not _is_caught(tree, at, e.names)))


def _lineage(tree: Tree, cls: ast.expr) -> frozenset[str]:
    names = {name_of(cls), *tree.names(cls)}
    for value in tree.values(cls):
        for base in tree.resolver.lineage(value) if isinstance(value, Scope) else []:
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
    return any(
        _matches(node, frozenset()) and not any(isinstance(n, ast.Raise) for n in ast.walk(node))
        for _, function in tree.definitions(target)
        for node in ast.walk(function)
        if isinstance(node, ast.ExceptHandler)
    )
