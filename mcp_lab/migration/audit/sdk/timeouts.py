"""Timeouts, which were a `timedelta` in 1.x and are seconds in 2.x."""

import ast
import re
from collections.abc import Iterator

from mcp_lab.migration.audit.tree import Site, Tree, name_of

KEYWORDS = {"read_timeout_seconds", "request_read_timeout_seconds", "timeout", "sse_read_timeout"}
THIRD_ARGUMENT = {
    *("ClientSession", "ClientSession.call_tool", "ClientSession.send_request"),
    *("ClientSessionGroup.call_tool", "ServerSession.send_request"),
}
ALWAYS_SECONDS = {"sse_client", "SseServerParameters", "OAuthClientProvider"}
TIMEDELTA = re.compile(r"\btimedelta\b")
NUMBER = re.compile(r"\b(int|float)\b")


def timeouts(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        values = [each.value for each in call.keywords if each.arg in KEYWORDS]
        if len(call.args) > 2 and tree.callee(call) & THIRD_ARGUMENT:
            values.append(call.args[2])
        if not values:
            continue
        others = {"fastmcp", f"fastmcp.{name_of(call.func)}", *ALWAYS_SECONDS}
        callee = tree.callee(call) - others
        is_unseen = isinstance(call.func, ast.Attribute) and not tree.values(call.func.value)
        for value in values:
            if callee:
                yield from _timeout(tree, value)
            elif is_unseen and name_of(call.func) == "call_tool" and not _is_seconds(tree, value):
                yield tree.site("sdk-maybe-timedelta", value)


def _timeout(tree: Tree, node: ast.expr) -> Iterator[Site]:
    """A name can be rewritten to take either type. What has no sign of its type is marked."""
    if _is_seconds(tree, node):
        return
    if isinstance(node, ast.IfExp):
        if "isinstance(" not in ast.unparse(node.test):
            yield from _timeout(tree, node.body)
            yield from _timeout(tree, node.orelse)
    elif isinstance(node, ast.BoolOp):
        for option in node.values:
            yield from _timeout(tree, option)
    elif is_timedelta(tree, node) or (is_plain_name(node) and _is_given_timedelta(tree, node)):
        yield tree.site("sdk-timedelta", node)
    else:
        yield tree.site("sdk-maybe-timedelta", node)


def _is_given_timedelta(tree: Tree, node: ast.expr) -> bool:
    """Whether a variable of this name is declared as one, set to one, or perhaps passed one."""
    for each in (node, *tree.assigned(node)):
        if name_of(each) and tree.resolver.project.mentions(_given_timedelta(name_of(each))):
            return True
        function = tree.function_of(each)
        if function and _annotation(tree, each):  # It is a parameter.
            for home, call in tree.calls_to(function):
                if any(is_timedelta(home, argument) for argument in call.args):
                    return True
    return False


def _given_timedelta(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b{name}\s*[:=][^\n,]*\btimedelta\b")


def is_plain_name(node: ast.expr) -> bool:
    """Whether an expression can be written twice, because reading it does nothing."""
    match node:
        case ast.Attribute(of) | ast.Subscript(of, ast.Constant() | ast.Name()):
            return is_plain_name(of)
    return isinstance(node, ast.Name)


def is_timedelta(tree: Tree, node: ast.expr) -> bool:
    """Whether this is a `timedelta` for certain, and so never `None`."""
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Div | ast.FloorDiv):
        return is_timedelta(tree, node.left) or is_timedelta(tree, node.right)
    if isinstance(node, ast.Name) and (owner := tree.owner(node)):
        values = tree.assigned(node)
        is_all = len(values) == len(owner.bindings[node.id])
        return is_all and all(_makes_timedelta(tree, value) for value in values)
    return _makes_timedelta(tree, node)


def _makes_timedelta(tree: Tree, node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and tree.dotted(node.func) == "datetime.timedelta"


def _is_seconds(tree: Tree, node: ast.expr) -> bool:
    """Whether this is a number or `None` for certain."""
    declared = _annotation(tree, node)
    if declared is None:
        return all(map(_makes_seconds, tree.sources(node)))
    is_number = NUMBER.search(declared) and not TIMEDELTA.search(declared)
    return bool(is_number) and all(map(_makes_seconds, tree.assigned(node)))


def _makes_seconds(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return name_of(node.func) in ("total_seconds", "float", "int")
    return isinstance(node, ast.Constant)


def _annotation(tree: Tree, node: ast.expr) -> str | None:
    """How the parameter that this names is declared."""
    function = tree.function_of(node)
    if function and isinstance(node, ast.Name):
        for each in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs):
            if each.arg == node.id:
                return ast.unparse(each.annotation) if each.annotation else "Any"
    return None


FINDERS = [timeouts]
