"""The rewrites. Each takes some of the audit's findings, and leaves any that it is not sure of."""

from mcp_lab.migration.migrate.rewrites import (
    arguments,
    context,
    fields,
    handlers,
    identity,
    imports,
    transport,
)

REWRITES = [
    *imports.REWRITES,
    *fields.REWRITES,
    *arguments.REWRITES,
    *identity.REWRITES,
    *transport.REWRITES,
    *context.REWRITES,
    *handlers.REWRITES,
]
