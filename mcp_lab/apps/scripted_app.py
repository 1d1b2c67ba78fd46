"""A script that sends what an app would, for when there is no browser to run it."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from anyio.abc import ObjectReceiveStream

from mcp_lab.apps.bridge import PROTOCOL_VERSION

Request = tuple[str, Mapping[str, Any]]
"""A method and its params."""

HELLO = {
    "protocolVersion": PROTOCOL_VERSION,
    "appInfo": {"name": "The lesson's script", "version": "1"},
    "appCapabilities": {},
}


class ScriptedApp:
    def __init__(self, send: Callable[[str], object], incoming: ObjectReceiveStream[str]) -> None:
        self._send_text, self._incoming = send, incoming

    async def play(self, requests: Iterable[Request]) -> None:
        """Shake hands, wait for the tool's result, and make the requests until one fails."""
        self._send(id=1, method="ui/initialize", params=HELLO)
        await self._receive("id", 1)
        self._send(method="ui/notifications/initialized")
        await self._receive("method", "ui/notifications/tool-result")
        for number, (method, params) in enumerate(requests, 2):
            self._send(id=number, method=method, params=params)
            response = await self._receive("id", number)
            if "error" in response or response["result"].get("isError"):
                return

    async def acknowledge_teardown(self) -> None:
        request = await self._receive("method", "ui/resource-teardown")
        self._send(id=request["id"], result={})

    def _send(self, **fields: Any) -> None:
        self._send_text(json.dumps({"jsonrpc": "2.0", **fields}))

    async def _receive(self, key: str, value: object) -> dict[str, Any]:
        while True:
            message: dict[str, Any] = json.loads(await self._incoming.receive())
            if message.get(key) == value:
                return message
