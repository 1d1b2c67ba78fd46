"""One round of rewriting: the audit's findings, and a draft of each file that they touch."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from mcp_lab.migration.audit.analysis import Analysis
from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.marks import is_ignored
from mcp_lab.migration.audit.project import Location
from mcp_lab.migration.audit.tree import Site, Tree
from mcp_lab.migration.audit.uses import Use
from mcp_lab.migration.migrate.draft import Draft, apply
from mcp_lab.migration.migrate.names import Names


class Editor(Draft):
    """A draft that can also import what its new code needs: `editor.name("json.dumps", node)`."""

    def __init__(self, tree: Tree, text: str) -> None:
        super().__init__(tree, text)
        self.name = Names(self)


class Work:
    """What a rewrite is given: `sites(rule)` says where to edit, and `editor(module)` edits."""

    def __init__(self, analysis: Analysis, text_of: Callable[[Module], str]) -> None:
        self.analysis = analysis
        self.project, self.trees = analysis.project, analysis.trees
        self.imports_fastmcp = analysis.imports_fastmcp
        # Only a notebook has `places`, and notebooks are never changed.
        self.marks = [mark for mark in analysis.marks if mark.module.source.places is None]
        self.homes_of, self.owners_of = cache(self._homes_of), cache(self._owners_of)
        self._text_of = text_of
        self._editors: dict[Module, Editor] = {}
        self._uses: dict[str, list[Use]] = defaultdict(list)
        for use in analysis.sdk_changes:
            if use.module.source.places is None and not is_ignored(use):
                self._uses[use.rule].append(use)

    def uses(self, rule: str) -> list[Use]:
        return self._uses[rule]

    def sites(self, rule: str) -> list[Site]:
        found = [use for use in self._uses[rule] if isinstance(use, Site)]
        return sorted(found, key=lambda site: (site.module.path, site.line, site.column))

    def editor(self, module: Module) -> Editor:
        if module not in self._editors:
            self._editors[module] = Editor(self.trees[module], self._text_of(module))
        return self._editors[module]

    def _homes_of(self, name: str) -> set[Location | None]:
        """The places that some file imports this name from."""
        homes: set[Location | None] = set()
        for module in self.project.files:
            if name in module.source.text:
                imports = [each for each in module.imports if each.name in (name, "*")]
                homes.update(map(self.project.locate, imports))
        return homes

    def _owners_of(self, name: str) -> set[str]:
        """Each `x` of an `x.name` or a `patch.object(x, "name")`, outside the SDK's own paths."""
        pattern = re.compile(rf"(?<![\w.])([\w.]+)(?:\.|,\s*['\"]){name}\b")
        paths = set()
        for module in self.project.files:
            for line in module.source.lines:
                if name in line:
                    paths.update(pattern.findall(line))
        return {path.rpartition(".")[2] for path in paths if path.partition(".")[0] != "mcp"}

    def import_from(self, module: Module, home: Module) -> ast.ImportFrom | None:
        """The one statement by which `module` takes names from `home`."""
        taken = [each for each in module.imports if each.name]
        lines = {each.line for each in taken if self.project.locate(each) == home.location}
        found = [node for node in self.trees[module].all(ast.ImportFrom) if node.lineno in lines]
        at_top = [node for node in found if not node.col_offset]
        if at_top:
            return at_top[0]
        return found[0] if len(found) == 1 else None

    def finish(self) -> dict[Module, str]:
        """The new text of each file that has changed."""
        texts = {}
        for module, editor in self._editors.items():
            editor.name.finish()
            if editor.edits:
                texts[module] = apply(editor.text, editor.edits)
        return texts

    def imported_packages(self, module: Module) -> set[str]:
        return self._editors[module].name.packages if module in self._editors else set()
