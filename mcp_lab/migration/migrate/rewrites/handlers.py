"""Register a low-level server's handlers through one decorator, which goes into the project.

Only a handler's decorator line changes, so its other callers and its tests keep working.
"""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.sdk.low_level import DECORATORS, constructions
from mcp_lab.migration.audit.tree import Function, Site, Tree, keyword, name_of, parameters
from mcp_lab.migration.migrate.draft import unused_name
from mcp_lab.migration.migrate.rewrites import context
from mcp_lab.migration.migrate.rewrites.handler_decorator import DecoratorWriter, Needs
from mcp_lab.migration.migrate.rewrites.return_shapes import (
    UNKNOWN,
    definition,
    is_fixed_listing,
    shapes,
)
from mcp_lab.migration.migrate.work import Editor, Work

# Each 1.x decorator's name, by its key in `request_handlers`, such as `CallToolRequest`.
BY_REQUEST = {
    re.sub("RequestParams|Result", "Request", row["result" if "field" in row else "params"]): kind
    for kind, row in DECORATORS.items()
    if "result" in row
}
# 1.x's decorators had no types, so a strictly checked project has this comment beside them.
TYPE_IGNORE = re.compile(r"\s*#\s*type:\s*ignore(\[[^\]]*\])?(?=\s*(#|$))")


@dataclass
class Registration:
    site: Site
    kind: str  # The 1.x decorator's name.
    server: ast.expr
    handler: tuple[Tree, Function] | None  # If it is certain, and nothing wraps it.
    takes_request: bool = False
    # For `server.request_handlers[CallToolRequest] = handler`, in place of a decorator.
    assignment: ast.Assign | None = None

    @property
    def is_fixed_listing(self) -> bool:
        is_listing = "field" in DECORATORS[self.kind] and not self.assignment
        return is_listing and self.handler is not None and is_fixed_listing(*self.handler)

    def is_beside(self, other: "Registration") -> bool:
        """Whether the two are made on one server, in one block."""
        tree = self.site.tree
        if other.site.tree is not tree or ast.dump(self.server) != ast.dump(other.server):
            return False
        first, second = (tree.statement_of(each.site.node) for each in (self, other))
        parent = tree.parents[first]
        return parent is tree.parents[second] and not isinstance(parent, ast.If | ast.Try)


def register(work: Work) -> None:
    found = [_decorated(site) for site in work.sites("sdk-decorator")]
    found += [_assigned(site) for site in work.sites("sdk-attribute")]
    by_module: dict[Module, list[Registration]] = defaultdict(list)
    for each in filter(None, found):
        by_module[each.site.module].append(each)
    homes = {module for module in by_module if not module.is_test}
    reads = context.low_level_reads(work)
    readers = {site.module for site in reads if not site.module.is_test}
    # Share one decorator with the files that read the context too, or failing that without them.
    for users in (homes | readers, homes):
        if homes and (home := _common_file(work, users)):
            registrations = [each for module in homes for each in by_module.pop(module)]
            own = [site for site in reads if site.module in users | {home}]
            _rewrite(work, home, registrations, own, serves_all=True)
            break
    # What is left gets a copy for each file.
    for module, registrations in by_module.items():
        own = [site for site in reads if site.module is module]
        if not module.is_test:  # Another file's handler may call a helper here.
            handlers = {each.handler[1] for each in registrations if each.handler}
            own = [site for site in own if not handlers.isdisjoint(site.tree.ancestors(site.node))]
        _rewrite(work, module, registrations, own, serves_all=module.is_test)


