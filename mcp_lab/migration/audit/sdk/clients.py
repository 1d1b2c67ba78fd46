"""What changed for a client: the HTTP transport, `httpx` and OAuth."""

import ast
from collections.abc import Iterator

from mcp_lab.migration.audit.sdk import timeouts
from mcp_lab.migration.audit.tree import Site, Tree, own_nodes

TRANSPORTS = {"streamable_http_client", "sse_client"}
OLD_CODES = {408, 32600}


def arguments(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        for argument in call.keywords:
            made = [v.func for v in tree.sources(argument.value) if isinstance(v, ast.Call)]
            if argument.arg in ("http_client", "auth"):
                if any(_is_httpx(tree, each) for each in made) and tree.callee(call) & TRANSPORTS:
                    yield tree.site("sdk-httpx", argument)
                elif _is_httpx(tree, call.func) and any(map(tree.sdk_names, made)):
                    yield tree.site("sdk-httpx", call)
            elif argument.arg == "callback_handler" and "OAuthClientProvider" in tree.callee(call):
                for home, function in tree.definitions(argument.value):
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
                inner = [each for source in tree.sources(value) for each in ast.walk(source)]
                calls = [each for each in inner if isinstance(each, ast.Call)]
                if any("streamable_http_client" in tree.names(call.func) for call in calls):
                    yield tree.site("sdk-streams", node)


def failures(tree: Tree) -> Iterator[Site]:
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


def _calls(body: list[ast.stmt]) -> list[ast.Call]:
    return [node for each in body for node in ast.walk(each) if isinstance(node, ast.Call)]


def _calls_the_sdk(tree: Tree, body: list[ast.stmt]) -> bool:
    callees = {name.partition(".")[0] for call in _calls(body) for name in tree.callee(call)}
    return bool(callees & {*TRANSPORTS, "Client", "ClientSession"})


def _is_old(code: ast.expr) -> bool:
    is_number = isinstance(code, ast.Constant) and code.value in OLD_CODES
    return is_number or ast.unparse(code).endswith("codes.REQUEST_TIMEOUT")


FINDERS = [arguments, streams, failures, *timeouts.FINDERS]
