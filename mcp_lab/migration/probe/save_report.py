"""The report of `--save`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mcp_lab.migration.probe.findings import Difference
from mcp_lab.migration.probe.observations import Era
from mcp_lab.migration.probe.report import Report, bad_arguments, numbered
from mcp_lab.migration.probe.steps import Call, Step


@dataclass(repr=False)
class SaveReport(Report):
    """A server was recorded. Speaking one era only is no fault here."""

    path: Path

    @property
    def verdict(self) -> str:
        if self.unchecked:
            return "Could not record everything, so nothing was saved."
        eras = " and ".join(era.name for era in self.eras if era.spoken)
        noun = "step" if len(self.steps) == 1 else "steps"
        steps = f"the listings and {len(self.steps)} {noun}"
        what = steps if self.steps else "only the listings, as no step was named,"
        return f"Saved {what} to {self.path.name}. Eras spoken: {eras}."

    @property
    def unchecked(self) -> list[str]:
        unlisted = [fault for era in self.eras if era.tools is None for fault in era.faults]
        return self._not_reached() + unlisted

    @property
    def differences(self) -> list[Difference]:
        return []

    @property
    def notes(self) -> list[str]:
        if self.unchecked:
            return self._common_notes()
        spoken = [era for era in self.eras if era.spoken]
        notes = [
            f"{failure}, so only its error was recorded."
            for failure in failures(self.steps, spoken[0])
        ]
        notes += self._between_eras() if len(spoken) == 2 else unspoken(self.eras)
        return notes + self._common_notes()


def failures(steps: Sequence[Step], era: Era) -> Iterator[str]:
    """The steps that failed, but for those that were declined."""
    tools = era.listing.get("tools", {})
    for index, (step, outcome) in enumerate(zip(steps, era.outcomes, strict=True)):
        if outcome.status == "ok" or not outcome.answered or outcome.declined:
            continue
        how = "crashed in the server" if outcome.crashed else "failed"
        if isinstance(step, Call) and step.tool not in tools:
            how = "named no tool of the server's"
        elif isinstance(step, Call) and bad_arguments(step, tools[step.tool], [outcome]):
            how = "never got past argument validation"
        yield f"{numbered(index, step)}: it {how}"


def unspoken(eras: Sequence[Era]) -> list[str]:
    """A note for each era that the server refused, or fell back from."""
    notes = []
    for era in eras:
        if era.spoken or era.failure:
            continue
        if era.refusal:
            notes.append(f"The server does not speak the {era.name} era ({era.refusal}).")
        elif era.version:
            notes.append(f"The server does not speak the {era.name} era.")
    return notes
