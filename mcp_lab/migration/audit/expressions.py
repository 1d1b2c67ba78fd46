"""Reduce an expression to what it may refer to, and note the calls in it."""

import ast
from collections.abc import Iterable

from mcp_lab.migration.audit import api
from mcp_lab.migration.audit.facts import (
    Argument,
    Attribute,
    Binding,
    Block,
    Call,
    Either,
    Expr,
    InstanceOf,
    Module,
    Name,
    Options,
    Parameter,
    Position,
    Scope,
    last_name,
)
from mcp_lab.migration.audit.syntax import parse

MAX_KEY_LENGTH = 40  # A longer string is prose, and no key or method name.
ADDERS = {"append", "add", "set", "setdefault", "put", "put_nowait", "update", "extend"}
AWAITERS = {"create_task", "ensure_future", "gather", "wait_for", "run_coroutine_threadsafe"}
# These call their first argument with the rest, now or later.
DEFERRED = {"partial", "start_soon", "add_task", "run", "run_sync", "to_thread"}


def either(options: Iterable[Expr]) -> Expr:
    known = tuple(option for option in options if option is not None)
    if len(known) > 1:
        return Either(known)
    return known[0] if known else None


def is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def position(node: ast.stmt | ast.expr) -> Position:
    return node.lineno, node.col_offset, type(node).__name__


