"""Taking out what the SDK or the era decides, so that what is left is the server's own doing."""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import AnyUrl

from mcp_lab.migration.probe.listing import LISTS
from mcp_lab.migration.probe.observations import ELICITATION, Era, Json

ENVELOPE = ("resultType", "ttlMs", "cacheScope", "isError")
DEFAULT_NAMES = ("FastMCP", "mcp-server")
IN_BOTH_ERAS = ("tools", "resources", "prompts", "completions")
CONTENT_BLOCK = re.compile(r'["/]((Text|Image|Audio)Content|EmbeddedResource|ResourceLink)"')
# 1.x quoted the refused value, and the link names pydantic's version.
PYDANTIC_DETAIL = re.compile(
    r", input_value=.*, input_type=\w+(?=\])|(?<=errors\.pydantic\.dev/)[\d.]+"
)


def listings(old: Era, new: Era) -> tuple[Json, Json]:
    """The parts that both could list."""
    across = old.name != new.name
    parts = [part for part in old.listing if part in new.listing]
    before, after = ({p: _part(p, era.listing[p], across) for p in parts} for era in (old, new))
    # The SDK works these flags out. One that it gains takes nothing from a host.
    for name, flags in after.get("capabilities", {}).items():
        for flag in ("subscribe", "listChanged") if across else ("subscribe",):
            if flag not in before["capabilities"].get(name, {}):
                flags.pop(flag, None)
    return _without_nulls(before), _without_nulls(after)


def answers(old: Json, new: Json) -> tuple[Json, Json]:
    before, after = answer(old), answer(new)
    # 1.x gave any exception the code 0, and "resource not found" has been renumbered.
    if before.get("code") == 0 or {before.get("code"), after.get("code")} == {-32002, -32602}:
        before.pop("code")
        after.pop("code", None)
    return before, after


def answer(sent: Json) -> Json:
    kept = {k: v for k, v in sent.items() if k not in (*ENVELOPE, "_meta") and v is not None}
    if kept.get("description") == "":
        del kept["description"]
    meta = sent.get("_meta") or {}
    if own := {k: v for k, v in meta.items() if not k.startswith("io.modelcontextprotocol/")}:
        kept["_meta"] = own
    for key in kept.keys() & {"content", "contents", "messages"}:
        kept[key] = _blocks(kept[key])
    if "message" in kept:
        kept["message"] = PYDANTIC_DETAIL.sub("", kept["message"])
    return kept


def question(asked: Json) -> Json:
    asked = _without_nulls(asked)
    if asked["method"] == ELICITATION:
        asked.setdefault("mode", "form")
        if isinstance(form := _schema(asked.get("requestedSchema")), dict):
            # Its title is the name of a Python class.
            asked["requestedSchema"] = {key: form[key] for key in form if key != "title"}
    return asked


def as_sent(value: Any) -> Any:
    """For showing a whole text block, whose JSON was parsed in order to compare it."""
    is_block = isinstance(value, dict) and value.get("type") == "text"
    if is_block and isinstance(value.get("text"), dict | list):
        return value | {"text": json.dumps(value["text"], ensure_ascii=False)}
    return value


def describes_content(tool: Json) -> bool:
    """Whether its output schema is one that 1.x made for content blocks. 2.x makes none."""
    schema = tool.get("outputSchema") or {}
    returned = schema.get("title"), schema.get("properties", {}).get("result")
    return bool(CONTENT_BLOCK.search(json.dumps(returned)))


def _without_nulls(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def _part(part: str, value: Any, across: bool) -> Any:
    if part == "serverInfo":
        name = DEFAULT_NAMES[0] if value["name"] in DEFAULT_NAMES else value["name"]
        return {key: value[key] for key in value if key != "version"} | {"name": name}
    if part == "capabilities":
        return {
            name: {flag: on for flag, on in flags.items() if on is not False}
            for name, flags in value.items()
            if (name in IN_BOTH_ERAS if across else flags or name != "experimental")
        }
    if part in LISTS:
        named = _uri if part == "resources" else str
        return {named(name): _item(item, across) for name, item in value.items()}
    return value or None


def _item(item: Json, across: bool) -> Json:
    item = {key: value for key, value in item.items() if value is not None and key != "uri"}
    # Defaults that early 1.x left out.
    if item.get("description") == "":
        del item["description"]
    if "uriTemplate" in item:
        item.setdefault("mimeType", "text/plain")
    if across:
        item.pop("execution", None)  # a field of the handshake era alone
    for key in item.keys() & {"inputSchema", "outputSchema"}:
        schema = item[key] = _schema(item[key])
        if re.fullmatch(r"\S+(Arguments|Output)", str(schema.get("title"))):
            del schema["title"]
    return item


def _schema(node: Any) -> Any:
    """A copy without the titles that pydantic makes from the names of properties."""
    if isinstance(node, list):
        return [_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _schema(value) for key, value in node.items()}
    if isinstance(node.get("properties"), dict):
        for name, spec in node["properties"].items():
            generated = name.title().replace("_", " ").strip()
            if isinstance(spec, dict) and spec.get("title") in (generated, name):
                del spec["title"]
    if isinstance(node.get("required"), list):
        node["required"] = sorted(node["required"], key=str)
    return node


def _blocks(node: Any, key: str = "") -> Any:
    if isinstance(node, list):
        return [_blocks(item) for item in node]
    if isinstance(node, dict):
        return {name: _blocks(value, name) for name, value in node.items() if value is not None}
    if key == "uri":
        return _uri(node)
    if key == "text" and isinstance(node, str):
        if node.startswith(("{", "[")):  # 1.x indented the JSON that it made of a return value
            with suppress(ValueError, RecursionError):
                return json.loads(node)
        return PYDANTIC_DETAIL.sub("", node)
    return node


def _uri(uri: Any) -> str:
    """As 1.x wrote it, which put a slash after a bare host."""
    with suppress(ValueError):
        return str(AnyUrl(uri))
    return str(uri)
