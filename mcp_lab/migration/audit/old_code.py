"""Tell the files that were written for mcp 1.x from those that mean what 2.x does."""

import re
from collections.abc import Sequence
from pathlib import Path

from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.marks import is_ignored
from mcp_lab.migration.audit.uses import Use

# The rules that find something which only 1.x has.
SIGNS_OF_1X = {
    *("sdk-import", "sdk-decorator", "sdk-attribute", "sdk-keyword", "sdk-field"),
    *("sdk-request-context", "sdk-timedelta", "sdk-streams", "sdk-error-arguments"),
}
HANDLER_OF_2X = re.compile(r"\.add_request_handler\(|\bon_(list|call|read|get)_\w+=")


def is_fastmcp_import(use: Use) -> bool:
    return use.rule == "sdk-import" and "MCPServer" in use.detail and not is_ignored(use)


def written_for_1x(modules: Sequence[Module], uses: Sequence[Use]) -> set[Path]:
    """A file with a server speaks for itself, and the others follow their project's servers.

    So a 1.x name that is left over beside a migrated server does not make it 1.x code again.
    """
    signs = [use for use in uses if use.rule in SIGNS_OF_1X and not is_ignored(use)]
    new = {module for module in modules if _has_2x_server(module)}
    old = {use.module for use in signs if use.rule == "sdk-decorator"} - new
    old |= {use.module for use in signs if is_fastmcp_import(use)}
    if not new:
        old |= {use.module for use in signs}
    # Migrate never changes a notebook, so one says nothing about the files around it.
    if any(module.source.places is None for module in old):
        old |= set(modules) - new
    return {module.path for module in old}


def _has_2x_server(module: Module) -> bool:
    for found in module.sdk_imports:
        if "MCPServer" in found.names or found.module.startswith("mcp.server.mcpserver"):
            return True
    return bool(HANDLER_OF_2X.search(module.source.text))
