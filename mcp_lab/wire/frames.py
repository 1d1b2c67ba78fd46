"""One recorded message."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any, Literal

from mcp_lab.wire.masking import Masks

Sender = Literal["client", "server"]
Kind = Literal[
    "request",
    "reverse_request",
    "notification",
    "result",
    "error",
    "input_required",
    "http_request",
    "http_response",
    "unreadable",
]


@dataclass(eq=False, repr=False)
class Frame:
    """A message as it crossed the wire. A response carries the method of its request."""

    sender: Sender
    kind: Kind
    text: str
    peer: str = "Server"
    method: str = ""
    id: int | str | None = None
    request: "Frame | None" = None
    """The request that this frame answers or cancels."""
    time: float = field(default_factory=perf_counter)
    log: "Log | None" = None
    guest: bool = False
    """Whether the peer is served by our side, as an app is by its host. It is drawn on the left."""

    @cached_property
    def message(self) -> dict[str, Any]:
        return dict(json.loads(self.text))

    @property
    def params(self) -> dict[str, Any]:
        return self._part("params")

    @property
    def result(self) -> dict[str, Any]:
        return self._part("result")

    @property
    def error(self) -> dict[str, Any]:
        return self._part("error")

    def _part(self, name: str) -> dict[str, Any]:
        part = self.message.get(name)
        return part if isinstance(part, dict) else {}

    def __repr__(self) -> str:
        return json.dumps(self.shown().message, indent=2, ensure_ascii=False)

    def shown(self) -> "Frame":
        """The frame as it is displayed, with stand-ins for its credentials."""
        if self.log is None or not self.log.masked:
            return self
        return replace(self, text=json.dumps(self.log.masks().json(self.message)), log=None)


class Log(list[Frame]):
    """All the frames of one wire. A secret that any of them names is masked in every one."""

    def __init__(self, *, masked: bool) -> None:
        self.masked = masked
        self._masks = Masks()
        self._frames_learned = 0

    def append(self, frame: Frame) -> None:
        frame.log = self
        super().append(frame)

    def masks(self) -> Masks:
        unread = self[self._frames_learned :]
        self._frames_learned += len(unread)
        for frame in unread:
            self._masks.learn(frame.message)
        return self._masks
