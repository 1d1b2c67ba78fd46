"""What changed for a client: the HTTP transport, `httpx` and OAuth."""

import ast
from collections.abc import Iterator, Sequence

from mcp_lab.migration.audit.sdk import timeouts
from mcp_lab.migration.audit.tree import Site, Tree, keyword, own_nodes

TRANSPORTS = {"streamable_http_client", "sse_client"}
OLD_CODES = {408, 32600}


def httpx_objects(tree: Tree) -> Iterator[Site]:
    """An `httpx` object that is passed to the SDK, or the SDK's that is passed to `httpx`."""
    for call in tree.all(ast.Call):
        for argument in call.keywords:
            if argument.arg not in ("http_client", "auth"):
                continue
            made = [v.func for v in tree.sources(argument.value) if isinstance(v, ast.Call)]
            if any(_is_httpx(tree, each) for each in made) and tree.callee(call) & TRANSPORTS:
                yield tree.site("sdk-httpx", argument)
            elif _is_httpx(tree, call.func) and any(map(tree.sdk_names, made)):
                yield tree.site("sdk-httpx", call)


def oauth_callbacks(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        callback = keyword(call, "callback_handler")
        if not callback or "OAuthClientProvider" not in tree.callee(call):
            continue
        for home, function in tree.definitions(callback.value):
            for node in own_nodes(function):
                if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
                    yield home.site("sdk-oauth-callback", node)


def _is_httpx(tree: Tree, node: ast.expr) -> bool:
    return tree.dotted(node).startswith("httpx.")


def streams(tree: Tree) -> Iterator[Site]:
    for node in tree.all(ast.Tuple):
        if len(node.elts) != 3 or not isinstance(node.ctx, ast.Store):
            continue
        match tree.parents[node]:
            case ast.withitem(value) | ast.Assign(_, value):
                calls = _calls(tree.sources(value))
                if any("streamable_http_client" in tree.names(call.func) for call in calls):
                    yield tree.site("sdk-streams", node)


def except_clauses(tree: Tree) -> Iterator[Site]:
    blocks: list[ast.Try | ast.TryStar] = [*tree.all(ast.Try), *tree.all(ast.TryStar)]
    for block in blocks:
        for handler in block.handlers:
            caught = ast.walk(handler.type) if handler.type else []
            old = [n for n in caught if isinstance(n, ast.expr) and _is_httpx(tree, n)]
            if old and "httpx2" not in ast.unparse(block) and _calls_the_sdk(tree, block.body):
                is_shared = any(_is_httpx(tree, call.func) for call in _calls(block.body))
                yield tree.site("sdk-httpx-too" if is_shared else "sdk-httpx", old[0])
            if handler.type and handler.name and "MCPError" in tree.names(handler.type):
                for node in ast.walk(handler):
                    match node:
                        case ast.Compare(ast.Attribute(_, "code"), _, [code]) if _is_old(code):
                            yield tree.site("sdk-error-code", code)


def _calls(body: Sequence[ast.AST]) -> list[ast.Call]:
    return [node for each in body for node in ast.walk(each) if isinstance(node, ast.Call)]


def _calls_the_sdk(tree: Tree, body: list[ast.stmt]) -> bool:
    callees = {name.partition(".")[0] for call in _calls(body) for name in tree.callee(call)}
    return bool(callees & {*TRANSPORTS, "Client", "ClientSession"})


def _is_old(code: ast.expr) -> bool:
    is_number = isinstance(code, ast.Constant) and code.value in OLD_CODES
    return is_number or ast.unparse(code).endswith("codes.REQUEST_TIMEOUT")


FINDERS = [httpx_objects, oauth_callbacks, streams, except_clauses, *timeouts.FINDERS]
