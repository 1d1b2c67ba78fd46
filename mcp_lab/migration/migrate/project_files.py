"""Hold the text of a project's files, its requirements included, while migrate changes them."""

import ast
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from mcp_lab.migration.audit import Finding, Skipped
from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.old_pins import find_old_pins
from mcp_lab.migration.audit.requirements import Requirements, declared_in, dropped_packages
from mcp_lab.migration.audit.sources import Source
from mcp_lab.migration.audit.statements import read_module
from mcp_lab.migration.audit.syntax import Outline
from mcp_lab.migration.changes import TABLE
from mcp_lab.migration.migrate import pins
from mcp_lab.migration.migrate.draft import NEWLINE
from mcp_lab.migration.migrate.files import File
from mcp_lab.migration.migrate.work import Work


class ProjectFiles:
    """The text of each file as the rounds change it."""

    def __init__(
        self, named: Sequence[Path], requirements_files: Sequence[Path], skipped: list[Skipped]
    ) -> None:
        self.requirements = Requirements()
        self.files: dict[str, File] = {}
        self._named = named
        self._requirements_files = requirements_files
        self._skipped = skipped
        self._modules: list[Module] = []
        # By file and package, a requirement that is left to the owner: its offset, and the fix.
        self._unfinished: dict[tuple[Path, str], tuple[int, str]] = {}

    def open(self, path: Path, *, is_python: bool = True) -> File:
        if (key := os.path.realpath(path)) not in self.files:
            self.files[key] = File.read(path, is_python=is_python)
        return self.files[key]

    def apply_round(self, modules: list[Module], work: Work) -> list[Module] | None:
        """Take in a round's edits. Gives the modules as they then are, unless nothing changed."""
        before = {key: file.text for key, file in self.files.items()}
        drafts = work.finish()
        for module, text in drafts.items():
            self.open(module.path).text = text
        self._rewrite_requirements(modules, work, set(drafts))
        changed = set()
        for key, file in self.files.items():
            if file.text != before.get(key, file.before):
                changed.add(key)
        self._modules = []
        for module in modules:
            key = os.path.realpath(module.path)
            if key in changed:
                file = self.files[key]
                try:
                    module = _read_again(module, file)
                except (SyntaxError, ValueError) as error:
                    file.text = before.get(key, file.before)
                    changed.remove(key)
                    problem = Skipped(str(module.path), f"left as it was: {error}")
                    if problem not in self._skipped:
                        self._skipped.append(problem)
            self._modules.append(module)
        return self._modules if changed else None

    def _rewrite_requirements(
        self, modules: list[Module], work: Work, rewritten: set[Module]
    ) -> None:
        needs: dict[Module, set[str]] = {}
        flagged = {(use.module, use.line) for use in work.uses("sdk-dependency")}
        users: dict[Path, list[Module]] = {
            Path(os.path.abspath(p)): [] for p in self._requirements_files
        }
        for module in modules:
            needs[module] = work.imported_packages(module) & {"jsonschema"}
            for imported, package in dropped_packages(module, work.project, self.requirements):
                # An optional import found its package beside 1.x, so an upgrade must keep it.
                if (module, imported.line) in flagged or (imported.is_optional and rewritten):
                    needs[module].add(package)
            if declared_in("script", module.source.text) and module.source.places is None:
                file = self.open(module.path)
                declared = declared_in("script", file.text)
                missing = needs[module] - {each.name for each in declared}
                file.text = pins.rewritten(
                    file.text, declared, missing, needs_2x=module in rewritten
                )
            elif module.sdk_imports or needs[module]:
                for path in self.requirements.files_for(Path(*module.folder)):
                    users.setdefault(path, []).append(module)
        for path, using in users.items():
            self._check_python(path.with_name(".python-version"))
            needed = set().union(*(needs[module] for module in using))
            self._rewrite_requirements_file(path, needed, needs_2x=not rewritten.isdisjoint(using))

    def _as_given(self, path: Path) -> Path | None:
        """A path as the person would write it, if it is among those that they named."""
        for named in self._named:
            if path.resolve().is_relative_to(named.resolve()):
                return named / path.resolve().relative_to(named.resolve())
        return None

    def _check_python(self, path: Path) -> None:
        if os.path.isfile(path) and os.access(path, os.R_OK):
            given = self._as_given(path) or path
            if pins.is_old_python(self.open(given, is_python=False).text):
                self._unfinished[given, "python"] = 0, TABLE["notes"]["old-python"]

    def _rewrite_requirements_file(self, path: Path, needs: set[str], *, needs_2x: bool) -> None:
        is_named = bool(self._as_given(path))
        given = self._as_given(path) or path
        file = self.open(given, is_python=path.suffix == ".py")
        self.requirements.texts[path] = file.text
        declared = self.requirements.declared(path)
        by_name = {each.name: each for each in reversed(declared)}
        text = pins.rewritten(file.text, declared, needs - by_name.keys(), needs_2x=needs_2x)
        if "mcp" in by_name and (sdk := by_name["mcp"].requirement) and sdk.url:
            self._unfinished[given, "mcp"] = by_name["mcp"].start, TABLE["notes"]["by-address"]
        if text != file.text and (not is_named or "--hash" in text):
            note = TABLE["notes"]["locked" if is_named else "not-named"]
            self._unfinished[given, "mcp"] = (by_name.get("mcp") or by_name["fastmcp"]).start, note
        else:
            self.requirements.texts[path] = file.text = text

    def left(self, shown: Callable[[Path], str]) -> Iterator[Finding]:
        """The requirements that are in the way, and were not rewritten."""
        listed = set()
        for (path, _), (offset, fix) in self._unfinished.items():
            text = self.open(path).text
            line = text.count("\n", 0, offset)
            listed.add((shown(path), line + 1))
            yield Finding(
                shown(path),
                line + 1,
                "sdk",
                replacement=fix,
                code=text.split("\n")[line].strip()[:200],
                rule="sdk-requirement",
                **TABLE["rules"]["sdk-requirement"],
            )
        drafts = {key: file.text for key, file in self.files.items()}
        for pin in find_old_pins(self._named, self._modules, self._skipped, shown, drafts):
            if (pin.path, pin.line) not in listed:
                yield pin


def _read_again(module: Module, file: File) -> Module:
    """The module with its new text. Raises an error if that text must not be saved."""
    if file.encode(file.before) != file.original:
        raise ValueError(f"saving it as {file.encoding} would change other bytes")
    source = Source(NEWLINE.sub("\n", file.text))
    _refuse_repeats(source.outline)
    return read_module(module.path, source, source.outline.root)


def _refuse_repeats(outline: Outline) -> None:
    """The parser lets these two faults pass, and the compiler would not."""
    lists = [
        [each.arg for each in call.keywords if each.arg] for call in outline.by_class[ast.Call]
    ]
    for each in outline.by_class[ast.arguments]:
        lists.append([one.arg for one in (*each.posonlyargs, *each.args, *each.kwonlyargs)])
    if any(len(names) != len(set(names)) for names in lists):
        raise SyntaxError("an argument would be named twice")
