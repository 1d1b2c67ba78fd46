"""What the host asks its user, and what comes back."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from mcp_lab.host.fields import Field
from mcp_lab.host.links import Link
from mcp_lab.notebook.language import _

Kind = Literal["prompt", "reply", "form", "link", "confirm"]

# These are ids: what `press` names and what an answer holds. `label` gives the words on a button.
BUTTONS: dict[Kind, tuple[str, ...]] = {
    "prompt": ("Approve", "Reject"),
    "reply": ("Send", "Reject"),
    "form": ("Submit", "Decline", "Cancel"),
    "link": ("Open", "Decline", "Cancel"),
    "confirm": ("Approve", "Reject"),
}


def label(button: str) -> str:
    """The words on the button that has this id."""
    return {
        "Approve": _("Approve"),
        "Reject": _("Reject"),
        "Send": _("Send"),
        "Submit": _("Submit"),
        "Decline": _("Decline"),
        "Cancel": _("Cancel"),
        "Open": _("Open"),
    }[button]


@dataclass(frozen=True)
class Question:
    kind: Kind
    title: str
    message: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    fields: Sequence[Field] = ()
    link: Link | None = None

    @property
    def buttons(self) -> tuple[str, ...]:
        return BUTTONS[self.kind]

    @property
    def yes(self) -> str:
        """The one button that gives consent."""
        return self.buttons[0]

    @property
    def silence(self) -> str:
        """The button that no answer counts as."""
        return self.buttons[-1]


@dataclass(frozen=True)
class Answer:
    button: str
    """The button's id, whatever its label says."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The fields' checked values. Empty unless the button gives consent."""


class User(Protocol):
    async def ask(self, question: Question) -> Answer: ...


@runtime_checkable
class ShowsProgress(Protocol):
    """A user who is also shown when the host is waiting for a model."""

    def waiting_for(self, model: str) -> AbstractContextManager[None]: ...
