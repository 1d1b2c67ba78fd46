import pytest

from mcp_lab.migration.audit import sdk
from mcp_lab.migration.audit.sdk import connections, servers
from mcp_lab.migration.migrate.rewrites import marks

MARK_WHAT_IS_LEFT = marks.mark_what_is_left
FOR_EVERY_PROGRAM = [servers.whole_server, connections.transports]


@pytest.fixture(autouse=True)
def one_topic(monkeypatch):
    """Leave out the subclass and marks that nearly every program gets, unless a test asks."""
    finders = [find for find in sdk.FINDERS if find not in FOR_EVERY_PROGRAM]
    monkeypatch.setattr(sdk, "FINDERS", finders)
    monkeypatch.setattr(marks, "mark_what_is_left", lambda work: None)


@pytest.fixture
def in_full(one_topic, monkeypatch):
    monkeypatch.setattr(sdk, "FINDERS", [*sdk.FINDERS, *FOR_EVERY_PROGRAM])
    monkeypatch.setattr(marks, "mark_what_is_left", MARK_WHAT_IS_LEFT)
