"""Keep what a whole server did on 1.x, with a small subclass in place of `MCPServer`.

A subclass sees every handler, wherever and however it is registered, and leaves the functions as
they are for code that calls them directly.
"""

import ast
from collections import defaultdict
from collections.abc import Callable

from mcp_lab.migration.audit.facts import Module, Scope
from mcp_lab.migration.audit.marks import PREFIX, line_to_mark
from mcp_lab.migration.audit.sdk.servers import called_or_extended, registrations
from mcp_lab.migration.migrate.work import Editor, Work

# Gives the lines that define a subclass, from its name, its base and the node that it replaces.
Definition = Callable[[Editor, str, str, ast.expr], list[str]]

EXCEPTIONS = "mcp.server.mcpserver.exceptions"
WRAPPER = """\
def {wrap}(fn):
    @{wraps}(fn)
    async def wrapper(*args, **kwargs):
        result = fn(*args, **kwargs)
        return await result if {iscoroutine}(result) else result

    return wrapper


class {name}({base}):
    # Runs `def` handlers one at a time, as mcp 1.x did. For threads, use {base}."""
WRAPPING_METHODS = {
    "tool": """
    def add_tool(self, fn, *args, **kwargs):
        super().add_tool({wrap}(fn), *args, **kwargs)""",
    "resource": """
    def resource(self, *args, **kwargs):
        register = super().resource(*args, **kwargs)

        def decorator(fn):
            register({wrap}(fn))
            return fn

        return decorator""",
    "add_resource": """
    def add_resource(self, resource):
        if hasattr(resource, "fn"):
            resource.fn = {wrap}(resource.fn)
        super().add_resource(resource)""",
    "prompt": """
    def add_prompt(self, prompt):
        prompt.fn = {wrap}(prompt.fn)
        super().add_prompt(prompt)""",
}
SAME_METHOD = {"add_tool": "tool", "add_prompt": "prompt"}
ERROR_TEXT_CLASS = """\
class {name}({base}):
    # Sends clients the text of any exception, as mcp 1.x did. To hide it, use {base}."""
ERROR_TEXT_TOOL = """
    async def call_tool(self, *args, **kwargs):
        try:
            return await super().call_tool(*args, **kwargs)
        except {unexpected} as error:
            raise {shown}(f"{{error}}: {{error.__cause__}}") from error"""
ERROR_TEXT_RESOURCE = ERROR_TEXT_TOOL.replace("call_tool", "read_resource")
ERROR_TEXT_PROMPT = """
    async def get_prompt(self, *args, **kwargs):
        try:
            return await super().get_prompt(*args, **kwargs)
        except ValueError as error:
            if cause := error.__cause__ and error.__cause__.__cause__:
                raise {shown}(0, f"{{error}}: {{cause}}") from error
            raise"""


def keep_one_at_a_time(work: Work) -> None:
    by_file: dict[Module, list[ast.expr]] = defaultdict(list)
    for site in work.sites("sdk-thread"):
        by_file[site.module].append(site.node)
    for module, nodes in by_file.items():
        _use_subclass(work, module, nodes, "SerialServer", _serial_class)


def keep_error_text(work: Work) -> None:
    """This goes by the marks, so it also works on a server that an earlier run has migrated."""
    by_file: dict[Module, list[ast.expr]] = defaultdict(list)
    for mark in work.marks:
        if mark.rule == "sdk-masked-exception":
            editor = work.editor(mark.module)
            if nodes := _classes_below(editor, mark.line):
                by_file[mark.module] += nodes
                editor.delete_line(mark.line)
    for module, nodes in by_file.items():
        _use_subclass(work, module, nodes, "ErrorTextServer", _error_text_class)


