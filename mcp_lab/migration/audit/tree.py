"""A file's syntax tree, joined to what the resolver knows, for rules that go by shape."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from mcp_lab.migration.audit import facts
from mcp_lab.migration.audit.api import Role
from mcp_lab.migration.audit.expressions import either, position
from mcp_lab.migration.audit.facts import Expr, Module, Scope, last_name
from mcp_lab.migration.audit.resolver import Resolver
from mcp_lab.migration.audit.uses import Use
from mcp_lab.migration.audit.values import Instance, Message, SdkName, SdkObject, Values

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Located = ast.stmt | ast.expr | ast.keyword | ast.arg
N = TypeVar("N", bound=ast.AST)

NEW_NAMES = {
    "FastMCP": "MCPServer",
    "McpError": "MCPError",
    "RequestContext": "ServerRequestContext",
    "streamablehttp_client": "streamable_http_client",
}
USUAL_CLASSES = {
    Role.CONTEXT: "Context",
    Role.REQUEST: "ServerRequestContext",
    Role.SESSION: "ServerSession",
    Role.SERVER: "MCPServer",
    Role.CLIENT: "ClientSession",
}


@dataclass(frozen=True, kw_only=True)
class Site(Use):
    """A use whose node is at hand, which is what a rewrite starts from."""

    tree: Tree
    node: Any


class Trees(dict[Module, "Tree"]):
    """Each file is parsed again only when a rule asks for it."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver

    def __missing__(self, module: Module) -> Tree:
        self[module] = Tree(module, self)
        return self[module]


