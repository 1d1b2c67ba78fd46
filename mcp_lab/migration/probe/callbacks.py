"""How the probe's host answers a server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcp import types
from mcp.client import ClientRequestContext

from mcp_lab.host import Budget, Host, Robot, fields, schemas
from mcp_lab.migration.probe.observations import Outcome
from mcp_lab.models import offline_models


class HostCallbacks:
    """A host that offers everything, so that every question is seen."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._host = Host(
            roots=roots,
            models=offline_models(),  # even if MCP_LAB_MODEL is set: a probe spends no money
            budget=Budget(calls=1000, tokens=100_000_000),
            user=Robot(approve=True),
        )
        self.step: tuple[dict[str, Any], Outcome] | None = None
        """While a step that accepts forms is running: its values, and its outcome so far."""

    def client_arguments(self) -> dict[str, Any]:
        return {
            "sampling_callback": self._host.sample,
            "sampling_capabilities": types.SamplingCapability(
                tools=types.SamplingToolsCapability()
            ),
            "elicitation_callback": self._elicit,
            "list_roots_callback": self._host.list_roots,
        }

    async def _elicit(
        self, context: ClientRequestContext, params: types.ElicitRequestParams
    ) -> types.ElicitResult:
        """Unlike `Host.elicit`, this declines even a form or a link that no panel could show."""
        if self.step and isinstance(params, types.ElicitRequestFormParams):
            values, outcome = self.step
            try:
                content = _filled_in(params.requested_schema, values)
            except ValueError as error:
                outcome.problem = str(error)
            else:
                outcome.accepted = True
                return types.ElicitResult(action="accept", content=content)
        return types.ElicitResult(action="decline")


def _filled_in(schema: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    form = schemas.from_schema(schema)
    names = [each.name for each in form]
    # Values that were meant for one form are no consent to another.
    if values and not values.keys() & names:
        raise ValueError(f"its fields are {', '.join(names) or 'none'}")
    content, errors = fields.read(form, values)
    if errors:
        raise ValueError("; ".join(f"{name}: {error}" for name, error in errors.items()))
    return content
