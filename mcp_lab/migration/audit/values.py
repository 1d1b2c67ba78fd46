"""What an expression can turn out to be. A `Scope` stands for the person's class or function."""

import re
from dataclasses import dataclass

from mcp_lab.migration.audit.api import CLASSES, MEMBERS, Role
from mcp_lab.migration.audit.facts import Options, Scope
from mcp_lab.migration.audit.project import Location
from mcp_lab.migration.changes import MODELS


@dataclass(frozen=True, slots=True)
class SdkName:
    """A module, class or function of an SDK."""

    name: str
    home: str = ""  # The module that it was taken from, which differs between versions.

    @property
    def path(self) -> str:
        return f"{self.home}.{self.name}".lstrip(".")

    @property
    def is_official(self) -> bool:
        """Whether it is from the `mcp` package, and not from `fastmcp`."""
        return not self.path.startswith("fastmcp")

    @property
    def is_protocol_type(self) -> bool:
        return self.home in ("mcp", "mcp.types", "mcp_types") and self.name in MODELS


@dataclass(frozen=True, slots=True)
class SdkObject:
    role: Role
    guessed: bool = False  # Nothing but its name says so.
    cls: str = ""  # Its class in mcp 2.x, if the role does not tell, or "fastmcp" for that package.


@dataclass(frozen=True, slots=True)
class SdkMember:
    of: SdkObject
    name: str


@dataclass(frozen=True, slots=True)
class Message:
    """An instance of one of the protocol's types."""

    kind: str


@dataclass(frozen=True, slots=True)
class Package:
    location: Location


@dataclass(frozen=True, slots=True)
class Instance:
    of: Scope
    inherited_only: bool = False  # What `super()` gives.


@dataclass(frozen=True, slots=True)
class Foreign:
    """Something from another library."""


SdkValue = SdkName | SdkObject | SdkMember | Message
Value = SdkValue | Package | Instance | Foreign | Scope | Options
Values = frozenset[Value]

UNKNOWN: Values = frozenset()
FOREIGN: Values = frozenset({Foreign()})

CONTEXT_NAME = re.compile(r"_*(\w*mcp_|tool_)?(ctx|context)")


def guess(name: str) -> Values:
    """What a value of unknown origin is likely to be, going by its name."""
    if name == "request_context":
        return frozenset({SdkObject(Role.REQUEST, guessed=True)})
    if CONTEXT_NAME.fullmatch(name):
        return frozenset({SdkObject(Role.CONTEXT, guessed=True)})
    return UNKNOWN


def member(of: SdkObject, name: str) -> Values:
    role = MEMBERS[of.role, name]
    cls = ""
    if of.cls == "fastmcp":
        cls = "fastmcp"
    elif name in ("_mcp_server", "_lowlevel_server"):
        cls = "Server"
    return frozenset({SdkObject(role, of.guessed, cls)})


def instance(of: SdkName, role: Role) -> Values:
    cls = ""
    if not of.is_official:
        cls = "fastmcp"
    elif of.name == "FastMCP":
        cls = "MCPServer"
    elif of.name in CLASSES:
        cls = of.name
    return frozenset({SdkObject(role, cls=cls)})


def is_guess(value: Value) -> bool:
    holder = value.of if isinstance(value, SdkMember) else value
    return isinstance(holder, SdkObject) and holder.guessed


def is_sdk(value: Value) -> bool:
    return isinstance(value, SdkObject | SdkMember) and not is_guess(value)
