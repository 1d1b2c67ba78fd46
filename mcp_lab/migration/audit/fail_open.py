"""What the person's code does with the error that a reverse request raises on 2026-07-28.

A confirmation fails open if the error leads to something that an Accept leads to and a Decline
does not. When the question is asked in a helper, the three outcomes are followed into its callers.
"""

import ast
from typing import NamedTuple

from mcp_lab.migration.audit.eras import is_handshake_only
from mcp_lab.migration.audit.evaluation import Known, Symbol, truth
from mcp_lab.migration.audit.facts import Call
from mcp_lab.migration.audit.simulation import CATCHERS, FASTMCP_CATCHERS, Simulation
from mcp_lab.migration.audit.tree import Trees

MAX_CALLERS_DEEP = 3


class Outcomes(NamedTuple):
    """What a call gives in each of the three cases."""

    error: Known
    accept: Known
    decline: Known


class ErrorPaths:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._resolver = trees.resolver

    def is_swallowed(self, call: Call, *, is_question: bool) -> bool:
        """Returning a default hides the error too, but for a question that is a refusal."""
        simulation = self._simulate(call, Symbol.RAISES, _catchers(call))
        if simulation is None:
            return False
        return simulation.carried_on or (simulation.fell_back and not is_question)

    def fails_open(self, call: Call) -> bool:
        tree = self._trees[call.scope.module]
        function = tree.function_of(tree.node_of(call) or tree.root)
        asks_anew = function and "InputRequiredResult(" in ast.unparse(function)
        if asks_anew and is_handshake_only(call, self._trees):
            return False
        outcomes = Outcomes(Symbol.RAISES, Symbol.ACCEPTED, Symbol.DECLINED)
        return self._opens(call, outcomes, _catchers(call), depth=0)

    def _opens(self, call: Call, outcomes: Outcomes, catchers: set[str], depth: int) -> bool:
        error = self._simulate(call, outcomes.error, catchers)
        accept = self._simulate(call, outcomes.accept, catchers)
        decline = self._simulate(call, outcomes.decline, catchers)
        if not (error and accept and decline):
            return False
        if _acts_as_if_accepted(error, accept, decline):
            return True
        callers = [c for c in self._resolver.callers(call.scope) if not c.scope.module.is_test]
        if not callers or depth == MAX_CALLERS_DEEP:
            return _returns_as_if_accepted(error, accept, decline)
        accepted = _result_of(accept, otherwise=Symbol.UNKNOWN)
        declined = _result_of(decline, otherwise=Symbol.FROM_DECLINE)
        for failed in error.exits - decline.exits - {Symbol.UNKNOWN}:
            for caller in callers:
                if self._opens(caller, Outcomes(failed, accepted, declined), catchers, depth + 1):
                    return True
        return False

    def _simulate(self, call: Call, outcome: Known, catchers: set[str]) -> Simulation | None:
        tree = self._trees[call.scope.module]
        node = tree.node_of(call)
        function = tree.function_of(node) if node else None
        try:
            return Simulation(function, node, outcome, catchers) if node and function else None
        except RecursionError:
            return None


def _catchers(call: Call) -> set[str]:
    module = call.scope.module
    uses_fastmcp = any(found.module.startswith("fastmcp") for found in module.sdk_imports)
    names = CATCHERS | FASTMCP_CATCHERS if uses_fastmcp else CATCHERS
    return names | {alias for alias, name in module.renames.items() if name in names}


def _acts_as_if_accepted(error: Simulation, accept: Simulation, decline: Simulation) -> bool:
    # `delete(path)` after an error does what `delete(path, answer.data.force)` would have.
    same_functions = (error.called & accept.called) - decline.called
    # `return refuse("error")` is no action if a Decline leads to `return refuse("declined")`.
    refusals = {_function_in(text).removeprefix("await ") for text in decline.returns}
    shared = _guarded_actions(error, accept, decline) | same_functions
    return any(_function_in(text) not in refusals for text in shared)


def _returns_as_if_accepted(error: Simulation, accept: Simulation, decline: Simulation) -> bool:
    if any(value is True for value in error.exits) and True not in decline.exits:
        return True
    same_returns = (error.returns & accept.returns) - decline.returns
    if same_returns <= _guarded_actions(error, accept, decline):
        return False
    # `return None` for an error and `return False` for a Decline both mean no.
    both_refuse = all(truth(value) is False for value in error.exits | decline.exits)
    return accept.actions <= error.actions and not both_refuse


def _guarded_actions(error: Simulation, accept: Simulation, decline: Simulation) -> set[str]:
    """What a Decline prevents, and the error does not."""
    return (error.actions & accept.actions) - decline.actions


def _function_in(call_text: str) -> str:
    return call_text.partition("(")[0]


def _result_of(simulation: Simulation, otherwise: Symbol) -> Known:
    """One value that stands for all that the function may return."""
    if len(simulation.exits) == 1:
        return next(iter(simulation.exits))
    truths = {truth(value) for value in simulation.exits}
    if truths == {True}:
        return Symbol.TRUTHY
    if truths == {False}:
        return False
    return otherwise
