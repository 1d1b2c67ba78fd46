"""Move transport options from the server's constructor and `settings` to where it is served.

Plain values go straight into the calls that serve HTTP. Values that are computed, read back or set
later are kept in one dictionary, which stands in for what `settings` held.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from mcp_lab.migration.audit.facts import Attribute, Module
from mcp_lab.migration.audit.sdk.signatures import shows_all_keys, spread_options, written_keys
from mcp_lab.migration.audit.sdk.timeouts import is_plain_name
from mcp_lab.migration.audit.tree import Comprehension, Site, Tree, keyword, name_of
from mcp_lab.migration.audit.values import Package
from mcp_lab.migration.migrate.rewrites.inline import quote_at
from mcp_lab.migration.migrate.work import Editor, Work

SHARED = {"host", "max_request_body_size", "transport_security"}
SSE = {*SHARED, "sse_path", "message_path"}
STREAMABLE = {
    *SHARED,
    *("streamable_http_path", "json_response", "stateless_http", "event_store"),
    *("retry_interval", "session_idle_timeout", "max_sessions"),
}
TAKES = {
    "sse_app": SSE,
    "streamable_http_app": STREAMABLE,
    "run_sse_async": {*SSE, "port"},
    "run_streamable_http_async": {*STREAMABLE, "port"},
}
TRANSPORTS = {"sse": TAKES["run_sse_async"], "streamable-http": TAKES["run_streamable_http_async"]}
DEFAULTS = {
    "host": '"127.0.0.1"',
    "port": "8000",
    "sse_path": '"/sse"',
    "message_path": '"/messages/"',
    "streamable_http_path": '"/mcp"',
    "json_response": "False",
    "stateless_http": "False",
    "transport_security": "None",
}
# 1.x chose this guard in the constructor, so setting `host` afterward never turned it off.
LOOPBACK_ONLY = (
    '(allowed_hosts=["127.0.0.1:*", "localhost:*", "[::1]:*"], '
    'allowed_origins=["http://127.0.0.1:*", "http://localhost:*", "http://[::1]:*"])'
)
LOOPBACK = ("127.0.0.1", "localhost", "::1")

Place = tuple[Tree, ast.Call]


@dataclass
class Server:
    tree: Tree
    call: ast.Call
    options: list[ast.keyword] = field(default_factory=list)  # In the constructor's call.
    settings: list[Site] = field(default_factory=list)  # Such as `server.settings.port`.
    serving: list[Place] = field(default_factory=list)  # The calls that may serve it over HTTP.


def move_options(work: Work) -> None:
    sites = work.sites("sdk-transport-option")
    if not sites:
        return
    servers = [Server(*place) for place in _constructions(work)]
    for site in sites:
        if isinstance(site.node, ast.keyword):
            for server in servers:
                if site.node in server.call.keywords:
                    server.options.append(site.node)
        elif found := _server_of(site.tree, site.node.value.value, servers):
            found.settings.append(site)
    for tree, call in _serving_calls(work):
        assert isinstance(call.func, ast.Attribute)
        if not tree.values(call.func.value) and call.func.attr in work.project.own_fields:
            if not tree.module.is_test:
                return  # It may be the owner's own method, which takes no options.
        elif found := _server_of(tree, call.func.value, servers):
            found.serving.append((tree, call))
        elif not tree.module.is_test:
            return  # Options must not be taken from a server that may be served here.
    for server in servers:
        keys = [key for each in server.options for key in _keys(server.tree, each)]
        keys += [each.node.attr for each in server.settings]
        if keys and all(key in TRANSPORTS["sse"] | STREAMABLE for key in keys):
            _move(work, server)


def _keys(tree: Tree, option: ast.keyword) -> list[str | None]:
    """The transport options that an argument may pass. `None` stands for any that cannot move."""
    if option.arg:
        return [option.arg]
    if not is_plain_name(option.value):
        return [None]
    return [key if key in DEFAULTS else None for key in sorted(spread_options(tree, option.value))]


def _holds_more(tree: Tree, option: ast.keyword) -> bool:
    """Whether a `**` argument may hold something that the constructor still takes."""
    if option.arg:
        return False
    others = written_keys(tree, option.value) - DEFAULTS.keys()
    return bool(others) or not shows_all_keys(tree, option.value)


def _some_of(editor: Editor, option: ast.keyword, test: str) -> str:
    """The part of a `**` argument that is `in`, or `not in`, the transport options."""
    keys = ", ".join(f'"{key}"' for key in _keys(editor.tree, option))
    return f"{{k: v for k, v in {editor.source(option.value)}.items() if k {test} [{keys}]}}"


def _constructions(work: Work) -> Iterator[Place]:
    for module in work.project.files:
        is_notebook = module.source.places is not None
        if is_notebook or not re.search("FastMCP|MCPServer", module.source.text):
            continue
        tree = work.trees[module]
        for call in tree.all(ast.Call):
            may_be_class = name_of(call.func)[:1].isupper() or isinstance(call.func, ast.Subscript)
            if may_be_class and "MCPServer" in tree.callee(call):
                yield tree, call


def _serving_calls(work: Work) -> Iterator[Place]:
    """The calls that may serve an `MCPServer` over HTTP."""
    for name in ("run", *TAKES):
        for found in work.project.calls.get(name, []):
            module = found.scope.module
            if not isinstance(found.function, Attribute) or module not in work.project.near_mcp:
                continue
            tree = work.trees[module]
            call = tree.node_of(found)
            if call is None or not isinstance(call.func, ast.Attribute):
                continue
            receiver, transport = call.func.value, _transport(call)
            is_distinct = name != "run" or keyword(call, "transport")
            is_server = "MCPServer" in tree.classes(receiver)
            is_stdio = name == "run" and getattr(transport, "value", None) == "stdio"
            is_stdio = is_stdio or (name == "run" and not call.args and not call.keywords)
            if (is_server or (is_distinct and not tree.values(receiver))) and not is_stdio:
                yield tree, call


def _transport(call: ast.Call) -> ast.expr | None:
    named = keyword(call, "transport")
    if named:
        return named.value
    return call.args[0] if call.args else None


def _server_of(tree: Tree, node: ast.expr, servers: list[Server]) -> Server | None:
    """Which of the project's servers an expression means, if there is no doubt."""
    real = [each for each in servers if not each.tree.module.is_test]
    makers = [
        function
        for source in tree.sources(node)
        if isinstance(source, ast.Call)
        for _, function in tree.definitions(source.func)
    ]
    for candidates in (
        [each for each in servers if each.call in tree.sources(node)],
        [each for each in servers if each.tree.function_of(each.call) in makers],
        [each for each in servers if _is_imported_as(tree, node, each)],
        real,
    ):
        if candidates:
            return candidates[0] if len(candidates) == 1 else None
    return None


