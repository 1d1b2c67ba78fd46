"""The file that `--save` writes and `--against` reads.

It is JSON that holds its format's number, `steps`, `ignore`, any `approved` differences, and for
each of its `eras` the `version`, `listing`, `asked` and `outcomes`. It is written whole or not at
all. A file of format 1 becomes format 2 with its first approval.
"""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from mcp_lab.migration.probe import normalize
from mcp_lab.migration.probe.credentials import Credentials
from mcp_lab.migration.probe.findings import Approval
from mcp_lab.migration.probe.observations import Era, EraName, Json, Outcome
from mcp_lab.migration.probe.steps import Step
from mcp_lab.wire import Wire

FORMAT = 2
READABLE = (1, 2)
"""Format 1 is format 2 without `parallel`, `copies` and `approved`."""
KEY = "mcp_lab_probe_format"


class BaselineError(ValueError):
    """The file cannot be read or written, or does not fit what was asked."""


class SavedEra(BaseModel):
    version: str
    listing: Json
    asked: dict[str, int]
    outcomes: list[Outcome]


class Baseline(BaseModel):
    steps: list[Annotated[Step, Field(discriminator="method")]]
    ignore: list[re.Pattern[str]]
    eras: Annotated[dict[EraName, SavedEra], Field(min_length=1)]
    approved: list[Approval] = []

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        for name, saved in self.eras.items():
            if len(saved.outcomes) != len(self.steps):
                raise ValueError("there is not one outcome for each step")
            for step, outcome in zip(self.steps, saved.outcomes, strict=True):
                if outcome.answered and len(outcome.replies) != step.parallel:
                    raise ValueError("there is not one answer for each copy of a parallel step")
            try:  # a file that was edited by hand should fail here, before any step is taken
                normalize.listings(self.era(name), self.era(name))
                for outcome in saved.outcomes:
                    for reply in outcome.replies:
                        normalize.answer(reply.answer)
                    for message in (*outcome.questions, *outcome.notifications):
                        normalize.question(message)
            except (LookupError, TypeError, AttributeError) as error:
                raise ValueError(f"the {name} era is not as the probe wrote it") from error
        return self

    def era(self, name: EraName) -> Era:
        """What that era is compared with: its own recording, or failing that the other's."""
        name = name if name in self.eras else next(iter(self.eras))
        saved = self.eras[name]
        # A step that was held back in one era is known from the other.
        outcomes = list(saved.outcomes)
        for other in self.eras.values():
            for index, outcome in enumerate(other.outcomes):
                if outcome.answered and not outcomes[index].answered:
                    outcomes[index] = outcome
        asked = Counter(saved.asked)
        for outcome in outcomes:
            asked |= outcome.asked
        return Era(
            name,
            Wire(),
            outcomes,
            version=saved.version,
            spoken=True,
            listing=saved.listing,
            asked=asked,
        )


def read(path: Path) -> Baseline:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise BaselineError(f"Could not read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise BaselineError(f"{path} is not a recording: it is not JSON ({error}).") from error
    if not isinstance(content, dict) or KEY not in content:
        raise BaselineError(f"{path} is not a recording that `mcp-lab probe --save` wrote.")
    if content[KEY] not in READABLE:
        raise BaselineError(
            f"{path} has format {content[KEY]}, and this probe reads up to format {FORMAT}. "
            "Upgrade mcp-lab."
        )
    try:
        return Baseline.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise BaselineError(f"{path} is damaged: {where} {first['msg']}.") from error


def check_writable(path: Path) -> None:
    """Find out before any step is taken, since a step may work only once."""
    if not path.parent.is_dir():
        raise BaselineError(f"Could not write {path}: there is no folder {path.parent}.")
    if _holds_something(path):
        try:
            read(path)
        except BaselineError as error:
            raise BaselineError(f"{error} It was left alone: save under another name.") from error


def _holds_something(path: Path) -> bool:
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def write(
    path: Path,
    steps: Sequence[Step],
    eras: Sequence[Era],
    ignore: Sequence[re.Pattern[str]],
    credentials: Credentials,
) -> None:
    if _holds_something(path) and read(path).eras.keys() != {era.name for era in eras}:
        raise BaselineError(
            f"{path} records a server that spoke other eras, perhaps this one before its upgrade, "
            "so it was left alone. Compare with --against, or save under another name."
        )
    content = {
        KEY: FORMAT,
        "steps": saved_steps(steps, credentials),
        "ignore": [pattern.pattern for pattern in ignore],
        "eras": {era.name: _saved_era(era, credentials) for era in eras},
    }
    _replace(path, content)


def add_approvals(path: Path, approvals: Sequence[Approval]) -> None:
    """Add them beside what was recorded, which stays as it is."""
    earlier = read(path).approved
    content = json.loads(path.read_bytes())
    content[KEY] = FORMAT
    content["approved"] = [asdict(approval) for approval in (*earlier, *approvals)]
    _replace(path, content)


def _replace(path: Path, content: Json) -> None:
    """Write all of the file or none of it."""
    real = path.resolve()
    draft = real.with_name(f"{real.name}.{os.getpid()}.part")
    try:
        draft.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8", newline="\n")
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
    except OSError as error:
        raise BaselineError(f"Could not write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def saved_steps(steps: Sequence[Step], credentials: Credentials) -> list[Json]:
    saved = []
    for step in steps:
        fields = asdict(step)
        del fields["method"]  # it is ours, and must stay readable even if a secret is part of it
        saved.append({"method": step.method} | credentials.json(fields))
    return saved


def _saved_era(era: Era, credentials: Credentials) -> Json:
    return {
        "version": era.version,
        "listing": credentials.json(era.listing),
        "asked": dict(era.asked),
        "outcomes": [_saved_outcome(outcome, credentials) for outcome in era.outcomes],
    }


def _saved_outcome(outcome: Outcome, credentials: Credentials) -> Json:
    apart = ("status", "stderr", "copies")
    seen = {name: value for name, value in asdict(outcome).items() if value and name not in apart}
    saved: Json = {"status": outcome.status} | credentials.json(seen)
    if outcome.copies:
        saved["copies"] = [_saved_outcome(copy, credentials) for copy in outcome.copies]
    return saved
