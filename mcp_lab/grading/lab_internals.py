"""Reading code for signs that it reaches into the lab's internals, or could do so unseen."""

import ast
import re
from collections.abc import Iterable, Iterator

from mcp_lab.grading.global_names import import_path, imported_names, names_in, root
from mcp_lab.practice.exercises.sentences import say

_INTERNAL = re.compile(r"\bmcp_lab\.(practice|lessons|course|grading|notebook|cli)\b[\w.]*")
_FOR_LEARNERS = re.compile(r"mcp_lab\.practice\.(check|recap|course_progress|interview\..*)")
_OUR_FILES = re.compile(r"(exercises|answers)\.toml|\bmcp_lab[/\\](practice|lessons)|^mcp_lab$")
# Ways to get at code by a name that is made up as the program runs.
_DYNAMIC_BUILTINS = {"exec", "eval", "compile", "globals", "__import__", "__builtins__"}
_INTROSPECTION = re.compile(
    r"(builtins|ctypes|gc|importlib|marshal|mmap|pkgutil|runpy|unittest\.mock|__main__)\b"
    r"|sys\.(modules|_getframe|_current_frames|settrace|setprofile|meta_path)\b"
    r"|inspect\.(stack|currentframe|getmodule|getouterframes|getclosurevars)\b"
)
_FRAME_ATTRIBUTES = re.compile(
    r"__(globals|builtins|subclasses|closure)__|f_(back|globals|locals)|(tb|cr|gi|ag)_frame"
)


def use_of_internals(nodes: Iterable[ast.AST]) -> str:
    """How code that is about to be judged reaches in, as in "uses `exec`", or nothing."""
    nodes = list(nodes)
    imported: dict[str, str] = {}
    for node in nodes:
        imported |= imported_names(node)
    names = names_in(*nodes)
    dynamic_builtins = _DYNAMIC_BUILTINS & ((names.now | names.later) - names.bound)
    harmless = _unused_imports_for_learners(nodes, imported)

    for node in nodes:
        for path in _paths(node, imported):
            if path not in harmless and (_INTERNAL.match(path) or _INTROSPECTION.match(path)):
                return say("uses `{name}`", name=path)
        modules = imported.keys() - _local_names(node)
        for part in ast.walk(node):
            if how := _suspect_use(part, dynamic_builtins, modules):
                return how
    return ""


def _unused_imports_for_learners(nodes: list[ast.AST], imported: dict[str, str]) -> set[str]:
    """A set-up cell that is one `try` block brings `check` along with the imports that matter."""
    unused = dict(imported)
    for node in nodes:
        for part in ast.walk(node):
            if isinstance(part, ast.Name):
                unused.pop(part.id, None)
    return {path for path in unused.values() if _FOR_LEARNERS.match(path)}


def _suspect_use(node: ast.AST, dynamic_builtins: set[str], imported: set[str]) -> str:
    match node:
        case ast.Name(id=name) if name in dynamic_builtins:
            return say("uses `{name}`", name=name)
        case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if (
            _FRAME_ATTRIBUTES.fullmatch(name)
        ):
            return say("uses `{name}`", name=name)
        case ast.Constant(value=str(text)):
            if found := _OUR_FILES.search(text):
                return say("names `{name}`", name=found[0])
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del(), value=target)
            | ast.Call(func=ast.Name(id="setattr" | "delattr"), args=[target, *_])
        ):
            if _dotted(target) and root(target) in imported:
                return say("changes `{name}`, which it imported", name=_dotted(target))
    return ""


def internals_named(node: ast.AST) -> str:
    """What a statement names of ours that no lesson asks a learner to touch, or nothing."""
    texts = [str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant)]
    for text in [*_paths(node, {}), *texts]:
        found = _INTERNAL.search(text) or re.search(r"(exercises|answers)\.toml", text)
        if found and not _FOR_LEARNERS.fullmatch(found[0]):
            return found[0]
    return ""


def defines_names_dynamically(node: ast.AST) -> bool:
    """Whether a statement can define names that reading it does not show."""
    for part in ast.walk(node):
        match part:
            case ast.Name(id="exec" | "globals" | "locals") | ast.Attribute(attr="user_ns"):
                return True
            case ast.Call(func=ast.Name(id="vars"), args=[]) | ast.Attribute(attr="run_cell"):
                return True
            case ast.Call(
                func=ast.Attribute(attr="run_line_magic"), args=[ast.Constant() as magic, *_]
            ):
                return magic.value in ("run", "store")
    return False


def _paths(node: ast.AST, imported: dict[str, str]) -> Iterator[str]:
    """The full dotted name of each import, and of each attribute of something imported."""
    for part in ast.walk(node):
        if isinstance(part, ast.Import | ast.ImportFrom):
            for alias in part.names:
                yield import_path(part, alias)

    attributes = [part for part in ast.walk(node) if isinstance(part, ast.Attribute)]
    inner = {attribute.value for attribute in attributes}  # the `a.b` of `a.b.c`
    for attribute in attributes:
        if attribute not in inner:
            first, dot, rest = _dotted(attribute).partition(".")
            if first in imported or first == "mcp_lab":
                yield imported.get(first, first) + dot + rest


def _dotted(node: ast.AST) -> str:
    """`a.b.c` as text, or nothing if it has a call or a subscript in it."""
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value)
        return f"{owner}.{node.attr}" if owner else ""
    return node.id if isinstance(node, ast.Name) else ""


def _local_names(node: ast.AST) -> set[str]:
    """The variables and parameters in a statement, which hide any import of the same name."""
    found = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            found.add(part.id)
        elif isinstance(part, ast.arg):
            found.add(part.arg)
    return found
