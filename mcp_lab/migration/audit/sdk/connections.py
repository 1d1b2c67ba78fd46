"""What lasts for a connection, and how one opens and ends, on either kind of server or a client."""

import ast
from collections.abc import Iterator

from mcp_lab.migration.audit.tree import Site, Tree, keyword, name_of

SERVERS = {"MCPServer", "Server"}
RULE_BY_KEYWORD = {
    "lifespan": "sdk-lifespan",
    "auth_server_provider": "sdk-oauth-server",
    "tools": "sdk-unwrapped-handler",
}
RULE_BY_CALL = {"stdio_client": "sdk-child-processes", "OAuthClientProvider": "sdk-oauth-client"}
ONLY_LOOKS = {"hasattr", "getattr", "isinstance", "bool", "type"}


def server_options(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        given = [each for each in call.keywords if each.arg in (*RULE_BY_KEYWORD, None)]
        if not given or SERVERS.isdisjoint(tree.callee(call) | _made_by(tree, call)):
            continue
        for option in given:
            if option.arg:
                yield tree.site(RULE_BY_KEYWORD[option.arg], option)
                continue
            for key, rule in RULE_BY_KEYWORD.items():
                if _has_key(tree, key):
                    yield tree.site(rule, option)
    for node in tree.all(ast.Attribute):
        is_set = node.attr == "lifespan" and isinstance(node.ctx, ast.Store)
        if is_set and tree.classes(node.value) & {"Server", "Settings"}:
            yield tree.site("sdk-lifespan", node)


def _made_by(tree: Tree, call: ast.Call) -> set[str]:
    """A subclass or a factory may pass its keywords on unnamed."""
    if any(function.args.kwarg for _, function in tree.definitions(call.func)):
        return tree.classes(call)
    return set()


def _has_key(tree: Tree, key: str) -> bool:
    """Whether a dictionary that this file passes with `**` may have the key."""
    dicts = [call for call in tree.all(ast.Call) if name_of(call.func) in ("dict", "update")]
    is_keyword = any(keyword(call, key) for call in dicts)
    return is_keyword or any(node.value == key for node in tree.all(ast.Constant))


def transports(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        name = name_of(call.func)
        if name in RULE_BY_CALL and tree.sdk_names(call.func):
            yield tree.site(RULE_BY_CALL[name], call)
        elif (option := keyword(call, "raise_exceptions")) and "Server.run" in tree.callee(call):
            if ast.unparse(option.value) != "False":
                yield tree.site("sdk-raise-exceptions", option)
        elif name in ("select", "register") and "stdin" in ast.unparse(call):
            yield tree.site("sdk-stdin", call)


def session_identity(tree: Tree) -> Iterator[Site]:
    """Each use of a session, other than to call it or to hand it to the project's own code."""
    for node in _sessions(tree):
        if not _is_used_in_passing(tree, node):
            yield tree.site("sdk-session-identity", node)


def _sessions(tree: Tree) -> Iterator[ast.expr]:
    names = set()
    for node in tree.all(ast.Attribute):
        if node.attr == "session" and isinstance(node.ctx, ast.Load):
            holders = tree.classes(node.value, guesses=True)
            if holders & {"Context", "ServerRequestContext"}:
                yield node
                names.update(_targets(tree.parents[node]))
    names.update(parameter.arg for parameter in tree.all(ast.arg))
    for name in tree.all(ast.Name):
        is_read = name.id in names and isinstance(name.ctx, ast.Load)
        if is_read and "ServerSession" in tree.classes(name, guesses=True):
            yield name


def _targets(statement: ast.AST) -> list[str]:
    match statement:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return []


def _is_used_in_passing(tree: Tree, node: ast.expr) -> bool:
    parent = tree.parents[node]
    if isinstance(parent, ast.keyword):
        parent = tree.parents[parent]
    match parent:
        case ast.Attribute(ctx=ast.Load()) | ast.If() | ast.UnaryOp() | ast.Assert():
            return True
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return True
        case ast.BoolOp():
            return _is_used_in_passing(tree, parent)
        case ast.Assign([ast.Name() as target]) | ast.AnnAssign(ast.Name() as target):
            return tree.owner(target) is tree.scope_of(target)
        case ast.Call(function):
            return name_of(function) in ONLY_LOOKS or bool(tree.definitions(function))
    return False


FINDERS = [server_options, transports, session_identity]
