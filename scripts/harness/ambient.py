"""Keeping a developer's keys and settings away from tests and stored outputs."""

import os
import tempfile
import uuid
from pathlib import Path

PREFIXES = ("ANTHROPIC_", "MCP_LAB_", "OTEL_", "LANGSMITH_", "LANGCHAIN_", "MCP_PROJECT_ROOT")


def clear_ambient_settings() -> None:
    """Unset all that could reach a real service, and point progress at a file that is not there."""
    for name in [name for name in os.environ if name.startswith(PREFIXES)]:
        del os.environ[name]
    os.environ["MCP_LAB_PROGRESS"] = str(Path(tempfile.gettempdir(), f"{uuid.uuid4()}.json"))
