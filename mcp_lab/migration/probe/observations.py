"""What the probe saw in one era, read from the recorded frames."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from mcp.types import INTERNAL_ERROR, URL_ELICITATION_REQUIRED

from mcp_lab.wire import Frame, Wire

ELICITATION, SAMPLING, ROOTS = "elicitation/create", "sampling/createMessage", "roots/list"
LOG, PROGRESS = "notifications/message", "notifications/progress"
UPDATED = "notifications/resources/updated"
CHANGES = (
    UPDATED,
    "notifications/tools/list_changed",
    "notifications/resources/list_changed",
    "notifications/prompts/list_changed",
)
DEPRECATED = (SAMPLING, ROOTS, LOG, "ping")

Json = dict[str, Any]
EraName = Literal["handshake", "stateless"]
Status = Literal["ok", "tool error", "protocol error", "no answer", "untested", "not run"]


class HttpError(NamedTuple):
    status: int
    text: str
    """The status and the body, in words."""


@dataclass
class Outcome:
    status: Status
    text: str = ""
    """The answer in brief, for people."""
    answer: Json = field(default_factory=dict)
    """The result or the error, as it crossed the wire."""
    questions: list[Json] = field(default_factory=list)
    notifications: list[Json] = field(default_factory=list)
    accepted: bool = False
    problem: str = ""
    """Why a form could not be filled in with the step's values."""
    stderr: str = ""
    copies: list["Outcome"] = field(default_factory=list)
    """For a step that was sent several times at once: the status, text and answer of each."""

    @property
    def replies(self) -> list["Outcome"]:
        return self.copies or [self]

    @property
    def ending(self) -> str:
        """The status, or how many of the copies had each."""
        return tally(sorted(reply.status for reply in self.replies))

    @property
    def brief(self) -> str:
        """The ending and the text."""
        texts = sorted(reply.text for reply in self.replies if reply.text)
        return f"{self.ending}: {tally(texts)}" if texts else self.ending

    @property
    def answered(self) -> bool:
        return self.status in ("ok", "tool error", "protocol error")

    @property
    def asked(self) -> Counter[str]:
        return Counter(str(question.get("method")) for question in self.questions)

    @property
    def declined(self) -> bool:
        """Whether the server asked for confirmation, and did not get it."""
        return ELICITATION in self.asked and not self.accepted

    @property
    def changes(self) -> set[str]:
        return {label(told) for told in self.notifications if told.get("method") in CHANGES}

    @property
    def crashed(self) -> bool:
        """Whether this is how the Python SDK reports an exception that nothing caught."""
        if self.status == "tool error":
            return bool(re.fullmatch(r"Error executing tool \S+", self.text))
        return self.status == "protocol error" and self.answer.get("code") == INTERNAL_ERROR


@dataclass(eq=False)
class Era:
    name: EraName
    wire: Wire
    outcomes: list[Outcome]
    """One for each step, in order."""
    version: str = ""
    spoken: bool = False
    refusal: str = ""
    """How the server turned down the attempt to connect, or made it fail."""
    failure: str = ""
    """How the server crashed, hung or could not be reached."""
    gaps: list[str] = field(default_factory=list)
    """The lists that could not be read, and the steps that did not reach the server whole."""
    faults: list[str] = field(default_factory=list)
    """What the server sent that the era's revision forbids."""
    http_errors: dict[str, HttpError] = field(default_factory=dict)
    """The last refusal of each method."""
    listing: Json = field(default_factory=dict)
    """What the server says of itself, and each list that could be read, by its items' names."""
    asked: Counter[str] = field(default_factory=Counter)

    @property
    def tools(self) -> set[str] | None:
        return set(self.listing["tools"]) if "tools" in self.listing else None

    @property
    def deprecated(self) -> Counter[str]:
        told = Counter(self.wire.where(sender="server").methods) | self.asked
        return Counter({method: told[method] for method in DEPRECATED if told[method]})

    @property
    def stray_lines(self) -> list[str]:
        """What arrived in place of JSON-RPC, such as the output of a `print`."""
        unreadable = [frame.message for frame in self.wire.where(kind="unreadable")]
        return [str(message.get("line", message["problem"])) for message in unreadable]


def questions(frames: Iterable[Frame]) -> list[Json]:
    """What the server asked of the host, whichever way the question traveled."""
    asked: list[Json] = []
    for frame in frames:
        if frame.kind == "reverse_request" and frame.method != "ping":
            asked.append(_message(frame.message))
        elif frame.kind == "input_required":
            requests = frame.result.get("inputRequests")
            if isinstance(requests, dict):
                asked += [_message(each) for each in requests.values() if isinstance(each, dict)]
        elif frame.sender == "server" and frame.error.get("code") == URL_ELICITATION_REQUIRED:
            asked.append({"method": ELICITATION, "mode": "url"})
    return asked


def notifications(frames: Iterable[Frame]) -> list[Json]:
    """What the server announced, less the bookkeeping of streams and cancelled requests."""
    routine = ("notifications/subscriptions/acknowledged", "notifications/cancelled")
    return [
        _message(frame.message)
        for frame in frames
        if frame.kind == "notification" and frame.sender == "server" and frame.method not in routine
    ]


def tally(texts: Iterable[str]) -> str:
    """Each text once, with its count if it is repeated."""
    counts = Counter(texts)
    return ", ".join(text if n == 1 else f"{text} ({n} times)" for text, n in counts.items())


def label(notification: Json) -> str:
    """A notification's method, and the resource that it is about."""
    method = str(notification.get("method"))
    return f"{method} {notification.get('uri')}" if method == UPDATED else method


def _message(message: Json) -> Json:
    """A message's method and parameters, without those that only route it."""
    params = message.get("params")
    routing = ("_meta", "progressToken", "elicitationId")
    kept = {k: v for k, v in params.items() if k not in routing} if isinstance(params, dict) else {}
    return {"method": message.get("method")} | kept
