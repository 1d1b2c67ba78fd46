"""Recognize code that serves both eras, so that its handshake-era half is no finding."""

import ast
import operator
import re
from collections.abc import Callable

from mcp_lab.migration.audit.facts import Call, last_name
from mcp_lab.migration.audit.tree import Tree, Trees, always_leaves, name_of, own_nodes
from mcp_lab.migration.audit.uses import Use

MODERN = "2026-07-28"
CONSTANTS: dict[str, str | list[str]] = {
    "LATEST_MODERN_VERSION": MODERN,
    "LATEST_HANDSHAKE_VERSION": "2025-11-25",
    "MODERN_PROTOCOL_VERSIONS": [MODERN],
    "HANDSHAKE_PROTOCOL_VERSIONS": ["2025-11-25"],
}
OPERATORS: dict[type, Callable[..., bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
ERA_TEST = re.compile(r"protocol_version|can_send_request")
# A handshake-era notification, and what sends the same news on a listen stream.
COUNTERPARTS = {
    "send_resource_updated": {"notify_resource_updated", "ResourceUpdated"},
    "send_tool_list_changed": {"notify_tools_changed", "ToolsListChanged"},
    "send_prompt_list_changed": {"notify_prompts_changed", "PromptsListChanged"},
    "send_resource_list_changed": {"notify_resources_changed", "ResourcesListChanged"},
}
HIGH_LEVEL_HANDLER = re.compile(r"_lowlevel_server\.add_request_handler")
SERVES_A_BUS = re.compile(r"ListenHandler\(|\bsubscriptions=")
MAX_DEPTH = 3


def serves_both_eras(use: Use, trees: Trees) -> bool:
    calls = trees.resolver.project.calls
    if use.rule == "subscriptions-handler":
        is_high_level = trees.resolver.project.mentions(HIGH_LEVEL_HANDLER)
        return "ListenHandler" in calls or (is_high_level and "notify_resource_updated" in calls)
    if use.call is None:
        return False
    for name in COUNTERPARTS.get(last_name(use.call), []):
        is_served = name.startswith("notify") or trees.resolver.project.mentions(SERVES_A_BUS)
        if is_served and any(call.scope is use.call.scope for call in calls.get(name, [])):
            return True
    return is_handshake_only(use.call, trees)


def is_handshake_only(call: Call, trees: Trees, depth: int = 0) -> bool:
    """Whether a test of the protocol version keeps 2026-07-28 from this call, or its callers."""
    if not trees.resolver.project.mentions(ERA_TEST):
        return False
    tree = trees[call.scope.module]
    if (node := tree.node_of(call)) and _is_guarded(node, tree):
        return True
    if depth == MAX_DEPTH or call.scope.decorators:
        return False
    callers = [c for c in trees.resolver.callers(call.scope) if not c.scope.module.is_test]
    return bool(callers) and all(is_handshake_only(c, trees, depth + 1) for c in callers)


def _is_guarded(node: ast.AST, tree: Tree) -> bool:
    for parent in tree.ancestors(node):
        if _is_in_handshake_arm(node, parent, tree):
            return True
        if any(_leaves_on_modern(earlier, tree) for earlier in _statements_before(node, parent)):
            return True
        node = parent
    return False


def _is_in_handshake_arm(node: ast.AST, parent: ast.AST, tree: Tree) -> bool:
    if not isinstance(parent, ast.If | ast.IfExp) or node is parent.test:
        return False
    in_body = node in parent.body if isinstance(parent, ast.If) else node is parent.body
    modern_takes_body = on_modern(parent.test, tree)
    return modern_takes_body is not None and modern_takes_body != in_body


def _statements_before(node: ast.AST, parent: ast.AST) -> list[ast.stmt]:
    for name in ("body", "orelse"):
        block = getattr(parent, name, None)
        if isinstance(block, list) and node in block:
            return block[: block.index(node)]
    return []


def _leaves_on_modern(statement: ast.stmt, tree: Tree) -> bool:
    if not isinstance(statement, ast.If):
        return False
    taken = on_modern(statement.test, tree)
    return taken is not None and always_leaves(statement.body if taken else statement.orelse)


def on_modern(test: ast.AST, tree: Tree | None = None, depth: int = 0) -> bool | None:
    """What a condition gives on 2026-07-28, if that is certain. With a tree, names are followed."""
    match test:
        case ast.Attribute(_, "can_send_request"):
            return False
        case ast.UnaryOp(ast.Not(), inner):
            verdict = on_modern(inner, tree, depth)
            return None if verdict is None else not verdict
        case ast.BoolOp(kind, operands):
            verdicts = {on_modern(each, tree, depth) for each in operands}
            decisive = isinstance(kind, ast.Or)
            if decisive in verdicts:  # One true operand decides `or`, and one false `and`.
                return decisive
            return None if None in verdicts else not decisive
        case ast.Compare(left, [kind], [right]) if type(kind) in OPERATORS:
            return _compare(OPERATORS[type(kind)], left, right, tree)
        case ast.Call(function, [left, right]) if name_of(function) == "is_version_at_least":
            return _compare(operator.ge, left, right, tree)
    if tree is None or depth == MAX_DEPTH:
        return None
    if isinstance(test, ast.Name) and len(values := tree.assigned(test)) == 1:
        return on_modern(values[0], tree, depth + 1)
    if isinstance(test, ast.Call) and len(found := tree.definitions(test.func)) == 1:
        home, helper = found[0]
        results = [node.value for node in own_nodes(helper) if isinstance(node, ast.Return)]
        if len(results) == 1 and results[0]:
            return on_modern(results[0], home, depth + 1)
    return None


def _compare(
    compare: Callable[..., bool], left: ast.expr, right: ast.expr, tree: Tree | None
) -> bool | None:
    left_source = tree.sources(left)[0] if tree else left
    right_source = tree.sources(right)[0] if tree else right
    if "protocol_version" not in map(name_of, (left, right, left_source, right_source)):
        return None
    values = [_version(left) or _version(left_source), _version(right) or _version(right_source)]
    try:
        return compare(*values) if all(values) else None
    except TypeError:
        return None


def _version(node: ast.expr) -> object:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            versions = [_version(item) for item in items]
            return versions if all(versions) else None
    return MODERN if name_of(node) == "protocol_version" else CONSTANTS.get(name_of(node))
