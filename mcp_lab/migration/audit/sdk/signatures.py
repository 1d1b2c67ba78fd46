"""Attributes that are gone, and calls whose arguments have changed."""

import ast
from collections.abc import Iterator, Sequence

from mcp_lab.migration.audit.facts import Scope
from mcp_lab.migration.audit.tree import Function, Site, Tree, keyword, name_of, parameters
from mcp_lab.migration.audit.values import Instance
from mcp_lab.migration.changes import ATTRIBUTES, DERIVED, KEYWORDS, TABLE, removed

OLD_ATTRIBUTES = {name for _, name in ATTRIBUTES}
OLD_KEYWORDS = {name for _, name in KEYWORDS}
OLD_NAMES = {name for names in DERIVED["names"].values() for name in names}
BY_NAME = {"patch", "setattr", "import_module", "importorskip", "find_spec"}
AMBIENT = {"request_context", "get_context"}
TRANSPORT_OPTIONS = set(DERIVED["keywords"]["MCPServer"])
GENERICS = {"Server", "Context", "ServerRequestContext"}
LISTINGS = {f"ClientSession.{name}" for name in TABLE["decorators"] if name.startswith("list_")}
HIGH_LEVEL_SINCE_1_15 = [
    *("website_url", "icons", "auth_server_provider", "token_verifier"),
    *("event_store", "retry_interval"),
]
LOW_LEVEL_SINCE_1_15 = ["website_url", "icons", "lifespan"]
OLD_ARITY = {"call_tool": 2, "get_prompt": 2, "read_resource": 1}  # 2.x passes a context too.
PRIVATE_HOOKS = {
    *("_handle_message", "_handle_request", "_handle_notification", "_setup_handlers"),
    *("_receive_loop", "_received_request", "_received_notification", "_handle_incoming"),
}


def attributes(tree: Tree) -> Iterator[Site]:
    for node in tree.all(ast.Attribute):
        if node.attr in OLD_NAMES and isinstance(node.value, ast.Name | ast.Attribute):
            for name in tree.sdk_names(node):  # Such as `types.Content`.
                if (change := removed(name.path)) and not removed(name.home):
                    yield tree.site("sdk-attribute", node, change.fix)
        if node.attr not in OLD_ATTRIBUTES:
            continue
        for owner in sorted(tree.classes(node.value)):
            if not (change := ATTRIBUTES.get((owner, node.attr))):
                continue
            if owner == "Settings":
                yield tree.site("sdk-transport-option", node, change.fix)
            elif node.attr in AMBIENT:
                yield tree.site("sdk-request-context", node, change.fix)
            elif node.attr not in TABLE["decorators"]:
                yield tree.site("sdk-attribute", node, change.fix)


