"""A sampling request and its answer as fields to review, and back again with the edits."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from mcp import types

from mcp_lab.host.fields import Field
from mcp_lab.notebook.language import ENGLISH, N_, _, translate

Result = TypeVar("Result", bound=types.CreateMessageResult | types.CreateMessageResultWithTools)

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_ATTACHMENT = 1600


def prompt_fields(
    params: types.CreateMessageRequestParams, max_tokens: int, language: str | None = None
) -> list[Field]:
    """Everything that the model would be sent. Text and the token limit can be edited."""
    fields = [Field("system_prompt", _("System prompt"), "text", params.system_prompt or "")]
    for number, message in enumerate(params.messages, 1):
        title = _("Message {number} ({role})").format(number=number, role=message.role)
        fields += _block_fields(f"message_{number}", title, message.content, language)
    for tool in params.tools or ():
        about = f"{tool.description or ''}\n{json.dumps(tool.input_schema, ensure_ascii=False)}"
        title = _("Tool: {name}").format(name=tool.name)
        fields.append(Field(f"tool_{tool.name}", title, "fixed", about.strip()))
    rules = {"type": "integer", "minimum": 1, "maximum": max_tokens}
    return [*fields, Field("max_tokens", _("Token limit"), "number", max_tokens, True, rules=rules)]


def edit_prompt(
    params: types.CreateMessageRequestParams, values: Mapping[str, Any]
) -> types.CreateMessageRequestParams:
    edited = params.model_copy(deep=True)
    edited.system_prompt = values["system_prompt"] or None
    edited.max_tokens = values["max_tokens"]
    for number, message in enumerate(edited.messages, 1):
        _write_back(f"message_{number}", message.content, values)
    return edited


def reply_fields(result: Result) -> list[Field]:
    return _block_fields("answer", _("Answer"), result.content)


def edit_reply(result: Result, values: Mapping[str, Any]) -> Result:
    _write_back("answer", result.content, values)
    return result


def estimate_tokens(params: types.CreateMessageRequestParams) -> int:
    """A prompt's rough size. Only the model can count exactly, and by then the tokens are spent."""
    # In English, since the estimate reaches the wire, which is the same in every language.
    texts = [str(field.default) for field in prompt_fields(params, 1, ENGLISH)]
    size = sum(len(text.encode("utf-8", "replace")) for text in texts) // CHARACTERS_PER_TOKEN
    for message in params.messages:
        for _name, block in _named_blocks("", message.content):
            if isinstance(block, types.ImageContent | types.AudioContent):
                size += TOKENS_PER_ATTACHMENT
    return size


def _named_blocks(name: str, content: Any) -> Iterator[tuple[str, Any]]:
    """Each block of some content, those inside tool results included, with its field's name."""
    for number, block in enumerate(content if isinstance(content, Sequence) else [content], 1):
        block_name = name if number == 1 else f"{name}_{number}"
        yield block_name, block
        if isinstance(block, types.ToolResultContent):
            yield from _named_blocks(f"{block_name}_result", block.content)


def _block_fields(name: str, title: str, content: Any, language: str | None = None) -> list[Field]:
    fields = []
    for block_name, block in _named_blocks(name, content):
        if isinstance(block, types.TextContent):
            fields.append(Field(block_name, title, "text", block.text, required=True))
        else:
            fields.append(Field(block_name, title, "fixed", _describe(block, language)))
    return fields


def _write_back(name: str, content: Any, values: Mapping[str, Any]) -> None:
    for block_name, block in _named_blocks(name, content):
        if isinstance(block, types.TextContent):
            block.text = values[block_name]


def _describe(block: Any, language: str | None) -> str:
    def say(text: str, **values: object) -> str:
        return translate(text, "ui", language).format(**values)

    match block:
        case types.ToolUseContent():
            arguments = json.dumps(block.input, ensure_ascii=False)
            return say(N_("Call the tool {name} with {input}"), name=block.name, input=arguments)
        case types.ToolResultContent():
            data = block.structured_content
            return say(N_("A tool's result:")) + ("" if data is None else f" {json.dumps(data)}")
        case types.ImageContent() | types.AudioContent():
            size = len(block.data) * 3 // 4
            return say(N_("An attachment: {type}, {size:,} bytes"), type=block.mime_type, size=size)
    return str(block.model_dump_json(by_alias=True, exclude_none=True))