def _is_imported_as(tree: Tree, node: ast.expr, server: Server) -> bool:
    """Whether an expression names the variable that another file keeps this server in."""
    name = tree.module.renames.get(name_of(node), name_of(node))
    home = server.tree.module.location
    if isinstance(node, ast.Attribute):
        is_from_there = Package(home) in tree.values(node.value)
    else:
        imports = [each for each in tree.module.imports if each.name == name]
        is_from_there = home in map(tree.resolver.project.locate, imports)
    return is_from_there and server.call in server.tree.assigned(ast.Name(name))


def _move(work: Work, server: Server) -> None:
    editor = work.editor(server.tree.module)
    values = {each.arg: editor.source(each.value) for each in server.options if each.arg}
    if not all(map(_can_take_options, (call for _, call in server.serving))):
        return
    is_plain = all(each.arg and _is_same_everywhere(server, each.value) for each in server.options)
    if is_plain and not server.settings and server.serving:
        for tree, call in server.serving:
            _pass_options(work.editor(tree.module), call, values)
    elif _is_made_for_several(server) or not _keep_in_dictionary(work, server, values):
        return
    mixed = [each for each in server.options if _holds_more(server.tree, each)]
    for each in mixed:
        editor.replace(each.value, _some_of(editor, each, "not in"))
    editor.remove_arguments(server.call, [each for each in server.options if each not in mixed])


def _is_made_for_several(server: Server) -> bool:
    """Whether one call makes several servers, which cannot share a dictionary."""
    tree = server.tree
    if not server.serving:
        return False
    if any(isinstance(each, ast.For | Comprehension) for each in tree.ancestors(server.call)):
        return True
    function = tree.function_of(server.call)
    scope = tree.scope_inside(function) if function else None
    if not scope or all(call in ast.walk(function or call) for _, call in server.serving):
        return False
    places = [call.scope for call in tree.resolver.callers(scope) if not call.scope.module.is_test]
    return len(places) > len(set(places)) and len(server.serving) > 1


def _can_take_options(call: ast.Call) -> bool:
    transport = _transport(call) if name_of(call.func) == "run" else None
    inner = [n for n in ast.walk(transport) if isinstance(n, ast.Call)] if transport else []
    is_pure = all(name_of(n.func) in ("get", "getenv", "lower", "cast", "str") for n in inner)
    has_transport = transport or name_of(call.func) != "run"
    return bool(has_transport) and is_pure and all(each.arg for each in call.keywords)


def _is_same_everywhere(server: Server, value: ast.expr) -> bool:
    """Whether the expression can move to the serving calls and mean the same."""
    if isinstance(value, ast.Constant):
        return True
    tree = server.tree
    if not isinstance(value, ast.Name) or not (owner := tree.owner(value)):
        return False
    is_fixed = len(owner.bindings[value.id]) == 1
    return is_fixed and all(
        home is tree and tree.owner_at(call, value.id) is owner for home, call in server.serving
    )


