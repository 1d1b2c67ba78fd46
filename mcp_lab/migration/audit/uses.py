"""Decide which calls, arguments and registrations are uses of a feature."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_lab.migration.audit import api
from mcp_lab.migration.audit.api import Role
from mcp_lab.migration.audit.facts import (
    Argument,
    Attribute,
    Call,
    Either,
    Expr,
    Module,
    Name,
    Options,
    Scope,
    last_name,
)
from mcp_lab.migration.audit.resolver import Resolver
from mcp_lab.migration.audit.values import Message, SdkMember, SdkName, SdkObject, Value, is_guess

# Names that other libraries use too. They never count on a receiver of unknown origin.
COMMON_NAMES = {"log", "debug", "info", "warning", "error", "sample", "ping", "set_roots"}
COMMON_NAMES |= {"send_progress_notification"}  # A server's session has it too, and may use it.
# These count only on a receiver whose name fits.
RECEIVERS = {
    **dict.fromkeys(["create_message", "send_ping", "list_roots", "elicit"], "sess|mcp"),
    **dict.fromkeys(api.METHODS[Role.SERVER], "sess|mcp|client|server|app"),
}


@dataclass(frozen=True)
class Use:
    rule: str
    module: Module
    line: int
    column: int
    call: Call | None = None  # Set when the use is the call of a method.
    detail: str = ""

    @property
    def feature(self) -> str:
        return self.rule.partition("-")[0]


def find_uses(module: Module, resolver: Resolver) -> Iterator[Use]:
    for call in (*module.calls, *module.registrations):
        if not _worth_resolving(call, resolver):
            continue
        callees = resolver.values(call.function)
        for callee in callees:
            yield from _uses_of(call, callee, resolver)
        if not callees and (rule := _by_name_alone(call, resolver)):
            yield Use(rule, module, call.line, call.column, call)


def _worth_resolving(call: Call, resolver: Resolver) -> bool:
    """A cheap test by name, which spares resolving nearly every call in a project."""
    name = last_name(call.function)
    if isinstance(call.function, Name | Either) and call.awaited:
        return True  # It may be a method that was handed over, as in `work(report=ctx.info)`.
    return (
        call.scope.module.renames.get(name, name) in api.WATCHED
        or name in resolver.project.aliases
        or any(a.key in api.ALL_KEYWORDS for a in call.arguments)
        or (not name.islower() and any(a.key == "**" for a in call.arguments))
    )


def _uses_of(call: Call, callee: Value, resolver: Resolver) -> Iterator[Use]:
    module = call.scope.module
    match callee:
        case SdkMember(holder, "__init__"):
            yield from _keyword_uses(call, holder.role, resolver)
        case SdkMember(holder, name):
            rule = _method_rule(call, holder, name, resolver)
            if rule and (not holder.guessed or _guess_holds(call, resolver)):
                yield Use(rule, module, call.line, call.column, call)
        case SdkName(name) if name in api.FUNCTIONS:
            yield Use(api.FUNCTIONS[name], module, call.line, call.column, call)
        case SdkName("InputRequiredResult"):
            for argument in call.arguments:
                for kind in _messages(argument.value, resolver) & api.EMBEDDED.keys():
                    yield Use(api.EMBEDDED[kind], module, argument.line, argument.column)
        case SdkName(name) if role := api.CLASSES.get(name) or api.PROVIDERS.get(name):
            yield from _keyword_uses(call, role, resolver, by_position=name == "ClientSession")
        case Scope(kind="class"):
            # A keyword that the subclass names itself is found where it is passed on.
            constructor = resolver.constructor(callee)
            own = constructor.parameters if constructor else ()
            for base in resolver.lineage(callee):
                if isinstance(base, SdkName) and base.name in api.CLASSES:
                    yield from _keyword_uses(call, api.CLASSES[base.name], resolver, except_for=own)


def _method_rule(call: Call, holder: SdkObject, name: str, resolver: Resolver) -> str | None:
    if name in api.SENDERS or name in api.REGISTRARS:
        table = api.SENT if name in api.SENDERS else api.HANDLED
        kinds = _messages(call.arguments[0].value, resolver) if call.arguments else set()
        return next((table[kind] for kind in sorted(kinds) if kind in table), None)
    return api.METHODS.get(holder.role, {}).get(name)


def _messages(expression: Expr, resolver: Resolver) -> set[str]:
    if isinstance(expression, str):
        return {expression}
    values = resolver.values(expression)
    instances = {value.kind for value in values if isinstance(value, Message)}
    return instances | {value.name for value in values if isinstance(value, SdkName)}


def _keyword_uses(
    call: Call,
    role: Role,
    resolver: Resolver,
    *,
    by_position: bool = False,
    except_for: tuple[str, ...] = (),
) -> Iterator[Use]:
    arguments: list[tuple[Argument, Module]] = []
    for argument in call.arguments:
        arguments.append((argument, call.scope.module))
        if argument.key == "**":
            for options in _options(argument.value, call.scope.module, resolver):
                arguments += [(option, options.module) for option in options.arguments]
    keys = {argument.key for argument, _ in arguments}
    for argument, module in arguments:
        keyword = argument.key
        if isinstance(keyword, int):
            keyword = api.CLIENT_SESSION_POSITIONS.get(keyword, "") if by_position else ""
        if keyword not in except_for and (rule := api.KEYWORDS.get(role, {}).get(keyword)):
            if rule == "logging-callback" and "log_level" in keys:
                rule = "logging-opted-in"
            yield Use(rule, module, argument.line, argument.column)


def _options(expression: Expr, module: Module, resolver: Resolver) -> list[Options]:
    """The dicts behind `**expression`. If it cannot be traced, this file's dicts of callbacks."""
    traced = [value for value in resolver.values(expression) if isinstance(value, Options)]
    return traced or [options for options in module.options if _has_callback(options)]


def _has_callback(options: Options) -> bool:
    return any(str(argument.key).endswith("_callback") for argument in options.arguments)


def _guess_holds(call: Call, resolver: Resolver) -> bool:
    """Something merely named `ctx` must be in MCP code, and be used as the SDK's context is."""
    if call.scope.module not in resolver.project.near_mcp:
        return False
    return call.awaited or last_name(call.function) not in COMMON_NAMES


def _by_name_alone(call: Call, resolver: Resolver) -> str | None:
    """The rule for a method that only MCP has, on a receiver that could not be traced."""
    if not isinstance(call.function, Attribute):
        return None
    name, receiver = call.function.name, call.function.of
    if name in COMMON_NAMES or call.scope.module not in resolver.project.near_mcp:
        return None
    if not all(map(is_guess, resolver.values(receiver))):
        return None
    if not isinstance(receiver, Name | Attribute | Call):
        return None
    if not re.search(RECEIVERS.get(name, ""), last_name(receiver).lower()):
        return None
    if name == "create_message" and not any(a.key in ("max_tokens", "**") for a in call.arguments):
        return None
    # A client's `subscribe_resource` is awaited, and a server's is a decorator.
    for role in (Role.SESSION, Role.CLIENT if call.awaited else Role.SERVER):
        if rule := _method_rule(call, SdkObject(role), name, resolver):
            return rule
    return None
