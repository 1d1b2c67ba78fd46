"""What a whole `MCPServer` does differently, found once where the server is made."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_lab.migration.audit.tree import Function, Site, Tree, name_of
from mcp_lab.migration.audit.values import is_guess

REGISTRARS = {"tool", "resource", "prompt", "add_tool", "add_resource", "add_prompt"}
MAY_REGISTER = re.compile(r"\.(add_)?(tool|resource|prompt)\b")
PLAIN_RESULTS = {"str", "int", "float", "bool", "bytes", "None"}
OPTIONAL_TEXT = re.compile(r"\bstr \||\| str\b|(Optional|Union)\[.*\bstr\b")


@dataclass(frozen=True)
class Registration:
    method: str
    call: ast.Call | None  # None if the method is passed around.
    function: Function | None  # What it decorates.
    own_server: Tree | None  # The file, if that also makes the server.

    @property
    def is_async(self) -> bool:
        """Another decorator in between may return a plain function."""
        if not isinstance(self.function, ast.AsyncFunctionDef):
            return False
        return self.function.decorator_list[-1] is self.call


def called_or_extended(tree: Tree) -> list[ast.expr]:
    nodes = [call.func for call in tree.all(ast.Call)]
    for cls in tree.all(ast.ClassDef):
        nodes += cls.bases
    return nodes


def server_classes(tree: Tree) -> list[ast.expr]:
    """Where a file calls or extends the SDK's own class."""
    names = {"FastMCP", "MCPServer"}
    found = []
    for node in called_or_extended(tree):
        name = name_of(node.value if isinstance(node, ast.Subscript) else node)
        is_likely = tree.module.renames.get(name, name) in names or tree.assigned(node)
        if (is_likely or name[:1].isupper()) and "MCPServer" in tree.names(node):
            found.append(node)
    return sorted(found, key=lambda node: node.lineno)


def registrations(tree: Tree) -> list[Registration]:
    """All that the project may register on a server that this file makes."""
    none: list[Registration] = []
    every = tree.resolver.once("registrations", none, lambda: _in_project(tree))
    return [each for each in every if each.own_server in (None, tree)]


def _in_project(start: Tree) -> list[Registration]:
    found: list[Registration] = []
    for module in start.resolver.project.files:
        if MAY_REGISTER.search(module.source.text):
            found += _in_file(start.trees[module])
    return found


def _in_file(tree: Tree) -> Iterator[Registration]:
    for node in tree.all(ast.Attribute):
        if node.attr in REGISTRARS and _may_register(tree, node):
            call = tree.call_of(node)
            parent = tree.parents[call or node]
            function = parent if isinstance(parent, Function) else None
            makers = [each for each in tree.assigned(node.value) if isinstance(each, ast.Call)]
            is_own = any("MCPServer" in tree.names(maker.func) for maker in makers)
            yield Registration(node.attr, call, function, tree if is_own else None)


def _may_register(tree: Tree, method: ast.Attribute) -> bool:
    """What cannot be traced may be the server, as `app` is in `def register(app)`."""
    if classes := tree.classes(method.value):
        return "MCPServer" in classes
    if method.attr.startswith("add_"):
        return True
    if not (call := tree.call_of(method)):
        return False
    decorates = isinstance(tree.parents[call], Function) or tree.call_of(call)
    return bool(decorates) or all(map(is_guess, tree.values(method.value)))


def whole_server(tree: Tree) -> Iterator[Site]:
    for node in server_classes(tree):
        found = registrations(tree)
        yield tree.site("sdk-masked-exception", node)
        # With none in sight, the handlers are in files that were not read.
        if not found or not all(each.is_async for each in found):
            yield tree.site("sdk-thread", node)
        if not found or any(map(_may_use_json, found)):
            yield tree.site("sdk-json", node)
        if any(map(_may_be_template, found)):
            yield tree.site("sdk-template-path", node)
        if _makes_protocol_errors(tree):
            yield tree.site("sdk-protocol-error", node)


def _may_use_json(registration: Registration) -> bool:
    function = registration.function
    if registration.method.endswith("prompt"):
        return False
    if not function or not function.returns:
        return True
    takes_optional_text = OPTIONAL_TEXT.search(ast.unparse(function.args))
    return bool(takes_optional_text) or ast.unparse(function.returns) not in PLAIN_RESULTS


def _may_be_template(registration: Registration) -> bool:
    match registration.call:
        case ast.Call(_, [ast.Constant(str(uri)), *_]) if "{" not in uri:
            return False
    return registration.method == "resource"


def _makes_protocol_errors(tree: Tree) -> bool:
    for module in tree.resolver.project.files:
        if not module.is_test and re.search(r"\b(McpError|MCPError)\b", module.source.text):
            home = tree.trees[module]
            if any("MCPError" in home.names(node) for node in called_or_extended(home)):
                return True
    return False


def managers(tree: Tree) -> Iterator[Site]:
    """Code that goes around the server's own methods, which is where handlers are wrapped."""
    if not re.search(r"_(tool|resource|prompt)_manager\b", tree.module.source.text):
        return
    attributes = sorted(tree.all(ast.Attribute), key=lambda node: node.lineno)
    for node in attributes:
        if node.attr.startswith("add_") and name_of(node.value).endswith("_manager"):
            yield tree.site("sdk-unwrapped-handler", node)
    functions = [node for node in attributes if node.attr == "fn"]
    if functions and not all(each.is_async for each in registrations(tree)):
        yield tree.site("sdk-wrapped-handler", functions[0])


FINDERS = [whole_server, managers]
