"""Find what mcp 2.x does differently from 1.x, beyond imports. Each module has one area."""

import ast
import re
from collections.abc import Iterator

from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.sdk import (
    clients,
    connections,
    fields,
    high_level,
    low_level,
    servers,
    signatures,
)
from mcp_lab.migration.audit.tree import Site, Trees, name_of
from mcp_lab.migration.changes import FIELDS, TABLE

FINDERS = [*signatures.FINDERS, *fields.FINDERS, *low_level.FINDERS]
FINDERS += [*high_level.FINDERS, *servers.FINDERS, *connections.FINDERS, *clients.FINDERS]
# A file that imports no SDK can still be handed its objects, and then has one of these words.
WORDS = {
    *FIELDS,
    *TABLE["decorators"],
    *("tool", "resource", "prompt", "add_tool", "settings", "model_dump", "model_dump_json"),
    *("request_context", "get_context", "_mcp_server", "session", "request_handlers"),
    *("FastMCP", "MCPServer", "Server", "McpError", "Context", "types", "fastmcp"),
    *("lifespan", "stdin", "_tool_manager", "_resource_manager", "_prompt_manager"),
}
# Such as `MCP_V2`, `sdk_major` and `v1_sdk`.
SDK_CHECK = re.compile(r"(mcp|sdk)_?(v?[12]\b|major|is_v?[12])|v[12]_(mcp|sdk)", re.IGNORECASE)


def find_sdk_changes(module: Module, trees: Trees) -> Iterator[Site]:
    if module not in trees.resolver.project.near_mcp:
        return
    if module.sdk_imports or not WORDS.isdisjoint(re.findall(r"\w+", module.source.text)):
        for find in FINDERS:
            yield from (site for site in find(trees[module]) if not _is_behind_version_check(site))


def _is_behind_version_check(site: Site) -> bool:
    """Whether the code has first asked which SDK it is on."""
    for parent in site.tree.ancestors(site.node):
        if isinstance(parent, ast.If | ast.IfExp) and site.node not in ast.walk(parent.test):
            test = ast.unparse(parent.test)
            node = site.node.func if isinstance(site.node, ast.Call) else site.node
            asks = re.search(rf"hasattr\(.*'{name_of(node)}'", test) and site.rule != "sdk-field"
            if SDK_CHECK.search(test) or asks:
                return True
    return False
