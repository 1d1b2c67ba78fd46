"""Taking out what the SDK or the era decides, so that what is left is the server's own doing.

None of these is a difference:

- the server's version, and the default names `FastMCP` and `mcp-server`
- `resultType`, cache hints, the protocol's own `_meta` keys, and the order of listed items
- schema titles that were generated from a name, an empty description, a template's `text/plain`
- the layout of a text that is JSON, and the slash after a bare host in a URI
- pydantic's version and its quotation of a refused value, in an error
- error code 0, which 1.x gave any exception, and -32002 becoming -32602
- a `subscribe` flag that is gained
- across eras: a `listChanged` flag that is gained, a tool's `execution`, and capabilities other
  than tools, resources, prompts and completions

`AgainstReport` also passes over a subscription that the recorded server refused, and structured
output that is gained since a revision before 2025-06-18, or lost by a tool that returns content
blocks. Early versions of 1.x had other defaults too, such as a resource's URI for its name. Hosts
see those change, so they are left in.
"""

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
    across_eras = old.name != new.name
    parts = [part for part in old.listing if part in new.listing]
    before = {part: _part(part, old.listing[part], across_eras) for part in parts}
    after = {part: _part(part, new.listing[part], across_eras) for part in parts}
    # The SDK works these flags out. One that it gains takes nothing from a host.
    for name, flags in after.get("capabilities", {}).items():
        for flag in ("subscribe", "listChanged") if across_eras else ("subscribe",):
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


def _part(part: str, value: Any, across_eras: bool) -> Any:
    if part == "serverInfo":
        name = DEFAULT_NAMES[0] if value["name"] in DEFAULT_NAMES else value["name"]
        return {key: value[key] for key in value if key != "version"} | {"name": name}
    if part == "capabilities":
        return _capabilities(value, across_eras)
    if part in LISTS:
        named = _uri if part == "resources" else str
        return {named(name): _item(item, across_eras) for name, item in value.items()}
    return value or None


def _capabilities(declared: Json, across_eras: bool) -> Json:
    kept = {}
    for name, flags in declared.items():
        if across_eras and name not in IN_BOTH_ERAS:
            continue
        if name == "experimental" and not flags:
            continue
        kept[name] = {flag: value for flag, value in flags.items() if value is not False}
    return kept


def _item(item: Json, across_eras: bool) -> Json:
    item = {key: value for key, value in item.items() if value is not None and key != "uri"}
    # Defaults that early 1.x left out.
    if item.get("description") == "":
        del item["description"]
    if "uriTemplate" in item:
        item.setdefault("mimeType", "text/plain")
    if across_eras:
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
