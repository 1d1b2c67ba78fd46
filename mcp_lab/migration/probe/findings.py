"""One difference as a report lists it, and as a recording keeps it once it is approved."""

import hashlib
from dataclasses import dataclass

from mcp_lab.migration.probe.observations import EraName

ID_LENGTH = 6


@dataclass(frozen=True)
class Difference:
    text: str
    """The place, if there are `sides`, and otherwise a whole sentence."""
    sides: tuple[str, str] | None = None
    """What was recorded there, and what is there now."""
    fingerprint: str = ""
    """A digest of the place and of both sides in full. Without one, it cannot be approved."""
    eras: tuple[EraName, ...] = ()

    @property
    def id(self) -> str:
        return digest(self.fingerprint, *self.eras)[:ID_LENGTH] if self.fingerprint else ""

    @property
    def where(self) -> str:
        if not self.eras:
            return ""
        return " (both eras)" if len(self.eras) == 2 else f" ({self.eras[0]} era)"

    def __str__(self) -> str:
        if self.sides:
            return f"{self.text} was {self.sides[0]}, and is now {self.sides[1]}.{self.where}"
        return self.text + self.where


@dataclass(frozen=True)
class Approval:
    id: str
    difference: str
    """For whoever reads the file. Only the fingerprint and the eras are compared."""
    fingerprint: str
    eras: tuple[EraName, ...]


def digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
