"""Deciding which tools to call next.

A tool is called when the prompt uses its verb: "review" for `review_file`. Until such a tool has
run, one that only looks things up may be called too, to find files or fetch their code. No call is
made twice, so a loop always ends.
"""

import re
from typing import Any

from mcp_lab.models.offline.arguments import Clues, fill, gather_clues
from mcp_lab.models.offline.conversation import Call, Conversation
from mcp_lab.models.offline.reply_text import code_in_result

LOOK_UP = {"read", "get", "list", "search", "find", "fetch", "show", "lookup"}

Json = dict[str, Any]


def plan_calls(conversation: Conversation, tools: list[Json], choice: Json) -> list[Call]:
    mode = choice.get("type", "auto")
    tools = [t for t in tools if "input_schema" in t and choice.get("name") in (None, t["name"])]
    if mode == "none" or not tools:
        return []
    clues = gather_clues(conversation)
    calls = _wanted(conversation, tools, clues)
    if not calls and mode != "auto":
        tool = max(tools, key=lambda t: (bool(fill(t["input_schema"], clues)), _fit(t, clues)))
        calls = [Call(tool["name"], fill(tool["input_schema"], clues, force=True)[0])]
    return calls[:1] if choice.get("disable_parallel_tool_use") else calls


def _wanted(conversation: Conversation, tools: list[Json], clues: Clues) -> list[Call]:
    places = {t["name"]: place for t in tools if (place := _asked_at(t, clues.prose)) is not None}
    candidates = sorted(
        (t for t in tools if t["name"] in places),
        key=lambda t: (places[t["name"]], -_fit(t, clues)),
    )
    done = conversation.calls
    satisfied = any(
        code_in_result(call) or (call.tool in places and _words(call.tool)[0] not in LOOK_UP)
        for call in done
    )
    if not satisfied and not clues.code:
        look_ups = [t for t in tools if _words(t["name"])[0] in LOOK_UP]
        if clues.files:  # with the files known, there is nothing left to list
            look_ups = [t for t in look_ups if t["input_schema"].get("required")]
        candidates += sorted(look_ups, key=lambda t: -_fit(t, clues))

    for tool in candidates:
        calls = [Call(tool["name"], arguments) for arguments in fill(tool["input_schema"], clues)]
        if new := [call for call in calls if call not in done]:
            return new
    return []


def _words(text: str) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", text)
    return [word.lower().removesuffix("s") for word in words] or [text]


def _asked_at(tool: Json, prose: str) -> int | None:
    """Where the prompt asks for this tool, other than after "not", "never" or "don't"."""
    verb = re.escape(_words(tool["name"])[0])
    wish = rf"(?<!not )(?<!never )(?<!n't )\b({re.escape(tool['name'])}|{verb}s?)\b(?!\.\w)"
    found = re.search(wish, prose, re.I)
    return found.start() if found else None


def _fit(tool: Json, clues: Clues) -> int:
    said = set(_words(clues.prose))
    described = {word for word in _words(tool.get("description") or "") if len(word) > 3}
    return 3 * len(said & set(_words(tool["name"]))) + len(said & described)
