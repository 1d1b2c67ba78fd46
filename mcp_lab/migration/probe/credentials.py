"""Keeping credentials out of what the probe prints and saves."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from mcp import StdioServerParameters

from mcp_lab.wire import masking

HIDDEN = "<secret>"
# Looser than a field's name, since only the value that the setting really has is hidden.
SETTING = re.compile(r"(^|[_-])(key|pass|pat|auth|credentials?)$", re.IGNORECASE)
SHORTEST_HEADER = 4


class Credentials:
    """Hides the credentials that the probe was given, and whatever is named or shaped like one.

    Unlike in a diagram, every one gets the same stand-in, so that two runs compare equal.
    """

    def __init__(self, target: object, headers: Mapping[str, str], steps: Iterable[Any]) -> None:
        known: set[str] = set()
        for header in headers.values():
            known.update(part for part in _parts(header) if len(part) >= SHORTEST_HEADER)
        for value in (*_in_target(target), *_in_fields(list(steps))):
            if len(value) >= masking.SHORTEST_ECHO:
                known.add(value)
        known |= {json.dumps(value)[1:-1] for value in known}  # as it looks inside a JSON string
        # The longest first, so that a secret which contains another is hidden whole.
        self._known = sorted(known, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, HIDDEN)
        text = masking.QUOTED_FIELD.sub(
            lambda found: found["before"] + HIDDEN if _is_secret(found["name"]) else found[0], text
        )
        text = masking.URL_PARAMETER.sub(
            lambda found: f"{found[1]}={HIDDEN}" if _is_secret(found[1]) else found[0], text
        )
        text = masking.URL_PASSWORD.sub(lambda found: HIDDEN if ":" in found[0] else found[0], text)
        return masking.JWT.sub(HIDDEN, masking.BEARER.sub(HIDDEN, text))

    def json(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.json(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.json(item, name) for item in value]
        if isinstance(value, str) and value:
            return HIDDEN if _is_secret(name) else self.text(value)
        return value


def _is_secret(name: str) -> bool:
    plain = re.sub(r"[_-]", "", name.lower())
    return any(pattern.search(plain) for pattern in masking.SECRETS.values())


def _parts(header: str) -> Iterator[str]:
    """A header's value, and what a server may cut out of it: a token, or a cookie's value."""
    yield header
    scheme, _, rest = header.partition(" ")
    yield rest.strip()
    yield from re.findall(r"=([^;,\s]+)", header)
    if scheme.lower() == "basic":
        try:
            yield base64.b64decode(rest).decode().partition(":")[2]
        except ValueError:
            return


def _in_target(target: object) -> Iterator[str]:
    settings: list[tuple[str, str]] = []
    if isinstance(target, str):
        settings += re.findall(r"[?&]([^=&]+)=([^&#]+)", target)
        settings += [
            ("password", part.partition(":")[2]) for part in masking.URL_PASSWORD.findall(target)
        ]
        settings += [(name, unquote(value)) for name, value in settings]
    elif isinstance(target, StdioServerParameters):
        settings += (target.env or {}).items()
        settings += [pair for pair in pairwise(target.args) if pair[0].startswith("-")]
        for argument in target.args:
            name, _, value = argument.partition("=")
            settings.append((name, value))
    return (value for name, value in settings if _is_secret(name) or SETTING.search(name))


def _in_fields(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _in_fields(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _in_fields(item, name)
    elif isinstance(value, str) and _is_secret(name):
        yield value
