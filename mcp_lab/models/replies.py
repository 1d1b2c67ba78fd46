"""Refusing an HTTP 200 that is no message. The SDK would pass it on, to fail somewhere later."""

from typing import TYPE_CHECKING, Any

from mcp_lab.models.errors import ModelError

if TYPE_CHECKING:
    from anthropic import APIRequest, AsyncAPIResponse, AsyncCallNext

ADVICE = "Check that ANTHROPIC_BASE_URL, or a proxy on the way, serves the Messages API."


async def require_a_message(
    request: "APIRequest", call_next: "AsyncCallNext"
) -> "AsyncAPIResponse[Any]":
    """A middleware for the Anthropic client."""
    response = await call_next(request)
    http = response.http_response
    if http.is_success and http.url.path.endswith("/messages") and not request.stream:
        body = (await http.aread()).strip()
        try:
            problem = _problem(http.json())
        except ValueError:
            problem = _instead_of_json(body)
        if problem:
            raise ModelError(f"The model's endpoint answered with {problem}. {ADVICE}")
    return response


def _instead_of_json(body: bytes) -> str:
    if not body:
        return "nothing"
    if body.startswith(b"<"):
        return "a web page"
    return "broken or cut-off JSON"


def _problem(body: object) -> str:
    match body:
        case {"model": str(), "content": list(blocks)} if all(map(_is_block, blocks)):
            match body:
                case {"usage": {"input_tokens": int(), "output_tokens": int()}}:
                    return ""
            return "no `usage`, so the cost of the call is unknown"
    return "JSON in the shape of another API"


def _is_block(block: object) -> bool:
    match block:
        case {"type": "text", "text": str()}:
            return True
        case {"type": "tool_use", "id": str(), "name": str(), "input": dict()}:
            return True
        case {"type": str(kind)}:
            return kind not in ("text", "tool_use")
    return False
