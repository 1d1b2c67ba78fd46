"""Where a check's source has words for the learner, as against what it tries and accepts."""

import ast

# The functions that take a plain literal as a sentence, with that parameter's place and name.
_PARAMETERS = {
    "say": (0, "template"),
    "case": (0, "description"),
    "Failed": (0, "problem"),
    "require": (1, "problem"),
    "within": (1, "problem"),
    "expect": (2, "what"),
    "require_returned": (2, "what"),
}


def called(node: ast.AST) -> str:
    """The name of the function or method, if `node` is a call."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def sentence_in(node: ast.AST) -> ast.expr | None:
    """The argument that the learner reads, if `node` is a call that has one."""
    if not isinstance(node, ast.Call) or called(node) not in _PARAMETERS:
        return None
    place, name = _PARAMETERS[called(node)]
    if place < len(node.args):
        return node.args[place]
    return next((each.value for each in node.keywords if each.arg == name), None)
