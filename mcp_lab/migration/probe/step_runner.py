"""Taking steps on an open connection, and noting all that each one sets off."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from mcp_lab.migration.probe import diagnosis
from mcp_lab.migration.probe.callbacks import HostCallbacks
from mcp_lab.migration.probe.observations import (
    UPDATED,
    Era,
    Json,
    Outcome,
    label,
    notifications,
    questions,
)
from mcp_lab.migration.probe.steps import Call, Listen, Prompt, Read, Step
from mcp_lab.notebook.errors import headline

PATIENCE_SECONDS = 2
"""How much longer to wait for a change notification that the same step sent before."""


@dataclass
class StepRunner:
    client: Client
    era: Era
    callbacks: HostCallbacks
    streams: AsyncExitStack
    wait: float

    async def open_listen_stream(self, steps: Sequence[Step], before: Sequence[Outcome]) -> None:
        """Ask, in the stateless era, for the notifications that the handshake era sends unasked."""
        offered = self.era.listing["capabilities"]
        wanted: dict[str, Any] = {
            f"{kind}_list_changed": True
            for kind in ("tools", "resources", "prompts")
            if offered.get(kind, {}).get("listChanged")
        }
        told = [each for outcome in before for each in outcome.notifications]
        updated = {str(each.get("uri")) for each in told if each.get("method") == UPDATED}
        if unasked := updated - {step.uri for step in steps if isinstance(step, Listen)}:
            wanted["resource_subscriptions"] = sorted(unasked)
        if wanted and self.era.name == "stateless":
            # A refusal shows later, as notifications that do not arrive.
            with suppress(MCPError, SubscriptionLost):
                await self.streams.enter_async_context(self.client.listen(**wanted))

    @asynccontextmanager
    async def watching(self, outcome: Outcome, expected: set[str]) -> AsyncIterator[None]:
        """Note what the server asks, announces and logs, during a step and just after it."""
        wire = self.era.wire
        start, stderr = len(wire), wire.stderr
        try:
            yield
            await anyio.sleep(self.wait)
            with anyio.move_on_after(PATIENCE_SECONDS):
                while outcome.status == "ok":
                    arrived = {label(each) for each in notifications(wire[start:])}
                    if expected <= arrived:
                        break
                    await anyio.sleep(0.02)
        finally:
            outcome.questions = questions(wire[start:])
            outcome.notifications = notifications(wire[start:])
            outcome.stderr = wire.stderr.removeprefix(stderr)

    async def take(self, step: Step, outcome: Outcome) -> None:
        self.era.http_errors.pop(step.method, None)
        self.callbacks.step = None if step.accept is None else (step.accept, outcome)
        try:
            if step.parallel == 1:
                await self._request(step, outcome)
            else:
                await self._request_in_parallel(step, outcome)
        finally:
            self.callbacks.step = None

    async def _request_in_parallel(self, step: Step, outcome: Outcome) -> None:
        outcome.copies = [Outcome("no answer") for _ in range(step.parallel)]
        async with anyio.create_task_group() as group:
            for copy in outcome.copies:
                group.start_soon(self._request, step, copy)
        # The step did its work if any copy did.
        best = min(outcome.copies, key=lambda copy: (copy.status != "ok", copy.status, copy.text))
        outcome.status, outcome.text, outcome.answer = best.status, best.text, best.answer

    async def _request(self, step: Step, outcome: Outcome) -> None:
        era, start = self.era, len(self.era.wire)
        try:
            result = await self._send(step)
        except ConnectionClosedError:
            raise
        except MCPError as error:
            outcome.status = "protocol error"
            outcome.text = diagnosis.error_text(era, step.method, error)
            outcome.answer = {"code": error.code, "message": error.message}
            if error.code == types.HEADER_MISMATCH:
                era.gaps.append(f"{step.name} got {outcome.text}. {diagnosis.DROPPED_HEADER}")
            if error.code == types.URL_ELICITATION_REQUIRED and era.name == "stateless":
                era.faults.append(
                    f"{step.name} sends error -32042 in the stateless era, which forbids it. Put "
                    "the link in an input_required result (lesson 06)."
                )
        except (RuntimeError, ValueError) as error:  # a malformed result, or endless rounds
            outcome.status = "protocol error"
            if isinstance(error, ValidationError):
                outcome.text = diagnosis.malformed(step.method, error)
            else:
                outcome.text = headline(error)
            outcome.answer = {"message": outcome.text}
        else:
            if result and step.parallel > 1:  # the last result on the wire may be another copy's
                outcome.answer = result.model_dump(mode="json", by_alias=True, exclude_unset=True)
            elif result:  # the wire has the fields that the SDK's models drop
                outcome.answer = era.wire[start:].where(step.method, kind="result")[-1].result
            outcome.status = "tool error" if outcome.answer.get("isError") else "ok"
            outcome.text = _text(outcome.answer)

    async def _send(self, step: Step) -> types.Result | None:
        client = self.client
        match step:
            case Call():
                return await client.call_tool(
                    step.tool, step.arguments, progress_callback=_progress
                )
            case Read():
                return await client.read_resource(step.uri)
            case Prompt():
                return await client.get_prompt(step.prompt, step.arguments)
            case Listen() if self.era.name == "handshake":
                params = types.SubscribeRequestParams(uri=step.uri)
                request = types.SubscribeRequest(params=params)
                await client.session.send_request(request, types.EmptyResult)
            case Listen():
                listening = client.listen(resource_subscriptions=[step.uri])
                stream = await self.streams.enter_async_context(listening)
                if step.uri not in (stream.honored.resource_subscriptions or ()):
                    raise SubscriptionLost("the server's acknowledgment leaves this resource out")
        return None


async def _progress(progress: float, total: float | None, message: str | None) -> None:
    """Having a callback asks for progress. The notifications are read from the wire."""


def _text(result: Json) -> str:
    blocks = result.get("content") or result.get("contents") or []
    blocks = blocks or [message["content"] for message in result.get("messages", [])]
    texts = [block.get("text", f"[{block.get('type', 'blob')}]") for block in blocks]
    return "\n".join(map(str, texts)) or str(result.get("structuredContent") or "")
