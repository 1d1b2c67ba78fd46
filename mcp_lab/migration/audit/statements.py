"""Read a file's statements once, in order, into its `Module`."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mcp_lab.migration.audit.api import PACKAGES
from mcp_lab.migration.audit.expressions import ExpressionReader, is_none
from mcp_lab.migration.audit.facts import (
    Block,
    Call,
    Imported,
    Module,
    Scope,
    SdkImport,
    last_name,
)
from mcp_lab.migration.audit.sources import Source
from mcp_lab.migration.audit.syntax import parse

CATCHES_IMPORT = re.compile(r"ImportError|ModuleNotFoundError")
TYPE_FORMS = {"Annotated", "Optional", "Union"}
# What tells `if MCP_V2:`, which picks the imports that exist, from `if transport == "http":`.
VERSION_CHECK = re.compile(
    r"version|major|sdk|(v|mcp)_?[12]|has_?(attr|mcp|fastmcp)|find_spec|type_checking|mcpserver"
    r"|(new|old|modern|legacy)_(mcp|api)|mcp_(is_)?(new|old|modern|legacy)",
    re.IGNORECASE,
)


def read_module(path: Path, source: Source, root: ast.Module | None = None) -> Module:
    """Parses the source, unless given its `root`. Raises SyntaxError."""
    folder = Path(os.path.abspath(path)).parent.parts
    location = folder if path.stem == "__init__" else (*folder, path.stem)
    is_test = path.stem.startswith(("test_", "conftest")) or path.stem.endswith("_test")
    module = Module(path, location, folder, source, is_test)
    try:
        _Reader(module).statements((root or parse(source.text)).body)
    except RecursionError as error:
        raise SyntaxError("nested too deeply") from error
    return module


def _imports_from_mcp(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and "mcp" in (node.module or "")


class _Reader(ExpressionReader):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.choices: list[tuple[ast.If | ast.Try | ast.TryStar, int]] = []  # With the open arm.

    def statements(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            self.statement(node)

    def branch(self, body: Sequence[ast.stmt]) -> None:
        """Read statements that may not run, so that their bindings only add possibilities."""
        outer, self.block = self.block, Block()
        self.statements(body)
        self.block.end, self.block = self.time, outer
        self.time += 1

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr():
                value = self.read(node.value)
                if isinstance(value, Call):
                    value.discarded = True
            case ast.Assign():
                self.assignment(node.targets, node.value)
            case ast.Return():
                self.scope.results.append(self.read(node.value))
            case ast.If() | ast.Try() | ast.TryStar():
                for arm, body in enumerate(self.arms(node)):
                    self.choices.append((node, arm))
                    self.branch(body)
                    self.choices.pop()
                if not isinstance(node, ast.If):
                    self.statements(node.finalbody)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.definition(node)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    value = self.read(item.context_expr)
                    if item.optional_vars:
                        self.assign(item.optional_vars, value)
                self.statements(node.body)
            case ast.AnnAssign():
                annotation = self.annotation(node.annotation)
                target = self.read(node.target)
                if isinstance(node.target, ast.Name):
                    self.scope.declared[node.target.id] = annotation
                    self.scope.bindings.setdefault(node.target.id, [])
                elif owner := self.owner(target):
                    owner.declared[last_name(target)] = annotation
                if node.value:
                    self.assignment([node.target], node.value)
            case ast.Import() | ast.ImportFrom():
                self.imports(node)
            case ast.For() | ast.AsyncFor():
                self.assign(node.target, self.read(node.iter))
                self.branch(node.body)
                self.branch(node.orelse)
            case ast.While():
                self.read(node.test)
                self.branch(node.body)
                self.branch(node.orelse)
            case ast.Match():
                self.read(node.subject)
                for case in node.cases:
                    self.read(case.guard)
                    self.branch(case.body)
            case ast.Global():
                self.scope.outer |= dict.fromkeys(node.names, self.module.scope)
            case ast.Nonlocal():
                for name in node.names:
                    scope = self.scope.parent
                    while scope and scope.parent and name not in scope.bindings:
                        scope = scope.parent
                    self.scope.outer[name] = scope or self.scope
            case _ if type(node).__name__ == "TypeAlias":  # `type X = ...`, from Python 3.12.
                self.assignment([vars(node)["name"]], vars(node)["value"])
            case _:
                self.read(node)

    def arms(self, node: ast.If | ast.Try | ast.TryStar) -> Iterator[list[ast.stmt]]:
        """Each block that may run, after reading the condition that leads to it."""
        if not isinstance(node, ast.If):
            yield [*node.body, *node.orelse]
            yield from (handler.body for handler in node.handlers)
            return
        rest: list[ast.stmt] = [node]
        while len(rest) == 1 and isinstance(rest[0], ast.If):  # `elif` chains can be very long.
            self.read(rest[0].test)
            yield rest[0].body
            rest = rest[0].orelse
        yield rest

    def assignment(self, targets: Sequence[ast.expr], node: ast.expr) -> None:
        match targets, node:
            case [ast.Tuple(names)], ast.Tuple(items) if len(names) == len(items):
                for name, value in zip(names, [self.read(item) for item in items], strict=True):
                    self.assign(name, value)
                return
            case [ast.Subscript()], _ if is_none(node):
                return
            case _, ast.Subscript(ast.Name(form) | ast.Attribute(_, form)) if form in TYPE_FORMS:
                value = self.annotation(node)
            case _:
                value = self.read(node)
        for target in targets:
            self.assign(target, value)

    def definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        outer = self.scope
        decorators = tuple(map(self.read, node.decorator_list))
        if isinstance(node, ast.ClassDef):
            scope = Scope("class", node.name, self.module, outer)
            scope.bases = tuple(map(self.read, node.bases))
            self.module.classes.append(scope)
        else:
            scope = Scope("function", node.name, self.module, outer)
            is_method = outer.kind == "class" and "staticmethod" not in map(last_name, decorators)
            self.parameters(scope, node.args, is_method=is_method)
            scope.returns = self.annotation(node.returns)
        scope.decorators = decorators
        self.place(scope, node)
        self.bind(node.name, scope, replaces="setter" not in map(last_name, decorators))
        self.scope = scope
        self.branch(node.body)
        self.scope = outer

    def imports(self, node: ast.Import | ast.ImportFrom) -> None:
        module = self.module
        known = len(module.imports)
        for alias in node.names:
            if isinstance(node, ast.Import):
                module.imports.append(Imported(module, 0, alias.name))
                source = alias.name if alias.asname else alias.name.partition(".")[0]
                self.bind(alias.asname or source, Imported(module, 0, source))
                self.sdk_import(alias.name, (), node)
            elif alias.name == "*":
                module.stars.append(Imported(module, node.level, node.module or ""))
                module.imports.append(module.stars[-1])
            else:
                module.imports.append(Imported(module, node.level, node.module or "", alias.name))
                self.bind(alias.asname or alias.name, module.imports[-1])
                if alias.asname:
                    module.renames[alias.asname] = alias.name
        for imported in module.imports[known:]:
            imported.line, imported.is_optional = node.lineno, self.is_optional()
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            self.sdk_import(node.module, tuple(alias.name for alias in node.names), node)

    def is_optional(self) -> bool:
        """Whether the program carries on without what is imported here."""
        for choice, arm in self.choices:
            if isinstance(choice, ast.If):
                if "TYPE_CHECKING" in ast.unparse(choice.test):
                    return True
            elif arm == 0:
                handling = " ".join(map(ast.unparse, choice.handlers))
                if CATCHES_IMPORT.search(handling) and not re.search(r"raise|exit\(", handling):
                    return not any(map(_imports_from_mcp, choice.body))
        return False

    def sdk_import(self, source: str, names: tuple[str, ...], node: ast.stmt) -> None:
        if source.partition(".")[0] in PACKAGES:
            arms = {
                choice.lineno: arm
                for choice, arm in self.choices
                if not isinstance(choice, ast.If) or VERSION_CHECK.search(ast.unparse(choice.test))
            }
            self.module.sdk_imports.append(SdkImport(source, names, node.lineno, arms))
