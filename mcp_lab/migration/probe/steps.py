"""The things that the probe can be told to do."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

MOST_PARALLEL = 100


@dataclass(frozen=True)
class Request:
    """A step that can be sent several times at once, by giving it `parallel`."""

    parallel: int = field(default=1, kw_only=True)

    def __post_init__(self) -> None:
        if not 1 <= self.parallel <= MOST_PARALLEL:
            raise ValueError(f"A step can be sent from 1 to {MOST_PARALLEL} times at once.")


@dataclass(frozen=True)
class Call(Request):
    """Call a tool. `accept` holds the values for its forms, which are otherwise declined."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    accept: dict[str, Any] | None = None
    method: Literal["tools/call"] = field(default="tools/call", repr=False, kw_only=True)

    @property
    def name(self) -> str:
        return self.tool

    @property
    def doing(self) -> str:
        return f"calling {self.tool}"

    def __str__(self) -> str:
        return _described(f"{self.tool} {_json(self.arguments)}", self)


@dataclass(frozen=True)
class Read(Request):
    """Read a resource."""

    uri: str
    accept: dict[str, Any] | None = None
    method: Literal["resources/read"] = field(default="resources/read", repr=False, kw_only=True)

    @property
    def name(self) -> str:
        return f"read {self.uri}"

    @property
    def doing(self) -> str:
        return f"reading {self.uri}"

    def __str__(self) -> str:
        return _described(self.name, self)


@dataclass(frozen=True)
class Prompt(Request):
    """Get a prompt."""

    prompt: str
    arguments: dict[str, str] = field(default_factory=dict)
    accept: dict[str, Any] | None = None
    method: Literal["prompts/get"] = field(default="prompts/get", repr=False, kw_only=True)

    @property
    def name(self) -> str:
        return f"prompt {self.prompt}"

    @property
    def doing(self) -> str:
        return f"getting {self.name}"

    def __str__(self) -> str:
        return _described(f"{self.name} {_json(self.arguments)}", self)


@dataclass(frozen=True)
class Listen:
    """Subscribe to a resource in the era's own way, for the rest of the connection."""

    uri: str
    accept: ClassVar[None] = None
    parallel: ClassVar[int] = 1
    method: Literal["listen"] = field(default="listen", repr=False, kw_only=True)

    @property
    def name(self) -> str:
        return f"listen {self.uri}"

    @property
    def doing(self) -> str:
        return f"subscribing to {self.uri}"

    def __str__(self) -> str:
        return self.name


Step = Call | Read | Prompt | Listen


def request_of(step: Step) -> Step:
    """What the server is sent. Two steps that only answer differently make the same request."""
    return step if isinstance(step, Listen) else replace(step, accept=None, parallel=1)


def _described(request: str, step: Step) -> str:
    if step.parallel > 1:
        request += f", {step.parallel} at once"
    if step.accept is not None:
        request += f", accepting {_json(step.accept)}"
    return request


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
