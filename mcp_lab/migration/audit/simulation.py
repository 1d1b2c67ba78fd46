"""Walk through a function as if one call in it had a given outcome, and note what follows.

Only constants and the person's answer are tracked. Where a condition is unknown, both arms are
taken, so the result is everything that may happen.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mcp_lab.migration.audit.eras import on_modern
from mcp_lab.migration.audit.evaluation import (
    Failure,
    Known,
    Symbol,
    Variables,
    evaluate,
    matches,
    part,
    truth,
)
from mcp_lab.migration.audit.tree import Function, name_of

CATCH_ALLS = {"Exception", "BaseException"}
# What catches the error of a reverse request on 2026-07-28. fastmcp raises ToolError.
CATCHERS = {*CATCH_ALLS, "MCPError", "McpError", "NoBackChannelError"}
FASTMCP_CATCHERS = {"ToolError", "FastMCPError"}
# Calls that change nothing: conversions, lookups, logging, and the making of an object.
HARMLESS = re.compile(
    r"print|str|repr|len|bool|int|type|isinstance|[gh]\w+attr|get|lower|strip|format|join|dumps"
    r"|debug|info|warn(ing)?|error|exception|_?log(_\w+)?|report_progress|[A-Z]\w*"
)
ERROR_WORDS = re.compile(
    r"\b(e|ex|exc|err|exception)\b|error|fail|unable|cannot|could not|unavailable|support", re.I
)
# The variables on the paths that have not reached the call (False) and on those that have (True).
# That key is called `after` below.
States = dict[bool, Variables]


@dataclass
class Simulation:
    """Run on construction. `actions` and `exits` cover only the paths through `target`."""

    function: Function
    target: ast.Call
    outcome: Known
    catchers: set[str]
    actions: set[str] = field(default_factory=set)  # The text of each call made afterward.
    called: set[str] = field(default_factory=set)  # What those call, unless to tell of an error.
    returns: set[str] = field(default_factory=set)  # The text of each value returned.
    exits: set[Known] = field(default_factory=set)  # The values returned, or the errors raised.
    carried_on: bool = False  # A handler caught the error, and neither returned nor raised.
    fell_back: bool = False  # A handler caught it, and returned a value that tells of no error.

    def __post_init__(self) -> None:
        self._raised: list[tuple[Known, Variables]] = []
        self._left_loop: list[States] = []
        self._handling: Known = None
        end = self._block(self.function.body, {False: {self.target: self.outcome}})
        if True in end:  # A path through the call runs off the end of the function.
            self.exits.add(None)
            self.returns.add("None")
        self.exits.update(error for error, _ in self._raised)

    def _block(self, body: Sequence[ast.stmt], states: States) -> States:
        for node in body:
            if not states:
                break
            if isinstance(node, ast.Try | ast.TryStar):
                states = self._try(node, states)
            else:
                ends = []
                for after, variables in states.items():
                    ends.append(self._step(node, dict(variables), after))
                states = _merge(ends)
        return states

    def _step(self, node: ast.stmt, variables: Variables, after: bool) -> States:
        """Run one statement. The result is empty if nothing that follows it can run."""
        head = _head_of(node)
        era_tests = _era_tests(head) if self.outcome is Symbol.RAISES else {}
        if any(self.target in ast.walk(each) for each in head):
            if self.outcome is Symbol.RAISES or isinstance(self.outcome, Failure):
                self._raised.append((self.outcome, variables))
                return {}
            after = True
        elif era_tests:
            # The code looks first, and may step around the call instead of catching its error.
            variables.update(era_tests)
            after = True
        elif after and not isinstance(node, ast.Raise):
            self._note_actions(_actions(node, head, variables))
        return self._run(node, variables, after)

    def _note_actions(self, actions: list[ast.AST]) -> None:
        for action in actions:
            text = ast.unparse(action)
            self.actions.add(text)
            if isinstance(action, ast.Call) and not ERROR_WORDS.search(text):
                self.called.add(ast.unparse(action.func))

    def _note_return(self, node: ast.Return, variables: Variables) -> None:
        result = node.value or ast.Constant(None)
        self.exits.add(evaluate(result, variables))
        self.returns.add(ast.unparse(_chosen(result, variables)))
        if self._handling is Symbol.RAISES and not ERROR_WORDS.search(ast.unparse(node)):
            self.fell_back = True

    def _run(self, node: ast.stmt, variables: Variables, after: bool) -> States:
        here = {after: variables}
        match node:
            case ast.Assign(targets, value):
                known = evaluate(value, variables)
                for target in targets:
                    variables[ast.unparse(target)] = known
                    if isinstance(target, ast.Tuple | ast.List):
                        for index, item in enumerate(target.elts):
                            variables[ast.unparse(item)] = part(known, str(index))
            case ast.AnnAssign(target, _, ast.expr() as value):
                variables[ast.unparse(target)] = evaluate(value, variables)
            case ast.AugAssign(target):
                variables.pop(ast.unparse(target), None)
            case ast.Return():
                if after:
                    self._note_return(node, variables)
                return {}
            case ast.Raise(error):
                if after:
                    cls = error.func if isinstance(error, ast.Call) else error
                    raised = Failure(name_of(cls)) if cls else self._handling
                    self._raised.append((raised, variables))
                return {}
            case ast.Assert(test) if truth(evaluate(test, variables)) is False:
                return {}
            case ast.Break() | ast.Continue():
                self._left_loop.append(here)
                return {}
            case ast.If():
                return self._if(node, variables, after)
            case ast.For() | ast.AsyncFor() | ast.While():
                outer, self._left_loop = self._left_loop, []
                ends = [self._block(node.body, here), *self._left_loop, here]
                self._left_loop = outer
                return _merge(ends)
            case ast.With() | ast.AsyncWith():
                return self._with(node, here)
            case ast.Match():
                return self._match(node, variables, after)
        return here

    def _if(self, node: ast.If, variables: Variables, after: bool) -> States:
        test = evaluate(node.test, variables)
        taken = truth(test)
        if test is Symbol.FROM_DECLINE:  # The arm that leaves at once is the one for a decline.
            leaves = isinstance(node.body[-1], ast.Return | ast.Raise | ast.Continue)
            taken = leaves and not _actions(node, node.body, variables)
        if taken is not None:
            return self._block(node.body if taken else node.orelse, {after: variables})
        return _merge([self._block(arm, {after: variables}) for arm in (node.body, node.orelse)])

    def _match(self, node: ast.Match, variables: Variables, after: bool) -> States:
        subject = evaluate(node.subject, variables)
        ends = []
        for case in node.cases:
            fits = matches(case.pattern, subject)
            if fits is not False:
                ends.append(self._block(case.body, {after: variables}))
            if fits and not case.guard:
                return _merge(ends)
        return _merge([*ends, {after: variables}])

    def _with(self, node: ast.With | ast.AsyncWith, states: States) -> States:
        for item in node.items:
            match item.context_expr:
                case ast.Call(function, errors) if name_of(function) == "suppress":
                    handler = ast.ExceptHandler(ast.Tuple(errors), None, [])
                    return self._try(ast.Try(node.body, [handler], [], []), states)
        return self._block(node.body, states)

    def _try(self, node: ast.Try | ast.TryStar, states: States) -> States:
        outer, self._raised = self._raised, []
        end = self._block(node.body, states)
        raised, self._raised = self._raised, outer
        ends = [self._block(node.orelse, end)]
        for error, variables in raised:
            handler = next((h for h in node.handlers if self._catches(h, error)), None)
            if handler is None:
                self._raised.append((error, variables))
                continue
            ends.append(self._handle(handler, error, variables))
        if False in states:  # The call may be in a handler, after some other failure.
            for handler in node.handlers:
                if self.target in ast.walk(handler):
                    ends.append(self._block(handler.body, {False: states[False]}))
        # A `finally` runs whatever the answer was, so it cannot tell the outcomes apart.
        return _merge(ends)

    def _handle(self, handler: ast.ExceptHandler, error: Known, variables: Variables) -> States:
        outer, self._handling = self._handling, error
        loop_exits = len(self._left_loop)
        end = self._block(handler.body, {True: variables})
        if end or len(self._left_loop) > loop_exits:
            self.carried_on = True
        self._handling = outer
        return end

    def _catches(self, handler: ast.ExceptHandler, error: Known) -> bool:
        if handler.type is None:
            return True
        types = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
        catchers = {error.name, *CATCH_ALLS} if isinstance(error, Failure) else self.catchers
        return not catchers.isdisjoint(map(name_of, types))


def _head_of(node: ast.stmt) -> list[ast.AST]:
    """The parts of a statement that run before any block inside it."""
    if isinstance(node, Function | ast.ClassDef):
        return []
    return [c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr | ast.withitem)]


def _era_tests(parts: list[ast.AST]) -> Variables:
    """The tests that tell the eras apart, with what each gives on 2026-07-28."""
    found: Variables = {}
    for each in parts:
        for node in ast.walk(each):
            verdict = on_modern(node)
            if verdict is not None:
                found[node] = verdict
    return found


def _chosen(node: ast.AST, variables: Variables) -> ast.AST:
    """The arm of `a if test else b` that runs, when that is known."""
    if isinstance(node, ast.IfExp):
        taken = truth(evaluate(node.test, variables))
        if taken is not None:
            return _chosen(node.body if taken else node.orelse, variables)
    return node


def _actions(node: ast.stmt, parts: Iterable[ast.AST], variables: Variables) -> list[ast.AST]:
    """What a statement does to the world, as far as can be told."""
    found: list[ast.AST] = []
    pending = list(parts)
    while pending:
        inner = _chosen(pending.pop(), variables)
        if isinstance(inner, ast.Call) and not HARMLESS.fullmatch(name_of(inner.func)):
            found.append(inner)
        pending += ast.iter_child_nodes(inner)
    match node:
        case ast.Delete() | ast.AugAssign(ast.Attribute() | ast.Subscript()):
            found.append(node)
        case ast.Assign([ast.Attribute() | ast.Subscript(), *_]):
            found.append(node)
    return found


def _merge(ends: Iterable[States]) -> States:
    """Where paths meet, a variable stays known only if they agree on it."""
    merged: States = {}
    for states in ends:
        for after, variables in states.items():
            other = merged.get(after, variables)
            merged[after] = {
                key: value
                for key, value in variables.items()
                if other.get(key, Symbol.UNKNOWN) == value
            }
    return merged