class Tree:
    def __init__(self, module: Module, trees: Trees) -> None:
        self.module, self.trees, self.resolver = module, trees, trees.resolver
        outline = module.source.outline
        self.root, self.parents, self._by_class = outline.root, outline.parents, outline.by_class

    def site(self, rule: str, node: Located, detail: str = "") -> Site:
        line = node.end_lineno if isinstance(node, ast.Attribute) else node.lineno
        line = line or node.lineno
        return Site(rule, self.module, line, node.col_offset, detail=detail, tree=self, node=node)

    # Finding nodes

    def all(self, kind: type[N]) -> list[N]:
        return self._by_class[kind]

    @cached_property
    def functions(self) -> list[Function]:
        return [*self.all(ast.FunctionDef), *self.all(ast.AsyncFunctionDef)]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def outermost(self, node: ast.AST) -> ast.stmt:
        """The file's top-level statement that holds `node`."""
        return self.statement_of([node, *self.ancestors(node)][-2])

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """The call whose function is `node`."""
        parent = self.parents.get(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def node_of(self, call: facts.Call) -> ast.Call | None:
        return self._calls.get((call.line, call.column, last_name(call)))

    @cached_property
    def _calls(self) -> dict[tuple[int, int, str], ast.Call]:
        return {(n.lineno, n.col_offset, name_of(n.func)): n for n in self.all(ast.Call)}

    def assigned(self, node: ast.expr) -> list[ast.expr]:
        """What this file assigns to a variable or an attribute."""
        if not isinstance(node, ast.Name | ast.Attribute):
            return []
        pairs = self._assignments.get(name_of(node), [])
        if isinstance(node, ast.Attribute):
            return [value for target, value in pairs if ast.unparse(target) == ast.unparse(node)]
        owner = self.owner(node)
        return [
            value
            for target, value in pairs
            if isinstance(target, ast.Name) and self.owner(target) is owner
        ]

    def sources(self, node: ast.expr) -> list[ast.expr]:
        """What is assigned to `node` or, if nothing is, the node itself."""
        return self.assigned(node) or [node]

    @cached_property
    def _assignments(self) -> dict[str, list[tuple[ast.expr, ast.expr]]]:
        """Each target with its value, by the target's last name."""
        pairs: list[tuple[ast.expr | None, ast.expr | None]] = []
        for assignment in self.all(ast.Assign):
            pairs += [(target, assignment.value) for target in assignment.targets]
        pairs += [(node.target, node.value) for node in self.all(ast.AnnAssign)]
        pairs += [(node.target, node.value) for node in self.all(ast.NamedExpr)]
        pairs += [(node.optional_vars, node.context_expr) for node in self.all(ast.withitem)]
        found = defaultdict(list)
        for target, value in pairs:
            if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
                if len(target.elts) == len(value.elts):
                    # The loop goes on to these.
                    pairs += zip(target.elts, value.elts, strict=True)
            elif target and value:
                found[name_of(target)].append((target, value))
        return found

    # What a node means

    def scope_of(self, node: ast.AST) -> Scope:
        for parent in self.ancestors(node):
            is_inside = isinstance(node, ast.stmt) or isinstance(parent, ast.Lambda | Comprehension)
            opens = isinstance(parent, Function | ast.ClassDef | ast.Lambda | Comprehension)
            if is_inside and opens and (scope := self.scope_inside(parent)):
                return scope
            node = parent
        return self.module.scope

    def scope_inside(self, node: Any) -> Scope | None:
        return self.module.scopes.get(position(node))

    def owner(self, name: ast.Name) -> Scope | None:
        """The scope whose variable this is."""
        return self.owner_at(name, name.id)

    def owner_at(self, node: ast.AST, name: str) -> Scope | None:
        return self.scope_of(node).owner_of(name)

    def values(self, node: ast.expr) -> Values:
        try:
            return self.resolver.values(self._expression(node, self.scope_of(node)))
        except RecursionError:
            return frozenset()

    def _expression(self, node: ast.expr, scope: Scope) -> Expr:
        match node:
            case ast.Name(name):
                return facts.Name(name, scope, 0)
            case ast.Attribute(of, name) | ast.Subscript(of, ast.Constant(str(name))):
                return facts.Attribute(self._expression(of, scope), name)
            case ast.Await(inner) | ast.Subscript(inner) | ast.NamedExpr(_, inner):
                return self._expression(inner, scope)
            case ast.BoolOp(_, options):
                return either([self._expression(option, scope) for option in options])
            case ast.Call(function, arguments):
                first = [facts.Argument(0, self._expression(a, scope), 0, 0) for a in arguments[:1]]
                return facts.Call(self._expression(function, scope), tuple(first), scope, 0, 0)
        return None

    def sdk_names(self, node: ast.expr) -> list[SdkName]:
        """What of the `mcp` package this may be the name of."""
        return [v for v in self.values(node) if isinstance(v, SdkName) and v.is_official]

    def names(self, node: ast.expr) -> set[str]:
        """Those names, as 2.x spells them."""
        return {NEW_NAMES.get(each.name, each.name) for each in self.sdk_names(node)}

    def bases(self, cls: Scope) -> set[str]:
        """The SDK classes that the person's class extends."""
        lineage = self.resolver.lineage(cls)
        names = [base.name for base in lineage if isinstance(base, SdkName) and base.is_official]
        return {NEW_NAMES.get(name, name) for name in names}

    def classes(self, node: ast.expr, *, guesses: bool = False) -> set[str]:
        """The SDK classes that this may be an instance of, as 2.x spells them."""
        found = set()
        for value in self.values(node):
            if isinstance(value, SdkObject) and (guesses or not value.guessed):
                cls = value.cls or USUAL_CLASSES.get(value.role, "")
                found.add(NEW_NAMES.get(cls, cls))
            elif isinstance(value, Instance):
                found |= self.bases(value.of)
        if isinstance(node, ast.Attribute) and node.attr == "settings":
            return {"Settings"} if "MCPServer" in self.classes(node.value) else set()
        if not found:
            for source in self.sources(node):
                if isinstance(source, ast.Call):
                    found |= self.names(source.func)
        return found

    def callee(self, call: ast.Call) -> set[str]:
        """What of the SDK is called: "function", "Class" or "Class.method"."""
        found = self.names(call.func)
        for value in self.values(call.func):
            if not isinstance(value, Scope) or value.kind != "class":
                continue
            if not self.resolver.constructor(value):
                found |= self.bases(value)
        if isinstance(call.func, ast.Attribute):
            method = "" if call.func.attr == "__init__" else f".{call.func.attr}"
            owners = self.classes(call.func.value, guesses=True)
            found |= {owner + method for owner in owners}
        return found

    def kinds(self, node: ast.expr) -> set[str]:
        """The protocol types that this may be an instance of."""
        return {value.kind for value in self.values(node) if isinstance(value, Message)}

    def definitions(self, node: ast.expr) -> list[tuple[Tree, Function]]:
        """The person's functions that this may name. A class stands for its `__init__`."""
        found = []
        for value in self.values(node):
            if not isinstance(value, Scope):
                continue
            scope = self.resolver.constructor(value) if value.kind == "class" else value
            if scope is None:
                continue
            tree = self.trees[scope.module]
            if scope.position in tree._definitions:
                found.append((tree, tree._definitions[scope.position]))
        return sorted(found, key=lambda each: (each[0].module.path, each[1].lineno))

    @cached_property
    def _definitions(self) -> dict[facts.Position, Function]:
        return {position(function): function for function in self.functions}

    def calls_to(self, function: Function) -> Iterator[tuple[Tree, ast.Call]]:
        """The project's calls of one of this file's functions."""
        scope = self.scope_inside(function)
        if scope is None:
            return
        for caller in self.resolver.callers(scope):
            home = self.trees[caller.scope.module]
            if call := home.node_of(caller):
                yield home, call

    def dotted(self, node: ast.expr) -> str:
        """`sqlite3.connect`, however it was imported. "" for what was not imported."""
        if isinstance(node, ast.Attribute):
            base = self.dotted(node.value)
            return f"{base}.{node.attr}" if base else ""
        if isinstance(node, ast.Name) and (scope := self.owner(node)):
            for binding in scope.bindings[node.id]:
                found = binding.value
                if isinstance(found, facts.Imported) and not found.level:
                    return f"{found.source}.{found.name or ''}".rstrip(".")
        return ""


def name_of(node: ast.expr) -> str:
    """`c` for `c` and for `a.b.c`, and "" for any other expression."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def own_nodes(function: Function) -> Iterator[ast.AST]:
    """A function's body, less the functions and classes that it defines."""
    pending: list[ast.AST] = list(reversed(function.body))
    while pending:
        node = pending.pop()
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
            yield node
            pending += reversed(list(ast.iter_child_nodes(node)))


def keyword(call: ast.Call, *names: str) -> ast.keyword | None:
    return next((each for each in call.keywords if each.arg in names), None)


def parameters(function: Function) -> list[ast.arg]:
    """The positional ones, less `self`."""
    found = [*function.args.posonlyargs, *function.args.args]
    return found[1:] if found and found[0].arg in ("self", "cls") else found


def always_leaves(body: list[ast.stmt]) -> bool:
    """Whether a block ends in `return` or `raise` on every path."""
    match body[-1] if body else None:
        case ast.Return() | ast.Raise() | ast.While(ast.Constant(True)):
            return True
        case ast.If(_, yes, no):
            return always_leaves(yes) and always_leaves(no)
        case ast.With(_, inner) | ast.AsyncWith(_, inner):
            return always_leaves(inner)
        case ast.Try(tried, handlers, orelse):
            return all(map(always_leaves, [orelse or tried, *(each.body for each in handlers)]))
        case ast.Match(_, [*_, ast.match_case(ast.MatchAs(None), None)] as cases):
            return all(always_leaves(each.body) for each in cases)
    return False
