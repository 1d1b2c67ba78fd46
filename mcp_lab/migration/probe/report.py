"""Comparing the two eras."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from mcp.types import URL_ELICITATION_REQUIRED

from mcp_lab.migration.probe.comparer import SHOWN_CHARACTERS, Change, Comparer, announcements
from mcp_lab.migration.probe.diagnosis import advice, older_sdk
from mcp_lab.migration.probe.findings import Difference
from mcp_lab.migration.probe.observations import ELICITATION, LOG, ROOTS, Era, Json, Outcome
from mcp_lab.migration.probe.steps import Call, Listen, Step

# How the Python and TypeScript SDKs word a refusal of a tool's arguments.
BAD_ARGUMENTS = re.compile(
    r"validation errors? for \S+Arguments|Input validation error|Invalid arguments", re.IGNORECASE
)


@dataclass(repr=False)
class Report:
    steps: list[Step]
    handshake: Era
    stateless: Era
    comparer: Comparer

    @property
    def exit_code(self) -> int:
        """0 if nothing differs, 1 if something does, 2 if something could not be checked."""
        if self.unchecked:
            return 2
        return 1 if self.disagreements else 0

    @property
    def verdict(self) -> str:
        if self.unchecked:
            return "Could not check everything."
        if self.differences:
            return "The eras disagree."
        if not self.steps:
            return "No step was named, so only the listings were compared. They are the same."
        if any(self._text_changes(*row) for row in self._compared()):
            return "The eras agree on the listings and on how each step ends, but not on the text."
        return "The eras agree on the listings and on the steps named."

    @property
    def eras(self) -> tuple[Era, Era]:
        return self.handshake, self.stateless

    @property
    def all_eras(self) -> list[Era]:
        """Those that were visited, and any that they were compared with."""
        return list(self.eras)

    @property
    def rows(self) -> list[tuple[Step, Outcome, Outcome]]:
        return list(zip(self.steps, self.handshake.outcomes, self.stateless.outcomes, strict=True))

    @property
    def unchecked(self) -> list[str]:
        """Why the comparison is incomplete."""
        reasons = self._not_reached()
        for step, old, new in self.rows:
            if new.status == "untested":
                reasons.append(untested(step, "in the stateless era", old))
            elif reason := self._never_ran(step, old, new):
                reasons.append(reason)
        return reasons

    @property
    def disagreements(self) -> list[str]:
        """The differences, each as a sentence."""
        return [str(difference) for difference in self.differences]

    @property
    def differences(self) -> list[Difference]:
        return [Difference(text) for text in self._between_eras()]

    @property
    def summary(self) -> list[str]:
        """What else was seen, a line each. Beside differences, it is only the versions."""
        lines = []
        if not self.differences:
            for index, (step, old, new) in enumerate(self.rows):
                taken = new if old.status == "not run" else old
                lines.append(f"{numbered(index, step)} -> {taken.brief}")
        return lines + self._versions()

    @property
    def settled(self) -> set[int]:
        """The indexes of the steps that went as recorded, or as approved."""
        return set()

    def _versions(self) -> list[str]:
        spoken = [f"{era.version} ({era.name} era)" for era in self.eras if era.spoken]
        return [f"The server spoke {' and '.join(spoken)}."] if spoken else []

    def _between_eras(self) -> list[str]:
        """The differences that matter, the worst first."""
        compared = self._compared()
        confirmations = [found for row in compared for found in _confirmation_differences(*row)]
        others = [found for row in compared for found in _behavior_differences(*row)]
        faults = [fault for era in self.eras for fault in era.faults]
        return [
            *confirmations,
            *faults,
            *others,
            *self._roots_differences(),
            *self._connection_differences(),
        ]

    @property
    def notes(self) -> list[str]:
        """What is worth a look, but does not change the verdict."""
        notes = []
        for step, old, new in self._compared():
            if any(_confirmation_differences(step, old, new)) or old.ending != new.ending:
                continue
            if old.asked.keys() != new.asked.keys() and self.disagreements:
                continue  # the text differs for a better reason than a clock
            if changes := self._text_changes(step, old, new):
                more = f" It differs in {len(changes)} places." if len(changes) > 1 else ""
                notes.append(
                    f"{step.name} ended the same way but with different text, which a clock or the "
                    f"first call can cause: {changes[0].between_eras}{more}"
                )
            elif old.status != "ok" and not old.asked and not self._never_ran(step, old, new):
                notes.append(f"{step.name} failed in both eras, so only its error was compared.")
            if _sent_logs(old) != _sent_logs(new):
                notes.append(f"{step.name} sends log notifications in one era only.")
        if deprecated := sorted({method for era in self.eras for method in era.deprecated}):
            notes.append(
                f"The server sent deprecated traffic: {', '.join(deprecated)}. Lesson 09 shows the "
                "replacement for each kind."
            )
        if not self.steps and self.exit_code == 1:
            notes.append("No step was named, so only the listings were compared.")
        return notes + self._common_notes()

    def _common_notes(self) -> list[str]:
        notes = []
        heard = any(o.changes for era in self.all_eras for o in era.outcomes)
        if not heard and not self.exit_code and any(isinstance(s, Listen) for s in self.steps):
            notes.append(
                "No change was announced while the probe listened, so none was compared. Follow "
                "--listen with a step that makes one, or raise --wait."
            )
        if stray := [line for era in self.eras for line in era.stray_lines]:
            first = self.comparer.credentials.text(stray[0])[:SHOWN_CHARACTERS]
            notes.append(
                f"Only JSON-RPC belongs on a stdio server's stdout. Log to stderr. Found: {first}"
            )
        return notes

    def _not_reached(self) -> list[str]:
        """The connections, lists and forms that did not work."""
        reasons = []
        for era in self.eras:
            for reason in (era.failure, *era.gaps):
                if reason:
                    reasons.append(f"{reason} ({era.name} era)")
        if all(era.refusal for era in self.eras):
            refusal = f"The server refused to connect in both eras ({self.handshake.refusal})."
            reasons.append(f"{refusal} {advice(self.handshake)}".strip())
        for step, *outcomes in self.rows:
            reasons += dict.fromkeys(
                f"{step.name} was declined, as the values to accept do not fit its form: "
                f"{outcome.problem}"
                for outcome in outcomes
                if outcome.problem
            )
        return reasons

    def _never_ran(self, step: Step, old: Outcome, new: Outcome) -> str:
        """Why a step that failed wherever it was taken shows nothing of what it would do."""
        taken = [outcome for outcome in (old, new) if outcome.answered]
        if not taken or any(outcome.status == "ok" for outcome in taken):
            return ""
        listed = self.handshake.listing.get("tools", {}) | self.stateless.listing.get("tools", {})
        if isinstance(step, Call) and step.tool not in listed:
            near = get_close_matches(step.tool, sorted(listed), n=1)
            hint = f" Did you mean {near[0]}?" if near else ""
            return f"The server lists no tool named {step.tool}.{hint}"
        if any(outcome.declined for outcome in taken):
            return ""  # failing is a fair answer to a refusal
        if all(outcome.crashed for outcome in taken):
            return f"{step.name} crashed in the server. Its stderr or its log says why."
        if len(taken) == 1 or old.status != new.status:
            return ""  # there is a disagreement to report
        if isinstance(step, Call) and bad_arguments(step, listed[step.tool], taken):
            return f"{step.name} never got past argument validation. Check its arguments."
        if old.status == "protocol error":
            return f"{step.name} failed in both eras, so what it does was not seen: {old.text}"
        return ""

    def _text_changes(self, step: Step, old: Outcome, new: Outcome) -> list[Change]:
        return [] if isinstance(step, Listen) else self.comparer.answers(old, new)

    def _compared(self) -> list[tuple[Step, Outcome, Outcome]]:
        return [(step, old, new) for step, old, new in self.rows if old.answered and new.answered]

    def _roots_differences(self) -> Iterator[str]:
        """Roots are compared by connection, since a server may ask once and keep the answer."""
        if not self._compared():
            return
        for era, other in (self.eras, self.eras[::-1]):
            # The other era may not have got that far in a call, if it was declined or not made.
            not_comparable = sum(
                here.asked[ROOTS]
                for here, there in zip(era.outcomes, other.outcomes, strict=True)
                if there.asked[ELICITATION] or not there.answered
            )
            if era.asked[ROOTS] > not_comparable and not other.asked[ROOTS]:
                yield f"The server asks for roots only in the {era.name} era."

    def _connection_differences(self) -> Iterator[str]:
        old, new = self.eras
        if old.spoken and new.version and not (new.spoken or new.failure or new.refusal):
            yield (
                f"The server speaks only the handshake era. Offered the stateless one, it fell "
                f"back to {new.version}, as it will with any host that can. {older_sdk(new)}"
            )
        for spoken, other in ((old, new), (new, old)):
            if spoken.spoken and other.refusal:
                yield f"The server speaks only the {spoken.name} era ({other.refusal})."
        for change in self.comparer.listings(old, new):
            yield change.between_eras

    def __repr__(self) -> str:
        from mcp_lab.migration.probe.view import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from mcp_lab.migration.probe.view import as_html

        return as_html(self)


def numbered(index: int, step: Step) -> str:
    return f"Step {index + 1}, {step.name}"


def untested(step: Step, where: str, asking: Outcome) -> str:
    risk = "if it fails open, a second call would do what was declined"
    if asking.accepted:
        risk = "a second call would do again what was confirmed once"
    if asking.answer.get("code") == URL_ELICITATION_REQUIRED:
        risk += ". It asked with error -32042, which the stateless era forbids"
    return (
        f"{step.name} is untested {where}. It asked for confirmation, and {risk}. If the "
        "server's data may be lost, pass --disposable (disposable=True)."
    )


def bad_arguments(call: Call, tool: Json, failures: Sequence[Outcome]) -> bool:
    """Whether a call failed for its arguments, before the tool could run."""
    worded_so = all(BAD_ARGUMENTS.search(outcome.text) for outcome in failures)
    return worded_so or _breaks_schema(call, tool.get("inputSchema", {}))


def _breaks_schema(call: Call, schema: Json) -> bool:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        Draft202012Validator.check_schema(schema)
        # An empty registry, or a server's `$ref` could have the probe fetch any URL.
        return not Draft202012Validator(schema, registry=Registry()).is_valid(call.arguments)
    except (SchemaError, Unresolvable, RecursionError):
        return False


def _sent_logs(outcome: Outcome) -> bool:
    return any(notification["method"] == LOG for notification in outcome.notifications)


def _confirmation_differences(step: Step, old: Outcome, new: Outcome) -> Iterator[str]:
    sides = [("handshake", old), ("stateless", new)]
    for (here, asking), (there, silent) in (sides, sides[::-1]):
        if not asking.asked[ELICITATION] or silent.asked[ELICITATION]:
            continue
        asks = f"{step.name} asks for confirmation in the {here} era"
        if silent.status == "ok":
            yield (
                f"{asks}, but in the {there} era it returns a result without asking. Unless that "
                "result is a refusal, it fails open. Ask with a resolver (lesson 06)."
            )
        else:
            yield f"{asks}, but in the {there} era it fails without asking (lesson 06)."


def _behavior_differences(step: Step, old: Outcome, new: Outcome) -> Iterator[str]:
    if any(_confirmation_differences(step, old, new)):
        return
    if old.ending != new.ending:
        errors = [reply.text for reply in (*new.replies, *old.replies) if reply.status != "ok"]
        yield (
            f'{step.name} ends with "{old.ending}" in the handshake era, and with "{new.ending}" '
            f"in the stateless era ({errors[0]})."
        )
        return
    for told in sorted(announcements(old) ^ announcements(new)):
        era = "handshake" if told in announcements(old) else "stateless"
        yield f"After {step.name}, {told} arrives only in the {era} era (lesson 03)."
    # A round carries several questions at once, where reverse requests stop at the first refusal.
    if not old.declined:
        for method in sorted((old.asked.keys() ^ new.asked.keys()) - {ROOTS}):
            era = "handshake" if old.asked[method] else "stateless"
            yield f"{step.name} asks for {method} only in the {era} era."