class ExpressionReader:
    """Fills in a `Module` as it reads. `time` is a counter that orders bindings and reads."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.scope = module.scope = Scope("module", module.path.stem, module)
        self.block = Block()
        self.time = 0

    def bind(self, name: str, value: Expr, *, replaces: bool = True) -> None:
        self.time += 1
        scope = self.scope.outer.get(name, self.scope)
        block = self.block if replaces and scope is self.scope else None
        scope.bindings.setdefault(name, []).append(Binding(self.time, value, block))

    def place(self, scope: Scope, node: ast.stmt | ast.expr) -> None:
        scope.position = position(node)
        self.module.scopes[scope.position] = scope

    def assign(self, target: ast.expr, value: Expr) -> None:
        match target:
            case ast.Name():
                self.note_alias(target.id, value)
                self.bind(target.id, value)
            case ast.Tuple() | ast.List():
                for item in target.elts:
                    self.assign(item, value)
            case ast.Starred():
                self.assign(target.value, value)
            case ast.Attribute():
                self.note_alias(target.attr, value)
                self.add(self.read(target), value)
            case ast.Subscript():
                holder, key = self.read(target.value), self.read(target.slice)
                line, column = target.lineno, target.col_offset
                if last_name(holder) in api.HANDLER_TABLES:
                    arguments = (Argument(0, key, line, column),)
                    call = Call(holder, arguments, self.scope, line, column)
                    self.module.registrations.append(call)
                elif isinstance(key, str) and key in api.ALL_KEYWORDS:
                    self.add(holder, self.options((Argument(key, value, line, column),)))
                elif isinstance(key, str) and last_name(value) not in api.EMBEDDED:
                    self.add(Attribute(holder, key), value)
                else:
                    self.add(holder, value)

    def note_alias(self, name: str, value: Expr) -> None:
        if isinstance(value, Either):
            for option in value.options:
                self.note_alias(name, option)
        elif isinstance(value, Name | Attribute):
            source = last_name(value)
            is_watched = self.module.renames.get(source, source) in api.WATCHED
            if is_watched or source in self.module.aliases:
                self.module.aliases.add(name)

    def add(self, holder: Expr, value: Expr) -> None:
        """Note that a variable or attribute may hold this value as well."""
        if value is None or isinstance(value, str):
            return
        if isinstance(holder, Name):
            scope: Scope | None = self.scope
            while scope and holder.id not in scope.bindings:
                scope = scope.parent
            if scope:
                self.time += 1
                scope.bindings[holder.id].append(Binding(self.time, value, None))
        elif isinstance(holder, Attribute):
            if owner := self.owner(holder):
                owner.fields.setdefault(holder.name, []).append(value)
            else:
                self.module.stores.append((holder, value))

    def options(self, arguments: tuple[Argument, ...]) -> Options:
        self.module.options.append(Options(self.module, arguments))
        return self.module.options[-1]

    def owner(self, attribute: Expr) -> Scope | None:
        """The class that `self.x` belongs to."""
        match attribute:
            case Attribute(Name(name)) if name == self.scope.receiver:
                return self.scope.parent
        return None

    def read(self, node: ast.AST | None) -> Expr:
        # Ordered by how often each kind occurs: this is the audit's inner loop.
        if isinstance(node, ast.Name):
            return Name(node.id, self.scope, self.time)
        if isinstance(node, ast.Constant):
            return (
                node.value
                if isinstance(node.value, str) and len(node.value) < MAX_KEY_LENGTH
                else None
            )
        if isinstance(node, ast.Attribute):
            return Attribute(self.read(node.value), node.attr)
        if isinstance(node, ast.Call):
            return self.call(node)
        match node:
            case None:
                pass
            case ast.Await():
                value = self.read(node.value)
                if isinstance(value, Call):
                    value.awaited = True
                return value
            case ast.Subscript():
                holder, key = self.read(node.value), self.read(node.slice)
                return Attribute(holder, key) if isinstance(key, str) and key else holder
            case ast.List() | ast.Tuple() | ast.Set():
                return self.any_of(node.elts)
            case ast.BoolOp():
                return self.any_of(node.values)
            case ast.Dict():
                return self.dictionary(node)
            case ast.IfExp():
                self.read(node.test)
                return self.any_of([node.body, node.orelse])
            case ast.BinOp():
                operands: list[ast.expr] = []
                left: ast.expr = node
                while isinstance(left, ast.BinOp):  # Generated code has very long sums.
                    operands.append(left.right)
                    left = left.left
                value = self.any_of([left, *reversed(operands)])
                return value if isinstance(node.op, ast.BitOr) else None
            case ast.NamedExpr():
                value = self.read(node.value)
                self.assign(node.target, value)
                return value
            case ast.Starred():
                return self.read(node.value)
            case ast.Yield():
                self.scope.results.append(self.read(node.value))
            case ast.Lambda():
                function = Scope("function", "<lambda>", self.module, self.scope)
                self.place(function, node)
                self.parameters(function, node.args, is_method=False)
                outer, self.scope = self.scope, function
                function.results.append(self.read(node.body))
                self.scope = outer
                return function
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self.comprehension(node)
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self.read(child)
        return None

    def any_of(self, nodes: Iterable[ast.expr]) -> Expr:
        return either([value for value in map(self.read, nodes) if not isinstance(value, str)])

    def dictionary(self, node: ast.Dict) -> Expr:
        values = []
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, value = self.read(key_node), self.read(value_node)
            if key_node and key in api.ALL_KEYWORDS and not is_none(value_node):
                value = self.options(
                    (Argument(str(key), value, key_node.lineno, key_node.col_offset),)
                )
            if not isinstance(value, str):
                values.append(value)
        return either(values)

    def comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Expr:
        outer = self.scope
        inner = Scope("comprehension", "", self.module, outer)
        self.place(inner, node)
        for loop in node.generators:
            items = self.read(loop.iter)
            self.scope = inner
            self.assign(loop.target, items)
            self.any_of(loop.ifs)
        value = self.any_of(
            [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        )
        self.scope = outer
        return value

    def call(self, node: ast.Call) -> Expr:
        function = self.read(node.func)
        arguments = self.arguments(node)
        name = last_name(function)
        values = {argument.key: argument.value for argument in arguments}
        if name == "getattr" and len(node.args) >= 2:
            attribute = values.get(1)
            if isinstance(attribute, str):
                return either([Attribute(values.get(0), attribute), values.get(2)])
            if "level" in ast.unparse(node.args[1]).lower():  # getattr(ctx, level)(message)
                return Attribute(values.get(0), "log")
        if name == "cast" and len(node.args) == 2:
            return either([InstanceOf(self.annotation(node.args[0])), values.get(1)])
        if name == "TypeVar":
            return either(self.annotation(k.value) for k in node.keywords if k.arg == "bound")
        if name in ("dict", "update") and not api.ALL_KEYWORDS.isdisjoint(values):
            values[0] = self.options(tuple(arguments))
            if name == "dict":
                return values[0]
        if name in AWAITERS:
            for value in values.values():
                if isinstance(value, Call):
                    value.awaited = True
        if name in ADDERS and isinstance(function, Attribute):
            self.add(function.of, values.get(max(len(node.args) - 1, 0)))
        call = Call(function, tuple(arguments), self.scope, node.lineno, node.col_offset)
        self.module.calls.append(call)
        if name in DEFERRED and isinstance(values.get(0), Name | Attribute):
            self.note_deferred_call(arguments[0], arguments[1:])
        return call

    def arguments(self, node: ast.Call) -> list[Argument]:
        """A literal `None` counts as not passed."""
        found = []
        for index, value in enumerate(node.args):
            if not is_none(value):
                found.append(Argument(index, self.read(value), value.lineno, value.col_offset))
        for named in node.keywords:
            if not is_none(named.value):
                key = named.arg or "**"
                found.append(Argument(key, self.read(named.value), named.lineno, named.col_offset))
        return found

    def note_deferred_call(self, function: Argument, rest: list[Argument]) -> None:
        """Note `partial(f, x)` as the call `f(x)` too."""
        shifted = []
        for argument in rest:
            key = argument.key - 1 if isinstance(argument.key, int) else argument.key
            shifted.append(Argument(key, argument.value, argument.line, argument.column))
        call = Call(function.value, tuple(shifted), self.scope, function.line, function.column)
        self.module.calls.append(call)

    def annotation(self, node: ast.expr | None) -> Expr:
        match node:
            case ast.Constant(str(text)):
                try:
                    body = parse(text.strip()).body
                except SyntaxError:
                    return None
                quoted = body[0].value if body and isinstance(body[0], ast.Expr) else None
                calls = len(self.module.calls)
                value = self.annotation(quoted)
                del self.module.calls[calls:]  # Their lines count from the opening quote.
                return value
            case ast.BinOp():
                return either([self.annotation(node.left), self.annotation(node.right)])
            case ast.Subscript():
                head = self.read(node.value)
                items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                if last_name(head) == "Literal":
                    return head
                if last_name(head) == "Annotated" and items:
                    self.any_of(items[1:])
                    return self.annotation(items[0])
                if last_name(head) in api.CLASSES:  # Context[ServerSession, None]
                    return head
                return either([head, *map(self.annotation, items)])
        return self.read(node)

    def parameters(self, function: Scope, node: ast.arguments, *, is_method: bool) -> None:
        positional = [*node.posonlyargs, *node.args]
        defaults = dict(zip(reversed(positional), reversed(node.defaults), strict=False))
        for named, written in zip(node.kwonlyargs, node.kw_defaults, strict=True):
            if written:
                defaults[named] = written
        block = Block()
        for parameter in filter(None, [*positional, *node.kwonlyargs, node.vararg, node.kwarg]):
            name = parameter.arg
            value: Expr = Parameter(function, name, self.annotation(parameter.annotation))
            if is_method and positional and parameter is positional[0]:
                function.receiver = name
                value = either([InstanceOf(self.scope), self.scope if name == "cls" else None])
            default = self.any_of([defaults[parameter]] if parameter in defaults else [])
            function.bindings[name] = [Binding(self.time, either([value, default]), block)]
        without_self = positional[1:] if is_method else positional
        function.positional = tuple(p.arg for p in without_self)
        function.parameters = function.positional + tuple(p.arg for p in node.kwonlyargs)
