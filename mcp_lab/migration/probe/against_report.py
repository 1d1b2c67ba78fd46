"""The report of `--against`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mcp_lab.migration.probe.baseline import Baseline
from mcp_lab.migration.probe.comparer import ABSENT, Change, announcements, excerpts
from mcp_lab.migration.probe.credentials import HIDDEN
from mcp_lab.migration.probe.findings import Approval, Difference, digest
from mcp_lab.migration.probe.normalize import describes_content
from mcp_lab.migration.probe.observations import ELICITATION, ROOTS, Era, EraName, Outcome
from mcp_lab.migration.probe.report import Report, numbered, untested
from mcp_lab.migration.probe.save_report import failures, unspoken
from mcp_lab.migration.probe.steps import Listen, Step

STRUCTURED_SINCE = "2025-06-18"
"""The revision with which the SDK began to make output schemas from return annotations."""
BEFORE_THE_STEPS = -1
"""In place of a step's index, for a difference in the connection or the listings."""
ENDING_CHARACTERS = 170
"""More than for a value, since an error often gives its reason last."""


@dataclass(repr=False)
class AgainstReport(Report):
    """A server was compared with a recording."""

    baseline: Baseline
    approving: Sequence[str] = ()
    """The ids of the differences that this run was asked to approve."""

    @property
    def verdict(self) -> str:
        if self.unchecked:
            return "Could not check everything."
        if self.differences:
            return "The server differs from the recording."
        spoken = [era.name for era in self.eras if era.spoken]
        where = "both eras" if len(spoken) == 2 else f"the {''.join(spoken)} era alone"
        if self.steps:
            same = f"The listings and the recorded steps are the same as before, in {where}"
        else:
            same = f"No step was recorded, so only the listings were compared: the same in {where}"
        approved = len(self._approved)
        if not approved:
            return f"{same}."
        noun = "difference" if approved == 1 else "differences"
        return f"{same}, apart from {approved} approved {noun}."

    @property
    def all_eras(self) -> list[Era]:
        return [self.baseline.era("handshake"), *self.eras]

    @property
    def unchecked(self) -> list[str]:
        reasons = self._not_reached()
        recorded = self.baseline.era("handshake").outcomes
        for (step, old, new), before in zip(self.rows, recorded, strict=True):
            if old.status == "untested":
                reasons.append(untested(step, "on this server", before))
            elif new.status == "untested":
                reasons.append(untested(step, "in the stateless era", old))
        if self._unknown_ids:
            reasons.append(
                f"No difference of this run has the id {', '.join(self._unknown_ids)}, so nothing "
                "was approved. An id changes when its difference does."
            )
        return reasons

    @property
    def differences(self) -> list[Difference]:
        """Those that have not been approved: the listings, then step by step."""
        faults = [Difference(fault) for era in self.eras for fault in era.faults]
        found = []
        for difference in self._found:
            eras = [era for era in difference.eras if not self._is_approved(difference, era)]
            if eras:
                found.append(replace(difference, eras=tuple(eras)))
        return faults + found

    @property
    def summary(self) -> list[str]:
        if not any(difference.id for difference in self.differences):
            return self._versions()
        lines = ["To approve a difference that you have reviewed, add --approve ID (approve=[ID])."]
        if settled := len(self.settled):
            lines.insert(0, f"Steps with nothing to review: {settled} of {len(self.steps)}.")
        return lines

    @property
    def settled(self) -> set[int]:
        spoken = [era for era in self.eras if era.spoken]
        settled = set()
        for index in range(len(self.steps)):
            if spoken and all(era.outcomes[index].answered for era in spoken):
                settled.add(index)
        for index, difference in self._each_found:
            if not self._is_approved(difference, difference.eras[0]):
                settled.discard(index)
        return settled

    def new_approvals(self) -> list[Approval]:
        """What to add to the recording. One mistaken id is enough to add nothing."""
        if self._unknown_ids:
            return []
        hide = self.comparer.credentials.text
        return [
            Approval(each.id, hide(str(each)), each.fingerprint, each.eras)
            for each in self.differences
            if each.id and each.id in self.approving
        ]

    @property
    def notes(self) -> list[str]:
        recorded, notes = self.baseline.era("handshake"), []
        if not self.exit_code:
            notes += [
                f"{failure} when it was recorded, so only its error was compared."
                for failure in failures(self.steps, recorded)
            ]
            notes += [
                f"{numbered(index, step)}: its answer holds a credential, which was not compared."
                for index, step in enumerate(self.steps)
                if HIDDEN in json.dumps([each.answer for each in recorded.outcomes[index].replies])
            ]
            seen = {difference.fingerprint for difference in self._found}
            notes += [
                f"The approved difference {approval.id} was not seen: {approval.difference}"
                for approval in self.baseline.approved
                if approval.fingerprint not in seen
            ]
        if any(era.spoken for era in self.eras):
            notes += unspoken([era for era in self.eras if era.name not in self.baseline.eras])
        if not self.steps and self.exit_code == 1:
            notes.append("No step was recorded, so only the listings were compared.")
        return notes + self._common_notes()

    @property
    def _unknown_ids(self) -> list[str]:
        known = {each.id for each in self.differences} | {a.id for a in self.baseline.approved}
        return [repr(each) for each in self.approving if not each or each not in known]

    @property
    def _approved(self) -> list[Difference]:
        return [d for d in self._found if all(self._is_approved(d, era) for era in d.eras)]

    def _is_approved(self, difference: Difference, era: EraName) -> bool:
        return any(
            approval.fingerprint == difference.fingerprint and era in approval.eras
            for approval in self.baseline.approved
        )

    @cached_property
    def _found(self) -> list[Difference]:
        """Every difference, approved or not. One that both eras have is listed once."""
        merged: dict[str, Difference] = {}
        for _, difference in sorted(self._each_found, key=lambda found: found[0]):
            if first := merged.get(difference.fingerprint):
                difference = replace(first, eras=first.eras + difference.eras)
            merged[difference.fingerprint] = difference
        return list(merged.values())

    @cached_property
    def _each_found(self) -> list[tuple[int, Difference]]:
        """Each era's differences, each after the index of its step."""
        found = []
        for era in self.eras:
            for index, difference in self._in_era(self.baseline.era(era.name), era):
                found.append((index, replace(difference, eras=(era.name,))))
        return found

    def _in_era(self, old: Era, new: Era) -> Iterator[tuple[int, Difference]]:
        """Each with its place in the report: the listings, then step by step."""
        if not new.spoken:
            if new.name in self.baseline.eras and not new.failure and (new.refusal or new.version):
                yield (
                    BEFORE_THE_STEPS,
                    _from_sentence(f"The server no longer speaks this era. {new.refusal}".strip()),
                )
            return
        for change in self.comparer.listings(old, new):
            tool = change.path.removeprefix("tools.").removesuffix(".outputSchema")
            if change.path != f"tools.{tool}.outputSchema" or not self._is_the_sdks_doing(
                change, tool
            ):
                yield BEFORE_THE_STEPS, _from_change(change)
        outcomes = zip(self.steps, old.outcomes, new.outcomes, strict=True)
        for index, (step, before, after) in enumerate(outcomes):
            if after.answered:
                for found in self._in_step(step, before, after):
                    text = f"{numbered(index, step)}: {found.text}"
                    fingerprint = digest(str(index), found.fingerprint)
                    yield index, Difference(text, found.sides, fingerprint)
        for difference in _in_roots(old, new):
            yield len(self.steps), difference

    def _in_step(self, step: Step, old: Outcome, new: Outcome) -> Iterator[Difference]:
        if isinstance(step, Listen) and old.status != "ok":
            return  # MCPServer serves listen streams by itself, and each era refuses in its own way
        hide = self.comparer.credentials.text
        before, after = (hide(" ".join(side.brief.split())) for side in (old, new))
        was, now = excerpts(before, after, ENDING_CHARACTERS)
        # A lost confirmation or a new ending stands for the whole step, so its approval must
        # lapse when anything else in the step changes.
        whole = digest(self.comparer.whole(old), self.comparer.whole(new))
        if old.asked[ELICITATION] and not new.asked[ELICITATION]:
            risk = " Unless that is a refusal, it fails open." if new.status == "ok" else ""
            text = f"it no longer asks for confirmation, and ends with [{now}].{risk}"
            yield Difference(text, fingerprint=whole)
        elif old.ending != new.ending:
            yield Difference("its ending", (f"[{was}]", f"[{now}]"), whole)
        else:
            for change in self.comparer.answers(old, new):
                structure = change.path.split(" ")[0] == "structuredContent"
                if not structure or not self._is_the_sdks_doing(change, step.name):
                    yield _from_change(change)
            yield from map(_from_change, self.comparer.questions(old, new))
            yield from map(_from_change, self.comparer.logs(old, new))
            for told in sorted(announcements(old) - announcements(new)):
                yield _from_sentence(f"{told} no longer arrives.")
            for told in sorted(announcements(new) - announcements(old)):
                yield _from_sentence(f"{told} is new.")

    def _is_the_sdks_doing(self, change: Change, tool: str) -> bool:
        """Whether a tool gained or lost its structured output through no doing of its own."""
        recorded = self.baseline.era("handshake")
        if change.old.startswith(ABSENT):
            return recorded.version < STRUCTURED_SINCE
        listed = recorded.listing.get("tools", {}).get(tool, {})
        return change.new.startswith(ABSENT) and describes_content(listed)


def _in_roots(old: Era, new: Era) -> Iterator[Difference]:
    complete = all(outcome.answered for outcome in new.outcomes)
    # A round may ask for roots beside a question that was declined before they were reached.
    in_declined_steps = sum(outcome.asked[ROOTS] for outcome in new.outcomes if outcome.declined)
    if old.asked[ROOTS] and not new.asked[ROOTS] and complete:
        yield _from_sentence("The server no longer asks for roots.")
    elif new.asked[ROOTS] > in_declined_steps and not old.asked[ROOTS]:
        yield _from_sentence("The server asks for roots, and did not before.")


def _from_sentence(sentence: str) -> Difference:
    return Difference(sentence, fingerprint=digest(sentence))


def _from_change(change: Change) -> Difference:
    return Difference(change.path, (change.old, change.new), digest(change.whole))
