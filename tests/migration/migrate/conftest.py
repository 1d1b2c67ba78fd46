import pytest

from mcp_lab.migration.audit import sdk
from mcp_lab.migration.audit.sdk import connections, servers
from mcp_lab.migration.migrate.rewrites import marks


@pytest.fixture
def rewrites_only(monkeypatch):
    """Leave out the subclass and the marks that nearly every program gets.

    This keeps a test of exact text to its one topic. Other tests run migrate as users do.
    """
    for_every_program = [servers.whole_server, connections.transports]
    finders = [find for find in sdk.FINDERS if find not in for_every_program]
    monkeypatch.setattr(sdk, "FINDERS", finders)
    monkeypatch.setattr(marks, "mark_what_is_left", lambda work: None)
