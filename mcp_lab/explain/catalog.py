"""The known errors and symptoms, read from errors.toml, and how each is recognized."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from mcp_lab.explain.paste import Paste
from mcp_lab.migration.changes import LESSON, TABLE
from mcp_lab.notebook.language import translate

EXCEPTION_NAME = re.compile(r"(\w+(?:Error|Exception))[:(]")
# A shell strips the quotes from an error that is pasted bare, so the edge of a name will do.
QUOTE = r"""(?:["'\s]|(?<![\w.])|(?!\.?\w))"""
SDK_EXCEPTIONS = {
    "ConnectionClosedError",
    "InvalidPromptError",
    "MCPError",
    "McpError",
    "ProtocolError",
    "RequestTimeoutError",
    "ResourceError",
    "ResourceNotFoundError",
    "SdkError",
    "SessionNotFoundError",
    "ToolError",
}


@dataclass(frozen=True)
class Explanation:
    """Plain text, with code between backticks. `lesson` is a notebook's name without `.ipynb`."""

    title: str
    cause: str
    fix: str
    lesson: str
    blames_caller: bool = False
    """Whether the code in the failing frame was written for SDK 1.x."""


@dataclass(frozen=True)
class Entry:
    """One kind of error. The top of errors.toml describes the fields."""

    id: str
    section: str
    example: str
    title: str
    cause: str
    fix: str
    lesson: str
    match: list[str]
    given: str = ""
    unless: str = ""
    replaces: str = ""
    common_words: bool = False
    last_resort: bool = False
    blames_caller: bool = False

    def is_in(self, paste: Paste) -> bool:
        if not any(self._matches(text) for text in paste.readings):
            return False
        if self.unless and any(phrase(self.unless).search(text) for text in paste.readings):
            return False
        return bool(phrase(self.given).search(paste.whole))

    def _matches(self, text: str) -> bool:
        for pattern in self.match:
            for hit in phrase(pattern).finditer(text):
                if not self.common_words or _is_the_sdks(hit):
                    return True
        return False

    def explanation(self) -> Explanation:
        english = (self.title, self.cause, self.fix)
        title, cause, fix = (translate(text, "errors") for text in english)
        return Explanation(title, cause, fix, self.lesson, self.blames_caller)


def from_template(kind: str, fix: str = "", **names: str) -> Explanation:
    """An explanation that names something in the error. `fix` replaces the template's own."""
    template = data()["template"][kind]
    english = (template["title"], template["cause"], fix or template["fix"])
    title, cause, fix = (_fill(translate(text, "errors"), names) for text in english)
    return Explanation(title, cause, fix, LESSON, template.get("blames_caller", False))


@cache
def phrase(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which a space may be a line break and `'` any quote, or none."""
    loose = pattern.replace(" ", r"\s").replace("'", QUOTE)
    return re.compile(loose, re.IGNORECASE | re.MULTILINE)


def _is_the_sdks(hit: re.Match[str]) -> bool:
    """Whether words that any program might use were not raised by some other library."""
    line = hit.string[max(0, hit.start() - 200) : hit.start()].rpartition("\n")[2]
    raised = EXCEPTION_NAME.findall(line)
    return not raised or raised[-1] in SDK_EXCEPTIONS


@cache
def data() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("errors.toml").read_text(encoding="utf-8"))


@cache
def entries() -> tuple[Entry, ...]:
    """Every entry, the most specific first."""
    catalog = data()
    patterns = catalog["patterns"] | {"dropped": "|".join(TABLE["dropped"])}
    found = []
    for entry in catalog["entry"]:
        fields = dict(entry)
        if rule := TABLE["rules"].get(fields.pop("rule", None)):
            fields |= {"fix": rule["replacement"], "lesson": rule["lesson"]}
        # An entry with $feature in its id stands for one entry for each feature.
        features = catalog["feature"] if "$feature" in entry["id"] else [{}]
        for feature in features:
            words = patterns | feature
            found.append(Entry(**{key: _fill(value, words) for key, value in fields.items()}))
    return tuple(found)


def _fill(value: Any, words: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [_fill(item, words) for item in value]
    return Template(value).safe_substitute(words) if isinstance(value, str) else value
