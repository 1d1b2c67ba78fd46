"""Give a low-level server the name, version and instructions that only its handshake had."""

import ast

from mcp_lab.migration.audit.sdk.low_level import IDENTITY, constructions
from mcp_lab.migration.audit.tree import Site, keyword
from mcp_lab.migration.migrate.work import Work


def move_identity_to_server(work: Work) -> None:
    versions: dict[ast.Call, str] = {}  # A file may have a handshake for each transport.
    for site in work.sites("sdk-initialization-options"):
        editor, statement = work.editor(site.module), site.tree.statement_of(site.node)
        server = _server_near(site)
        if server is None or not editor.starts_line(statement):
            continue
        name, value = IDENTITY[site.node.arg], editor.source(site.node.value)
        target = f"{editor.source(server)}.{name}"
        call = _unversioned(site) if name == "version" else None
        if call and call not in versions:
            versions[call] = value
            editor.add_arguments(call, [f"version={value}"])
        elif not call or versions[call] != value:
            if "\n" in value and not value.lstrip("fr").startswith(('"""', "'''")):
                value = f"({value})"  # Outside the call, it needs brackets to span lines.
            at = editor.start(statement)
            editor.edit(at, at, f"{target} = {value}\n{editor.indent(statement)}")
        editor.replace(site.node, f"{site.node.arg}={target}")


def _server_near(site: Site) -> ast.expr | None:
    tree = site.tree
    options = tree.parents[site.node]
    assert isinstance(options, ast.Call)
    for place in filter(None, (keyword(options, "capabilities"), tree.statement_of(options))):
        for node in ast.walk(place):
            if isinstance(node, ast.Name | ast.Attribute) and "Server" in tree.classes(node):
                return node
    return None


def _unversioned(site: Site) -> ast.Call | None:
    """The one constructor in this file, if the version can simply move into it."""
    match constructions(site.tree):
        case [(home, call)] if home is site.tree and isinstance(site.node.value, ast.Constant):
            return call if len(call.args) < 2 and not keyword(call, "version") else None
    return None


REWRITES = [move_identity_to_server]
