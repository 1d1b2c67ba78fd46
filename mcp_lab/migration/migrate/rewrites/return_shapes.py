"""Work out what a 1.x handler can return. Whatever is not certain is unknown."""

import ast
import re

from mcp_lab.migration.audit.tree import Function, Tree, always_leaves, name_of, own_nodes

MAX_DEPTH = 4
UNKNOWN = "unknown"
BUILT_INS = {"list": "list", "sorted": "list", "dict": "dict", "str": "str"}
TEXT_METHODS = {"read_text", "model_dump_json"}


def shapes(tree: Tree, function: Function, depth: int = 0) -> set[str]:
    """Some of "list", "dict", "pair", "str", "bytes", "none", "result" and "unknown".

    Annotations are not believed: 1.x went by the value, so a wrong one did no harm.
    """
    found = set() if always_leaves(function.body) else {"none"}
    for node in own_nodes(function):
        if isinstance(node, ast.Return):
            found |= _shape(tree, node.value, depth) if node.value else {"none"}
        elif isinstance(node, ast.Yield | ast.YieldFrom):
            return {UNKNOWN}
    return found


def _shape(tree: Tree, node: ast.expr, depth: int) -> set[str]:
    match node:
        case ast.List() | ast.ListComp():
            return {"list"}
        case ast.Dict() | ast.DictComp():
            return {"dict"}
        case ast.Tuple([_, _]):
            return {"pair"}
        case ast.JoinedStr() | ast.Constant(str()):
            return {"str"}
        case ast.Constant(bytes()):
            return {"bytes"}
        case ast.Constant(None):
            return {"none"}
        case ast.Await(inner):
            return _shape(tree, inner, depth)
        case ast.BinOp(left, ast.Add() | ast.Mult() | ast.Mod()):
            return _grown(_shape(tree, left, depth))
        case ast.IfExp(_, yes, no):
            return _shape(tree, yes, depth) | _shape(tree, no, depth)
        case ast.Name() if depth < MAX_DEPTH:
            return _variable(tree, node, depth)
        case ast.Call() if depth < MAX_DEPTH:
            return _call(tree, node, depth)
    return {UNKNOWN}


def _grown(found: set[str]) -> set[str]:
    """What these shapes are after `+`, `*` or `%`."""
    return found if found <= {"list", "str", "bytes"} else {UNKNOWN}


def _variable(tree: Tree, node: ast.Name, depth: int) -> set[str]:
    owner, values = tree.owner(node), tree.assigned(node)
    if not owner or not values or len(owner.bindings[node.id]) != len(values):
        return {UNKNOWN}
    if any(each.name == node.id for each in tree.all(ast.MatchAs)):  # Not among the bindings.
        return {UNKNOWN}
    is_updated = any(name_of(each.target) == node.id for each in tree.all(ast.AugAssign))
    found = set().union(*(_shape(tree, value, depth + 1) for value in values))
    return _grown(found) if is_updated else found


def _call(tree: Tree, node: ast.Call, depth: int) -> set[str]:
    name = name_of(node.func)
    if name.endswith("Result") and tree.sdk_names(node.func):
        return {"result"}
    if found := definition(tree, node.func):
        return {UNKNOWN} if found[1].decorator_list else shapes(*found, depth + 1)
    match node.func:
        case ast.Name() if name in BUILT_INS and not tree.owner(node.func):
            return {BUILT_INS[name]}
        case ast.Attribute(ast.Constant(str()), "join" | "format"):
            return {"str"}
        case ast.Attribute() if name in TEXT_METHODS and not tree.definitions(node.func):
            return {"str"}
    return {"str"} if tree.dotted(node.func) == "json.dumps" else {UNKNOWN}


def definition(tree: Tree, node: ast.expr) -> tuple[Tree, Function] | None:
    """The function that this names, if it can be no other."""
    found, name = tree.definitions(node), name_of(node)
    if len(found) != 1 or found[0][1].name != name or tree.assigned(node):
        return None
    if isinstance(node, ast.Name):
        owner = tree.owner(node)
        return found[0] if owner and len(owner.bindings[name]) == 1 else None
    modules = tree.resolver.project.files
    is_overridden = sum(name in cls.bindings for module in modules for cls in module.classes) > 1
    return None if is_overridden else found[0]


def is_fixed_listing(tree: Tree, function: Function) -> bool:
    """Whether a handler only returns a list that is written out.

    Such a one cannot fail, has no entry from elsewhere, and can run again unnoticed.
    """
    *before, last = function.body
    if not isinstance(last, ast.Return) or not last.value or not all(map(_is_remark, before)):
        return False
    if isinstance(last.value, ast.Name):
        name = last.value.id
        if tree.resolver.project.mentions(re.compile(rf"\b{name}(\.|\[|\s*\+=)|[(,=]\s*{name}\b")):
            return False
    match tree.sources(last.value):
        case [ast.List(entries)]:
            is_spelled = all(isinstance(entry, ast.Call) for entry in entries)
            return is_spelled and all(_is_inert(tree, n) for e in entries for n in ast.walk(e))
    return False


def _is_remark(statement: ast.stmt) -> bool:
    """A docstring, or a fixed line for the debug log."""
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Attribute(_, "debug"), [ast.Constant()], [])):
            return True
    return False


def _is_inert(tree: Tree, node: ast.AST) -> bool:
    match node:
        case ast.Call(function):
            name = name_of(function)
            return name in ("model_json_schema", "AnyUrl") or bool(tree.sdk_names(function))
        case ast.Await() | ast.Subscript() | ast.keyword(None):
            return False
    return True
