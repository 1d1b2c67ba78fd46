"""Call the SDK as 2.x expects: renamed members, and arguments that moved or changed type."""

import ast
import re

from mcp_lab.migration.audit.sdk.signatures import parameter_names
from mcp_lab.migration.audit.sdk.timeouts import is_timedelta
from mcp_lab.migration.audit.tree import Site, name_of
from mcp_lab.migration.changes import ATTRIBUTES, KEYWORDS
from mcp_lab.migration.migrate.draft import arguments
from mcp_lab.migration.migrate.rewrites.inline import in_place_of
from mcp_lab.migration.migrate.work import Work


def rename_attributes(work: Work) -> None:
    for site in work.sites("sdk-attribute"):
        changes = [ATTRIBUTES.get((c, site.node.attr)) for c in site.tree.classes(site.node.value)]
        if new := next((change.new for change in changes if change), None):
            editor, call = work.editor(site.module), site.tree.call_of(site.node)
            if not site.node.attr.startswith("get_"):
                editor.rename(site.node, new)
            elif call:  # The method became a property.
                editor.rename(site.node, new)
                editor.edit(editor.end(site.node), editor.end(call), "")


def rename_keywords(work: Work) -> None:
    for site in work.sites("sdk-keyword"):
        editor, call = work.editor(site.module), site.tree.parents[site.node]
        assert isinstance(call, ast.Call)
        changes = [KEYWORDS.get((callee, site.node.arg)) for callee in site.tree.callee(call)]
        new = next((change.new for change in changes if change), None)
        if site.node.arg == "cursor":
            params = editor.name("mcp.types.PaginatedRequestParams", call)
            editor.wrap(site.node, f"params={params}(", ")")
        elif new:
            editor.rename(site.node, new)
        elif new == "":
            editor.remove_arguments(call, [site.node])


def name_positional_arguments(work: Work) -> None:
    """Only a call that still says `FastMCP` is surely passing instructions, and not a title."""
    for site in (*work.sites("sdk-shifted-argument"), *work.sites("sdk-positional-argument")):
        editor, call = work.editor(site.module), site.node
        is_high_level = site.rule == "sdk-shifted-argument"
        if any(isinstance(each, ast.Starred) for each in call.args):
            continue
        if site.detail:  # The argument is a cursor.
            params = editor.name("mcp.types.PaginatedRequestParams", call)
            editor.wrap(call.args[0], f"params={params}(cursor=", ")")
        elif is_high_level and not _says_fastmcp(work, site):
            continue
        elif names := parameter_names(site.tree, call):
            for earlier, value, name in zip(call.args, call.args[1:], names[1:], strict=False):
                at = editor.start_after_comma(earlier, value)
                editor.edit(at, at, f"{name}=")


def _says_fastmcp(work: Work, site: Site) -> bool:
    """A subclass says it in its bases, which may be in another file."""
    names = {each.name for each in site.tree.sdk_names(site.node.func)}
    return work.imports_fastmcp and "MCPServer" not in names


def keep_default_name(work: Work) -> None:
    for site in work.sites("sdk-default-name"):
        editor, found = work.editor(site.module), arguments(site.node)
        if found:
            gap = editor.gap_before(found[0])
            editor.wrap(found[0], f'"FastMCP",{gap}', "")
        else:
            editor.add_arguments(site.node, ['"FastMCP"'])


def drop_session_type(work: Work) -> None:
    for site in work.sites("sdk-type-parameters"):
        editor, node = work.editor(site.module), site.node
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        function = site.tree.function_of(node)
        decorators = [d for d in getattr(function, "decorator_list", []) if isinstance(d, ast.Call)]
        must_be_bare = any(name_of(each.func) in ("prompt", "resource") for each in decorators)
        kept = items[:1] if name_of(node.value) == "Server" else items[1:]
        says_nothing = all(ast.unparse(each) in ("None", "Any", "object") for each in kept)
        is_clients = "ClientSession" in ast.unparse(items[0])
        if must_be_bare or is_clients or (says_nothing and name_of(node.value) != "Server"):
            editor.edit(editor.end(node.value), editor.end(node), "")
        else:
            editor.remove_items(items, [each for each in items if each not in kept])
        if name_of(items[0]) == "ServerSession":
            editor.name.note_replaced_use("ServerSession")


def unwrap_error_data(work: Work) -> None:
    for site in work.sites("sdk-error-arguments"):
        editor, call = work.editor(site.module), site.node
        [argument] = arguments(call)
        error = argument.value if isinstance(argument, ast.keyword) else argument
        is_text = isinstance(error, ast.Constant | ast.JoinedStr)  # Which failed on 1.x too.
        if (
            isinstance(error, ast.Call)
            and error.keywords
            and "ErrorData" in site.tree.names(error.func)
        ):
            if name_of(error.func) == "ErrorData":
                editor.name.note_replaced_use("ErrorData")
            editor.lift_arguments(call, error)
        elif name_of(call.func) != "__init__" and not is_text:
            if isinstance(argument, ast.keyword):
                editor.edit(
                    editor.start(argument), editor.text.index("=", editor.start(argument)) + 1, ""
                )
            editor.wrap(call.func, "", ".from_error_data")


def timedelta_as_seconds(work: Work) -> None:
    for site in work.sites("sdk-timedelta"):
        editor, node = work.editor(site.module), site.node
        if not is_timedelta(site.tree, node):
            value, timedelta = editor.source(node), editor.name("datetime.timedelta", node)
            either = f"{value}.total_seconds() if isinstance({value}, {timedelta}) else {value}"
            editor.replace(node, in_place_of(site.tree, node, either))
        elif isinstance(node, ast.BinOp):
            editor.wrap(node, "(", ").total_seconds()")
        else:
            editor.wrap(node, "", ".total_seconds()")


def drop_unused_third_stream(work: Work) -> None:
    for site in work.sites("sdk-streams"):
        last = site.node.elts[-1]
        around = ast.walk(site.tree.function_of(last) or site.tree.root)
        reads = [n for n in around if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
        if isinstance(last, ast.Name) and last.id not in [each.id for each in reads]:
            work.editor(site.module).remove_items(site.node.elts, [last])


def accept_context(work: Work) -> None:
    """An override of `call_tool` or a sibling takes the context, and hands it to `super()`."""
    for site in work.sites("sdk-override-context"):
        editor, method = work.editor(site.module), site.node
        if "context" in re.findall(r"\w+", ast.unparse(method)):
            continue
        last = [method.args.args[-1], *method.args.defaults][-1]
        context = editor.name("mcp.server.mcpserver.Context", method)
        gap = f"\n{editor.indent(last)}" if editor.starts_line(method.args.args[-1]) else " "
        editor.wrap(last, "", f",{gap}context: {context} | None = None")
        for call in (node for node in ast.walk(method) if isinstance(node, ast.Call)):
            if ast.unparse(call.func) == f"super().{method.name}":
                editor.add_arguments(call, ["context=context"])


REWRITES = [
    rename_attributes,
    rename_keywords,
    name_positional_arguments,
    keep_default_name,
    drop_session_type,
    unwrap_error_data,
    timedelta_as_seconds,
    drop_unused_third_stream,
    accept_context,
]
