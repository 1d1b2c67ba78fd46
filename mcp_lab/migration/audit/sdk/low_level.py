"""The low-level `Server`: its 1.x decorators, and what a move to 2.x handlers tends to lose."""

import ast
import re
from collections.abc import Iterator

from mcp_lab.migration.audit.sdk.uncaught import uncaught_in
from mcp_lab.migration.audit.tree import (
    Function,
    Site,
    Tree,
    keyword,
    name_of,
    own_nodes,
    parameters,
)
from mcp_lab.migration.audit.values import is_guess
from mcp_lab.migration.changes import TABLE

DECORATORS: dict[str, dict[str, str]] = TABLE["decorators"]
BY_METHOD = {row["method"]: name for name, row in DECORATORS.items()}
HIGH_LEVEL_ONLY = re.compile(
    r"notify_\w+|elicit(_url)?|report_progress|read_resource|request_context"
    r"|log|debug|info|warning|error"
)
# `InitializationOptions`' names for what a `Server` holds, in the order of its 1.x parameters.
IDENTITY = {"server_name": "name", "server_version": "version", "instructions": "instructions"}
# The decorators whose handler 2026-07-28 never calls, with the rule that says so.
UNCALLED = {
    "subscribe_resource": "sdk-subscribe-handler",
    "set_logging_level": "sdk-level-handler",
    "progress_notification": "sdk-progress-handler",
}
VALIDATES = re.compile(r"\b(jsonschema|model_validate\w*|TypeAdapter|\w*validate\w*\()")


def decorators(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        match call.func:
            case ast.Attribute(server, name) if name in DECORATORS:
                if _is_old_decorator(tree, call, server, name):
                    yield tree.site("sdk-decorator", call)


def _is_old_decorator(tree: Tree, call: ast.Call, server: ast.expr, name: str) -> bool:
    classes = tree.classes(server)
    if classes == {"Server"}:
        return True
    if not isinstance(tree.parents[call], Function) and not tree.call_of(call):
        return False  # It is applied to no function.
    if "Server" in classes:
        return True
    if name == "completion":  # The high-level server has this one too, and keeps it.
        return False
    return classes == {"fastmcp"} or all(map(is_guess, tree.values(server)))


def lost_in_the_new_era(tree: Tree) -> Iterator[Site]:
    """What a 1.x server offered, and a client on 2026-07-28 is not offered."""
    for site in decorators(tree):
        if rule := UNCALLED.get(site.node.func.attr):
            yield tree.site(rule, site.node)
    for call in tree.all(ast.Call):
        if _adds_capabilities(tree, call):
            yield tree.site("sdk-capabilities", call)


def _adds_capabilities(tree: Tree, call: ast.Call) -> bool:
    """Whether this call advertises, in the handshake, more than the handlers imply."""
    match name_of(call.func):
        case "NotificationOptions" if tree.sdk_names(call.func):
            given = [*call.args, *(each.value for each in call.keywords)]
        case "ServerCapabilities" if tree.sdk_names(call.func):
            return any(name_of(each.func) == "InitializationOptions" for each in tree.all(ast.Call))
        case "create_initialization_options" | "get_capabilities":
            named = keyword(call, "experimental_capabilities")
            given = [named.value] if named else call.args[1:]
        case _:
            return False
    return any(ast.unparse(value) not in ("False", "None", "{}") for value in given)


def _handlers(tree: Tree) -> Iterator[tuple[str, Tree, Function]]:
    """The handlers that are registered as 2.x has it, each with its decorator's old name."""
    for call in tree.all(ast.Call):
        passed = []
        for argument in call.keywords:
            if argument.arg and argument.arg.startswith("on_"):
                passed.append((argument.arg.removeprefix("on_"), argument.value))
        match call:
            case ast.Call(
                ast.Attribute(_, "add_request_handler"), [ast.Constant(method), _, value]
            ):
                passed = [(BY_METHOD.get(str(method), ""), value)]
        if passed and tree.callee(call) & {"Server", "Server.add_request_handler"}:
            for name, value in passed:
                if name in DECORATORS:
                    yield from ((name, *found) for found in tree.definitions(value))


def new_handlers(tree: Tree) -> Iterator[Site]:
    for name, home, function in _handlers(tree):
        context = [each.arg for each in parameters(function)[:1]]
        for node in own_nodes(function):
            match node:
                case ast.Attribute(ast.Name(of), member) if of in context:
                    if HIGH_LEVEL_ONLY.fullmatch(member):
                        yield home.site("sdk-low-level-context", node)
                case ast.Return(ast.List() | ast.ListComp() | ast.Tuple() | ast.JoinedStr()):
                    yield home.site("sdk-bare-result", node)
                case ast.Return(ast.Constant(str() | bytes())):
                    yield home.site("sdk-bare-result", node)
        for error in uncaught_in(home, function):
            if error.names.isdisjoint({"MCPError", "UrlElicitationRequiredError"}):
                yield error.tree.site("sdk-low-level-exception", error.node)
        if name == "call_tool" and _reads_arguments(function) and not _validates(home, function):
            yield home.site("sdk-unvalidated", function)


def _reads_arguments(function: Function) -> bool:
    expressions = (node for node in own_nodes(function) if isinstance(node, ast.expr))
    return "arguments" in map(name_of, expressions)


def _validates(tree: Tree, function: Function) -> bool:
    calls = [node for node in own_nodes(function) if isinstance(node, ast.Call)]
    helpers = [helper for call in calls for _, helper in tree.definitions(call.func)]
    builds_model = any(
        name_of(call.func)[:1].isupper() and any(each.arg is None for each in call.keywords)
        for call in calls
    )
    return builds_model or any(VALIDATES.search(ast.unparse(f)) for f in (function, *helpers))


def constructions(tree: Tree) -> list[tuple[Tree, ast.Call]]:
    """Where this file makes a low-level server or, if it makes none, where the project does."""
    here, elsewhere = [], []
    for call in tree.resolver.project.calls.get("Server", []):
        home = tree.trees[call.scope.module]
        node = home.node_of(call)
        if node is None or "Server" not in home.callee(node):
            continue
        if home is tree:
            here.append((home, node))
        elif not home.module.is_test:
            elsewhere.append((home, node))
    return here or elsewhere


def initialization_options(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        if name_of(call.func) == "InitializationOptions" and tree.sdk_names(call.func):
            for given in call.keywords:
                if given.arg in IDENTITY and not _server_agrees(tree, given):
                    yield tree.site("sdk-initialization-options", given)


def _server_agrees(tree: Tree, option: ast.keyword) -> bool:
    """Whether the server itself says this too, or may."""
    name, servers = IDENTITY[option.arg or ""], constructions(tree)
    for home in {tree, *(home for home, _ in servers)}:
        attributes = [node for node in home.all(ast.Attribute) if node.attr == name]
        meant = [n for n in attributes if n is option.value or isinstance(n.ctx, ast.Store)]
        if any("Server" in home.classes(node.value) for node in meant):
            return True
    for home, call in servers:
        position = list(IDENTITY.values()).index(name)
        held = [*call.args[position:], *(k.value for k in call.keywords if k.arg in (name, None))]
        if not held:
            continue
        in_options, in_server = _text(tree, option.value), _text(home, held[0])
        if in_options is None or in_server is None or in_options == in_server:
            return True
    return not servers and name != "instructions"


def _text(tree: Tree, node: ast.expr) -> str | None:
    match tree.sources(node):
        case [ast.Constant(str(text))]:
            return text
    return None


FINDERS = [decorators, lost_in_the_new_era, new_handlers, initialization_options]
