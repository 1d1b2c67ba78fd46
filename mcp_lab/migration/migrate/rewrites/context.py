"""Replace the ambient request context with one that is handed over."""

import ast
from collections import defaultdict

from mcp_lab.migration.audit.api import HANDLER_DECORATORS
from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.tree import Function, Site, Tree, name_of, parameters
from mcp_lab.migration.migrate.work import Editor, Work

LOW_LEVEL = "mcp.server.ServerRequestContext"
HIGH_LEVEL = "mcp.server.mcpserver.Context"
INSIDE_HIGH_LEVEL = {"_mcp_server", "_lowlevel_server"}  # Its own tools set no variable.


def pass_context(work: Work) -> None:
    """An `MCPServer`'s handler that called `get_context()` gets a parameter."""
    inside: dict[Function, list[Site]] = defaultdict(list)
    for site in work.sites("sdk-request-context"):
        around = [each for each in site.tree.ancestors(site.node) if isinstance(each, Function)]
        fitting = [each for each in around if _is_high_level(each)]
        is_low_level = site.node.attr == "request_context"
        if not is_low_level and fitting and _is_only_a_handler(site.tree, fitting[0]):
            inside[fitting[0]].append(site)
    for function, sites in inside.items():
        _add_parameter(work.editor(sites[0].module), function, sites)


def _is_high_level(function: Function) -> bool:
    for decorator in function.decorator_list:
        if isinstance(decorator, ast.Call) and name_of(decorator.func) in HANDLER_DECORATORS:
            return name_of(decorator.func) != "resource" or bool(parameters(function))
    return False


def _is_only_a_handler(tree: Tree, function: Function) -> bool:
    scope = tree.scope_inside(function)
    return len(function.decorator_list) <= 1 and not (scope and tree.resolver.callers(scope))


def _add_parameter(editor: Editor, function: Function, sites: list[Site]) -> None:
    tree = editor.tree
    uses = [tree.call_of(site.node) or site.node for site in sites]
    for parameter in parameters(function):
        if parameter.annotation and "Context" in tree.names(parameter.annotation):
            name = parameter.arg
            break
    else:
        name = _name_for_parameter(editor, function, uses)
        editor.add_first_parameter(function, f"{name}: {editor.name(HIGH_LEVEL, function)}")
    for use in uses:
        editor.replace(use, name)


def _name_for_parameter(editor: Editor, function: Function, uses: list[ast.expr]) -> str:
    """A line `ctx = server.get_context()` gives the parameter its name, and is deleted."""
    bound, read = [], []
    for node in ast.walk(function):
        match node:
            case ast.Name(name, ast.Load()):
                read.append(name)
            case ast.Name(name) | ast.arg(name):
                bound.append(name)
    choices = ("ctx", "request_ctx", editor.fresh("context"))
    for use in uses:
        match editor.tree.parents[use]:
            case ast.Assign([ast.Name(target)]) as statement if bound.count(target) == 1:
                if statement in function.body[:-1] and editor.stands_alone(statement):
                    editor.delete_lines(statement)
                    return target
    return next(name for name in choices if name not in bound + read)


def low_level_reads(work: Work) -> list[Site]:
    """Each `server.request_context` that a low-level server's own handlers lead to."""
    found = []
    decorators = {site.node for site in work.sites("sdk-decorator")}
    for site in work.sites("sdk-request-context"):
        if site.node.attr == "request_context" and isinstance(site.node.ctx, ast.Load):
            around = [each for each in site.tree.ancestors(site.node) if isinstance(each, Function)]
            is_in_handler = any(decorators.intersection(each.decorator_list) for each in around)
            if is_in_handler or name_of(site.node.value) not in INSIDE_HIGH_LEVEL:
                found.append(site)
    return found


def drop_old_import(editor: Editor) -> str:
    """Remove the import of 1.x's own `request_ctx`. Gives the name that it had here, or ""."""
    for node in editor.tree.all(ast.ImportFrom):
        if node.module == "mcp.server.lowlevel.server" and not node.col_offset:
            for alias in node.names:
                if alias.name == "request_ctx":
                    if len(node.names) == 1:
                        editor.delete_lines(node)
                    else:
                        editor.remove_items(node.names, [alias])
                    return alias.asname or alias.name
    return ""


def read_from_variable(work: Work, reads: list[Site], home: Module, name: str) -> None:
    """Point each `server.request_context` at the context variable that `home` declares."""
    for user in {site.module for site in reads} - {home}:
        if taken := work.import_from(user, home):
            work.editor(user).extend_import(taken, name)
    for site in reads:
        work.editor(site.module).replace(site.node, f"{name}.get()")


def variable_declaration(editor: Editor, name: str, place: ast.stmt) -> str:
    variable = editor.name("contextvars.ContextVar", place)
    return editor.requoted(
        f'{name}: {variable}[{editor.name(LOW_LEVEL, place)}] = {variable}("{name}")'
    )


REWRITES = [pass_context]
