"""The host's end of the JSON-RPC with an app. It knows nothing of frames or kernels."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio
from anyio.abc import ObjectReceiveStream
from mcp import MCPError, types
from mcp.shared.message import SessionMessage
from pydantic import BaseModel, ValidationError

from mcp_lab.wire.connection import Connection
from mcp_lab.wire.pair import parse, serialize

PROTOCOL_VERSION = "2026-01-26"
TALLEST = 600
TEARDOWN_ID = "teardown"
TEARDOWN_SECONDS = 3

CallTool = Callable[[str, dict[str, Any]], Awaitable[types.CallToolResult]]
Params = TypeVar("Params", bound=BaseModel)


class _InitializeParams(BaseModel):
    appInfo: types.Implementation
    appCapabilities: dict[str, Any]


class _ModelContext(BaseModel):
    content: list[types.ContentBlock] = []
    structuredContent: dict[str, Any] = {}


@dataclass
class Bridge:
    """Greets the app, hands it the tool's result, and answers what it asks."""

    send: Callable[[str], object]
    connection: Connection
    arguments: Mapping[str, Any]
    result: types.CallToolResult
    call_tool: CallTool
    granted: Mapping[str, list[str]]
    model_context: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._greeted = False  # ui/initialize is answered, and the app has yet to confirm it
        self._ready = False  # the handshake is complete
        self._closing = False
        self._waiting: dict[str, anyio.CancelScope] = {}
        self._one_at_a_time = anyio.Lock()
        self._torn_down = anyio.Event()

    async def serve(self, incoming: ObjectReceiveStream[str]) -> None:
        async with anyio.create_task_group() as tasks:
            async for text in incoming:
                item = parse(text)
                self.connection.received(item)
                match getattr(item, "message", None):
                    case types.JSONRPCRequest() as request if str(request.id) in self._waiting:
                        self._refuse(request, MCPError(types.INVALID_REQUEST, "That id is in use"))
                    case types.JSONRPCRequest(method="tools/call") as request:
                        scope = self._waiting[str(request.id)] = anyio.CancelScope()
                        tasks.start_soon(self._relay, request, scope)
                    case types.JSONRPCRequest() as request:
                        self._answer(request)
                    case types.JSONRPCNotification() as notification:
                        self._on_notification(notification)
                    case types.JSONRPCResponse() | types.JSONRPCError() if self._closing:
                        self._torn_down.set()

    async def tear_down(self) -> None:
        """Withdraw the calls that are waiting, and give the app a moment to say goodbye."""
        self._closing = True
        self._withdraw(*self._waiting)
        if self._ready:
            self._send(id=TEARDOWN_ID, method="ui/resource-teardown", params={"reason": "closed"})
            with anyio.move_on_after(TEARDOWN_SECONDS):
                await self._torn_down.wait()

    def _on_notification(self, notification: types.JSONRPCNotification) -> None:
        if notification.method == "notifications/cancelled":
            self._withdraw(str((notification.params or {}).get("requestId")))
        elif notification.method == "ui/notifications/initialized" and self._greeted:
            self._greeted, self._ready = False, True
            arguments = {"arguments": dict(self.arguments)}
            self._send(method="ui/notifications/tool-input", params=arguments)
            self._send(method="ui/notifications/tool-result", params=_as_json(self.result))

    def _answer(self, request: types.JSONRPCRequest) -> None:
        try:
            self._send(id=request.id, result=self._result_of(request))
        except MCPError as error:
            self._refuse(request, error)

    def _result_of(self, request: types.JSONRPCRequest) -> dict[str, Any]:
        match request.method:
            case "ui/initialize":
                _params(_InitializeParams, request)
                # A browser reloads a frame that it moves, and the new page counts its ids from 1.
                self._withdraw(*self._waiting)
                self._greeted, self._ready = True, False
                return self._initialize_result()
            case "ping":
                return {}
            case "ui/request-display-mode":
                return {"mode": "inline"}
            case "ui/update-model-context":
                self._require_handshake()
                context = _params(_ModelContext, request)
                self.model_context = context.model_dump(
                    by_alias=True, mode="json", exclude_unset=True
                )
                return {}
        raise MCPError(types.METHOD_NOT_FOUND, "This host does not offer that method to an app")

    def _initialize_result(self) -> dict[str, Any]:
        return {
            "protocolVersion": PROTOCOL_VERSION,
            "hostInfo": {"name": "MCP Lab", "version": "1"},
            "hostCapabilities": {
                "serverTools": {},
                "logging": {},
                "updateModelContext": {"text": {}, "structuredContent": {}},
                "sandbox": {"csp": dict(self.granted)},
            },
            "hostContext": {
                "theme": "light",
                "displayMode": "inline",
                "availableDisplayModes": ["inline"],
                "containerDimensions": {"maxHeight": TALLEST},
            },
        }

    async def _relay(self, request: types.JSONRPCRequest, scope: anyio.CancelScope) -> None:
        """Only the name and the arguments go on, so an app cannot answer a server's questions."""
        with scope:
            try:
                async with self._one_at_a_time:
                    self._require_handshake()
                    if self._closing:
                        raise MCPError(types.INVALID_REQUEST, "The app is closing")
                    call = _params(types.CallToolRequestParams, request)
                    result = await self.call_tool(call.name, call.arguments or {})
                self._send(id=request.id, result=_as_json(result))
            except MCPError as error:
                self._refuse(request, error)
            if not scope.cancel_called:
                del self._waiting[str(request.id)]

    def _withdraw(self, *ids: str) -> None:
        for request_id in ids:
            with suppress(KeyError):
                self._waiting.pop(request_id).cancel()

    def _require_handshake(self) -> None:
        if not self._ready:
            raise MCPError(types.INVALID_REQUEST, "Finish the ui/initialize handshake first")

    def _refuse(self, request: types.JSONRPCRequest, error: MCPError) -> None:
        self._send(id=request.id, error={"code": error.code, "message": error.message})

    def _send(self, **fields: Any) -> None:
        message = types.jsonrpc_message_adapter.validate_python({"jsonrpc": "2.0", **fields})
        self.send(serialize(self.connection.sent(SessionMessage(message))))


def _params(model: type[Params], request: types.JSONRPCRequest) -> Params:
    try:
        return model.model_validate(request.params or {})
    except ValidationError as error:
        fields = ", ".join(dict.fromkeys(str(each["loc"][0]) for each in error.errors()))
        message = f"Invalid params for {request.method}: {fields}"
        raise MCPError(types.INVALID_PARAMS, message) from None


def _as_json(result: types.CallToolResult) -> dict[str, Any]:
    return result.model_dump(by_alias=True, mode="json", exclude_none=True)
