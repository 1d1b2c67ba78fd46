"""The tools, resources and prompts of an `MCPServer`: what starts cleanly and acts differently."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_lab.migration.audit.api import HANDLER_DECORATORS
from mcp_lab.migration.audit.tree import Function, Site, Tree, keyword, name_of, parameters

CONTENT_BLOCKS = {"TextContent", "ImageContent", "AudioContent", "EmbeddedResource", "ResourceLink"}
CONTENT_BLOCKS |= {"ContentBlock", "Content"}
# A list of scalars, a dictionary, or a union of scalars.
NESTED_FIELD = re.compile(
    r"^(list|List)\[(str|int|float|bool)\]|^(dict|Dict)\b"
    r"|^(int|float|bool|str) \| (int|float|bool|str)"
)


@dataclass(frozen=True)
class Handler:
    kind: str  # "tool", "resource" or "prompt"
    registration: ast.Call
    tree: Tree  # Where the function is.
    function: Function


def handlers(tree: Tree) -> Iterator[Handler]:
    for call in tree.all(ast.Call):
        kind = name_of(call.func).removeprefix("add_")
        if kind not in HANDLER_DECORATORS or not isinstance(call.func, ast.Attribute):
            continue
        if not _is_server(tree, call.func.value):
            continue
        parent, outer = tree.parents[call], tree.call_of(call)
        if isinstance(parent, Function):
            yield Handler(kind, call, tree, parent)
        elif outer or call.func.attr == "add_tool":
            # `mcp.tool()(function)` or `mcp.add_tool(function)`.
            passed = _argument(outer or call, 0) or _named_argument(call, "fn")
            if passed:
                for home, function in tree.definitions(passed):
                    yield Handler(kind, call, home, function)


def _argument(call: ast.Call, position: int) -> ast.expr | None:
    return call.args[position] if position < len(call.args) else None


def _named_argument(call: ast.Call, name: str) -> ast.expr | None:
    found = keyword(call, name)
    return found.value if found else None


def _is_server(tree: Tree, node: ast.expr) -> bool:
    if tree.values(node):
        return "MCPServer" in tree.classes(node)
    return name_of(node) == "mcp" and not tree.resolver.project.uses_fastmcp


def static_resources(tree: Tree) -> Iterator[Site]:
    for handler in handlers(tree):
        match handler.kind, handler.registration.args:
            case "resource", [ast.Constant(str(uri)), *_]:
                if "{" not in uri and parameters(handler.function):
                    yield tree.site("sdk-resource-context", handler.registration)


def output_shapes(tree: Tree) -> Iterator[Site]:
    """The return annotations from which the two SDKs make different structured output."""
    for handler in handlers(tree):
        home, returns = handler.tree, handler.function.returns
        choice = keyword(handler.registration, "structured_output")
        is_turned_off = choice and ast.unparse(choice.value) == "False"
        if handler.kind != "tool" or not returns or is_turned_off:
            continue
        annotation = home.sources(returns)[0]  # It may be an alias.
        if _is_typing_dict_of_str(home, annotation):
            yield home.site("sdk-dict-result", returns)
        elif not choice and _has_content_blocks(home, annotation):
            yield home.site("sdk-content-result", returns)


def _is_typing_dict_of_str(tree: Tree, annotation: ast.expr) -> bool:
    match annotation:
        case ast.Subscript(cls, ast.Tuple([ast.Name("str"), _])):
            return tree.dotted(cls) == "typing.Dict"
    return False


def _has_content_blocks(tree: Tree, annotation: ast.expr) -> bool:
    names: set[str] = set()
    for node in ast.walk(annotation):
        if isinstance(node, ast.Name | ast.Attribute):
            names |= tree.names(node)
    return bool(names & CONTENT_BLOCKS) and not names & {"Image", "Audio"}


def direct_calls(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        match call.func:
            case ast.Attribute(ast.Attribute(server, "_tool_manager"), "call_tool"):
                has_context = len(call.args) > 2 or keyword(call, "context")
                if not has_context and "MCPServer" in tree.classes(server):
                    yield tree.site("sdk-missing-context", call)
            case ast.Attribute(server, "call_tool") if "MCPServer" in tree.classes(server):
                if _is_taken_apart(tree, tree.parents[call]):
                    yield tree.site("sdk-call-result", call)


def _is_taken_apart(tree: Tree, result: ast.AST) -> bool:
    """Whether a result is unpacked, indexed or looped over."""
    match tree.parents.get(result):
        case ast.Assign([ast.Tuple() | ast.List()]) | ast.Subscript() | ast.For():
            return True
        case ast.comprehension() | ast.Call(ast.Name("len" | "list")):
            return True
        case ast.Assign([ast.Name(name)]) if isinstance(result, ast.Await | ast.Call):
            around = ast.walk(tree.function_of(result) or tree.root)
            reads = [n for n in around if isinstance(n, ast.Name) and n.id == name]
            return any(isinstance(n.ctx, ast.Load) and _is_taken_apart(tree, n) for n in reads)
    return False


def elicitation(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        match call:
            case ast.Call(ast.Name("isinstance"), [_, cls]) if name_of(cls) == "ElicitationResult":
                if tree.sdk_names(cls):
                    yield tree.site("sdk-elicitation-type", call)
            case ast.Call(ast.Attribute(_, "elicit")) if "Context.elicit" in tree.callee(call):
                schema = _argument(call, 1) or _named_argument(call, "schema")
                for form in tree.all(ast.ClassDef):
                    if schema and form.name == name_of(schema):
                        yield from _nested_fields(tree, form)


def _nested_fields(tree: Tree, form: ast.ClassDef) -> Iterator[Site]:
    for field in form.body:
        if not isinstance(field, ast.AnnAssign) or "enum" in ast.unparse(field):
            continue
        if NESTED_FIELD.match(ast.unparse(field.annotation)):
            yield tree.site("sdk-form-field", field)


FINDERS = [static_resources, output_shapes, direct_calls, elicitation]
