"""The few words that stand on an arrow."""

from typing import Any

from mcp_lab.notebook.html import visible
from mcp_lab.wire.frames import Frame

LONGEST = 200


def kind_label(frame: Frame) -> str:
    """What sort of message this is, and the id that pairs a response with its request."""
    name = frame.kind.replace("http_", "HTTP ").replace("reverse_", "reverse ")
    answers = frame.kind == "request" and {"inputResponses", "requestState"} & frame.params.keys()
    if answers and frame.method != "tasks/update":  # a task's answer repeats no request
        name = "retry"
    return _line(name if frame.id is None else f"{name} #{frame.id}")


def subject(frame: Frame) -> str:
    """The method, and the detail that tells this message from others of that method."""
    detail = _detail(frame.shown())
    if frame.method and detail:
        return _line(f"{frame.method} · {detail}")
    return _line(frame.method or detail)


def _detail(frame: Frame) -> Any:
    params, result = frame.params, frame.result
    match frame.kind:
        case "error":
            return f"{frame.error.get('code')} {frame.error.get('message')}"
        case "input_required":
            asked = _values(result.get("inputRequests"))
            methods = [str(item.get("method")) for item in asked if isinstance(item, dict)]
            return "needs " + ", ".join(methods) if methods else ""
        case "result" if result.get("isError"):
            return "isError"
        case "result" if result.get("resultType") == "task":
            return "task"
        case "result" if "taskId" in result:
            return result.get("status")
        case "result":
            return result.get("protocolVersion") or result.get("action") or result.get("stopReason")
        case "unreadable":
            return frame.message.get("line") or frame.message.get("problem")
    if "progress" in params:
        numbers = [params[key] for key in ("progress", "total") if params.get(key) is not None]
        return " of ".join(str(number).removesuffix(".0") for number in numbers)
    if "requestId" in params:
        return f"#{params['requestId']}"
    return params.get("name") or params.get("uri") or params.get("level")


def _values(mapping: object) -> list[Any]:
    return list(mapping.values()) if isinstance(mapping, dict) else []


def _line(text: object) -> str:
    line = " ".join(str(text or "").split())
    return visible(line if len(line) <= LONGEST else line[:LONGEST] + "…")
