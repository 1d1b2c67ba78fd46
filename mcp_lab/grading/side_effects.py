"""Finding what a notebook does to its kernel or its disk in statements that the grader leaves out.

An answer may have passed thanks to one, so its failure here proves nothing. A statement of the
lesson's own counts only if the answer shares a variable or the environment with it.
"""

import ast
import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from mcp_lab.grading.global_names import Definition, Function, imported_names, names_in, root
from mcp_lab.grading.lab_internals import defines_names_dynamically, internals_named
from mcp_lab.grading.slicing import Script
from mcp_lab.grading.statements import Statement
from mcp_lab.practice.exercises.sentences import say

_HARMLESS_MAGICS = {
    "pinfo",
    "pinfo2",
    "timeit",
    "matplotlib",
    "who",
    "whos",
    "pwd",
    "ls",
    "history",
}
# IPython lets these go without their %.
_BARE_MAGIC = re.compile(r"(cd|env|set_env|pip|conda|run|mkdir|cp|mv|rm) +[^=\s]")
_LASTING_FUNCTIONS = re.compile(
    r"f?chdir|putenv|unsetenv|load_dotenv|addsitedir|reload|patch|seed|basicConfig|setLevel"
    r"|write_(text|bytes)|mkdir|makedirs|touch|(sym|hard)link(_to)?|unlink|rename|chmod|rmtree"
    r"|copy(2|file|tree)|extractall|urlretrieve|to_(csv|json|pickle)"
    r"|system|getoutput|Popen|check_(call|output)"
)
# Calling into these only gives a value or shows one, but for the functions that are named above.
_HARMLESS_MODULES = re.compile(
    r"(mcp|mcp_lab|IPython\.display|anyio|asyncio|base64|collections|datetime|inspect|itertools"
    r"|json|jwt|math|os\.(path|getcwd|getenv|listdir|environ\.get)|pathlib|pprint|pydantic|re"
    r"|textwrap|time\.(sleep|time)|urllib\.(parse|request\.url2pathname))\b"
)
_WRITING_MODE = re.compile(r"[bt]?([wax]|r[bt]?\+)[bt+]*")
_READS_ENVIRONMENT = re.compile(r"\b(environ|getenv)\b")

# Most statements in a class's notebooks are the lesson's own.
_cached_imports = lru_cache(maxsize=4096)(imported_names)


class SideEffects:
    def __init__(self, script: Script, untouched: Collection[int]) -> None:
        """`untouched` are the cells that are as they were handed out, in whichever edition."""
        self.script, self.untouched = script, untouched
        self.imported: dict[str, str] = {}
        for each in script.statements:
            if each.node and not isinstance(each.node, Definition):
                self.imported |= _cached_imports(each.node)

    def left_out(self, needed: set[int]) -> str:
        """A statement with a lasting effect that is not among those needed, or nothing."""
        script = self.script
        for place in range(script.start, script.end):
            each = script.statements[place]
            if place in needed:
                continue
            if self._was_handed_out(place) and not self._shares_state(each, needed):
                continue
            if effect := self._effect(each):
                code = effect.splitlines()[0][:80]
                return say("`{code}` in cell {cell}", code=code, cell=script.cells[place])
        return ""

    def _was_handed_out(self, place: int) -> bool:
        return self.script.is_the_lessons(place) or self.script.cells[place] in self.untouched

    def _shares_state(self, ours: Statement, needed: set[int]) -> bool:
        """Whether an answer uses the environment or a variable that the lesson's statement does."""
        for each in (self.script.statements[place] for place in needed):
            if _READS_ENVIRONMENT.search(each.source) and _READS_ENVIRONMENT.search(ours.source):
                return True
            is_data = not each.is_import and not isinstance(each.node, Definition)
            if is_data and each.names.bound & ours.names.now:
                return True
        return False

    def _effect(self, statement: Statement) -> str:
        if _BARE_MAGIC.match(statement.source):
            return statement.source
        for code in self._run_by(statement):
            imported = self.imported | _cached_imports(code)
            for name in _parameters(code):
                imported.pop(name, None)
            for node in _walk(code, into_functions=code is not statement.node):
                if _has_lasting_effect(node, imported):
                    return _as_written(node)
        return ""

    def _run_by(self, statement: Statement) -> Iterator[ast.stmt]:
        """The statement, and the learner's functions and classes that it may call."""
        if not statement.node:
            return
        yield statement.node
        if "check" in statement.names.now:  # which the grader does for itself
            return
        pending, seen = sorted(statement.names.now), set()
        while pending:
            for place in self.script.binders(pending.pop()):
                each = self.script.statements[place]
                if (
                    place in seen
                    or self._was_handed_out(place)
                    or not isinstance(each.node, Definition)
                ):
                    continue
                seen.add(place)
                pending += sorted(each.names.now | each.names.later)
                yield each.node


