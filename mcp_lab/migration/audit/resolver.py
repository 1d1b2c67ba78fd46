"""Follow a name to what it refers to, across scopes, classes, calls and files.

Everything is worked out on demand and remembered, so the cost is linear in the code reached.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mcp_lab.migration.audit import api
from mcp_lab.migration.audit.api import Role
from mcp_lab.migration.audit.facts import (
    Attribute,
    Binding,
    Call,
    Either,
    Expr,
    Imported,
    InstanceOf,
    Module,
    Name,
    Options,
    Parameter,
    Scope,
    last_name,
)
from mcp_lab.migration.audit.memo import Memo
from mcp_lab.migration.audit.project import Location, Project
from mcp_lab.migration.audit.values import (
    FOREIGN,
    UNKNOWN,
    Foreign,
    Instance,
    Message,
    Package,
    SdkMember,
    SdkName,
    SdkObject,
    Value,
    Values,
    guess,
    instance,
    is_sdk,
    member,
)
from mcp_lab.migration.changes import FIELDS, MODELS

MAX_VALUES = 32
# Their names, such as Any, Optional, Mock and ContextVar, say nothing of what a value is.
NEUTRAL_LIBRARIES = {
    *("typing", "typing_extensions", "collections", "contextvars", "contextlib", "dataclasses"),
    *("weakref", "functools", "abc", "copy", "types", "asyncio", "unittest", "mock", "pytest"),
}
# A collection stands for its items, so these give back their receiver or their first argument.
ITEM_METHODS = {"get", "pop", "values", "items", "copy", "setdefault", "__aenter__", "__enter__"}
PASS_THROUGH = {
    *("enter_async_context", "enter_context", "wait_for", "list", "set", "tuple", "sorted"),
    *("enumerate", "next", "iter", "dict", "reversed", "ref", "Depends"),
}
SCALARS = {"str", "int", "float", "bool", "bytes"}
PROPERTIES = {"property", "cached_property"}


def union(groups: Iterable[Iterable[Value]]) -> Values:
    values = UNKNOWN.union(*groups)
    if len(values) > MAX_VALUES:  # A catch-all such as `log(value)` must not slow the rest.
        return FOREIGN.union(filter(is_sdk, values))
    return values


class Resolver:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.once = Memo().once

    def values(self, expression: Expr) -> Values:
        match expression:
            case Name():
                return self._name(expression)
            case Attribute(of, name):
                return self.once(expression, UNKNOWN, lambda: self._attribute(of, name))
            case Call():
                return self.once(expression, UNKNOWN, lambda: self._call(expression))
            case Either(options):
                return union([self.values(option) for option in options])
            case InstanceOf(annotation):
                return union([self._instance(value) for value in self.values(annotation)])
            case Imported():
                return self.once(expression, UNKNOWN, lambda: self._import(expression))
            case Parameter():
                return self.once(expression, UNKNOWN, lambda: self._parameter(expression))
            case Scope() | Options():
                return frozenset({expression})
        return UNKNOWN

    def lineage(self, cls: Scope) -> list[Value]:
        """A class and all its bases, nearest first."""

        def find() -> list[Value]:
            found: list[Value] = [cls]
            for written in cls.bases:
                for base in self.values(written):
                    found += self.lineage(base) if isinstance(base, Scope) else [base]
            return list(dict.fromkeys(found))

        return self.once((cls, "lineage"), [cls], find)

    def constructor(self, cls: Scope) -> Scope | None:
        found = self._member(cls, "__init__")
        return next((value for value in found if isinstance(value, Scope)), None)

    def callers(self, function: Scope) -> list[Call]:
        names = [function.name]
        if function.name == "__init__" and function.parent:
            owner = function.parent.name
            names += [owner, *(cls.name for cls in self.project.subclasses.get(owner, []))]
        found: list[Call] = []
        for name in names:
            found += self._calls_named(name).get(function, [])
        return found

    # Names

    def _name(self, name: Name) -> Values:
        owner = name.scope.owner_of(name.id)
        if owner is None:
            found = self._starred(name.scope.module, name.id)
        elif owner is name.scope:
            found = self._variable(owner, name.id, name.time)
        else:
            found = self._variable(owner, name.id)
        return found or guess(name.id)

    def _variable(self, scope: Scope, name: str, time: int = 0) -> Values:
        """What a variable holds at a time in its own scope or, with no time, at any time."""
        bindings = scope.bindings.get(name, [])
        earlier_count = (
            bisect_right(bindings, time, key=lambda binding: binding.time) if time else 0
        )

        def find() -> Values:
            if earlier_count:
                live = _still_in_effect(bindings, earlier_count, time)
            else:
                live = bindings[::-1]
            declared = self.values(InstanceOf(scope.declared.get(name)))
            return declared | union([self.values(binding.value) for binding in live])

        # Reads that follow the same binding share one answer, inside its block and outside it.
        only_latest = earlier_count > 0 and bindings[earlier_count - 1].hides_earlier_at(time)
        return self.once((scope, name, earlier_count, only_latest), UNKNOWN, find)

    def _starred(self, module: Module, name: str) -> Values:
        """What `from x import *` may have brought in under this name."""

        def find() -> Values:
            found = []
            for star in module.stars:
                imported = Imported(module, star.level, star.source, name)
                if name in api.EXPORTED or self.project.locate(imported):
                    found.append(self.values(imported))
            return union(found)

        return self.once((module, name), UNKNOWN, find) if module.stars else UNKNOWN

    def _import(self, imported: Imported) -> Values:
        if location := self.project.locate(imported):
            package = Package(location)
            return self._get(package, imported.name) if imported.name else frozenset({package})
        top = imported.source.partition(".")[0]
        if not imported.level and top in api.PACKAGES:
            home, _, name = f"{imported.source}.{imported.name or ''}".rstrip(".").rpartition(".")
            return frozenset({SdkName(name, home)})
        is_unseen_mcp_code = imported.level or "mcp" in f"{imported.source}{imported.name}".lower()
        return UNKNOWN if is_unseen_mcp_code or top in NEUTRAL_LIBRARIES else FOREIGN

    def _instance(self, cls: Value) -> Values:
        match cls:
            case SdkName(name) if name in api.CLASSES:
                return instance(cls, api.CLASSES[name])
            case SdkName(name) if cls.is_protocol_type:
                return frozenset({Message(name)})
            case Scope(kind="class") if "Protocol" not in map(last_name, cls.bases):
                return frozenset({Instance(cls)})
            case Foreign():
                return FOREIGN
        return UNKNOWN

    # Parameters

    def _parameter(self, parameter: Parameter) -> Values:
        function, name = parameter.function, parameter.name
        if last_name(parameter.annotation) in SCALARS:
            return FOREIGN
        declared = self.values(InstanceOf(parameter.annotation))
        is_handler = bool(guess(name)) and self._is_handler(function)
        # A handler's `Context` from a package that is not being audited is a re-export.
        re_exported = declared == FOREIGN and last_name(parameter.annotation).endswith("Context")
        if declared and not (is_handler and re_exported):
            return declared
        if is_handler:
            return frozenset({SdkObject(Role.CONTEXT)})
        if passed := self._passed_for(parameter):
            return passed
        if guess(name) and FOREIGN & union(map(self.values, function.decorators)):
            return FOREIGN  # Such as @click.pass_context or @bot.command().
        return guess(name)

    def _passed_for(self, parameter: Parameter) -> Values:
        """What the function's callers, and pytest, pass for a parameter."""
        function, name = parameter.function, parameter.name
        position = function.positional.index(name) if name in function.positional else None
        passed = [self._result(fixture) for fixture in self.project.fixtures(function, name)]
        for call in self.callers(function):
            # What a test passes is usually a mock, and says nothing.
            is_from_a_test = call.scope.module.is_test and not function.module.is_test
            for argument in call.arguments:
                if argument.key in (name, position):
                    values = self.values(argument.value)
                    passed.append(frozenset(filter(is_sdk, values)) if is_from_a_test else values)
        return union(passed)

    def _is_handler(self, function: Scope) -> bool:
        """Whether an MCP server calls this function as a tool, resource or prompt."""
        for decorator in function.decorators:
            registrar = decorator.function if isinstance(decorator, Call) else decorator
            if isinstance(registrar, Attribute) and registrar.name in api.HANDLER_DECORATORS:
                holders = self.values(registrar.of)
                if any(Role.SERVER in self.roles(holder) for holder in holders):
                    return True
                if holders <= FOREIGN and "mcp" in last_name(registrar.of).lower():
                    return True
        return False

    def roles(self, value: Value) -> list[Role]:
        """What an object is to the SDK, itself or through its bases."""
        if isinstance(value, Instance):
            bases = [base.name for base in self.lineage(value.of) if isinstance(base, SdkName)]
            return [api.CLASSES[name] for name in bases if name in api.CLASSES]
        return [value.role] if isinstance(value, SdkObject) else []

    def _calls_named(self, name: str) -> dict[Scope, list[Call]]:
        """The calls that are written with this name, by the function that each one reaches."""

        def find() -> dict[Scope, list[Call]]:
            found = defaultdict(list)
            for call in self.project.calls.get(name, []):
                for callee in self.values(call.function):
                    if isinstance(callee, Scope):
                        target = self.constructor(callee) if callee.kind == "class" else callee
                        found[target or callee].append(call)
            return found

        return self.once(("calls", name), {}, find)

    # Attributes

    def _attribute(self, of: Expr, name: str) -> Values:
        found = union([self._get(holder, name) for holder in self.values(of)])
        if name == "fastmcp_context" and found <= FOREIGN:
            return frozenset({SdkObject(Role.CONTEXT)})
        return found or guess(name)

    def _get(self, holder: Value, name: str) -> Values:
        match holder:
            case SdkObject(role):
                if name not in api.CALLED_MEMBERS and (role, name) in api.MEMBERS:
                    return member(holder, name)
                is_known = (
                    name in api.METHODS.get(role, {})
                    or name in api.OTHER_MEMBERS
                    or (role, name) in api.RESULTS
                )
                return frozenset({SdkMember(holder, name)}) if is_known else UNKNOWN
            case SdkName(owner):
                # `request_ctx.get`, `FastMCP.from_openapi` and `Tool.model_validate` each give
                # what calling their owner would.
                stands_for_owner = (
                    owner in api.PROVIDERS
                    or (owner in api.CLASSES and "from_" in name)
                    or (owner in MODELS and "model_validate" in name)
                )
                return frozenset({holder if stands_for_owner else SdkName(name, holder.path)})
            case Message(kind):
                field = FIELDS.get(name, name)
                kinds = MODELS.get(kind, {}).get(field, [])
                return frozenset(map(Message, kinds))
            case Package(location):
                return self._in_package(location, name)
            case Instance(cls, inherited_only):
                return self._member(cls, name, inherited_only)
            case Scope(kind="class"):
                return self._member(holder, name)
            case Foreign():
                return FOREIGN
        return UNKNOWN

    def _in_package(self, location: Location, name: str) -> Values:
        """A module's variable or, failing that, its submodule."""
        if module := self.project.modules.get(location):
            found = self._variable(module.scope, name) or self._starred(module, name)
            if found:
                return found
        if (*location, name) in self.project.locations:
            return frozenset({Package((*location, name))})
        return UNKNOWN

    def _member(self, cls: Scope, name: str, inherited_only: bool = False) -> Values:
        def find() -> Values:
            found: list[Values] = []
            lineage = self.lineage(cls)
            owners = lineage[1:] if inherited_only else lineage
            for owner in owners:
                inherited = union(
                    self._get(sdk, name) for sdk in self._instance(owner) if is_sdk(sdk)
                )
                if inherited:
                    return union([*found, inherited])
                if not isinstance(owner, Scope):
                    continue
                assigned = [*owner.fields.get(name, []), *self._stores_named(name).get(owner, [])]
                found += [self.values(value) for value in assigned]
                if name in owner.bindings or name in owner.declared:
                    found += [self._read(value) for value in self._variable(owner, name)]
                    return union(found) or self._passed_to_dataclass(owner, name)
            return union(found)

        return self.once((cls, name, inherited_only), UNKNOWN, find)

    def _read(self, found: Value) -> Values:
        """What reading a class's member gives: for a property, its result."""
        if isinstance(found, Scope) and found.kind == "function":
            decorators = set(map(last_name, found.decorators))
            if "setter" in decorators:
                return UNKNOWN
            if decorators & PROPERTIES:
                return self._result(found)
        return frozenset({found})

    def _passed_to_dataclass(self, cls: Scope, name: str) -> Values:
        if name not in cls.declared:
            return UNKNOWN
        keys = (name, list(cls.declared).index(name))
        passed = []
        for call in self._calls_named(cls.name).get(cls, []):
            passed += [self.values(each.value) for each in call.arguments if each.key in keys]
        return frozenset(filter(is_sdk, union(passed)))

    def _stores_named(self, name: str) -> dict[Scope, list[Expr]]:
        """What is assigned to `something.name` from outside, by the class of `something`."""

        def find() -> dict[Scope, list[Expr]]:
            found = defaultdict(list)
            for target, value in self.project.stores.get(name, []):
                if not target.of or _in_test(target.of):
                    continue
                for holder in self.values(target.of):
                    if isinstance(holder, Instance):
                        found[holder.of].append(value)
                    elif isinstance(holder, Scope):
                        found[holder].append(value)
            return found

        return self.once(("stores", name), {}, find)

    # Calls

    def _call(self, call: Call) -> Values:
        name = last_name(call.function)
        first = call.arguments[0].value if call.arguments else None
        if name == "super":
            cls = next((s for s in _enclosing(call.scope) if s.kind == "class"), None)
            return frozenset({Instance(cls, inherited_only=True)}) if cls else UNKNOWN
        callees = self.values(call.function)
        if not any(isinstance(callee, Scope) for callee in callees):
            if name in PASS_THROUGH or name in api.ENVELOPES:
                return self.values(first)
            if name in ITEM_METHODS and isinstance(call.function, Attribute):
                if isinstance(first, str):
                    return self._attribute(call.function.of, first)
                items = self.values(call.function.of)
                if not any(isinstance(item, SdkName) for item in items):
                    return items
        found = union([self._returned(callee) for callee in callees])
        return found or guess(name.removeprefix("get_").removeprefix("current_"))

    def _returned(self, callee: Value) -> Values:
        match callee:
            case SdkName(name) if name in api.PROVIDERS:
                return instance(callee, api.PROVIDERS[name])
            case SdkName(name) if name in api.SENT:
                return frozenset({Message(name)})
            case SdkName("get_logger"):
                return FOREIGN
            case SdkMember(of, name) if (of.role, name) in api.MEMBERS:
                return member(of, name)
            case SdkMember(of, name) if (of.role, name) in api.RESULTS and of.cls != "fastmcp":
                return frozenset({Message(api.RESULTS[of.role, name])})
            case Scope(kind="function"):
                return self._result(callee)
        return self._instance(callee)

    def _result(self, function: Scope) -> Values:
        def find() -> Values:
            declared = self.values(InstanceOf(function.returns))
            if declared and last_name(function.returns) != "Connection":  # It may be SQLite's.
                return declared
            return declared | union([self.values(result) for result in function.results])

        return self.once((function, "result"), UNKNOWN, find)


def _still_in_effect(bindings: list[Binding], count: int, time: int) -> list[Binding]:
    """Those of the first `count` bindings that no later one hides at `time`, latest first."""
    found = []
    for index in reversed(range(count)):
        found.append(bindings[index])
        if bindings[index].hides_earlier_at(time):
            break
    return found


def _enclosing(scope: Scope | None) -> Iterator[Scope]:
    while scope:
        yield scope
        scope = scope.parent


def _in_test(expression: Expr) -> bool:
    while isinstance(expression, Attribute):
        expression = expression.of
    return isinstance(expression, Name) and expression.scope.module.is_test
