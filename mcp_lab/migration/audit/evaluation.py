"""Evaluate an expression as far as constants and the person's answer allow."""

import ast
from dataclasses import dataclass
from enum import Enum, auto

from mcp_lab.migration.audit.tree import name_of

ANSWER_CLASSES = {"Accepted": "accept", "Declined": "decline", "Cancelled": "cancel"}


class Symbol(Enum):
    """Stands for a value of which only this much is known."""

    UNKNOWN = auto()
    RAISES = auto()  # Not a value: the call raises the no-back-channel error.
    ACCEPTED = auto()
    DECLINED = auto()
    TRUTHY = auto()  # Such as the fields of an accepted form, or an error message.
    FROM_DECLINE = auto()  # Computed from a decline, in a way that was not followed.


@dataclass(frozen=True)
class Record:
    """A tuple, a dict, or an object built from keywords, such as `Outcome(confirmed=True)`."""

    parts: tuple[tuple[str, "Known"], ...]


@dataclass(frozen=True)
class Failure:
    """Not a value: the person's own code raises an error of this class."""

    name: str


Known = Symbol | Record | Failure | str | int | None
# By their text. The call being simulated is here too, under its own node.
Variables = dict[str | ast.AST, Known]


def truth(value: Known) -> bool | None:
    """`None` if it cannot be told, as everywhere in this module."""
    if value in (Symbol.UNKNOWN, Symbol.FROM_DECLINE):
        return None
    return bool(value)


def evaluate(node: ast.expr, variables: Variables) -> Known:
    """An assignment expression in `node` updates `variables`."""

    def value(inner: ast.expr) -> Known:
        return evaluate(inner, variables)

    if node in variables:
        return variables[node]
    if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in variables:
        return variables[ast.unparse(node)]
    verdict: bool | None = None
    match node:
        case ast.Constant(str() | int() | None as constant):
            return constant
        case ast.JoinedStr():
            return Symbol.TRUTHY
        case ast.Tuple([_, *_] as items):
            return Record(tuple((str(index), value(item)) for index, item in enumerate(items)))
        case ast.Dict([_, *_] as keys, items):
            pairs = zip(keys, items, strict=True)
            return Record(tuple((str(value(key)), value(item)) for key, item in pairs if key))
        case ast.Call(cls, _, keywords) if name_of(cls)[:1].isupper():
            return Record(tuple((k.arg, value(k.value)) for k in keywords if k.arg))
        case ast.Attribute(_, name) if name.lower() in ("accept", "decline", "cancel"):
            return name.lower()  # The person's own enum of actions.
        case ast.Attribute(of, name) if name.isupper() and name_of(of)[:1].isupper():
            return name  # A member of some other enum.
        case (
            ast.Await(inner)
            | ast.Call(ast.Name("bool" | "str"), [inner])
            | ast.Call(ast.Attribute(inner, "model_dump" | "lower" | "strip"))
            | ast.Call(ast.Name("wait_for") | ast.Attribute(_, "wait_for"), [inner, *_])
        ):
            return value(inner)
        case ast.NamedExpr(ast.Name(name), inner):
            variables[name] = value(inner)
            return variables[name]
        case (
            ast.Attribute(of, name)
            | ast.Subscript(of, ast.Constant(str(name)))
            | ast.Call(ast.Name("getattr"), [of, ast.Constant(str(name)), *_])
            | ast.Call(ast.Attribute(of, "get"), [ast.Constant(str(name)), *_])
        ):
            return part(value(of), name)
        case ast.Call(ast.Name("isinstance"), [subject, cls]):
            verdict = _is_instance(value(subject), cls)
        case ast.UnaryOp(ast.Not(), operand):
            inner_value = value(operand)
            return inner_value if truth(inner_value) is None else not truth(inner_value)
        case ast.BoolOp(operator, operands):
            return _and_or(operator, [value(operand) for operand in operands])
        case ast.IfExp(test, body, orelse):
            taken = truth(value(test))
            if taken is not None:
                return value(body if taken else orelse)
        case ast.Compare(left, [operator], [right]):
            verdict = _compare(left, operator, right, variables)
    if verdict is not None:
        return verdict
    return Symbol.FROM_DECLINE if _reads_a_decline(node, variables) else Symbol.UNKNOWN


def _and_or(operator: ast.boolop, values: list[Known]) -> Known:
    decisive = isinstance(operator, ast.Or)  # One true operand decides `or`, and one false `and`.
    truths = [truth(value) for value in values]
    if decisive in truths:
        return decisive
    if None not in truths:
        return not decisive
    return Symbol.FROM_DECLINE if Symbol.FROM_DECLINE in values else Symbol.UNKNOWN


def _compare(
    left: ast.expr, operator: ast.cmpop, right: ast.expr, variables: Variables
) -> bool | None:
    subject = evaluate(left, variables)
    verdict = None
    if isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        verdict = _equal(subject, evaluate(right, variables))
    elif isinstance(right, ast.Tuple | ast.List | ast.Set):
        verdict = _any([_equal(subject, evaluate(item, variables)) for item in right.elts])
    if verdict is not None and isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn):
        return not verdict
    return verdict


def _reads_a_decline(node: ast.expr, variables: Variables) -> bool:
    for inner in ast.walk(node):
        key = inner.id if isinstance(inner, ast.Name) else inner
        if variables.get(key) in (Symbol.DECLINED, Symbol.FROM_DECLINE):
            return True
    return False


def matches(pattern: ast.pattern, subject: Known) -> bool | None:
    match pattern:
        case ast.MatchAs(None):
            return True
        case ast.MatchOr(patterns):
            return _any([matches(option, subject) for option in patterns])
        case ast.MatchClass(cls):
            return _is_instance(subject, cls)
        case ast.MatchValue(value):
            return _equal(subject, evaluate(value, {}))
    return None


def part(of: Known, name: str) -> Known:
    """An attribute, a key or, by its number, an item of a value."""
    match of:
        case Symbol.ACCEPTED:
            return "accept" if name == "action" else Symbol.TRUTHY
        case Symbol.DECLINED:
            return "decline" if name == "action" else None
        case Symbol.TRUTHY | Symbol.FROM_DECLINE:
            return of
        case Record(parts):
            return dict(parts).get(name, Symbol.UNKNOWN)
    return Symbol.UNKNOWN


def _is_instance(subject: Known, cls: ast.expr) -> bool | None:
    actions = [action for word, action in ANSWER_CLASSES.items() if word in ast.unparse(cls)]
    if actions and subject in (Symbol.ACCEPTED, Symbol.DECLINED, None):
        return part(subject, "action") in actions
    return None


def _equal(left: Known, right: Known) -> bool | None:
    if truth(left) is None or truth(right) is None:
        return None
    if Symbol.TRUTHY in (left, right):
        return None if truth(left) == truth(right) else False
    return left == right


def _any(verdicts: list[bool | None]) -> bool | None:
    if True in verdicts:
        return True
    return None if None in verdicts else False
