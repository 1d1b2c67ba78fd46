"""The tools, resources and prompts of an `MCPServer`: what starts cleanly and acts differently."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_lab.migration.audit.answers import name_of
from mcp_lab.migration.audit.api import HANDLER_DECORATORS
from mcp_lab.migration.audit.tree import Function, Site, Tree, keyword, parameters

CONTENT_BLOCKS = {"TextContent", "ImageContent", "AudioContent", "EmbeddedResource", "ResourceLink"}
CONTENT_BLOCKS |= {"ContentBlock", "Content"}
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
            passed = [*(outer or call).args[:1], *(k.value for k in call.keywords if k.arg == "fn")]
            for found in tree.definitions(passed[0]) if passed else []:
                yield Handler(kind, call, *found)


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
        if (
            handler.kind != "tool"
            or not returns
            or ast.unparse(choice or returns).endswith("=False")
        ):
            continue
        match meaning := home.sources(returns)[0]:
            case ast.Subscript(cls, ast.Tuple([ast.Name("str"), _])) if (
                home.dotted(cls) == "typing.Dict"
            ):
                yield home.site("sdk-dict-result", returns)
            case _ if not choice:
                parts = [n for n in ast.walk(meaning) if isinstance(n, ast.Name | ast.Attribute)]
                names = set().union(*map(home.names, parts))
                if names & CONTENT_BLOCKS and not names & {"Image", "Audio"}:
                    yield home.site("sdk-content-result", returns)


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
                passed = [*call.args[1:2], *(k.value for k in call.keywords if k.arg == "schema")]
                forms = [c for c in tree.all(ast.ClassDef) if c.name in map(name_of, passed)]
                for field in (node for form in forms for node in form.body):
                    is_field = isinstance(field, ast.AnnAssign) and "enum" not in ast.unparse(field)
                    if is_field and NESTED_FIELD.match(ast.unparse(vars(field)["annotation"])):
                        yield tree.site("sdk-form-field", field)


FINDERS = [static_resources, output_shapes, direct_calls, elicitation]