def imports_by_name(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        match call:
            case ast.Call(function, [ast.Constant(str(path)) as text, *_]):
                names_the_sdk = name_of(function) in BY_NAME and path.startswith("mcp.")
                if names_the_sdk and (change := removed(path)):
                    yield tree.site("sdk-import-by-name", text, change.fix)


def keywords(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        for argument in call.keywords:
            if argument.arg in OLD_KEYWORDS - {"error"}:  # That one has a rule of its own.
                yield from _old_keyword(tree, call, argument)
            elif argument.arg is None and "MCPServer" in tree.callee(call):
                if options := spread_options(tree, argument.value):
                    fix = KEYWORDS["MCPServer", min(options)].fix
                    yield tree.site("sdk-transport-option", argument, fix)
                if not shows_all_keys(tree, argument.value):
                    yield tree.site("sdk-unseen-options", argument)


def _old_keyword(tree: Tree, call: ast.Call, argument: ast.keyword) -> Iterator[Site]:
    for callee in sorted(tree.callee(call)):
        change = KEYWORDS.get((callee, argument.arg or ""))
        if change is None:
            continue
        if callee == "MCPServer":
            yield tree.site("sdk-transport-option", argument, change.fix)
        elif _is_known_only_by_name(tree, call.func):
            yield tree.site("sdk-maybe-keyword", argument)
        else:
            yield tree.site("sdk-keyword", argument, change.fix)


def _is_known_only_by_name(tree: Tree, function: ast.expr) -> bool:
    if not isinstance(function, ast.Attribute):
        return False
    return not tree.classes(function.value) and not tree.names(function)


def shows_all_keys(tree: Tree, node: ast.expr) -> bool:
    """Whether every key that `**node` may hold is written out in this file."""
    match node:
        case ast.Dict(keys):
            return all(isinstance(key, ast.Constant) for key in keys)
        case ast.Call(ast.Name("dict"), [], named):
            return all(each.arg for each in named)
        case ast.DictComp(_, _, [ast.comprehension(_, ast.Call(ast.Attribute(whole, "items")))]):
            return isinstance(whole, ast.Name) and shows_all_keys(tree, whole)
        case ast.Name(name) if owner := tree.owner(node):
            values = tree.assigned(node)
            if len(values) != len(owner.bindings[name]):
                return False  # It is also bound in some other way, such as by a parameter.
            for value in values:
                if not isinstance(value, ast.Dict | ast.Call) or not shows_all_keys(tree, value):
                    return False
            uses = [use for use in tree.all(ast.Name) if use.id == name]
            return all(_adds_no_unseen_key(tree, use) for use in uses if tree.owner(use) is owner)
    return False


def _adds_no_unseen_key(tree: Tree, use: ast.Name) -> bool:
    match tree.parents[use]:
        case ast.Assign() | ast.AnnAssign():
            return isinstance(use.ctx, ast.Store)
        case (
            ast.Subscript(_, ast.Constant()) | ast.keyword(None) | ast.Attribute(_, "items" | "get")
        ):
            return True
    return False


def spread_options(tree: Tree, node: ast.expr) -> set[str]:
    """The transport options that `**node` may hold."""
    return TRANSPORT_OPTIONS & written_keys(tree, node)


def written_keys(tree: Tree, node: ast.expr) -> set[str]:
    """The keys that the code is seen to put in a dictionary."""
    keys = [*_initial_keys(tree, node), *_keys_from_callers(tree, node)]
    if name_of(node):
        keys += _added_keys(tree, name_of(node))
    return {key for key in keys if isinstance(key, str)}


def _initial_keys(tree: Tree, node: ast.expr) -> Iterator[object]:
    for source in tree.sources(node):
        if isinstance(source, ast.Dict):
            yield from _constants(source.keys)
        elif isinstance(source, ast.Call) and name_of(source.func) == "dict":
            yield from (each.arg for each in source.keywords)


def _added_keys(tree: Tree, name: str) -> Iterator[object]:
    for item in tree.all(ast.Subscript):
        if isinstance(item.ctx, ast.Store) and name_of(item.value) == name:
            yield from _constants([item.slice])
    for call in tree.all(ast.Call):
        match call.func:
            case ast.Attribute(of, "update" | "setdefault") if name_of(of) == name:
                yield from (each.arg for each in call.keywords)
                if call.args:
                    first = call.args[0]
                    yield from _constants(first.keys if isinstance(first, ast.Dict) else [first])


def _keys_from_callers(tree: Tree, node: ast.expr) -> Iterator[object]:
    """If `node` is its function's `**kwargs`, the keywords that end up there."""
    function = tree.function_of(node)
    if not function or not function.args.kwarg or function.args.kwarg.arg != name_of(node):
        return
    own = {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
    for _, call in tree.calls_to(function):
        yield from (each.arg for each in call.keywords if each.arg not in own)


def _constants(nodes: Sequence[ast.expr | None]) -> list[object]:
    return [node.value for node in nodes if isinstance(node, ast.Constant)]


def positions(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        function = call.func.value if isinstance(call.func, ast.Subscript) else call.func
        name = name_of(function)
        name = tree.module.renames.get(name, name)
        if not (name[:1].isupper() or name.startswith("list_") or name == "__init__"):
            continue
        callee = tree.callee(call)
        if callee & {"MCPServer", "Server"} and parameter_names(tree, call) is None:
            yield tree.site("sdk-argument-order", call)
        if "MCPServer" in callee and len(call.args) > 1:
            yield tree.site("sdk-shifted-argument", call)
        elif "MCPServer" in callee and not call.args and not keyword(call, "name"):
            is_1x = any(each.name == "FastMCP" for each in tree.sdk_names(call.func))
            if is_1x and all(each.arg for each in call.keywords):
                yield tree.site("sdk-default-name", call)
        elif ("Server" in callee and len(call.args) > 1) or (callee & LISTINGS and call.args):
            is_listing = callee & LISTINGS
            detail = KEYWORDS["ClientSession.list_tools", "cursor"].fix if is_listing else ""
            yield tree.site("sdk-positional-argument", call, detail)
        elif "MCPError" in callee and _has_one_argument(call):
            yield tree.site("sdk-error-arguments", call)


def parameter_names(tree: Tree, call: ast.Call) -> list[str] | None:
    """What 1.x took a server's positional arguments for, or `None` if that is in doubt.

    1.15 put `website_url` and `icons` after `instructions`, so the argument there must show which
    order was meant.
    """
    if any(isinstance(each, ast.Starred) for each in call.args):
        return None
    is_high_level = "MCPServer" in tree.callee(call)
    first = ["name", "instructions"] if is_high_level else ["name", "version", "instructions"]
    rest = call.args[len(first) :]
    later = HIGH_LEVEL_SINCE_1_15 if is_high_level else LOW_LEVEL_SINCE_1_15
    if all(ast.unparse(each) == "None" for each in rest) or _is_text(tree, rest[0]):
        return first + later
    values = tree.values(rest[0])
    is_own = values and all(isinstance(each, Scope | Instance) for each in values)
    if is_own and len(rest) == 1:  # A function or an object is no address.
        return [*first, "auth_server_provider" if is_high_level else "lifespan"]
    return None


def _is_text(tree: Tree, node: ast.expr) -> bool:
    for source in tree.sources(node):
        is_literal = isinstance(source, ast.Constant) and isinstance(source.value, str)
        if not is_literal and not isinstance(source, ast.JoinedStr):
            return False
    return True


def _has_one_argument(call: ast.Call) -> bool:
    if call.keywords:
        return not call.args and [each.arg for each in call.keywords] == ["error"]
    return len(call.args) == 1 and not isinstance(call.args[0], ast.Starred)


def type_parameters(tree: Tree) -> Iterator[Site]:
    for node in tree.all(ast.Subscript):
        is_generic = name_of(node.value) in {*GENERICS, "RequestContext"}
        if is_generic and tree.names(node.value) & GENERICS and _has_1x_parameters(tree, node):
            yield tree.site("sdk-type-parameters", node)


def _has_1x_parameters(tree: Tree, node: ast.Subscript) -> bool:
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if name_of(node.value) == "Server":
        return len(items) == 2
    if name_of(node.value) == "RequestContext":
        return True
    if len(items) == 3 or "Session" in ast.unparse(items[0]):
        return True
    return any("fastmcp" in each.path for each in tree.sdk_names(node.value))


def overrides(tree: Tree) -> Iterator[Site]:
    for cls in tree.all(ast.ClassDef):
        scope = tree.scope_inside(cls)
        for method in cls.body:
            if not isinstance(method, Function) or not isinstance(scope, Scope):
                continue
            is_short = len(parameters(method)) == OLD_ARITY.get(method.name)
            if method.name in PRIVATE_HOOKS and tree.bases(scope):
                yield tree.site("sdk-override", method)
            elif is_short and not method.args.vararg and "MCPServer" in tree.bases(scope):
                yield tree.site("sdk-override-context", method)


FINDERS = [attributes, imports_by_name, keywords, positions, type_parameters, overrides]
