"""The audited files as a whole: which one an import means, and who calls what by name."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from mcp_lab.migration.audit.api import PACKAGES
from mcp_lab.migration.audit.facts import (
    Attribute,
    Call,
    Expr,
    Imported,
    Module,
    Name,
    Scope,
    last_name,
)

Location = tuple[str, ...]


class Project:
    def __init__(self, modules: Sequence[Module]) -> None:
        self.files = modules
        self.mentions = cache(self._mentions)
        self.modules = {m.location: m for m in modules if m.source.places is None}
        self.locations: set[Location] = set()  # Modules, and the folders above them.
        self.calls: dict[str, list[Call]] = defaultdict(list)
        self.stores: dict[str, list[tuple[Attribute, Expr]]] = defaultdict(list)
        self.subclasses: dict[str, list[Scope]] = defaultdict(list)
        self.aliases: set[str] = set()
        self._endings: dict[Location, list[Location]] = defaultdict(list)
        self._absolute = cache(self._find_absolute)
        self._imports: dict[Module, set[Module]] = defaultdict(set)
        for location in self.modules:
            self._add_location(location)
        for module in modules:
            self._index(module)
        self.near_mcp = self._near_mcp(modules)

    def _add_location(self, location: Location) -> None:
        """Note a module and its folders, each under every name that might import it."""
        while location and location not in self.locations:
            self.locations.add(location)
            for start in range(1, len(location)):
                if not self._is_package(location[:start]):
                    self._endings[location[start:]].append(location)
            location = location[:-1]

    def _index(self, module: Module) -> None:
        for call in module.calls:
            if isinstance(call.function, Name | Attribute):
                name = last_name(call.function)
                self.calls[module.renames.get(name, name)].append(call)
        for target, value in module.stores:
            self.stores[target.name].append((target, value))
        self.aliases |= module.aliases
        for subclass in module.classes:
            for base in subclass.bases:
                self.subclasses[last_name(base)].append(subclass)

    def _mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(module.source.text) for module in self.files)

    @cached_property
    def runs_with_mcp(self) -> set[Module]:
        """The files near MCP, and all that they import, however indirectly."""
        return _reachable(self.near_mcp, self._imports)

    @cached_property
    def uses_fastmcp(self) -> bool:
        return any(i.module.startswith("fastmcp") for m in self.files for i in m.sdk_imports)

    @cached_property
    def own_fields(self) -> set[str]:
        """The attribute names that the project's own classes define, outside its tests."""
        names: set[str] = set()
        for module in self.files:
            if not module.is_test:
                for cls in module.classes:
                    names.update(cls.bindings, cls.declared, cls.fields)
        return names

    def locate(self, imported: Imported) -> Location | None:
        """Where an import's module is, if it is among the audited files."""
        parts = tuple(filter(None, imported.source.split(".")))
        folder = imported.module.folder
        if not imported.level:
            return self._absolute(folder, parts)
        location = folder[: len(folder) - imported.level + 1] + parts
        return location if location in self.locations else None

    def fixtures(self, function: Scope, name: str) -> list[Scope]:
        """The pytest fixture that would be passed for this parameter, if any."""
        if not function.module.is_test:
            return []
        folder = function.module.folder
        scopes = [function.parent] if function.parent else []
        scopes.append(function.module.scope)
        for depth in range(len(folder), 0, -1):
            if conftest := self.modules.get((*folder[:depth], "conftest")):
                scopes.append(conftest.scope)
        for scope in scopes:
            values = [binding.value for binding in scope.bindings.get(name, [])]
            functions = [v for v in values if isinstance(v, Scope) and v is not function]
            if found := [f for f in functions if "fixture" in map(last_name, f.decorators)]:
                return found
        return []

    def _is_package(self, location: Location) -> bool:
        return location in self.modules and self.modules[location].folder == location

    def _find_absolute(self, folder: Location, parts: Location) -> Location | None:
        """The import path is unknown, so take the match that is closest to the importer."""
        if parts[0] in PACKAGES or parts[0] in sys.stdlib_module_names:
            return None
        for depth in range(len(folder), 0, -1):
            for root in (folder[:depth], (*folder[:depth], "src")):
                if root + parts in self.locations:
                    return root + parts
        elsewhere = self._endings.get(parts, [])
        return elsewhere[0] if len(elsewhere) == 1 else None

    def _near_mcp(self, modules: Sequence[Module]) -> set[Module]:
        """Files that import an SDK, directly or not, and the files that those import."""
        imports = self._imports
        importers: dict[Module, set[Module]] = defaultdict(set)
        direct = set()
        for module in modules:
            for imported in module.imports:
                if location := self.locate(imported):
                    inner = (*location, imported.name or "")
                    if target := self.modules.get(inner) or self.modules.get(location):
                        imports[module].add(target)
                        importers[target].add(module)
                elif "mcp" in f"{imported.source}.{imported.name}".lower():
                    direct.add(module)
        near = _reachable(direct, importers)
        return near.union(*(imports[module] for module in near))


def _reachable(start: set[Module], links: dict[Module, set[Module]]) -> set[Module]:
    found, pending = set(start), list(start)
    while pending:
        further = links.get(pending.pop(), set()) - found
        found |= further
        pending += further
    return found
