"""A pretend Git host, which is where lesson 18's events come from."""

import hashlib
import re
import uuid
from datetime import UTC, datetime
from typing import Any

from mcp import MCPError, types

PUSHED = "git.pushed"
# A receiver may refuse a big body for good, so a huge message would hide its push from review.
LONGEST_MESSAGE = 1000


class Repository:
    """Numbers its pushes from 1, and remembers the last `keep`. It outlives any MCP server."""

    def __init__(self, keep: int = 100) -> None:
        self.latest = 0
        self._keep = keep
        self._pushes: dict[int, dict[str, Any]] = {}

    @property
    def forgotten(self) -> int:
        """The number of the newest push that is no longer kept."""
        return self.latest - len(self._pushes)

    def push(self, branch: str, message: str) -> None:
        self.latest += 1
        commit = hashlib.sha256(f"{self.latest} {message}".encode()).hexdigest()[:40]
        self._pushes[self.latest] = {
            "eventId": str(uuid.uuid4()),
            "name": PUSHED,
            "timestamp": datetime.now(UTC).isoformat(),
            "data": {"branch": branch, "commit": commit, "message": message[:LONGEST_MESSAGE]},
        }
        self._pushes.pop(self.latest - self._keep, None)

    def event(self, number: int) -> dict[str, Any]:
        return self._pushes[number]

    def position(self, cursor: str | None) -> int:
        """The number of the last push that a cursor has covered. No cursor means now."""
        if cursor is None:
            return self.latest
        if not re.fullmatch(r"[0-9]{1,18}", cursor):
            raise MCPError(types.INVALID_PARAMS, "That is not one of this server's cursors")
        return int(cursor)