def _classes_below(editor: Editor, line: int) -> list[ast.expr]:
    """The server classes that the code under a mark calls or extends."""
    tree = editor.tree
    if not editor.line(line).lstrip().startswith(PREFIX):
        return []
    last = line
    while editor.line(last).lstrip().startswith("#"):
        last += 1
    found = []
    for node in called_or_extended(tree):
        if node.lineno >= last and line < line_to_mark(tree.site("", node)) <= last:
            own = [value for value in tree.values(node) if isinstance(value, Scope)]
            extends_it = any(c.kind == "class" and "MCPServer" in tree.bases(c) for c in own)
            if extends_it or "MCPServer" in tree.names(node):
                found.append(node)
    return found


def _serial_class(editor: Editor, name: str, base: str, at: ast.expr) -> list[str]:
    found = [each for each in registrations(editor.tree) if not each.is_async]
    needed = {SAME_METHOD.get(each.method, each.method) for each in found}
    needed = needed or {"tool", "resource", "prompt"}
    parts = [WRAPPER, *(text for key, text in WRAPPING_METHODS.items() if key in needed)]
    text = "\n".join(parts).format(
        name=name,
        base=base,
        wrap=editor.fresh("on_event_loop"),
        wraps=editor.name("functools.wraps", at),
        iscoroutine=editor.name("inspect.iscoroutine", at),
    )
    return text.split("\n")


def _error_text_class(editor: Editor, name: str, base: str, at: ast.expr) -> list[str]:
    kinds = {each.method.removeprefix("add_") for each in registrations(editor.tree)}
    parts = [ERROR_TEXT_CLASS.format(name=name, base=base)]
    for kind, template in (("Tool", ERROR_TEXT_TOOL), ("Resource", ERROR_TEXT_RESOURCE)):
        if not kinds or kind.lower() in kinds:
            unexpected = editor.name(f"{EXCEPTIONS}.Unexpected{kind}Error", at)
            shown = editor.name(f"{EXCEPTIONS}.{kind}Error", at)
            parts.append(template.format(unexpected=unexpected, shown=shown))
    if not kinds or "prompt" in kinds:
        parts.append(ERROR_TEXT_PROMPT.format(shown=editor.name("mcp.MCPError", at)))
    return "\n".join(parts).split("\n")


def _use_subclass(
    work: Work, module: Module, nodes: list[ast.expr], name: str, define: Definition
) -> None:
    editor = work.editor(module)
    defined: dict[tuple[ast.AST, str], str] = {}
    for node in sorted(nodes, key=lambda node: node.lineno):
        place, base = _place_for_class(editor, node), editor.source(node)
        is_at_top = not place.col_offset
        is_patched = base == "FastMCP" and module.location[-1] in work.owners_of(base)
        key = (editor.tree.root if is_at_top else place, base)
        if key not in defined:
            defined[key] = editor.fresh(name)
            gap = ["", ""] if is_at_top else [""]
            lines = [*define(editor, defined[key], base, node), *gap]
            if is_at_top and is_patched:
                lines += [f"{base} = {defined[key]}  # Other files use this name.", *gap]
                defined[key] = base
            editor.insert_definition(place, [editor.requoted(line) for line in lines])
        editor.replace(node, defined[key])


def _place_for_class(editor: Editor, node: ast.expr) -> ast.stmt:
    """The statement to put it before: at the top level, if its base surely exists by then."""
    tree = editor.tree
    top = tree.outermost(node)
    earlier: set[str] = set()
    for statement in tree.root.body[: tree.root.body.index(top)]:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            earlier.update(each.asname or each.name.partition(".")[0] for each in statement.names)
        elif isinstance(statement, ast.ClassDef):
            earlier.add(statement.name)
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    is_ready = all(n.id in earlier and tree.owner(n) is tree.module.scope for n in names)
    if is_ready and editor.starts_line(top):
        return top
    for each in tree.ancestors(node):
        if isinstance(each, ast.stmt) and editor.starts_line(each):
            is_elif = editor.line(each.lineno).lstrip().startswith("elif")
            if not is_elif and not isinstance(tree.parents[each], ast.ClassDef):
                return each
    return top
