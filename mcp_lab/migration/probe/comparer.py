"""Finding the places where two eras, or an era and a recording, differ."""

import json
import os.path
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from mcp_lab.migration.probe import normalize
from mcp_lab.migration.probe.credentials import Credentials
from mcp_lab.migration.probe.observations import (
    LOG,
    ROOTS,
    Era,
    Json,
    Outcome,
    label,
    tally,
)

MISSING: Any = object()
ABSENT = "absent"
SHOWN_CHARACTERS, CHARACTERS_BEFORE = 80, 30
SHOWN_KINDS = 8


@dataclass(frozen=True)
class Change:
    """One value that differs: where it is, and each side of it in brief."""

    path: str
    old: str
    new: str
    whole: str
    """Both sides in full, less what is ignored. It tells this change from any other.

    Recordings keep a digest of it in each approval, so its form must not change.
    """

    @property
    def between_eras(self) -> str:
        return (
            f"{self.path} is {self.old} in the handshake era, and {self.new} in the stateless era."
        )


@dataclass(frozen=True)
class Comparer:
    """Compares listings and outcomes, less credentials and whatever `--ignore` matches."""

    ignore: Sequence[re.Pattern[str]]
    credentials: Credentials

    def listings(self, old: Era, new: Era) -> list[Change]:
        return self._between(*normalize.listings(old, new))

    def answers(self, old: Outcome, new: Outcome) -> list[Change]:
        if not old.copies:
            return self._one_answer(old, new)
        before, after = self._without_a_match(old.copies, new.copies)
        by_path: dict[str, list[Change]] = {}
        for one, other in zip(before, after, strict=True):
            for change in self._one_answer(one, other):
                by_path.setdefault(change.path, []).append(change)
        return [_together(changes, len(old.copies)) for changes in by_path.values()]

    def questions(self, old: Outcome, new: Outcome) -> list[Change]:
        """Roots are left to the connection, since a server may ask once and keep the answer."""
        methods = (old.asked.keys() | new.asked.keys()) - {ROOTS}
        # A round carries several questions at once, where reverse requests stop at a refusal.
        if old.declined:
            methods &= old.asked.keys()
        before = self._questions_by_method(old, methods)
        after = self._questions_by_method(new, methods)
        return self._between(before, after)

    def logs(self, old: Outcome, new: Outcome) -> list[Change]:
        return self._between({LOG: self._logs(old)}, {LOG: self._logs(new)})

    def whole(self, outcome: Outcome) -> str:
        """All that is compared of an outcome, as one text."""
        answers = sorted(map(self._whole_answer, outcome.replies))
        told = sorted(announcements(outcome))
        return self._stable_text([self._questions(outcome), self._logs(outcome), told]) + str(
            answers
        )

    def _whole_answer(self, reply: Outcome) -> str:
        return reply.status + self._stable_text(normalize.answer(reply.answer))

    def _one_answer(self, old: Outcome, new: Outcome) -> list[Change]:
        changes = self._between(*normalize.answers(old.answer, new.answer))
        if not any(change.path.startswith("content") for change in changes):
            return changes
        # A tool's return value is sent twice, as text and as structure. Once is enough to read,
        # but approving the text must not let the structure change unseen.
        structured = [change for change in changes if change.path.startswith("structuredContent")]
        unshown = "".join(change.whole for change in structured)
        return [replace(c, whole=c.whole + unshown) for c in changes if c not in structured]

    def _without_a_match(
        self, old: list[Outcome], new: list[Outcome]
    ) -> tuple[list[Outcome], list[Outcome]]:
        """The copies on each side that have no equal on the other, whichever arrived first."""
        before, after = [], sorted(new, key=self._whole_answer)
        for one in sorted(old, key=self._whole_answer):
            for other in after:
                if one.status == other.status and not self._one_answer(one, other):
                    after.remove(other)
                    break
            else:
                before.append(one)
        return before, after

    def _questions(self, outcome: Outcome) -> list[Json]:
        asked = [normalize.question(question) for question in outcome.questions]
        return sorted(asked, key=self._stable_text) if outcome.copies else asked

    def _questions_by_method(self, outcome: Outcome, methods: set[str]) -> Json:
        asked = self._questions(outcome)
        by_method = {}
        for method in sorted(methods & outcome.asked.keys()):
            by_method[method] = [question for question in asked if question["method"] == method]
        return by_method

    def _logs(self, outcome: Outcome) -> list[Json]:
        logs = [each for each in outcome.notifications if each["method"] == LOG]
        return sorted(logs, key=self._stable_text) if outcome.copies else logs

    def _between(self, old: Json, new: Json) -> list[Change]:
        return list(self._walk(self.credentials.json(old), self.credentials.json(new), "", ""))

    def _walk(self, old: Any, new: Any, path: str, key: str) -> Iterator[Change]:
        if isinstance(old, dict) and isinstance(new, dict):
            before, after = self._by_key(old), self._by_key(new)
            for name in before | after:
                sides = before.get(name, MISSING), after.get(name, MISSING)
                yield from self._walk(*sides, f"{path}.{name}" if path else name, name)
        elif isinstance(old, list) and isinstance(new, list):
            for index, (one, other) in enumerate(zip_longest(old, new, fillvalue=MISSING)):
                yield from self._walk(one, other, f"{path}[{index}]", key)
        elif not self._same(old, new, key):
            whole = f"{path} {self._stable_text(old, key)} {self._stable_text(new, key)}"
            yield Change(path, *self._excerpts(old, new), whole)

    def _excerpts(self, old: Any, new: Any) -> tuple[str, str]:
        if isinstance(old, str) and isinstance(new, str):
            old, new = (
                self._without_ignored(old),
                self._without_ignored(new),
            )  # or they may part at what is ignored
            if unicodedata.normalize("NFKC", old) == unicodedata.normalize("NFKC", new):
                return excerpts(json.dumps(old), json.dumps(new))  # only escapes tell them apart
        return excerpts(_shown(normalize.as_sent(old)), _shown(normalize.as_sent(new)))

    def _stable_text(self, value: Any, key: str = "") -> str:
        """A value as a text that is the same on every run: no credential, and nothing ignored."""
        if isinstance(value, dict):
            fields = sorted(self._by_key(value).items())
            parts = [
                f"{json.dumps(name)}: {self._stable_text(item, name)}" for name, item in fields
            ]
            return f"{{{', '.join(parts)}}}"
        if isinstance(value, list):
            return f"[{', '.join(self._stable_text(item, key) for item in value)}]"
        if isinstance(value, str):
            value = self._without_ignored(self.credentials.json(value, key))
        return self._without_ignored(f'"{key}": {_shown(value)}')

    def _by_key(self, values: Json) -> Json:
        """A key may vary too, unless ignoring that would make two of them one."""
        renamed = {self._without_ignored(key): value for key, value in values.items()}
        return renamed if len(renamed) == len(values) else values

    def _same(self, old: Any, new: Any, key: str) -> bool:
        if old is MISSING or new is MISSING:
            return False
        if old == new and isinstance(old, bool) == isinstance(new, bool):
            return True
        both_text = isinstance(old, str) and isinstance(new, str)
        if both_text and self._without_ignored(old) == self._without_ignored(new):
            return True
        return self._without_ignored(f'"{key}": {_shown(old)}') == self._without_ignored(
            f'"{key}": {_shown(new)}'
        )

    def _without_ignored(self, text: str) -> str:
        for pattern in self.ignore:
            text = pattern.sub(lambda found: "…" if found[0] else "", text)
        return text


