"""Spell a name that new code needs, with the file's own imports or by adding one."""

import ast
import re
import sys
from collections import Counter, defaultdict

from mcp_lab.migration.audit.facts import Imported
from mcp_lab.migration.audit.tree import Function
from mcp_lab.migration.migrate.draft import Draft
from mcp_lab.migration.migrate.long_lines import WIDTH

Import = ast.Import | ast.ImportFrom

EVERYWHERE_THE_SAME = {"MCPError", "ServerRequestContext", "UrlElicitationRequiredError"}


class Names:
    """Call it to spell a name. `finish` then edits the imports, once for the whole round."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._tree = draft, draft.tree
        self._all: list[Import] = [*self._tree.all(ast.Import), *self._tree.all(ast.ImportFrom)]
        self._all.sort(key=lambda node: node.lineno)
        # By the import that they follow, then by module: the names to import. "" is the module.
        self._wanted: dict[ast.stmt, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._replaced_uses: Counter[str] = Counter()
        self._dropped: set[ast.alias] = set()
        self._needed: set[str] = set()
        self.moved: dict[ast.alias, tuple[str, str]] = {}  # An import's new path and local name.
        self.packages: set[str] = set()  # What the new imports need installed.

    def __call__(self, path: str, at: ast.AST) -> str:
        """How to write `path`, such as "json" or "mcp.types.Tool", in the code around `at`."""
        module, _, name = path.rpartition(".")
        visible = [node for node in self._all if self._is_visible(node, at)]
        spelled = self._already_imported(path, visible, at)
        if spelled:
            return spelled
        local = imported = name
        if self._is_taken(name, at, path):
            local = f"SDK{name}" if name[0].isupper() else f"_{name}"
            imported = f"{name} as {local}"
        self.packages.add(path.partition(".")[0])
        wanted = self._wanted[self._anchor(visible, at, path)]
        if module:
            wanted[module].add(imported)
        else:
            wanted[imported].add("")
        return local

    def _already_imported(self, path: str, visible: list[Import], at: ast.AST) -> str | None:
        """How to write `path` with these imports, if they reach it."""
        module, _, name = path.rpartition(".")
        bound: dict[str, str] = {}
        for node in visible:
            bound.update(self._bindings(node))
        for known, rest in ((path, ""), (module, f".{name}")):
            if known in bound and not self._is_taken(bound[known].partition(".")[0], at, path):
                self._needed.add(name)
                return bound[known] + rest
        if f"{module}.*" in bound and not self._is_taken(name, at, path):
            return name
        # The SDK offers most names in more than one module.
        if module == "mcp.types":
            return bound.get(f"mcp.{name}")
        if module.startswith("mcp") and name in EVERYWHERE_THE_SAME:
            for known, local in bound.items():
                if known.startswith("mcp.") and known.endswith(f".{name}"):
                    return local
        return None

    def _bindings(self, node: Import) -> list[tuple[str, str]]:
        """The dotted path and the local name of each thing that it imports, after the edits."""
        prefix = ""
        if isinstance(node, ast.ImportFrom):
            prefix = "." * node.level + f"{node.module or ''}."
        bindings = []
        for alias in node.names:
            as_written = prefix + alias.name, alias.asname or alias.name
            bindings.append(self.moved.get(alias, as_written))
        return bindings

    def _is_visible(self, node: Import, at: ast.AST) -> bool:
        """Whether this import has surely run, in a scope that `at` can see."""
        around = set(self._tree.ancestors(at))
        child: ast.AST = node
        for parent in self._tree.ancestors(node):
            if parent in around:
                block = next(v for v in vars(parent).values() if isinstance(v, list) and child in v)
                is_scope = isinstance(parent, ast.Module | Function)
                is_beside = is_scope or not around.isdisjoint(block) or at in block
                is_later = isinstance(parent, ast.Module) and self._tree.function_of(at)
                return is_beside and bool(node.lineno < getattr(at, "lineno", 0) or is_later)
            if not (isinstance(parent, ast.Try) and child in parent.body):
                return False
            child = parent
        return False

    def _is_taken(self, name: str, at: ast.AST, path: str) -> bool:
        """Whether the name means something else here."""
        scope = self._tree.scope_of(at)
        while name not in scope.bindings and scope.parent:
            scope = scope.parent
        values = [binding.value for binding in scope.bindings.get(name, [])]
        if not values:
            return False
        imports = [value for value in values if isinstance(value, Imported)]
        if name == "mcp" and len(imports) < len(values):  # As in `mcp = FastMCP()`.
            return True
        packages = {each.source.partition(".")[0] for each in imports}
        return path.partition(".")[0] not in packages

    def _anchor(self, visible: list[Import], at: ast.AST, path: str) -> ast.stmt:
        """The statement that a new import of `path` goes beside, so that sorted ones stay so."""
        imports = [node for node in visible if self._draft.stands_alone(node)]
        if not imports:
            return self._tree.outermost(at)
        module = path.rpartition(".")[0]
        for node in imports:
            if module and self._source(node) == module:
                return node
        new = _sort_key_of_new(path)
        if _is_standard(path):
            group = [
                node for node in imports if _is_standard(_module(node)) and not node.col_offset
            ]
            earlier = [node for node in group if _sort_key(node) < new]
            fallback = imports[0]
        else:
            group = [node for node in imports if _package(node) == "mcp"]
            earlier = [node for node in group if module and _sort_key(node) <= new]
            fallback = imports[-1]
        if earlier:
            return earlier[-1]
        return group[0] if group else fallback

    def _source(self, node: ast.stmt) -> str:
        """The module that a `from` import names once the edits are made, if that is one module."""
        if not isinstance(node, ast.ImportFrom):
            return ""
        homes = {path.rpartition(".")[0] for path, _ in self._bindings(node)}
        return homes.pop() if len(homes) == 1 else ""

    def note_replaced_use(self, name: str) -> None:
        """When every use of a name has been replaced, `finish` removes its import."""
        self._replaced_uses[name] += 1

    def finish(self) -> None:
        self._dropped = self._unused_imports()
        new_statements = []
        for anchor, modules in self._wanted.items():
            plain = sorted(module for module in modules if "" in modules[module])
            for module in plain:
                new_statements.append((anchor, module, set[str]()))
            for module in sorted(modules.keys() - plain):
                if not self._merge(anchor, module, modules[module]):
                    new_statements.append((anchor, module, modules[module]))
        for node in self._tree.all(ast.ImportFrom):
            dropped = [alias for alias in node.names if alias in self._dropped]
            if dropped != node.names:
                self._draft.remove_items(node.names, dropped)
            elif not node.col_offset and self._draft.stands_alone(node):
                self._draft.delete_lines(node)
        for anchor, module, names in new_statements:
            self._insert_import(anchor, module, names)

    def _unused_imports(self) -> set[ast.alias]:
        unused = set()
        for name, replaced in self._replaced_uses.items():
            mentions = len(re.findall(rf"\b{name}\b", self._draft.text))
            if mentions == replaced + 1 and name not in self._needed:  # The one is the import.
                unused.add(name)
        return {alias for alias in self._tree.all(ast.alias) if alias.name in unused}

    def _insert_import(self, anchor: ast.stmt, module: str, names: set[str]) -> None:
        """With no names, import the module itself."""
        draft = self._draft
        line = _from_import(module, sorted(names)) if names else f"import {module}"
        if not isinstance(anchor, Import):
            draft.insert_before(anchor, [line, "", ""])
            return
        follows = _sort_key(anchor) <= (bool(names), module)
        if _is_standard(module.partition(" ")[0]) and not _is_standard(_module(anchor)):
            follows = False
        start, end = draft.start(anchor), draft.end(anchor)
        is_deleted = any(edit.start <= start and end < edit.end for edit in draft.edits)
        if (follows or _package(anchor) == "__future__") and not is_deleted:
            draft.insert_after(anchor, [line])
        else:
            draft.insert_before(anchor, [line])

    def _merge(self, node: ast.stmt, module: str, names: set[str]) -> bool:
        """Add the names to an import from the same module."""
        if not isinstance(node, ast.ImportFrom) or self._source(node) != module:
            return False
        draft = self._draft
        start, end = draft.start(node), draft.end(node)
        is_edited = any(edit.start < end and edit.end > start for edit in draft.edits)
        if node.names[0].name == "*" or (is_edited and node.names[-1] in self._dropped):
            return False
        if is_edited:
            for name in sorted(names):
                draft.extend_import(node, name)
            return True
        kept = [alias for alias in node.names if alias not in self._dropped]
        have = [draft.source(alias) for alias in kept]
        if node.lineno == node.end_lineno or not kept:
            self._dropped -= set(node.names)
            every = [*have, *sorted(names)]
            line = _from_import(module, sorted(every) if have == sorted(have) else every)
            draft.replace(node, draft.block([line], draft.indent(node)).lstrip())
            return True
        for name in sorted(names):
            later = next((a for a in kept if a.name > name and not a.name.isupper()), None)
            place = later or kept[-1]
            gap = draft.gap_before(place)
            if later or "#" in draft.rest_of_line(place):
                draft.edit(draft.start(place), draft.start(place), f"{name},{gap}")
            else:
                draft.edit(draft.end(place), draft.end(place), f",{gap}{name}")
        return True


def _from_import(module: str, names: list[str]) -> str:
    line = f"from {module} import {', '.join(names)}"
    return line if len(line) <= WIDTH else f"from {module} import ({', '.join(names)},)"


def _module(node: ast.stmt) -> str:
    if isinstance(node, ast.ImportFrom):
        return "" if node.level else node.module or ""
    return node.names[0].name if isinstance(node, ast.Import) else ""


def _package(node: ast.stmt) -> str:
    return _module(node).partition(".")[0]


def _is_standard(path: str) -> bool:
    return path.partition(".")[0] in sys.stdlib_module_names


def _sort_key(node: Import) -> tuple[bool, str]:
    """`import a` sorts before `from a import b`, and then each kind sorts by module."""
    return isinstance(node, ast.ImportFrom), _module(node)


def _sort_key_of_new(path: str) -> tuple[bool, str]:
    module, _, name = path.rpartition(".")
    return (True, module) if module else (False, name)
