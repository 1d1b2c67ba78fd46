"""Reading code for signs that it reaches into the lab's internals, or could do so unseen."""

import ast
import re
from collections.abc import Iterable, Iterator

from mcp_lab.grading.names import bound_by, names_in, root

_INTERNAL = re.compile(r"\bmcp_lab\.(practice|lessons|course|grading|notebook|cli)\b[\w.]*")
_FOR_LEARNERS = re.compile(r"mcp_lab\.practice\.(check|recap|course_progress|interview\..*)")
_OUR_FILES = re.compile(r"(exercises|answers)\.toml|\bmcp_lab[/\\](practice|lessons)|^mcp_lab$")
# Ways to get at code by a name that is made up as the program runs.
_BUILTINS = {"exec", "eval", "compile", "globals", "__import__", "__builtins__"}
_MODULES = re.compile(
    r"(builtins|ctypes|gc|importlib|marshal|mmap|pkgutil|runpy|unittest\.mock|__main__)\b"
    r"|sys\.(modules|_getframe|_current_frames|settrace|setprofile|meta_path)\b"
    r"|inspect\.(stack|currentframe|getmodule|getouterframes|getclosurevars)\b"
)
_ATTRIBUTES = re.compile(
    r"__(globals|builtins|subclasses|closure)__|f_(back|globals|locals)|(tb|cr|gi|ag)_frame"
)


def reach(nodes: Iterable[ast.AST]) -> str:
    """How code that is about to be judged reaches in, as in "uses `exec`", or nothing."""
    nodes = list(nodes)
    imported = {
        bound_by(alias): path if alias.asname or module else bound_by(alias)
        for node in nodes
        for module, alias, path in _imports(node)
    }
    everything = names_in(*nodes)
    builtins = (everything.now | everything.later) - everything.bound
    read = {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}
    # A set-up cell that is one `try` block brings `check` along with the imports that are needed.
    idle = {
        path for name, path in imported.items() if name not in read and _FOR_LEARNERS.match(path)
    }
    for node in nodes:
        for path in _paths(node, imported):
            if path not in idle and (_INTERNAL.match(path) or _MODULES.match(path)):
                return f"uses `{path}`"
        for part in ast.walk(node):
            match part:
                case ast.Name(id=name) if name in _BUILTINS & builtins:
                    return f"uses `{name}`"
                case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if (
                    _ATTRIBUTES.fullmatch(name)
                ):
                    return f"uses `{name}`"
                case ast.Constant(value=str(text)) if found := _OUR_FILES.search(text):
                    return f"names `{found[0]}`"
                case (
                    ast.Attribute(ctx=ast.Store() | ast.Del(), value=target)
                    | ast.Call(func=ast.Name(id="setattr" | "delattr"), args=[target, *_])
                ) if _dotted(target) and root(target) in imported.keys() - _shadowed(node):
                    return f"changes `{_dotted(target)}`, which it imported"
    return ""


def internals_named(node: ast.AST) -> str:
    """What a statement names of ours that no lesson asks a learner to touch, or nothing."""
    texts = [str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant)]
    for text in [*_paths(node, {}), *texts]:
        found = _INTERNAL.search(text) or re.search(r"(exercises|answers)\.toml", text)
        if found and not _FOR_LEARNERS.fullmatch(found[0]):
            return found[0]
    return ""


def binds_unseen(node: ast.AST) -> bool:
    """Whether a statement can define names that reading it does not show."""
    for part in ast.walk(node):
        match part:
            case ast.Name(id="exec" | "globals" | "locals") | ast.Attribute(attr="user_ns"):
                return True
            case ast.Call(func=ast.Name(id="vars"), args=[]) | ast.Attribute(attr="run_cell"):
                return True
            case ast.Call(
                func=ast.Attribute(attr="run_line_magic"), args=[ast.Constant() as m, *_]
            ):
                return m.value in ("run", "store")
    return False


def _imports(node: ast.AST) -> Iterator[tuple[str, ast.alias, str]]:
    for part in ast.walk(node):
        if isinstance(part, ast.Import | ast.ImportFrom):
            module = getattr(part, "module", None) or ""
            yield from ((module, a, f"{module}.{a.name}".lstrip(".")) for a in part.names)


def _paths(node: ast.AST, imported: dict[str, str]) -> Iterator[str]:
    """The full dotted name of each import, and of each attribute of something imported."""
    yield from (path for _, _, path in _imports(node))
    inner = {id(part.value) for part in ast.walk(node) if isinstance(part, ast.Attribute)}
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute) and id(part) not in inner:
            first, dot, rest = _dotted(part).partition(".")
            if first in imported or first == "mcp_lab":
                yield imported.get(first, first) + dot + rest


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return (owner := _dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _shadowed(node: ast.AST) -> set[str]:
    parts = list(ast.walk(node))
    stored = {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
    return stored | {part.arg for part in parts if isinstance(part, ast.arg)}