def _pass_options(editor: Editor, call: ast.Call, values: dict[str, str], whole: str = "") -> None:
    """`whole` is the dictionary that holds all of `values`."""
    given = {each.arg for each in call.keywords}
    values = {key: value for key, value in values.items() if key not in given}
    transport = _transport(call)
    special = {}
    if name_of(call.func) in TAKES:
        takes = TAKES[name_of(call.func)]
    elif isinstance(transport, ast.Constant):
        takes = TRANSPORTS.get(str(transport.value), set())
    else:  # Stdio ignores every option, but each HTTP transport refuses the other's.
        takes = {*SHARED, "port"}
        special = {
            name: [k for k in values if k in own - takes] for name, own in TRANSPORTS.items()
        }
    texts = [f"{key}={value}" for key, value in values.items() if key in takes]
    if whole and len(texts) == len(values) and not given & values.keys():
        texts = [f"**{whole}"]
    for name, keys in special.items():
        if keys and transport:
            items = ", ".join(f'"{key}": {values[key]}' for key in keys)
            subject = editor.source(transport)
            is_simple = isinstance(transport, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
            subject = subject if is_simple else f"({subject})"
            texts.append(f'**({{{items}}} if {subject} == "{name}" else {{}})')
    if texts:
        editor.add_arguments(call, texts)


def _keep_in_dictionary(work: Work, server: Server, values: dict[str, str]) -> bool:
    """Hold the options in a dictionary, if all their users can reach it. Says whether it did."""
    users: dict[Module, list[ast.AST]] = defaultdict(list)
    for tree, node in (*server.serving, *((site.tree, site.node) for site in server.settings)):
        users[tree.module].append(node)
    home = server.tree.module if server.options or len(users) != 1 else next(iter(users))
    imports = {module: work.import_from(module, home) for module in users if module is not home}
    spread = [each for each in server.options if not each.arg]
    maybe = {key for each in spread for key in _keys(server.tree, each)}
    missing = (maybe | {site.node.attr for site in server.settings}) - values.keys()
    editor, statement = work.editor(home), server.tree.statement_of(server.call)
    is_attribute_of_class = isinstance(server.tree.parents[statement], ast.ClassDef)
    if not all(imports.values()) or missing - DEFAULTS.keys() or is_attribute_of_class:
        return False
    if (server.options and not editor.starts_line(statement)) or (spread and server.settings):
        return False
    first = server.call if home is server.tree.module else users[home][0]
    first = min([first, *users[home]], key=lambda node: getattr(node, "lineno", 0))
    top = editor.tree.outermost(first)
    name = editor.fresh("http_options")
    initial = {key: DEFAULTS[key] for key in DEFAULTS if key in missing}
    later: list[str] = []
    if "transport_security" not in values and not spread and _needs_old_guard(server):
        guard, later = _old_guard(editor, server, name, top)
        if guard:
            initial["transport_security"] = guard
    is_at_top = statement is top
    _declare_dictionary(editor, server, name, initial | values if is_at_top else initial, top)
    if values and not is_at_top:
        passed = ", ".join(f"{key}={value}" for key, value in values.items())
        editor.insert_before(statement, [f"{name}.update({passed})"])
    if later:
        editor.insert_before(statement, later)
    for each in spread:
        is_mixed = _holds_more(server.tree, each)
        moved = _some_of(editor, each, "in") if is_mixed else editor.source(each.value)
        editor.insert_before(statement, [f"{name}.update({moved})"])
    for module, node in imports.items():
        assert node
        work.editor(module).extend_import(node, name)
    for site in server.settings:
        user = work.editor(site.module)
        quote = quote_at(user, site.node)
        user.replace(site.node, f"{name}[{quote}{site.node.attr}{quote}]")
    held = {key: f'{name}["{key}"]' for key in initial | values}
    for tree, call in server.serving:
        _pass_options(work.editor(tree.module), call, held, name)
    return True


def _declare_dictionary(
    editor: Editor, server: Server, name: str, values: dict[str, str], place: ast.stmt
) -> None:
    lines = []
    if not server.serving:
        lines.append(f"# To serve HTTP, pass these to `run`, as in `**{name}`.")
    items = ", ".join(f'"{key}": {value}' for key, value in values.items())
    lines.append(f"{name}: dict[str, {editor.name('typing.Any', place)}] = {{{items}}}")
    if isinstance(place, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.If):
        lines += ["", ""]
    editor.insert_before(place, lines)


def _old_guard(editor: Editor, server: Server, name: str, place: ast.stmt) -> tuple[str, list[str]]:
    """The `transport_security` that 1.x chose: its first value, and any lines that settle it."""
    host = keyword(server.call, "host")
    if host and isinstance(host.value, ast.Constant) and host.value.value not in LOOPBACK:
        return "", []
    path = "mcp.server.transport_security.TransportSecuritySettings"
    guard = editor.name(path, place) + LOOPBACK_ONLY
    if not host or isinstance(host.value, ast.Constant):
        return guard, []
    test = f'if {name}["host"] in {LOOPBACK}:'.replace("'", '"')
    return "None", [test, f'    {name}["transport_security"] = {guard}']


def _needs_old_guard(server: Server) -> bool:
    """Whether the code changes the host after the constructor, or touches the guard itself."""
    return any(
        site.node.attr == "transport_security"
        or (site.node.attr == "host" and isinstance(site.node.ctx, ast.Store))
        for site in server.settings
    )


REWRITES = [move_options]