def _decorated(site: Site) -> Registration | None:
    """`@server.list_tools()`, or `server.list_tools()(handler)`."""
    tree, call = site.tree, site.node
    kind, parent = call.func.attr, tree.parents[call]
    if call.args or any(each.arg != "validate_input" for each in call.keywords):
        return None
    found: tuple[Tree, Function] | None
    if isinstance(parent, Function):
        found, is_wrapped = (tree, parent), parent.decorator_list[-1] is not call
    elif isinstance(parent, ast.Call) and parent.func is call and len(parent.args) == 1:
        found = definition(tree, parent.args[0])
        is_wrapped = bool(found and found[1].decorator_list)
    else:
        return None
    takes_request = False
    if kind in ("list_tools", "list_prompts", "list_resources"):
        # 1.x passed the request to a parameter that was annotated as one, and had no default.
        request = DECORATORS[kind]["result"].replace("Result", "Request")
        if found:
            signature = found[1].args
            if None in signature.kw_defaults:
                return None
            takes_request = len(parameters(found[1])) > len(signature.defaults)
            takes_request = takes_request and request in ast.unparse(signature)
        elif tree.resolver.project.mentions(re.compile(rf"\w: *[\"']?[\w.]*{request}\b")):
            return None
    return Registration(site, kind, call.func.value, None if is_wrapped else found, takes_request)


def _assigned(site: Site) -> Registration | None:
    match statement := site.tree.statement_of(site.node):
        case ast.Assign([ast.Subscript(ast.Attribute(server, "request_handlers") as table, key)]):
            assert isinstance(statement, ast.Assign)
            if table is site.node and (kind := BY_REQUEST.get(name_of(key))):
                handler = definition(site.tree, statement.value)
                return Registration(site, kind, server, handler, assignment=statement)
    return None


def _common_file(work: Work, users: set[Module]) -> Module | None:
    """A file that the others already import from: one of them, or the one that makes the server."""
    makers = {tree.module for user in users for tree, _ in constructions(work.trees[user])}
    for home in sorted(users | makers, key=lambda module: (module not in users, module.path)):
        imports = [work.import_from(user, home) for user in users - {home}]
        if all(node and not node.col_offset and node.names[0].name != "*" for node in imports):
            return home
    return None


def _rewrite(
    work: Work,
    home: Module,
    registrations: list[Registration],
    reads: list[Site],
    *,
    serves_all: bool,
) -> None:
    """Write the decorator into `home`, and use it for each of the registrations.

    `serves_all` says that no second copy, with a context variable of its own, serves this code.
    """
    editor, modules = work.editor(home), {each.site.module for each in registrations}
    users = modules | {site.module for site in reads} | {home}
    fresh = partial(_fresh, users)
    sites = [each.site for each in registrations] + reads
    uses = [site.node for site in sites if site.module is home]
    if users != {home}:  # Another file may import this one before it has run to its end.
        uses += [call for tree, call in constructions(editor.tree) if tree is editor.tree]
    place = _place(editor.tree, uses, may_nest=users == {home})
    needs, name = _needs(work, registrations), fresh("mcp_handler")
    variable = context.drop_old_import(editor) if serves_all else ""
    needs.context_variable = variable or (fresh("request_ctx") if reads else "")
    context.read_from_variable(work, reads, home, needs.context_variable)
    writer = DecoratorWriter(needs, partial(editor.name, at=place), fresh)
    gap = [""] * (1 if place.col_offset else 2)
    lines = [*gap] if _has_code_just_above(editor, place) else []
    if needs.context_variable:
        lines += [context.variable_declaration(editor, needs.context_variable, place), *gap]
    for function in writer.functions(name):
        lines += [line if '"""' in line else editor.requoted(line) for line in function] + gap
    editor.insert_before(place, lines)
    for module in modules - {home}:
        if taken := work.import_from(module, home):
            work.editor(module).extend_import(taken, name)
    for each in registrations:
        _replace_registration(work.editor(each.site.module), each, name, needs)


def _fresh(users: set[Module], name: str) -> str:
    """A name that none of these files has."""
    words = set()
    for user in users:
        words.update(re.findall(r"\w+", user.source.text))
    return unused_name(name, words)


