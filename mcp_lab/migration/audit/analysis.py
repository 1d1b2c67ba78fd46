"""Read the files, resolve their names, and find each use in them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from mcp_lab.migration.audit import sources
from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.marks import Mark, find_marks, is_marked
from mcp_lab.migration.audit.notebooks import OtherLanguage
from mcp_lab.migration.audit.old_code import is_fastmcp_import, written_for_1x
from mcp_lab.migration.audit.project import Project
from mcp_lab.migration.audit.removed_imports import find_removed_imports
from mcp_lab.migration.audit.report import Skipped
from mcp_lab.migration.audit.requirements import Requirements, find_dropped_packages
from mcp_lab.migration.audit.resolver import Resolver
from mcp_lab.migration.audit.sdk import find_sdk_changes
from mcp_lab.migration.audit.statements import read_module
from mcp_lab.migration.audit.tree import Trees
from mcp_lab.migration.audit.uses import Use, find_uses
from mcp_lab.migration.changes import is_only_for_1x

Progress = Callable[[str, int, int], None]


def read_all(named: Sequence[Path], progress: Progress) -> tuple[list[Module], list[Skipped]]:
    files, skipped = sources.discover(named)
    modules, not_python = [], []
    for done, file in enumerate(files, 1):
        try:
            modules.append(read_module(file, sources.read(file)))
        except OtherLanguage as error:
            not_python.append(Skipped(str(file), str(error)))
        except sources.Unreadable as error:
            skipped.append(Skipped(str(file), str(error)))
        except SyntaxError as error:
            reason = f"syntax error on line {error.lineno or 1}: {error.msg}"
            skipped.append(Skipped(str(file), reason))
        progress("Reading", done, len(files))
    # Among Python files, an R notebook is just another file that is not Python.
    skipped += [each for each in not_python if not modules or Path(each.path) in named]
    return modules, skipped


class Analysis:
    def __init__(
        self,
        modules: Sequence[Module],
        requirements: Requirements,
        progress: Progress,
        *,
        old_files: set[Path] | None = None,
    ) -> None:
        """`old_files` names the files that were 1.x code before migrate began on them."""
        self._old_files = old_files
        self.modules, self.requirements, self._progress = modules, requirements, progress
        self.project = Project(modules)
        self.resolver = Resolver(self.project)
        self.trees = Trees(self.resolver)

    @cached_property
    def imports_fastmcp(self) -> bool:
        """Whether the code still imports the high-level server under its 1.x name."""
        uses = (use for module in self.modules for use in find_removed_imports(module))
        return any(map(is_fastmcp_import, uses))

    @property
    def old_files(self) -> set[Path]:
        """The files that were written for mcp 1.x."""
        if self._old_files is None:
            self._old_files = written_for_1x(self.modules, self._candidates)
        return self._old_files

    def forget_old_files(self) -> None:
        """Judge the code as it now is, which is what any later run does."""
        self._old_files = None

    @property
    def sdk_changes(self) -> list[Use]:
        """What breaks on mcp 2.x. Code that was written for 2.x means what 2.x does."""
        found = []
        for use in self._candidates:
            is_old = use.module.path in self.old_files
            if not is_only_for_1x(use.rule) or (is_old and not is_marked(use)):
                found.append(use)
        return found

    @cached_property
    def marks(self) -> list[Mark]:
        return [mark for module in self.modules for mark in find_marks(module)]

    @cached_property
    def _candidates(self) -> list[Use]:
        uses = list(find_dropped_packages(self.project, self.requirements))
        for done, module in enumerate(self.modules, 1):
            uses += find_removed_imports(module)
            uses += find_sdk_changes(module, self.trees)
            self._progress("Checking", done, len(self.modules))
        distinct = {_identity(use): use for use in uses}
        return list(distinct.values())

    def protocol_uses(self) -> Iterator[Use]:
        """What is deprecated, or breaks on revision 2026-07-28."""
        seen = set()
        # Where questions depend on each other, the first one asked gets the fullest answer.
        resolver = Resolver(self.project)
        for module in self.modules:
            for use in find_uses(module, resolver):
                key = (use.module, use.line, use.column, use.feature)
                if key not in seen:
                    seen.add(key)
                    yield use


def _identity(use: Use) -> object:
    return use.rule, use.module, use.line, use.detail, getattr(use, "node", None)
