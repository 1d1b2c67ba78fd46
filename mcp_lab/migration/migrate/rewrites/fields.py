"""Use the protocol's types as 2.x has them."""

import ast
import re
from typing import cast

from mcp_lab.migration.audit.marks import comment_for, line_to_mark
from mcp_lab.migration.audit.sdk.dumps import Contents
from mcp_lab.migration.audit.sdk.fields import can_ask_twice, is_message, is_on_2x
from mcp_lab.migration.audit.tree import name_of
from mcp_lab.migration.changes import FIELDS
from mcp_lab.migration.migrate.rewrites.inline import in_place_of, quote_at
from mcp_lab.migration.migrate.work import Editor, Work

# `AnyUrl` normalizes the well-known schemes, and leaves a plain URI of any other as it is.
PLAIN_URI = re.compile(r"(?!https?:|wss?:|ftp:|file:)[a-z]+://[\w/-]+", re.ASCII)
ADAPTER_METHODS = {"model_validate": "validate_python", "model_validate_json": "validate_json"}


def snake_case(work: Work) -> None:
    for site in (*work.sites("sdk-field"), *work.sites("sdk-field-by-name")):
        editor, node = work.editor(site.module), site.node
        match site.tree.parents[node]:
            case ast.MatchClass() as pattern if pattern.cls is node:
                _rename_in_pattern(editor, pattern)
            case ast.Call() as call if isinstance(node, ast.Constant):
                _rename_in_lookup(editor, call, node)
            case _:
                _rename_attribute(editor, node)


def _rename_attribute(editor: Editor, node: ast.Attribute) -> None:
    """A value of unknown type may not be the SDK's, so it is asked for the old name first."""
    old, new = node.attr, FIELDS[node.attr]
    if is_message(editor.tree, node.value):
        editor.rename(node, new)
    elif can_ask_twice(node, node.value):
        of, quote = editor.source(node.value), quote_at(editor, node)
        either = f"{of}.{old} if hasattr({of}, {quote}{old}{quote}) else {of}.{new}"
        editor.replace(node, in_place_of(editor.tree, node, either))


def _rename_in_lookup(editor: Editor, call: ast.Call, name: ast.Constant) -> None:
    old = editor.source(name)
    new = old.replace(str(name.value), FIELDS[str(name.value)])
    if is_message(editor.tree, call.args[0]):
        editor.replace(name, new)
        return
    if not can_ask_twice(name, call.args[0]):
        return
    of = editor.source(call.args[0])
    if name_of(call.func) == "hasattr":
        either = f"hasattr({of}, {old}) or hasattr({of}, {new})"
        editor.replace(call, in_place_of(editor.tree, call, either))
    elif len(call.args) == 3:
        editor.wrap(call.args[2], f"getattr({of}, {new}, ", ")")
    else:
        either = f"getattr({of}, {old}) if hasattr({of}, {old}) else getattr({of}, {new})"
        editor.replace(call, in_place_of(editor.tree, call, either))


def _rename_in_pattern(editor: Editor, pattern: ast.MatchClass) -> None:
    for old, value in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
        if old in FIELDS:
            start = editor.text.rindex(old, 0, editor.start(cast(ast.expr, value)))
            editor.edit(start, start + len(old), FIELDS[old])


def dump_by_alias(work: Work) -> None:
    """`by_alias=True` restores the keys of 1.x, but for `meta` and the owner's own aliases."""
    to_mark = set()
    for site in work.sites("sdk-dump"):
        contents = Contents(site.tree, site.node.func.value)
        if is_on_2x(site.tree) or contents.may_have_aliases:  # 2.x code may want snake_case.
            continue
        work.editor(site.module).add_arguments(site.node, ["by_alias=True"])
        if contents.has({"meta"}):
            to_mark.add((site.module, line_to_mark(site)))
    for module, line in to_mark:
        work.editor(module).insert_comment(line, comment_for("sdk-dump-meta"))


def handshake_version(work: Work) -> None:
    for site in work.sites("sdk-latest-version"):
        if not is_on_2x(site.tree):
            editor = work.editor(site.module)
            name = editor.name("mcp.types.version.LATEST_HANDSHAKE_VERSION", site.node)
            editor.replace(site.node, name)
            if isinstance(site.node, ast.Name):
                editor.name.note_replaced_use("LATEST_PROTOCOL_VERSION")


