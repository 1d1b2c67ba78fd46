"""A `ui://` resource, and the Content Security Policy that it runs under."""

import base64
import hashlib
import re
from dataclasses import dataclass

from mcp import types
from mcp.server.apps import APP_MIME_TYPE, ResourceCsp
from pydantic import ValidationError

LARGEST_PAGE = 5_000_000
# An origin goes into the policy as text, where a space or a semicolon would start another rule.
ORIGIN = re.compile(
    r"(https?|wss?)://(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:[0-9]+)?/?", re.I | re.ASCII
)


class BadPage(ValueError):
    """The host will not show this resource as an app."""


@dataclass(frozen=True)
class Page:
    uri: str
    html: str
    connect_domains: tuple[str, ...] = ()
    resource_domains: tuple[str, ...] = ()

    @classmethod
    def read(cls, contents: types.TextResourceContents | types.BlobResourceContents) -> "Page":
        """The page in an item of a `resources/read` result."""
        if not contents.uri.startswith("ui://"):
            raise BadPage(f"An app's URI starts with ui://, and {contents.uri!r} does not.")
        if (contents.mime_type or "").replace(" ", "").lower() != APP_MIME_TYPE:
            raise BadPage(f"An app's type is {APP_MIME_TYPE!r}, not {contents.mime_type!r}.")
        html = (
            contents.text if isinstance(contents, types.TextResourceContents) else _decode(contents)
        )
        if len(html) > LARGEST_PAGE:
            raise BadPage(f"The page has more than {LARGEST_PAGE:,} characters.")
        csp = _declared((contents.meta or {}).get("ui") or {})
        return cls(
            contents.uri, html, _origins(csp.connect_domains), _origins(csp.resource_domains)
        )

    @property
    def origins(self) -> list[str]:
        """All that the page asks to reach."""
        return list(dict.fromkeys(self.connect_domains + self.resource_domains))

    @property
    def fingerprint(self) -> str:
        """A name for the HTML, whichever port a loopback address in it has."""
        html = re.sub(r"(?<=127\.0\.0\.1):\d+", "", self.html)
        return hashlib.sha256(html.encode()).hexdigest()[:12]

    def granted(self, network: bool) -> dict[str, list[str]]:
        """The declared origins that the host allows, as the protocol spells them.

        `frameDomains` is never among them. The rule that lets an app embed a site also lets it
        turn into that site, which would run under no policy of ours.
        """
        return {
            "connectDomains": list(self.connect_domains) if network else [],
            "resourceDomains": list(self.resource_domains) if network else [],
        }

    def policy(self, *, network: bool = False) -> str:
        """The policy: nothing from outside, unless `network` grants the declared origins.

        The specification's default has 'self' too. In a frame with no address of its own, a
        browser can take that to mean Jupyter.
        """
        granted = self.granted(network)
        assets = granted["resourceDomains"]
        rules = {
            "default-src": [],
            "script-src": ["'unsafe-inline'", *assets],
            "style-src": ["'unsafe-inline'", *assets],
            "img-src": ["data:", *assets],
            "media-src": ["data:", *assets],
            "font-src": assets,
            "connect-src": granted["connectDomains"],
            "frame-src": [],
            "form-action": [],
            "base-uri": [],
        }
        directives = []
        for name, sources in rules.items():
            allowed = " ".join(sources) or "'none'"
            directives.append(f"{name} {allowed}")
        return "; ".join(directives)


def _decode(contents: types.BlobResourceContents) -> str:
    try:
        return base64.b64decode(contents.blob).decode("utf-8-sig")
    except ValueError as error:
        raise BadPage("The page's blob is not UTF-8 text in base64.") from error


def _declared(ui: object) -> ResourceCsp:
    csp = ui  # if it is no object, the validation refuses it
    if isinstance(ui, dict):
        csp = ui.get("csp") or {}
    try:
        return ResourceCsp.model_validate(csp)
    except ValidationError as error:
        raise BadPage("The page's _meta.ui.csp should hold lists of origins.") from error


def _origins(declared: list[str] | None) -> tuple[str, ...]:
    for origin in declared or ():
        if not ORIGIN.fullmatch(origin):
            raise BadPage(f"The page asks to reach {origin!r}, which is not an origin.")
    return tuple(declared or ())
