"""Turning one connection's messages into frames, each response paired with its request."""

import json

from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCError, JSONRPCNotification, JSONRPCRequest
from pydantic import ValidationError

from mcp_lab.notebook.errors import headline
from mcp_lab.wire.frames import Frame, Kind, Sender
from mcp_lab.wire.pair import serialize


class Connection:
    """Ids are unique only within one connection and one direction, so pairing happens here."""

    def __init__(self, frames: list[Frame], peer: str, *, guest: bool = False) -> None:
        self._frames = frames
        self._peer = peer
        self._guest = guest
        self._requests: dict[tuple[Sender, str], Frame] = {}

    def sent(self, item: SessionMessage) -> SessionMessage:
        self.record("client", item)
        return item

    def received(self, item: SessionMessage | Exception) -> SessionMessage | Exception:
        self.record("server", item)
        return item

    def record(self, sender: Sender, item: SessionMessage | Exception) -> Frame:
        if isinstance(item, Exception):
            frame = Frame(sender, "unreadable", _describe(item), self._peer)
        else:
            frame = self._frame(sender, item)
        frame.guest = self._guest
        self._frames.append(frame)
        return frame

    def _frame(self, sender: Sender, item: SessionMessage) -> Frame:
        message, text = item.message, serialize(item)
        kind: Kind
        if isinstance(message, JSONRPCRequest):
            # We serve a guest, so its requests are the ordinary ones and ours the reverse.
            usual_asker = "server" if self._guest else "client"
            kind = "request" if sender == usual_asker else "reverse_request"
            frame = Frame(sender, kind, text, self._peer, message.method, message.id)
            self._requests[sender, str(message.id)] = frame
            return frame
        if isinstance(message, JSONRPCNotification):
            frame = Frame(sender, "notification", text, self._peer, message.method)
            if message.method == "notifications/cancelled":
                frame.request = self._requests.get((sender, str(frame.params.get("requestId"))))
            return frame
        if isinstance(message, JSONRPCError):
            kind = "error"
        elif message.result.get("resultType") == "input_required":
            kind = "input_required"
        else:
            kind = "result"
        asker: Sender = "server" if sender == "client" else "client"
        request = self._requests.pop((asker, str(message.id)), None)
        method = request.method if request else ""
        return Frame(sender, kind, text, self._peer, method, message.id, request)


def _describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        line = first["input"]
        line = line.removesuffix("\r") if isinstance(line, str) else line  # as Windows ends it
        return json.dumps({"problem": first["msg"], "line": line}, default=repr)
    return json.dumps({"problem": headline(error)})
