"""The global names that a statement binds, reads and changes."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

_CHANGING_METHOD = re.compile(
    r"append(left)?|extend|insert|update|setdefault|remove|discard|pop|clear|sort|reverse"
    r"|model_rebuild|tool|resource|prompt|(add|set|register|remove)(_\w+)?"
)
# `Dog`, `types.Root` or `list[Dog]`, but not the "sit" of `Literal["sit"]`.
_LOOKS_LIKE_A_TYPE = re.compile(r"[A-Z]|\w+[.\[]")


@dataclass
class Names:
    bound: set[str] = field(default_factory=set)
    now: set[str] = field(default_factory=set)
    """Read when the statement runs."""
    later: set[str] = field(default_factory=set)
    """Read when a function that it defines is called."""
    changed: set[str] = field(default_factory=set)
    """Plainly changed in place, as by `x[1] = 2`, `x.append(1)` or `@x.tool()`."""
    method_called: set[str] = field(default_factory=set)
    """Given any other method call."""
    declared: set[str] = field(default_factory=set)
    """Declared `global` in one of its functions."""
    writes: bool = False
    """Whether anything in it, functions included, changes something in place."""


def names_in(*nodes: ast.AST) -> Names:
    scope = _Scope()
    scope.visit_all(nodes)
    return scope.names


def root(node: ast.AST) -> str:
    """The `a` of `a.b[0].c()`, or nothing."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def bound_by(alias: ast.alias) -> str:
    return (alias.asname or alias.name).partition(".")[0]


def import_path(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The full dotted name of one thing that a statement imports."""
    if isinstance(statement, ast.ImportFrom) and statement.module:
        return f"{statement.module}.{alias.name}"
    return alias.name


def imported_names(code: ast.AST) -> dict[str, str]:
    """Each name that an import in the code binds, with the full dotted name that it stands for."""
    found = {}
    for node in ast.walk(code):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = bound_by(alias)
                is_plain = isinstance(node, ast.Import) and not alias.asname
                found[name] = name if is_plain else import_path(node, alias)  # `import a.b` binds a
    return found


class _Scope(ast.NodeVisitor):
    """Visits in the order of evaluation, so that `for x in y: f(x)` asks for no earlier `x`."""

    def __init__(self) -> None:
        self.names = Names()

    def visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def generic_visit(self, node: ast.AST) -> None:
        names = self.names
        match node:
            case ast.Name(ctx=ast.Load()):
                names.now |= {node.id} - names.bound
            case ast.Name(ctx=ast.Store()):
                names.bound.add(node.id)
            case ast.alias():
                names.bound.add(bound_by(node))
            case ast.Global():
                names.declared.update(node.names)
                names.writes = True
            case ast.Assign():
                self.visit_all([node.value, *node.targets])
            case ast.AugAssign():
                names.now |= {root(node.target)} - names.bound - {""}
                self.visit_all([node.value, node.target])
            case ast.AnnAssign():
                self._annotation(node.annotation)
                if node.value:  # `x: int` alone binds nothing
                    self.visit_all([node.value, node.target])
            case ast.NamedExpr():
                self.visit_all([node.value, node.target])
            case ast.For() | ast.AsyncFor():
                self.visit_all([node.iter, node.target, *node.body, *node.orelse])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node)
            case ast.ClassDef():
                self.visit_all([*node.bases, *node.keywords])
                self._absorb(names_in(*node.body), hidden=set())
                self._define(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self.visit(node.generators[0].iter)
                inner = names_in(*ast.iter_child_nodes(node))
                targets = names_in(*(each.target for each in node.generators)).bound
                self._absorb(inner, hidden=targets)
                names.bound |= inner.bound - targets
            case _:
                self._note_effect(node)
                super().generic_visit(node)

    def _note_effect(self, node: ast.AST) -> None:
        match node:
            case ast.Attribute(ctx=ctx) | ast.Subscript(ctx=ctx) if not isinstance(ctx, ast.Load):
                self._change(node)
            case ast.Call(func=ast.Attribute(attr=method)) if _CHANGING_METHOD.fullmatch(method):
                self._change(node)
            case ast.Call(func=ast.Name(id="setattr"), args=[target, *_]):
                self._change(target)
            case ast.Call(func=ast.Attribute()):
                self.names.method_called.add(root(node))
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                self.names.bound.add(name)

    def _change(self, node: ast.AST) -> None:
        self.names.changed.add(root(node))
        self.names.writes = True

    def _function(self, node: Function | ast.Lambda) -> None:
        given = node.args
        parameters = [*given.posonlyargs, *given.args, *given.kwonlyargs]
        parameters += filter(None, [given.vararg, given.kwarg])
        self.visit_all([*given.defaults, *given.kw_defaults])
        for parameter in parameters:
            self._annotation(parameter.annotation)
        if not isinstance(node, ast.Lambda):
            self._annotation(node.returns)
        inner = names_in(*([node.body] if isinstance(node, ast.Lambda) else node.body))
        local = (inner.bound | {each.arg for each in parameters}) - inner.declared
        self.names.later |= (inner.now | inner.later) - local
        self.names.declared |= inner.declared
        self.names.writes |= inner.writes
        if not isinstance(node, ast.Lambda):
            self._define(node)

    def _define(self, node: Definition) -> None:
        self.visit_all(node.decorator_list)
        for decorator in node.decorator_list:
            named = decorator.func if isinstance(decorator, ast.Call) else decorator
            if isinstance(named, ast.Attribute):
                self._change(named)
        self.names.bound.add(node.name)

    def _annotation(self, node: ast.expr | None) -> None:
        """The SDK and pydantic evaluate annotations, even those in quotes."""
        if not node:
            return
        self.visit(node)
        for part in ast.walk(node):
            if isinstance(part, ast.Constant) and _LOOKS_LIKE_A_TYPE.match(str(part.value)):
                with suppress(SyntaxError, ValueError):
                    self.names.later |= names_in(ast.parse(str(part.value), mode="eval")).now

    def _absorb(self, inner: Names, hidden: set[str]) -> None:
        self.names.now |= inner.now - hidden - self.names.bound
        self.names.later |= inner.later - hidden
        self.names.changed |= inner.changed - hidden
        self.names.declared |= inner.declared
        self.names.writes |= inner.writes
