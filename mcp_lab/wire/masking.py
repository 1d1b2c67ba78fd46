"""Replace the secrets in recorded traffic with numbered stand-ins, such as `<token 1>`."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any
from urllib.parse import unquote_plus

# What a field holds, by how its name ends in lower case with no separators: `db_password` too.
SECRETS = {
    "token": re.compile(
        r"(?<!progress)(?<!page)(?<!next)(?<!continuation)token$|assertion$|authorization$"
    ),
    "verifier": re.compile(r"codeverifier$"),
    "secret": re.compile(
        r"(secret|password|passwd|passphrase|(api|access|secret|private|signing)key)s?$"
    ),
    "cookie": re.compile(r"^(set)?cookie$"),
    "session": re.compile(r"^mcpsessionid$"),
}
# Only in a query or a form: in JSON these names are an error's code or a tool's argument.
# The challenge and the state are no secrets, but they differ on every run.
PARAMETERS = {"code": "code", "codechallenge": "challenge", "state": "state"}

STAND_IN = re.compile(r"<\w+ \d+>")
JWT = re.compile(r"\beyJ[\w-]+\.[\w-]+\.[\w-]*")
# In a challenge, a parameter stands where the token would: Bearer resource_metadata="...".
BEARER = re.compile(r"(?<=\bBearer )(?![a-z_]+=[\"\w\\])(?=[\w.~+/-]*[\d_-])[\w.~+/-]{8,}=*")
# A name=value in an address or at the start of a word. A bare code= or state= is no parameter.
URL_PARAMETER = re.compile(r"(?:(?<=[?&#])|(?<!\S)(?!code=|state=))([\w-]+)=([^&#\s\"']+)")
URL_PASSWORD = re.compile(r"(?<=://)[^/@\s]+(?=@)")
# A tool's text often holds JSON, and a validation error the repr of its arguments.
QUOTED_FIELD = re.compile(
    r"""(?P<before>(["'])(?P<name>[\w-]+)\2: ?(["']))(?P<value>(?:\\.|(?!\4)[^\\\n])+)(?=\4)"""
)
SHORTEST_ECHO = 8


class Masks:
    """One value always gets one stand-in, so a reader can follow it from arrow to arrow."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._counts: dict[str, int] = {}

    def headers(self, headers: Iterable[tuple[str, str]]) -> dict[str, str]:
        return {name: self._field(name, value) for name, value in headers}

    def parameters(self, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Mask a decoded query string or form."""
        return {name: self._field(name, value, PARAMETERS) for name, value in pairs}

    def json(self, value: Any) -> Any:
        self.learn(value)  # A secret's echo may come before it.
        return self._json(value)

    def learn(self, value: Any) -> None:
        """Note the secrets in a JSON value, to mask their echoes elsewhere."""
        self._json(value)

    def text(self, text: str) -> str:
        """Mask free text: named secrets, anything shaped like a token, and echoes of known ones."""
        text = QUOTED_FIELD.sub(self._quoted_field, text)
        text = URL_PARAMETER.sub(self._url_parameter, text)
        for pattern, kind in ((URL_PASSWORD, "secret"), (JWT, "token"), (BEARER, "token")):
            text = pattern.sub(partial(self._hide_match, kind), text)
        echoed = [each for each in self._stand_ins if len(each) >= SHORTEST_ECHO and each in text]
        for secret in sorted(echoed, key=len, reverse=True):
            text = text.replace(secret, self._stand_ins[secret])
        return text

    def _json(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self._json(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._json(item, name) for item in value]
        if isinstance(value, str) or (type(value) is int and _kind(name) == "secret"):
            return self._field(name, str(value))
        return value

    def _field(self, name: str, value: str, also: Mapping[str, str] = {}) -> str:
        kind = _kind(name, also)
        scheme, _, credentials = value.partition(" ")
        if kind and scheme.lower() in ("bearer", "basic"):
            return f"{scheme} {self._hide(kind, credentials.strip())}"
        return self._hide(kind, value) if kind else self.text(value)

    def _quoted_field(self, found: re.Match[str]) -> str:
        name, value = found["name"], found["value"]
        return found["before"] + self._field(name, value) if _kind(name) else found[0]

    def _url_parameter(self, found: re.Match[str]) -> str:
        kind = _kind(found[1], PARAMETERS)
        if kind and not found[2].startswith("<"):
            return f"{found[1]}={self._hide(kind, unquote_plus(found[2]))}"
        return found[0]

    def _hide_match(self, kind: str, found: re.Match[str]) -> str:
        return self._hide(kind, found[0])

    def _hide(self, kind: str, secret: str) -> str:
        if not secret or STAND_IN.fullmatch(secret):
            return secret
        if secret not in self._stand_ins:
            self._counts[kind] = self._counts.get(kind, 0) + 1
            self._stand_ins[secret] = f"<{kind} {self._counts[kind]}>"
        return self._stand_ins[secret]


def _kind(name: str, also: Mapping[str, str] = {}) -> str | None:
    """The kind of secret that a field of this name holds, if any."""
    plain = re.sub(r"[_ -]", "", name.lower())
    if plain in also:
        return also[plain]
    for kind, ending in SECRETS.items():
        if ending.search(plain):
            return kind
    return None
