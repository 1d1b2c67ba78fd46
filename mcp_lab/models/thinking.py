"""Keeping a model's thinking blocks between the turns of a tool loop.

The Messages API wants them back, in place, with the tool results, and sampling has no such content
type. They stay in the host, so the server never reads them. A block is bound to all that came
before it, so it goes back only where that is unchanged.
"""

import hashlib
import json
from itertools import takewhile
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anthropic.types import Message

TURNS_KEPT = 256
THINKING = ("thinking", "redacted_thinking")

Json = dict[str, Any]


class Thoughts:
    def __init__(self) -> None:
        self._turns: dict[str, list[Json]] = {}

    def remember(self, request: Json, answer: "Message") -> None:
        """`request` is as the mapping made it, before `restored`."""
        blocks: list[Json] = [block.to_dict() for block in answer.content]
        if any(block["type"] in THINKING for block in blocks):
            self._turns[_key(request, len(request["messages"]), blocks)] = blocks
            if len(self._turns) > TURNS_KEPT:
                del self._turns[next(iter(self._turns))]

    def restored(self, request: Json) -> Json:
        """The request, with the thinking put back into each turn that it came from."""
        messages = []
        for place, message in enumerate(request["messages"]):
            content = message["content"]
            if original := self._turns.get(_key(request, place, content)):
                if _text(original) == _text(content):
                    content = original
                else:  # the text was edited, so only the thinking that came before it still holds
                    leading = takewhile(lambda block: block["type"] in THINKING, original)
                    content = [*leading, *content]
            messages.append(message | {"content": content})
        return request | {"messages": messages}


def _key(request: Json, place: int, turn: list[Json]) -> str:
    """What stands before a turn, and the tool calls in it."""
    before = [request.get("system"), request.get("tools"), request["messages"][:place]]
    calls = [(b["id"], b["name"], b["input"]) for b in turn if b["type"] == "tool_use"]
    return hashlib.sha256(json.dumps([before, calls], sort_keys=True).encode()).hexdigest()


def _text(blocks: list[Json]) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")
