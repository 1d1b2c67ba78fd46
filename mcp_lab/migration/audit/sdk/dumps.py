"""Protocol objects that are turned into dictionaries or JSON, whose keys differ in 2.x."""

import ast
from collections.abc import Iterator
from functools import cache

from mcp_lab.migration.audit.facts import Scope
from mcp_lab.migration.audit.tree import Site, Tree, keyword, name_of
from mcp_lab.migration.audit.values import Instance, SdkName, is_guess
from mcp_lab.migration.changes import FIELDS, MODELS

DUMPS = {"model_dump", "model_dump_json", "dict", "json"}
ADAPTER_DUMPS = {"dump_python", "dump_json"}


def dumps(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        if not isinstance(call.func, ast.Attribute) or call.func.attr not in DUMPS:
            continue
        by_alias = keyword(call, "by_alias")
        is_on_the_wire = by_alias and ast.unparse(by_alias.value) == "True"
        contents = Contents(tree, call.func.value)
        if not contents.has_renamed_fields():
            is_pydantic = call.func.attr.startswith("model_dump")
            if is_pydantic and not is_on_the_wire and _may_be_a_message(tree, call.func.value):
                yield tree.site("sdk-dump-keys", call)
        elif by_alias or any(each.arg is None for each in call.keywords):
            if not is_on_the_wire:
                yield tree.site("sdk-dump-keys", call)
        else:
            yield tree.site("sdk-dump", call)


def other_dumps(tree: Tree) -> Iterator[Site]:
    """`dict(tool)`, `vars(tool)`, `tool.__dict__` and a `TypeAdapter`."""
    for node in (*tree.all(ast.Call), *tree.all(ast.Attribute)):
        match node:
            case ast.Call(ast.Name("dict" | "vars"), [of]) | ast.Attribute(of, "__dict__"):
                if Contents(tree, of).has_renamed_fields():
                    yield tree.site("sdk-dump-keys", node)
            case ast.Call(ast.Attribute(_, method), [of, *_]) if method in ADAPTER_DUMPS:
                items = of.elts if isinstance(of, ast.List | ast.Tuple) else [of]
                is_renamed = any(Contents(tree, item).has_renamed_fields() for item in items)
                if is_renamed and not keyword(node, "by_alias"):
                    yield tree.site("sdk-dump-keys", node)


def _may_be_a_message(tree: Tree, node: ast.expr) -> bool:
    """Whether a value's type is unknown, in code that makes or receives protocol objects."""
    if not all(map(is_guess, tree.values(node))):
        return False
    for module in tree.resolver.project.files:
        for imported in module.sdk_imports:
            has_types = imported.module == "mcp.types" or "types" in imported.names
            if "ClientSession" in imported.names or (has_types and module is tree.module):
                return True
    return False


class Contents:
    """The protocol types in a value, however deep they lie in the owner's own models."""

    def __init__(self, tree: Tree, node: ast.expr) -> None:
        self._trees = tree.trees
        self._kinds = tree.kinds(node)
        self._seen: set[Scope] = set()
        self.may_have_aliases = False  # Of the owner's own, which `by_alias` would switch on too.
        for value in tree.values(node):
            if isinstance(value, Instance):
                self._add_class(value.of)

    def has_renamed_fields(self) -> bool:
        return self.has(set(FIELDS.values()))

    def has(self, fields: set[str]) -> bool:
        return any(fields & _all_fields(kind) for kind in self._kinds)

    def _add_class(self, cls: Scope) -> None:
        if cls in self._seen:
            return
        self._seen.add(cls)
        tree = self._trees[cls.module]
        for node in tree.all(ast.ClassDef):
            if tree.scope_inside(node) is cls:
                self._add_definition(tree, node)

    def _add_definition(self, tree: Tree, node: ast.ClassDef) -> None:
        has_own_dump = any(getattr(each, "name", "") in DUMPS for each in node.body)
        if has_own_dump or "alias" in ast.unparse(node).lower():
            self.may_have_aliases = True
        for base in node.bases:
            is_library = (
                tree.dotted(base) and not tree.sdk_names(base) and not _own_classes(tree, base)
            )
            if is_library and name_of(base) != "BaseModel":
                self.may_have_aliases = True
            self._add_type(tree, base)
        for statement in node.body:
            if isinstance(statement, ast.AnnAssign):
                self._add_type(tree, statement.annotation)

    def _add_type(self, tree: Tree, annotation: ast.expr) -> None:
        for node in ast.walk(annotation):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._add_quoted_type(tree, node.value)
            elif isinstance(node, ast.Name | ast.Attribute):
                self._add_named_type(tree, node)

    def _add_quoted_type(self, tree: Tree, text: str) -> None:
        try:
            annotation = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError):  # Such as the text of a `Literal`.
            return
        for node in ast.walk(annotation):
            if isinstance(node, ast.Name | ast.Attribute):
                self._add_named_type(tree, node)

    def _add_named_type(self, tree: Tree, node: ast.expr) -> None:
        for value in tree.values(node):
            if isinstance(value, SdkName) and value.is_protocol_type:
                self._kinds.add(value.name)
        for cls in _own_classes(tree, node):
            self._add_class(cls)


def _own_classes(tree: Tree, node: ast.expr) -> list[Scope]:
    return [each for each in tree.values(node) if isinstance(each, Scope) and each.kind == "class"]


@cache
def _all_fields(kind: str) -> frozenset[str]:
    """The fields of a protocol type, and of the types that it holds."""
    found = set(MODELS.get(kind, {}))
    for kinds in MODELS.get(kind, {}).values():
        for inner in set(kinds) - {kind}:
            found |= _all_fields(inner)
    return frozenset(found)


FINDERS = [dumps, other_dumps]
