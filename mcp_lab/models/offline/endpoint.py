"""POST /v1/messages: the request's limits, the stop reasons and the token counts."""

import json
import math
from typing import Any

import httpx2

from mcp_lab.models.offline import QUICK, THOROUGH
from mcp_lab.models.offline.conversation import Conversation, read_conversation
from mcp_lab.models.offline.planner import plan_calls
from mcp_lab.models.offline.reply_text import write_answer

CHARACTERS_PER_TOKEN = 4
MAX_REQUEST_BYTES = 4_000_000

Json = dict[str, Any]


def handle(request: httpx2.Request) -> httpx2.Response:
    if (request.method, request.url.path) != ("POST", "/v1/messages"):
        return _error(400, "the offline engine serves only POST /v1/messages")
    if len(request.content) > MAX_REQUEST_BYTES:
        return _error(413, f"the offline engine reads at most {MAX_REQUEST_BYTES:,} bytes")
    body = json.loads(request.content)
    if body["model"] not in (THOROUGH, QUICK):
        return _error(
            400,
            f"the offline engine is {THOROUGH} or {QUICK}, not {body['model']}; "
            "set MCP_LAB_MODEL to use a real model",
        )
    if body.get("stream"):
        return _error(400, "the offline engine does not stream")
    if body.get("thread"):  # on this code, the SDK's tool runner sends the whole history instead
        return _error(400, "the offline engine keeps no threads", "thread_unsupported_request")
    if body["max_tokens"] < 1:
        return _error(400, "max_tokens must be at least 1")
    if not body["messages"]:
        return _error(400, "at least one message is required")
    return httpx2.Response(200, json=_message(body))


def _error(status: int, message: str, code: str = "") -> httpx2.Response:
    error: Json = {"type": "invalid_request_error", "message": message}
    if code:
        error["details"] = {"error_code": code}
    return httpx2.Response(status, json={"type": "error", "error": error})


def _message(body: Json) -> Json:
    conversation = read_conversation(body)
    outcome = _tool_turn(body, conversation) or _text_turn(body, conversation)
    read = conversation.everything + (json.dumps(body["tools"]) if body.get("tools") else "")
    return {
        "id": f"msg_offline_{len(body['messages'])}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "stop_sequence": None,
        **outcome,
        "usage": {
            "input_tokens": _tokens(read),
            "output_tokens": sum(map(_block_tokens, outcome["content"])),
        },
    }


def _tool_turn(body: Json, conversation: Conversation) -> Json | None:
    calls = plan_calls(conversation, body.get("tools") or [], body.get("tool_choice") or {})
    if not calls:
        return None
    content: list[Json] = []
    room = body["max_tokens"]
    for number, call in enumerate(calls, conversation.calls_made + 1):
        block = {
            "type": "tool_use",
            "id": f"toolu_offline_{number}",
            "name": call.tool,
            "input": call.arguments,
        }
        room -= _block_tokens(block)
        if room < 0:
            return {"content": content, "stop_reason": "max_tokens"}
        content.append(block)
    return {"content": content, "stop_reason": "tool_use"}


def _text_turn(body: Json, conversation: Conversation) -> Json:
    whole = write_answer(conversation, thorough=body["model"] == THOROUGH)
    text = whole[: body["max_tokens"] * CHARACTERS_PER_TOKEN]
    outcome = {"stop_reason": "end_turn" if text == whole else "max_tokens"}
    if stops := [stop for stop in body.get("stop_sequences") or [] if stop and stop in text]:
        first = min(stops, key=text.index)
        text = text[: text.index(first)]
        outcome = {"stop_reason": "stop_sequence", "stop_sequence": first}
    return {"content": [{"type": "text", "text": text}], **outcome}


def _block_tokens(block: Json) -> int:
    if block["type"] == "text":
        return _tokens(block["text"])
    return _tokens(block["name"] + json.dumps(block["input"]))


def _tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
