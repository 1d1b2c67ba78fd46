"""What is kept of a file once its syntax tree is gone: scopes, bindings and calls."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mcp_lab.migration.audit.sources import Source

Position = tuple[int, int, str]  # A node's line, column and class.


@dataclass(slots=True, eq=False)
class Name:
    id: str
    scope: Scope
    time: int  # Position in reading order, comparable with a Binding's.


@dataclass(slots=True, eq=False)
class Attribute:
    of: Expr
    name: str


@dataclass(slots=True, eq=False)
class Call:
    function: Expr
    arguments: tuple[Argument, ...]
    scope: Scope
    line: int
    column: int
    awaited: bool = False
    discarded: bool = False  # The call is a whole statement.


@dataclass(slots=True, eq=False)
class Either:
    """Any of these. A collection is also written so: it stands for its items."""

    options: tuple[Expr, ...]


@dataclass(slots=True, eq=False)
class InstanceOf:
    annotation: Expr


@dataclass(slots=True, eq=False)
class Imported:
    module: Module
    level: int
    source: str
    name: str | None = None
    line: int = 0
    is_optional: bool = False  # It is in a `try`, or only for type checkers.


@dataclass(slots=True, eq=False)
class Parameter:
    function: Scope
    name: str
    annotation: Expr


@dataclass(slots=True, eq=False)
class Argument:
    key: int | str  # A position, a keyword, or "**".
    value: Expr
    line: int
    column: int


@dataclass(slots=True, eq=False)
class Block:
    """Statements that run one after another, such as one arm of an `if`."""

    end: float = float("inf")  # A time, as in `Name`.


@dataclass(slots=True, eq=False)
class Binding:
    time: int
    value: Expr
    block: Block | None  # Until this ends, earlier bindings are hidden. None hides nothing.

    def hides_earlier_at(self, time: int) -> bool:
        return self.block is not None and time <= self.block.end


@dataclass(slots=True, eq=False)
class Scope:
    """A module, class, function or comprehension. As an expression, the class or function."""

    kind: Literal["module", "class", "function", "comprehension"]
    name: str
    module: Module
    parent: Scope | None = None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    declared: dict[str, Expr] = field(default_factory=dict)  # Annotations; a class's `self.x` too.
    outer: dict[str, Scope] = field(default_factory=dict)  # `global` and `nonlocal` names.
    decorators: tuple[Expr, ...] = ()
    bases: tuple[Expr, ...] = ()
    fields: dict[str, list[Expr]] = field(default_factory=dict)  # Assigned to `self.x`.
    positional: tuple[str, ...] = ()  # Without `self`.
    parameters: tuple[str, ...] = ()
    receiver: str | None = None  # What a method calls `self`.
    returns: Expr = None
    results: list[Expr] = field(default_factory=list)
    position: Position = (0, 0, "")

    def owner_of(self, name: str) -> Scope | None:
        """The scope whose variable `name` is, when it is read in this one."""
        scope: Scope | None = self.outer.get(name, self)
        while scope:
            is_visible = scope is self or scope.kind != "class"  # A method skips its class's body.
            if is_visible and name in scope.bindings:
                return scope
            scope = scope.parent
        return None


@dataclass(slots=True)
class SdkImport:
    module: str
    names: tuple[str, ...]
    line: int
    arms: dict[int, int]  # By the line of each `try` or version check around it, the arm it is in.


@dataclass(slots=True, eq=False)
class Module:
    path: Path
    location: tuple[str, ...]  # The absolute path's parts, less ".py" and "__init__".
    folder: tuple[str, ...]
    source: Source
    is_test: bool
    scope: Scope = field(init=False)
    imports: list[Imported] = field(default_factory=list)
    stars: list[Imported] = field(default_factory=list)
    aliases: set[str] = field(default_factory=set)  # `say`, after `self.say = ctx.info`.
    renames: dict[str, str] = field(default_factory=dict)
    sdk_imports: list[SdkImport] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    options: list[Options] = field(default_factory=list)
    scopes: dict[Position, Scope] = field(default_factory=dict)
    classes: list[Scope] = field(default_factory=list)
    stores: list[tuple[Attribute, Expr]] = field(default_factory=list)  # `other.x = value`
    registrations: list[Call] = field(default_factory=list)  # `server.request_handlers[X] = f`


@dataclass(slots=True, eq=False)
class Options:
    """A dict that holds SDK keywords, which may later be passed as `**options`."""

    module: Module
    arguments: tuple[Argument, ...]


# None is an expression that tells nothing, and a str is a string literal.
Expr = (
    Name | Attribute | Call | Either | InstanceOf | Imported | Parameter | Options | Scope | str
) | None


def last_name(expression: Expr) -> str:
    """`c` for `a.b.c` and for `a.b.c()`."""
    match expression:
        case Name(name) | Attribute(_, name):
            return name
        case Call(function):
            return last_name(function)
    return ""