def _place(tree: Tree, uses: list[ast.expr], *, may_nest: bool) -> ast.stmt:
    """The statement to write above. Where only a function imports the SDK, that stays so."""
    first = min(uses, key=lambda node: node.lineno)
    top = tree.outermost(first)
    imports: list[ast.stmt] = [*tree.all(ast.Import), *tree.all(ast.ImportFrom)]
    of_sdk = [node for node in imports if re.match(r"(from|import) mcp\b", ast.unparse(node))]
    function = tree.function_of(of_sdk[0]) if of_sdk else None
    is_lazy = may_nest and all(map(tree.function_of, of_sdk))
    if is_lazy and function and all(function in tree.ancestors(use) for use in uses):
        return next(each for each in function.body if first in ast.walk(each))
    return top


def _has_code_just_above(editor: Editor, place: ast.stmt) -> bool:
    line = min(each.lineno for each in (place, *getattr(place, "decorator_list", [])))
    above = editor.line(line - 1).strip() if line > 1 else ""
    return bool(above) and not above.startswith("#")


def _needs(work: Work, registrations: list[Registration]) -> Needs:
    needs = Needs()
    for each in registrations:
        rest = work.editor(each.site.module).rest_of_line(each.assignment or each.site.node)
        needs.is_typed = needs.is_typed or bool(TYPE_IGNORE.match(rest))
        if each.assignment:
            needs.options.add("whole")
            continue
        returned = shapes(*each.handler) if each.handler else {UNKNOWN}
        needs.shapes.setdefault(each.kind, set()).update(returned)
        needs.takes_request.setdefault(each.kind, set()).add(each.takes_request)
        if len(needs.takes_request[each.kind]) > 1:
            needs.options.add("takes_request")
        if keyword(each.site.node, "validate_input"):
            needs.options.add("validate_input")
        if not each.is_fixed_listing:
            needs.may_fail.add(each.kind)
    _add_tool_needs(work, needs, [each for each in registrations if not each.assignment])
    return needs


def _add_tool_needs(work: Work, needs: Needs, registrations: list[Registration]) -> None:
    listings = [each for each in registrations if each.kind == "list_tools"]
    calls = [each for each in registrations if each.kind == "call_tool"]
    is_alone = False
    for call in calls:
        if not any(call.is_beside(listing) for listing in listings):
            is_alone = True
    is_inner = any(name_of(call.server) in context.INSIDE_HIGH_LEVEL for call in calls)
    needs.has_other_listing = is_alone or is_inner
    mentions = work.project.mentions
    is_costly = "list_tools" in needs.may_fail and mentions(re.compile("call_tool"))
    needs.remembers_tools = needs.has_other_listing or is_costly
    needs.checks_output = needs.remembers_tools or mentions(re.compile("output_?[sS]chema"))
    needs.asks_for_urls = mentions(re.compile("UrlElicitationRequiredError"))


def _replace_registration(editor: Editor, each: Registration, name: str, needs: Needs) -> None:
    """Turn `server.list_tools()` into `name(server, "tools/list", PaginatedRequestParams)`."""
    row, node = DECORATORS[each.kind], each.assignment or each.site.node
    params = f"{editor.name('mcp.types', node)}.{row['params']}"
    passed = [editor.source(each.server), editor.requoted(f'"{row["method"]}"'), params]
    if each.assignment:
        request = each.site.tree.parents[each.site.node]
        assert isinstance(request, ast.Subscript)
        passed.append(f"whole={editor.source(request.slice)}")
        editor.replace(node, f"{name}({', '.join(passed)})({editor.source(each.assignment.value)})")
    else:
        passed += map(editor.source, each.site.node.keywords)
        if each.takes_request and "takes_request" in needs.options:
            passed.append("takes_request=True")
        editor.replace(node, f"{name}({', '.join(passed)})")
    if comment := TYPE_IGNORE.match(editor.rest_of_line(node)):
        editor.edit(editor.end(node), editor.end(node) + comment.end(), "")


REWRITES = [register]
