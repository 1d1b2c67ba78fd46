"""Import each name from its new home, under its new name."""

import ast
import re
from collections import defaultdict

from mcp_lab.migration.audit.facts import Imported, Module
from mcp_lab.migration.changes import removed
from mcp_lab.migration.migrate.work import Editor, Work


def follow_moves(work: Work) -> None:
    for use in work.uses("sdk-import"):
        editor = work.editor(use.module)
        for node in editor.tree.all(ast.ImportFrom):
            if node.lineno == use.line and not node.level:
                _from_import(work, editor, node)
        for plain in editor.tree.all(ast.Import):
            for alias in plain.names if plain.lineno == use.line else []:
                if (change := removed(alias.name)) and change.new:
                    editor.edit(
                        editor.start(alias), editor.start(alias) + len(alias.name), change.new
                    )
    uses = [*work.uses("sdk-import"), *work.uses("sdk-attribute")]
    for module in {use.module for use in uses}:
        _dotted_names(work.editor(module))


def _delete_unused(work: Work, editor: Editor, node: ast.ImportFrom) -> bool:
    """Delete the names that have no successor and no use. Says whether any was deleted."""
    unused = [alias for alias in node.names if _is_gone_and_unused(work, editor, node, alias)]
    if not unused:
        return False
    if len(unused) < len(node.names):
        editor.remove_items(node.names, unused)
        return True
    if editor.stands_alone(node) and not node.col_offset:
        editor.delete_lines(node)
        return True
    return False


def _new_path(module: str, name: str) -> str:
    change = removed(f"{module}.{name}")
    if change and change.new:
        return change.new
    change = removed(module)  # A name with no successor still follows its module.
    if change and change.new:
        return f"{change.new}.{name}"
    return f"{module}.{name}"


def _from_import(work: Work, editor: Editor, node: ast.ImportFrom) -> None:
    if _delete_unused(work, editor, node):
        return  # The next round moves the other names.
    module = node.module or ""
    homes: dict[str, list[ast.alias]] = defaultdict(list)
    spelled = {}
    for alias in node.names:
        home, _, name = _new_path(module, alias.name).rpartition(".")
        if name == "ServerRequestContext" and _means_client_context(editor):
            home, name = "mcp.client.context", "ClientRequestContext"
        homes[home].append(alias)
        spelled[alias] = _follow_name(work, editor, alias, name)
        editor.name.moved[alias] = f"{home}.{name}", spelled[alias].split()[-1]
    # The statement keeps the names of one module, and the others get statements of their own.
    staying = module if module in homes else next(iter(homes))
    if staying != module:
        start = editor.text.index(module, editor.start(node))
        editor.edit(start, start + len(module), staying)
    leaving = [alias for alias in node.names if alias not in homes[staying]]
    editor.remove_items(node.names, leaving)
    for home, aliases in homes.items():
        if home != staying:
            names = ", ".join(spelled[alias] for alias in aliases)
            if editor.stands_alone(node):
                editor.insert_after(node, [f"from {home} import {names}"])
            else:
                editor.wrap(node, "", f"; from {home} import {names}")
    for alias in homes[staying]:
        if spelled[alias] != editor.source(alias):
            editor.replace(alias, spelled[alias])
    if node.names[0].name == "*" and staying != module:
        _rename_uses(editor, "FastMCP", "MCPServer")


def _is_gone_and_unused(work: Work, editor: Editor, node: ast.ImportFrom, alias: ast.alias) -> bool:
    change, local = removed(f"{node.module}.{alias.name}"), alias.asname or alias.name
    if not change or change.new or local in ("*", "request_ctx"):
        return False
    is_read = len(re.findall(rf"\b{local}\b", editor.text)) > 1
    module = editor.tree.module
    return not (
        is_read or module.path.stem == "__init__" or _is_used_elsewhere(work, module, local)
    )


def _means_client_context(editor: Editor) -> bool:
    subscripts = re.findall(r"RequestContext\[\W*(\w+)", editor.text)
    return set(subscripts) == {"ClientSession"} or (
        "mcp.server" not in editor.text and "ClientSession" in editor.text
    )


def _follow_name(work: Work, editor: Editor, alias: ast.alias, name: str) -> str:
    """The alias's new text. The file's uses take the new name too, where that is safe."""
    if name == alias.name:
        return editor.source(alias)
    if alias.asname:
        return name if alias.asname == name else f"{name} as {alias.asname}"
    tree = editor.tree
    is_only_the_sdks, is_taken = True, False
    for scope in (tree.module.scope, *tree.module.scopes.values()):
        if name in scope.bindings:
            is_taken = True
        for binding in scope.bindings.get(alias.name, []):
            value = binding.value
            if not isinstance(value, Imported) or value.source.partition(".")[0] != "mcp":
                is_only_the_sdks = False
    is_taken = is_taken or any(each.id == name for each in tree.all(ast.Name))
    if is_taken or not is_only_the_sdks or _is_used_elsewhere(work, tree.module, alias.name):
        return f"{name} as {alias.name}"
    _rename_uses(editor, alias.name, name)
    return name


def _is_used_elsewhere(work: Work, module: Module, name: str) -> bool:
    """Whether another file imports or patches this name here."""
    return module.location in work.homes_of(name) or module.location[-1] in work.owners_of(name)


def _rename_uses(editor: Editor, old: str, new: str) -> None:
    tree = editor.tree
    for node in tree.all(ast.Name):
        if node.id == old:
            editor.rename(node, new)
    for text in tree.all(ast.Constant):
        if isinstance(text.value, str) and old in text.value and _is_code(editor, text):
            editor.replace(text, re.sub(rf"\b{old}\b", new, editor.source(text)))


def _is_code(editor: Editor, node: ast.AST) -> bool:
    """Whether a string is an annotation, a `cast`'s type or an entry of `__all__`."""
    for parent in editor.tree.ancestors(node):
        if node in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            return True
        match parent:
            case ast.Call(ast.Name("cast") | ast.Attribute(_, "cast"), [first, *_]):
                return first is node
            case ast.Assign([ast.Name("__all__")]):
                return True
            case ast.Call() | ast.stmt():
                return False
        node = parent
    return False


def _dotted_names(editor: Editor) -> None:
    """`mcp.server.fastmcp.FastMCP` and `types.Content`, written out in the code."""
    tree = editor.tree
    for node in tree.all(ast.Attribute):
        path = tree.dotted(node)
        change = removed(path) if path.startswith("mcp.") else None
        if change and change.new:
            before = removed(path.rpartition(".")[0])
            home, _, name = change.new.rpartition(".")
            if home != (before.new if before else path.rpartition(".")[0]):
                editor.replace(node, editor.name(change.new, node))
            elif name != node.attr:
                editor.rename(node, name)


def follow_moves_in_strings(work: Work) -> None:
    """The targets of `patch(...)` and `import_module(...)`."""
    for site in work.sites("sdk-import-by-name"):
        if (change := removed(site.node.value)) and change.new:
            editor = work.editor(site.module)
            editor.replace(site.node, editor.source(site.node).replace(site.node.value, change.new))


REWRITES = [follow_moves, follow_moves_in_strings]