def _has_lasting_effect(node: ast.AST, imported: dict[str, str]) -> bool:
    match node:
        case ast.Call():
            return _is_lasting_call(node, imported)
        case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
            return _is_in_a_library(node, imported) or defines_names_dynamically(node)
        case ast.AugAssign(target=ast.Name(id=name)):
            return name in imported
        case ast.Assign(value=ast.Name() | ast.Attribute() as value):  # to change by another name
            return _path(value, imported) in ("os.environ", "sys.path", "sys.modules")
        case ast.Expr(value=ast.Call() as call) | ast.Expr(value=ast.Await(ast.Call() as call)):
            # Its value is dropped, so it is called for an effect.
            path = _path(call.func, imported)
            return defines_names_dynamically(call.func) or bool(
                path and not _HARMLESS_MODULES.match(path)
            )
    return False


def _is_lasting_call(call: ast.Call, imported: dict[str, str]) -> bool:
    path = _path(call.func, imported)
    name = (path or ast.unparse(call.func)).rpartition(".")[2]
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    texts = [str(each.value) for each in given if isinstance(each, ast.Constant)]
    if name in ("run_line_magic", "run_cell_magic") and texts:
        magic, *arguments = texts
        return magic not in _HARMLESS_MAGICS and arguments != ["mcp_lab"]  # as in %load_ext
    if name == "open":
        return any(map(_WRITING_MODE.fullmatch, texts))
    if name in ("setattr", "delattr") and call.args:
        return _is_in_a_library(call.args[0], imported)
    if _LASTING_FUNCTIONS.fullmatch(name) or path.startswith("subprocess."):
        return True
    # Asked without its arguments, so that only the method's name decides: `sys.path.insert()`.
    changes = root(call) in names_in(ast.Call(call.func, [], [])).changed
    return changes and _is_in_a_library(call.func, imported)


def _is_in_a_library(target: ast.expr, imported: dict[str, str]) -> bool:
    """Whether it is in an imported module. To have bent the checks is no excuse."""
    path = _path(target, imported)
    return bool(path) and not internals_named(ast.Constant(path))


def _path(node: ast.expr, imported: dict[str, str]) -> str:
    """The full dotted name of something that was imported, or nothing."""
    match node:
        case ast.Name():
            return imported.get(node.id, "")
        case ast.Attribute():
            owner = _path(node.value, imported)
            return f"{owner}.{node.attr}" if owner else ""
        case ast.Subscript(value=inner) | ast.Call(func=inner):
            return _path(inner, imported)
    return ""


def _parameters(code: ast.AST) -> list[str]:
    return [node.arg for node in ast.walk(code) if isinstance(node, ast.arg)]


def _walk(code: ast.AST, *, into_functions: bool) -> Iterator[ast.AST]:
    yield code
    if into_functions or not isinstance(code, Function | ast.Lambda):
        for child in ast.iter_child_nodes(code):
            yield from _walk(child, into_functions=into_functions)


def _as_written(node: ast.AST) -> str:
    match node:
        case ast.Call(
            func=ast.Attribute(attr="run_line_magic" | "run_cell_magic" | "system" as method),
            args=[ast.Constant(value=first), *_],
        ) if root(node) == "get_ipython":
            return {"run_line_magic": "%", "run_cell_magic": "%%"}.get(method, "!") + str(first)
    return ast.unparse(node)