def uri_as_text(work: Work) -> None:
    for site in work.sites("sdk-uri"):
        editor, node = work.editor(site.module), site.node
        if isinstance(node, ast.Attribute) and name_of(node.value) == "uri":
            editor.wrap(node.value, editor.name("pydantic.AnyUrl", node) + "(", ")")
        elif _is_passed_to_the_sdk(site.tree.parents[node]):
            literal = _literal_in_any_url(node)
            if literal:
                editor.unwrap(node, literal)
                editor.name.note_replaced_use("AnyUrl")
            else:
                editor.wrap(node, "str(", ")")


def compare_as_urls(work: Work) -> None:
    for site in work.sites("sdk-uri-comparison"):
        editor = work.editor(site.module)
        editor.wrap(site.node, editor.name("pydantic.AnyUrl", site.node) + "(", ")")


def _literal_in_any_url(node: ast.expr) -> ast.Constant | None:
    """The text in `AnyUrl("...")`, if `AnyUrl` leaves it as it is."""
    match node:
        case ast.Call(function, [ast.Constant(str(text)) as literal]):
            if name_of(function) == "AnyUrl" and PLAIN_URI.fullmatch(text):
                return literal
    return None


def _is_passed_to_the_sdk(parent: ast.AST) -> bool:
    """Whether its child is the value of a keyword, or goes to `read_resource` or the like."""
    if isinstance(parent, ast.Call):
        return name_of(parent.func).endswith("_resource")
    return isinstance(parent, ast.keyword)


def unwrap_messages(work: Work) -> None:
    for site in work.sites("sdk-wrapper"):
        editor = work.editor(site.module)
        match site.node:
            case ast.Attribute():
                editor.edit(editor.end(site.node) - len(".root"), editor.end(site.node), "")
            case ast.Call(ast.Attribute(cls, method) as function) if method in ADAPTER_METHODS:
                words = name_of(cls).replace("JSONRPC", "Jsonrpc")
                snake = "".join(f"_{c.lower()}" if c.isupper() else c for c in words)[1:]
                adapter = editor.name(f"mcp.types.{snake}_adapter", site.node)
                editor.replace(function, f"{adapter}.{ADAPTER_METHODS[method]}")
            case ast.Call(_, [message], []) | ast.Call(_, [], [ast.keyword("root", message)]):
                editor.unwrap(site.node, message)


def meta_as_dictionary(work: Work) -> None:
    for site in work.sites("sdk-meta"):
        editor = work.editor(site.module)
        quote = quote_at(editor, site.node)
        match site.node:
            case ast.Attribute(_, "progressToken", ast.Load()):
                editor.rename(site.node, f"get({quote}progress_token{quote})")
            case ast.Call(ast.Name("getattr"), [meta, ast.Constant(str(name)), default]):
                if name.startswith("model_"):  # Pydantic's own, and no key.
                    continue
                key = editor.source(site.node.args[1]).replace("progressToken", "progress_token")
                otherwise = "" if ast.unparse(default) == "None" else f", {editor.source(default)}"
                editor.replace(site.node, f"({editor.source(meta)} or {{}}).get({key}{otherwise})")


def object_schema(work: Work) -> None:
    for site in work.sites("sdk-input-schema"):
        editor, keys = work.editor(site.module), site.node.keys
        if not keys:
            editor.replace(site.node, '{"type": "object"}')
        else:
            gap = editor.gap_before(keys[0])
            editor.wrap(keys[0], f'"type": "object",{gap}', "")


def keep_result_wrapped(work: Work) -> None:
    for site in work.sites("sdk-dict-result"):
        if isinstance(site.node, ast.Subscript):
            editor = work.editor(site.module)
            imported = {(each.source, each.name) for each in site.module.imports}
            home = "collections.abc" if ("collections.abc", "Mapping") in imported else "typing"
            editor.replace(site.node.value, editor.name(f"{home}.Mapping", site.node))
            editor.name.note_replaced_use("Dict")


REWRITES = [
    snake_case,
    dump_by_alias,
    handshake_version,
    uri_as_text,
    compare_as_urls,
    unwrap_messages,
    meta_as_dictionary,
    object_schema,
    keep_result_wrapped,
]