def announcements(outcome: Outcome) -> set[str]:
    """The kinds of notification, but for logs. How many of each arrive is a matter of timing."""
    return {label(each) for each in outcome.notifications if each["method"] != LOG}


def excerpts(old: str, new: str, length: int = SHOWN_CHARACTERS) -> tuple[str, str]:
    """Both texts, cut down to the place where they part."""
    start = 0
    if max(len(old), len(new)) > length:
        start = max(0, len(os.path.commonprefix([old, new])) - CHARACTERS_BEFORE)
    return _excerpt(old, start, length), _excerpt(new, start, length)


def _excerpt(text: str, start: int, length: int) -> str:
    excerpt = text[start : start + length]
    if start > 0:
        excerpt = "..." + excerpt
    if len(text) > start + length:
        excerpt += "..."
    return excerpt


def _together(changes: list[Change], copies: int) -> Change:
    """The changes at one place in several copies' answers, as one."""
    return Change(
        f"{changes[0].path} in {len(changes)} of {copies} answers",
        _first_kinds([change.old for change in changes]),
        _first_kinds([change.new for change in changes]),
        "".join(change.whole for change in changes),
    )


def _first_kinds(texts: list[str]) -> str:
    kinds = list(dict.fromkeys(texts))
    shown = tally(text for text in texts if text in kinds[:SHOWN_KINDS])
    return shown if len(kinds) <= SHOWN_KINDS else f"{shown}, ..."


def _shown(value: Any) -> str:
    return ABSENT if value is MISSING else json.dumps(value, ensure_ascii=False)
